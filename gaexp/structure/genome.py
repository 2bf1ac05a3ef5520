"""The individuals of structure search: trees of sum units and product units, and their prices.

A genome's numbers also say what is to be fitted. NaN is drawn at random and then fitted. An
exponent that is a simple fraction is fixed, and so is a coefficient of ±1 inside brackets.
"""

from collections.abc import Iterator
from math import pi
from typing import Any, NamedTuple

from gaexp.engine.snapping import DENOMINATORS, REAL_EXPONENT_PRICE, exponent_price

BRACKETS = "linear"  # the function of a factor that is just a power of a sum
ANY = "any"  # a function that is yet to be drawn. Each start of the fit tries another
STEEPEST = 15  # a steeper power fits only the few rows at one end of a column
# The price of each simple exponent.
SIMPLE_EXPONENTS = {
    top / bottom: exponent_price(top / bottom)
    for bottom in range(1, DENOMINATORS + 1)
    for top in range(-STEEPEST * bottom, STEEPEST * bottom + 1)
}
NUMBER_PRICE = 4.5
FUNCTION_PRICES = {
    BRACKETS: 1.5,
    ANY: 4.5,
    "exp": 3.0,
    "log": 3.5,
    "sin": 4.5,
    "cos": 4.5,
    "tanh": 5.0,
    "cosh": 6.0,
    "sinh": 6.5,
    "arcsin": 6.0,
    "arctan": 6.5,
}
PERIODIC = {"sin": 0.0, "cos": pi / 2}  # each with its phase as a sine


Powers = tuple[tuple[int, float], ...]  # each a variable and its exponent


class Factor(NamedTuple):
    """function(inner) ** exponent."""

    function: str
    inner: "Sum"
    exponent: float = 1.0


class Term(NamedTuple):
    """A coefficient times a product unit, which multiplies powers of variables and factors."""

    coefficient: float
    powers: Powers = ()
    factors: tuple[Factor, ...] = ()

    @property
    def is_constant(self) -> bool:
        """Whether it is only its coefficient."""
        return not (self.powers or self.factors)

    @property
    def is_logarithm(self) -> bool:
        """Whether it is only its coefficient times the logarithm of one term."""
        shapes = [(name, len(inner), exponent) for name, inner, exponent in self.factors]
        return not self.powers and shapes == [("log", 1, 1)]


Sum = tuple[Term, ...]  # a whole genome is one too
Path = tuple[tuple[int, int], ...]  # to an inner sum: at each depth, a term and one of its factors


def sums_in(genome: Sum, path: Path = ()) -> Iterator[tuple[Path, Sum]]:
    """The genome itself and every inner sum, each with its path."""
    yield path, genome
    for i, term in enumerate(genome):
        for k, factor in enumerate(term.factors):
            yield from sums_in(factor.inner, (*path, (i, k)))


def with_item(items: tuple, place: int, *new: Any) -> tuple:
    """The tuple with these items, or none, in place of one."""
    return (*items[:place], *new, *items[place + 1 :])


def with_sum(genome: Sum, path: Path, new: Sum) -> Sum:
    """The genome with another sum at the end of this path."""
    if not path:
        return new
    i, k = path[0]
    coefficient, powers, factors = genome[i]
    function, inner, exponent = factors[k]
    factor = Factor(function, with_sum(inner, path[1:], new), exponent)
    return with_item(genome, i, Term(coefficient, powers, with_item(factors, k, factor)))


def anchor_of(factor: Factor) -> int | None:
    """The term whose coefficient is fixed, since brackets share their scale with their own term."""
    if factor.function == BRACKETS:
        for i, term in enumerate(factor.inner):
            if abs(term.coefficient) == 1:
                return i
    return None


def term_price(term: Term, variable_price: float) -> float:
    """The price of a term, with its coefficient."""
    return (
        NUMBER_PRICE
        + sum([power_price(exponent, variable_price) for _, exponent in term.powers])
        + sum([factor_price(factor, variable_price) for factor in term.factors])
    )


def power_price(exponent: float, base_price: float) -> float:
    """The price of a power."""
    return base_price + SIMPLE_EXPONENTS.get(exponent, REAL_EXPONENT_PRICE)


def factor_price(factor: Factor, variable_price: float) -> float:
    """The price of a factor and all that is in it."""
    inner = price(factor.inner, variable_price) - NUMBER_PRICE * (factor.function == BRACKETS)
    return power_price(factor.exponent, FUNCTION_PRICES[factor.function] + inner)


def price(terms: Sum, variable_price: float) -> float:
    """The length of a sum's description, in nats. A power that every term has counts once."""
    total = sum([term_price(term, variable_price) for term in terms])
    if len(terms) > 1:
        shared = set(terms[0].powers).intersection(*[term.powers for term in terms[1:]])
        total -= (len(terms) - 1) * sum([power_price(e, variable_price) for _, e in sorted(shared)])
    return total - (NUMBER_PRICE - 0.5) * (len(terms) == 2 and _vanishes_at_zero(*terms))


def _vanishes_at_zero(first: Term, second: Term) -> bool:
    """Whether they are a · (1 - exp(x)) or the like, in which one coefficient gives the other."""
    functions = [factor.function for factor in first.factors + second.factors]
    is_opposite = abs(first.coefficient + second.coefficient) < 0.02 * abs(first.coefficient)
    return is_opposite and first.powers == second.powers and functions in (["exp"], ["cos"])


def numbers_in(terms: Sum) -> int:
    """How many numbers are fitted."""
    count = len(terms)
    for _, powers, factors in terms:
        count += sum([exponent not in SIMPLE_EXPONENTS for _, exponent in powers])
        for function, inner, exponent in factors:
            count += numbers_in(inner) - (function == BRACKETS) + (exponent not in SIMPLE_EXPONENTS)
    return count


def choices_in(genome: Sum) -> int:
    """How many variables and functions it has, each of which the search has chosen."""
    return sum(len(t.powers) + len(t.factors) for _, terms in sums_in(genome) for t in terms)


def signature(terms: Sum) -> str:
    """Equal for two tidy genomes if they differ only in their fitted numbers."""
    return "+".join(map(term_signature, terms))


def term_signature(term: Term) -> str:
    """The part of a signature that stands for one term."""
    parts = [f"x{variable}^{_shown(exponent)}" for variable, exponent in term.powers]
    parts += [f"{name}({signature(inner)})^{_shown(power)}" for name, inner, power in term.factors]
    return "*".join(parts) or "1"


def _shown(exponent: float) -> str:
    return f"{exponent:.3}" if exponent in SIMPLE_EXPONENTS else "?"


def skeleton(terms: Sum) -> str:
    """Equal for two genomes with the same units and functions, whatever their variables."""
    parts = ["".join([f"{name}({skeleton(inner)})" for name, inner, _ in t.factors]) for t in terms]
    return "+".join(sorted(parts))


def from_lists(terms: list) -> Sum:
    """A genome that has been through JSON."""
    return tuple(
        Term(
            coefficient,
            tuple(map(tuple, powers)),
            tuple(Factor(name, from_lists(inner), exponent) for name, inner, exponent in factors),
        )
        for coefficient, powers, factors in terms
    )
