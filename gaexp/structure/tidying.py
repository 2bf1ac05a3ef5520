"""The standard form of a fitted genome, in which no number is redundant."""

import math
from collections.abc import Callable, Sequence

from gaexp.structure.genome import (
    BRACKETS,
    PERIODIC,
    SIMPLE_EXPONENTS,
    STEEPEST,
    Factor,
    Sum,
    Term,
    signature,
    term_signature,
    with_item,
)
from gaexp.structure.variables import Variable

ODD, EVEN = ("sin", "tanh", "sinh", "arcsin", "arctan"), ("cos", "cosh")
VALUES: dict[str, Callable[[float], float]] = {
    BRACKETS: float,
    "arcsin": math.asin,
    "arctan": math.atan,
} | {name: getattr(math, name) for name in ("exp", "log", "sin", "cos", "tanh", "sinh", "cosh")}
_NEAREST = {round(exponent, 9): exponent for exponent in SIMPLE_EXPONENTS}


def tidy(genome: Sum, variables: Sequence[Variable]) -> Sum | None:
    """The same function in its standard form, or None if it has none."""
    try:
        return _sum(genome, variables) or (Term(0.0),)
    except (ValueError, ArithmeticError):
        return None


def _sum(terms: Sum, variables: Sequence[Variable]) -> Sum:
    like: dict[tuple, float] = {}
    for term in terms:
        for each in _Product(term, variables).terms() if term.coefficient else ():
            like[each[1:]] = like.get(each[1:], 0.0) + each.coefficient
    if not math.isfinite(sum(like.values())):
        raise OverflowError
    merged = [Term(coefficient, *rest) for rest, coefficient in like.items() if coefficient]
    return _one_constant(tuple(sorted(merged, key=term_signature) if merged[1:] else merged))


def _one_constant(terms: Sum) -> Sum:
    """a + b · ln(c · x) has a number too many, so `a` goes into the logarithm."""
    for i, term in enumerate(terms if terms and terms[0].is_constant else ()):
        if term.is_logarithm and abs(shift := terms[0].coefficient / term.coefficient) < 30:
            factor = Factor("log", _scaled(term.factors[0].inner, math.exp(shift)))
            return with_item(terms, i, term._replace(factors=(factor,)))[1:]
    return terms


def _simple(exponent: float) -> float:
    """Arithmetic on thirds and fifths leaves rounding errors."""
    return _NEAREST.get(round(exponent, 9), exponent)


def _scaled(terms: Sum, factor: float) -> Sum:
    return tuple([Term(term.coefficient * factor, *term[1:]) for term in terms])


