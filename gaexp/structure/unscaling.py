"""A genome in the user's own units, in the arrangement that people would give it."""

from math import copysign, exp, log

from gaexp.structure.genome import BRACKETS, Factor, Sum, Term, with_item
from gaexp.structure.variables import ScaledTable

LARGEST = 1e290
HUGE = 50  # as a logarithm
NEAR_ONE = 0.03  # only a coefficient this close to 1 may be left out


def in_users_units(genome: Sum, table: ScaledTable) -> Sum:
    """The genome for unscaled variables and the unscaled target. It may raise OverflowError."""
    return _with_intercept(
        _with_tame_exponentials(_unscaled(genome, table, log(table.size)), table)
    )


def _with_tame_exponentials(terms: Sum, table: ScaledTable) -> Sum:
    """1e-200 · exp(92 · x) as exp(92 · x - 460), which overflows far later."""
    result = []
    for coefficient, powers, factors in terms:
        tamed = []
        for function, inner, exponent in factors:
            inner = _with_tame_exponentials(inner, table)
            if function == "exp" and coefficient and abs(shift := log(abs(coefficient))) > HUGE:
                typical = sum(
                    c * exp(sum(table.log_sizes[v] * e for v, e in p)) for c, p, f in inner if not f
                )
                if abs(shift + typical) < abs(shift) / 2:
                    coefficient, inner = copysign(1, coefficient), (*inner, Term(shift))
            tamed.append(Factor(function, inner, exponent))
        result.append(Term(coefficient, powers, tuple(tamed)))
    return tuple(result)


def _with_intercept(terms: Sum) -> Sum:
    """b · ln(c · x) as b · ln(x) + a, which is how people write it."""
    for i, term in enumerate(() if any(term.is_constant for term in terms) else terms):
        inner = term.factors[0].inner[0] if term.is_logarithm else Term(1.0)
        if inner.coefficient > 0 and abs(inner.coefficient - 1) > NEAR_ONE:
            bare = Factor("log", (inner._replace(coefficient=1.0),))
            intercept = Term(term.coefficient * log(inner.coefficient))
            return (*with_item(terms, i, term._replace(factors=(bare,))), intercept)
    return terms


def _unscaled(terms: Sum, table: ScaledTable, log_size: float = 0.0) -> Sum:
    result = []
    for coefficient, powers, factors in terms:
        exponents, new_factors = dict(powers), []
        scale = log_size - sum(table.log_sizes[variable] * e for variable, e in powers)
        for function, inner, exponent in factors:
            inner = _unscaled(inner, table)
            if function == BRACKETS:
                inner = _without_fractions(inner, exponent, exponents)
                unit = abs(plainest(inner).coefficient)
                inner = tuple(t._replace(coefficient=t.coefficient / unit) for t in inner)
                scale += exponent * log(unit)
            new_factors.append(Factor(function, inner, exponent))
        powers = tuple(sorted(power for power in exponents.items() if power[1]))
        value = coefficient and copysign(exp(scale + log(abs(coefficient))), coefficient)
        if coefficient and not 1 / LARGEST < abs(value) < LARGEST:
            raise OverflowError
        result.append(Term(value, powers, tuple(new_factors)))
    return tuple(result)


def _without_fractions(inner: Sum, exponent: float, outer: dict[int, float]) -> Sum:
    """1 / (1 + b/x) as x / (x + b), and 1 / (1/x + 1/z) as x·z / (x + z). Changes `outer`."""
    lowest = {v: e for term in inner for v, e in sorted(term.powers) if e < 0}
    is_plain = all(len(t.powers) <= 1 and not t.factors for t in inner) and len(lowest) <= 2
    if not (exponent == -1 and is_plain and set(lowest.values()) == {-1}):
        return inner
    if any(not e.is_integer() or e < -1 for term in inner for _, e in term.powers):
        return inner
    for variable in lowest:
        outer[variable] = outer.get(variable, 0.0) + 1
    cleared = []
    for coefficient, powers, _ in inner:
        exponents = dict(powers) | {v: dict(powers).get(v, 0.0) + 1 for v in lowest}
        cleared.append(Term(coefficient, tuple(sorted(p for p in exponents.items() if p[1]))))
    return tuple(cleared)


def plainest(inner: Sum) -> Term:
    """The term in brackets that gets the coefficient ±1: a bare variable, or else a constant."""

    def complexity(term: Term) -> tuple[bool, bool, int]:
        is_bare = [exponent for _, exponent in term.powers] == [1]
        return bool(term.factors), not is_bare, len(term.powers)

    return min(inner, key=complexity)
