"""Elementary functions of tiles, good to a few units in the last place. libm's do not vectorise."""

from collections.abc import Sequence
from math import comb, factorial, inf, log, nan, perm, pi, sqrt, tan

from gaexp.engine.lanes import Lanes
from gaexp.engine.tiles import lanewise

# 2^r = P(r) / P(-r) for |r| ≤ 1/2. In float32 these terms minimise the worst error, which is 4e-07.
SINGLE_TERMS = (25.0391067, 8.67783884)  # and r²
DOUBLE_TERMS = tuple(comb(5, j) * perm(10 - j, 5 - j) / log(2) ** (5 - j) for j in range(6))  # Padé
PIECES_OF_PI = (3.140625, 9.67502593994140625e-4, 1.509957990978376432e-7)  # two are short
STANDS_FOR_MINUS_INFINITY = -1e36


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """Horner's rule; the constant comes first."""
    *rest, last = coefficients
    total = x + rest.pop() if last == 1 and rest else x.like(last)
    for coefficient in reversed(rest):
        total = total.times_plus(x, coefficient)
    return total


def clip(x: Lanes, low: float, high: float) -> Lanes:
    """x, kept between the two. NaN stays NaN."""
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
    if x.single:
        even, odd = rest.times_plus(rest, SINGLE_TERMS[0]), x.like(SINGLE_TERMS[1])
    else:
        even, odd = (_polynomial(rest * rest, DOUBLE_TERMS[first::2]) for first in (0, 1))
    p, q = odd.times_plus(rest, even), odd.times_plus(-rest, even)
    return shifted.on_bits("shl", x.mantissa_bits), p, q


@lanewise
def exp(x: Lanes) -> Lanes:
    """The exponential function."""
    # At these ends the bits of 2^k spell zero and infinity.
    x = clip(x, -x.exponent_bias * log(2), (x.exponent_bias + 1) * log(2))
    power, p, q = _exp_parts(x, 1)
    return power * (p / q)


@lanewise
def tanh(x: Lanes) -> Lanes:
    """The hyperbolic tangent."""
    power, p, q = _exp_parts(clip(x, -20, 20), 2)
    return power.times_plus(p, -q) / power.times_plus(p, q)


@lanewise
def sigmoid(x: Lanes) -> Lanes:
    """1 / (1 + exp(-x))."""
    power, p, q = _exp_parts(clip(x, -60, 60), -1)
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
    return _small_sine((0.5 - abs(turns.times_plus(-2, x))) * pi)


def _small_sine(angle: Lanes) -> Lanes:
    """The sine of an angle within ±π/2."""
    terms = [(-1) ** j / factorial(2 * j + 1) for j in range(6 if angle.single else 11)]
    return angle * _polynomial(angle * angle, terms)


def nearest_whole(x: Lanes) -> Lanes:
    """x, rounded."""
    return (x + _rounder(x)) - _rounder(x)


def _shifted_sine(x: Lanes, half_turns: float) -> Lanes:
    """sin(x + π · half_turns). It is NaN where x is too large for its angle to be known."""
    whole = nearest_whole(x.times_plus(1 / pi, half_turns))
    angle = x
    for piece in PIECES_OF_PI:
        angle = (whole - half_turns).times_plus(-piece, angle)
    is_odd = abs(nearest_whole(whole * 0.5).times_plus(-2, whole))
    sine = _small_sine(angle) * is_odd.times_plus(-2, 1)
    return abs(x).where("<", 1e5 if x.single else 1e12, sine, nan)


def sin(x: Lanes) -> Lanes:
    """The sine."""
    return _shifted_sine(x, 0)


def cos(x: Lanes) -> Lanes:
    """The cosine."""
    return _shifted_sine(x, 0.5)


def arctan(x: Lanes) -> Lanes:
    """The inverse tangent, from its series near 0 and the formula for a difference of angles."""
    size = abs(x).where(">", 1e18, 1e18, abs(x))
    angle, above, below = x.like(0), size, x.like(1)
    for eighths in (1, 2, 3, 4):
        edge, slope = tan((eighths - 0.5) * pi / 8), tan(eighths * pi / 8)
        angle = size.where(">", edge, eighths * pi / 8, angle)
        above = size.where(">", edge, size - slope, above)
        below = size.where(">", edge, size.times_plus(slope, 1), below)
    rest, terms = above / below, [(-1) ** j / (2 * j + 1) for j in range(5 if x.single else 11)]
    angle = rest.times_plus(_polynomial(rest * rest, terms), angle)
    return x.where("<", 0, -angle, angle)


def arcsin(x: Lanes) -> Lanes:
    """The inverse sine."""
    return arctan(x / ((1 - x) * (1 + x)).sqrt())


def cosh(x: Lanes) -> Lanes:
    """The hyperbolic cosine."""
    growing = exp(abs(x))
    return 0.5 * growing + 0.5 / growing


def sinh(x: Lanes) -> Lanes:
    """The hyperbolic sine. Near 0 the exponentials would cancel, so there it is a series."""
    growing = exp(x)
    series = x * _polynomial(x * x, [1 / factorial(2 * j + 1) for j in range(5)])
    return abs(x).where("<", 0.1, series, 0.5 * growing - 0.5 / growing)


def natural_log(x: Lanes) -> Lanes:
    """ln x. At 0 it is finite, so that a power of 0 still has a gradient of 0."""
    return x.where(">", 0, log_abs(x), x.where("==", 0, STANDS_FOR_MINUS_INFINITY, nan))


@lanewise
def finite_or_zero(x: Lanes) -> Lanes:
    """x, or 0 where it is infinite or NaN."""
    return abs(x).where("<", inf, x, 0)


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
def if_above(x: Lanes, bound: Lanes, then: Lanes, other: Lanes) -> Lanes:
    """`then` where x is above the bound; `other` elsewhere, and for NaN."""
    return x.where(">", bound, then, other)


@lanewise
def log_of_zero_power(log: Lanes, exponent: Lanes, bound: Lanes) -> Lanes:
    """ln(0^exponent) where `log` is below the bound and so stands for ln 0; elsewhere 0."""
    power = exponent.where(">", 0, -inf, exponent.where("<", 0, inf, 0))
    return log.where("<", bound, power, 0)