class _Product:
    """A term being put together again, one tidy factor at a time."""

    def __init__(self, term: Term, variables: Sequence[Variable]) -> None:
        self.variables, self.coefficient = variables, term.coefficient
        self.powers: dict[int, float] = {}
        self.factors: dict[tuple[str, Sum], float] = {}
        self.exponential: list[Term] = []  # all exponentials are joined into one
        self._multiply(Term(1.0, *term[1:]), 1.0)

    def terms(self) -> Sum:
        """The term; or several, where it is no more than powers times one pair of brackets."""
        if self.exponential and (inner := _sum(tuple(self.exponential), self.variables)):
            self.factors["exp", inner] = 1.0
        powers = [(v, _simple(e)) for v, e in sorted(self.powers.items()) if _simple(e)]
        powers = [(v, self._allowed(v, exponent)) for v, exponent in powers]
        factors = [Factor(*base, _simple(e)) for base, e in self.factors.items() if _simple(e)]
        if len(factors) == 1 and factors[0].function == BRACKETS and factors[0].exponent == 1:
            inner = _scaled(factors[0].inner, self.coefficient)
            return _sum(tuple(Term(c, (*p, *powers), f) for c, p, f in inner), self.variables)
        if any(abs(factor.exponent) > STEEPEST for factor in factors):
            raise ValueError
        factors.sort(key=lambda factor: (factor.function, signature(factor.inner)))
        return (Term(self.coefficient, tuple(powers), tuple(factors)),)

    def _allowed(self, variable: int, exponent: float) -> float:
        kind = self.variables[variable].kind
        if abs(exponent) > STEEPEST or (kind == "signed" and not exponent.is_integer()):
            raise ValueError
        if exponent < 0 and kind in ("nonnegative", "binary"):
            raise ValueError
        return 1.0 if kind == "binary" else exponent

    def _multiply(self, term: Term, power: float) -> None:
        self.coefficient *= math.pow(term.coefficient, power)
        for variable, exponent in term.powers:
            self.powers[variable] = self.powers.get(variable, 0.0) + exponent * power
        for function, inner, exponent in term.factors:
            if exponent:
                self._multiply_by_factor(function, _sum(inner, self.variables), exponent * power)

    def _multiply_by_factor(self, function: str, inner: Sum, exponent: float) -> None:
        constant = sum([term.coefficient for term in inner if term.is_constant])
        varying = tuple([term for term in inner if not term.is_constant])
        if not varying:
            self.coefficient *= math.pow(VALUES[function](constant), exponent)
        elif function == "exp":
            self.coefficient *= math.exp(constant * exponent)
            self.exponential += _scaled(varying, exponent)
        elif function == BRACKETS and len(inner) == 1:
            self._multiply(inner[0], exponent)
        else:
            if function == BRACKETS:
                inner = self._without_common_factor(inner, exponent)
            elif function == "log":
                inner = self._with_unit_exponent(inner, exponent)
            else:
                function, inner = self._with_standard_sign(function, constant, varying, exponent)
            self.factors[function, inner] = self.factors.get((function, inner), 0.0) + exponent

    def _without_common_factor(self, inner: Sum, exponent: float) -> Sum:
        """Make the largest coefficient 1, and move out whichever powers leave the fewest in all."""
        largest = max([term.coefficient for term in inner], key=abs)
        largest = largest if exponent.is_integer() else abs(largest)
        self.coefficient *= math.pow(largest, exponent)
        powers = [dict(term.powers) for term in inner]
        for variable in sorted({variable for each in powers for variable in each}):
            kind, outer = self.variables[variable].kind, self.powers.get(variable, 0.0)
            inside = [each.get(variable, 0.0) for each in powers]
            if kind == "positive":
                shifts = [*inside, -outer / exponent]
            elif kind == "nonnegative" or exponent.is_integer():
                shifts = [min(inside)]
            else:
                continue
            shift = min(shifts, key=lambda s: _clutter(inside, outer + s * exponent, s))
            self.powers[variable] = outer + shift * exponent
            for each, old in zip(powers, inside, strict=True):
                each[variable] = _simple(old - shift)
        terms = [
            Term(c / largest, tuple(sorted([power for power in each.items() if power[1]])), factors)
            for (c, _, factors), each in zip(inner, powers, strict=True)
        ]
        return tuple(sorted(terms, key=term_signature))

    def _with_unit_exponent(self, inner: Sum, exponent: float) -> Sum:
        """ln(x^a · z^b) is a · ln(x · z^(b/a))."""
        (coefficient, powers, factors), *others = inner
        if others or factors or not all(self.variables[v].kind == "positive" for v, _ in powers):
            return inner
        unit = max([power for _, power in powers], key=abs)
        unit = unit if exponent.is_integer() else abs(unit)
        self.coefficient *= math.pow(unit, exponent)
        powers = tuple((variable, _simple(power / unit)) for variable, power in powers)
        return (Term(math.pow(coefficient, 1 / unit), powers),)

    def _with_standard_sign(
        self, function: str, constant: float, varying: Sum, exponent: float
    ) -> tuple[str, Sum]:
        """Make the first varying term positive, and a phase as small as it can be."""
        sign = 1.0
        if varying[0].coefficient < 0 and (exponent.is_integer() or function in EVEN):
            constant, varying = -constant, _scaled(varying, -1)
            sign = -1.0 if function in ODD else 1.0
        if function in PERIODIC and exponent.is_integer():
            quarters = round((constant + PERIODIC[function]) / (math.pi / 2))
            constant = round(constant + PERIODIC[function] - quarters * math.pi / 2, 13)
            function, sign = ("sin", "cos")[quarters % 2], sign * (-1) ** (quarters // 2 % 2)
        self.coefficient *= math.pow(sign, exponent)
        return function, (Term(constant), *varying) if constant else varying


def _clutter(inside: list[float], outer: float, shift: float) -> tuple[float, float]:
    """How untidy a variable's exponents are after this power has been moved out of brackets."""
    left = [_simple(each - shift) for each in inside]
    prices = [2 + SIMPLE_EXPONENTS.get(each, 7) for each in (*left, _simple(outer)) if each]
    return sum(prices), -min(left)
