"""Elementary functions of tiles, good to a few units in the last place. libm's do not vectorise."""

from collections.abc import Sequence
from math import comb, factorial, inf, log, perm, pi, sqrt

from gaexp.engine.lanes import Lanes
from gaexp.engine.tiles import lanewise

# 2^r = P(r) / P(-r) for |r| ≤ 1/2. In float32 these terms minimise the worst error, which is 4e-07.
SINGLE_TERMS = (25.0391067, 8.67783884, 1)
DOUBLE_TERMS = tuple(comb(5, j) * perm(10 - j, 5 - j) / log(2) ** (5 - j) for j in range(6))  # Padé


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """Horner's rule; the constant comes first."""
    *rest, last = coefficients
    total = x + rest.pop() if last == 1 and rest else x.like(last)
    for coefficient in reversed(rest):
        total = total.times_plus(x, coefficient)
    return total


def _clip(x: Lanes, low: float, high: float) -> Lanes:
    x = x.where("<", low, low, x)
    return x.where(">", high, high, x)


def _rounder(x: Lanes) -> float:
    """Adding this leaves the nearest whole number in the low bits."""
    return 1.5 * 2.0**x.mantissa_bits


def _exp_parts(x: Lanes, rate: float) -> tuple[Lanes, Lanes, Lanes]:
    """exp(rate·x) as 2^k · p / q, so that callers need only one division."""
    octaves = rate / log(2)
    shifted = x.times_plus(octaves, _rounder(x) + x.exponent_bias)
    rest = x.times_plus(octaves, (_rounder(x) + x.exponent_bias) - shifted)
    terms, square = SINGLE_TERMS if x.single else DOUBLE_TERMS, rest * rest
    even, odd = _polynomial(square, terms[0::2]), _polynomial(square, terms[1::2])
    p, q = odd.times_plus(rest, even), odd.times_plus(-rest, even)
    return shifted.on_bits("shl", x.mantissa_bits), p, q


@lanewise
def exp(x: Lanes) -> Lanes:
    """The exponential function."""
    # At these ends the bits of 2^k spell zero and infinity.
    x = _clip(x, -x.exponent_bias * log(2), (x.exponent_bias + 1) * log(2))
    power, p, q = _exp_parts(x, 1)
    return power * (p / q)


@lanewise
def tanh(x: Lanes) -> Lanes:
    """The hyperbolic tangent."""
    power, p, q = _exp_parts(_clip(x, -20, 20), 2)
    return power.times_plus(p, -q) / power.times_plus(p, q)


@lanewise
def sigmoid(x: Lanes) -> Lanes:
    """1 / (1 + exp(-x))."""
    power, p, q = _exp_parts(_clip(x, -60, 60), -1)
    return q / power.times_plus(p, q)


@lanewise
def log_abs(x: Lanes) -> Lanes:
    """ln|x|. Zero counts as the smallest positive number."""
    size, bits = abs(x), x.mantissa_bits
    two_to_bits = (x.exponent_bias + bits) << bits
    octave = size.on_bits("lshr", bits).on_bits("or_", two_to_bits) - (2.0**bits + x.exponent_bias)
    fraction = size.on_bits("and_", (1 << bits) - 1).on_bits("or_", x.exponent_bias << bits)
    octave = fraction.where(">", sqrt(2), octave + 1, octave)
    fraction = fraction.where(">", sqrt(2), fraction * 0.5, fraction)
    ratio = (fraction - 1) / (fraction + 1)
    atanh = _polynomial(ratio * ratio, [2 / (2 * j + 1) for j in range(5 if x.single else 10)])
    return size.where("<", inf, octave.times_plus(log(2), ratio * atanh), size)


@lanewise
def cos_pi(x: Lanes) -> Lanes:
    """cos(πx)."""
    turns = (x * 0.5 + _rounder(x)) - _rounder(x)
    angle = (0.5 - abs(turns.times_plus(-2, x))) * pi
    sine = [(-1) ** j / factorial(2 * j + 1) for j in range(6 if x.single else 11)]
    return angle * _polynomial(angle * angle, sine)


@lanewise
def times_plus(x: Lanes, factor: Lanes, addend: Lanes) -> Lanes:
    """x · factor + addend, fused where the processor can."""
    return x.times_plus(factor, addend)


@lanewise
def magnitude(x: Lanes) -> Lanes:
    """The absolute value."""
    return abs(x)


@lanewise
def at_least(x: Lanes, bound: Lanes) -> Lanes:
    """The larger of the two. NaN in x stays NaN."""
    return x.where("<", bound, bound, x)


@lanewise
def log_of_zero_power(log: Lanes, exponent: Lanes, bound: Lanes) -> Lanes:
    """ln(0^exponent) where `log` is below the bound and so stands for ln 0; elsewhere 0."""
    power = exponent.where(">", 0, -inf, exponent.where("<", 0, inf, 0))
    return log.where("<", bound, power, 0)
