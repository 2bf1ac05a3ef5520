"""Random parts for genomes. New numbers are NaN, and so are fitted from random starts.

Laws tend to use one group of variables several times, so many parts are built from what other
individuals have already found.
"""

from collections.abc import Callable, Sequence
from math import nan
from random import Random
from typing import TypeVar

from gaexp.structure.genome import ANY, BRACKETS, Factor, Powers, Sum, Term, sums_in, with_item
from gaexp.structure.variables import Variable

T = TypeVar("T")

POWERS_OF_BRACKETS = (nan, nan, nan, nan, nan, -1.0, -1.0, 1.0, 2.0)
POWERS_OF_FUNCTIONS = (1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, -1.0, -1.0, -2.0)
POWERS_OF_VARIABLES = {
    "positive": (1.0, 1.0, 1.0, 1.0, -1.0, -1.0, 2.0),
    "nonnegative": (1.0, 1.0, 2.0),
    "signed": (1.0, 1.0, 2.0),
    "binary": (1.0,),
}
MOST_IN_A_TERM = 10  # variables whose exponents are fitted at once


class Parts:
    """Draws the parts for one child. `donor` is the genome that it may copy from."""

    def __init__(self, variables: Sequence[Variable], donor: Sum, rng: Random) -> None:
        self.variables, self.rng = variables, rng
        self.positive = [i for i, each in enumerate(variables) if each.kind == "positive"]
        self.sums = [terms for _, terms in sums_in(donor) if terms]
        self.terms = [term for terms in self.sums for term in terms if not term.is_constant]
        self.factors = [factor for term in self.terms for factor in term.factors]
        inner = [term.powers for terms in self.sums[1:] for term in terms if term.powers]
        self.groups = 2 * inner + [term.powers for term in self.terms if term.powers]

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        return self.rng.random() < probability

    def one_of(self, *ways: tuple[float, Callable[[], T]]) -> T:
        """Call one of these functions, each as often as the number before it says."""
        weights, functions = zip(*ways, strict=True)
        return self.rng.choices(functions, weights)[0]()

    # Products of variables.

    def powers(self) -> Powers:
        """A product of variables, of any of the kinds below."""
        return self.one_of(
            (4 * bool(self.groups), self.group),
            (2, self.single),
            (1.5, self.few),
            (2.5 * bool(self.positive), self.dense),
        )

    def single(self) -> Powers:
        """One variable."""
        return (self._power(self.rng.randrange(len(self.variables))),)

    def few(self) -> Powers:
        """Two or three variables, with small whole exponents."""
        count = min(len(self.variables), self.rng.choice((2, 2, 2, 3)))
        return tuple(map(self._power, self.rng.sample(range(len(self.variables)), count)))

    def dense(self) -> Powers:
        """The positive variables with exponents to be fitted, and perhaps some of the others."""
        others = [i for i, each in enumerate(self.variables) if each.kind != "positive"]
        taken = [variable for variable in others if self.chance(0.6 / len(others))]
        return (*[(variable, nan) for variable in self.some_positive()], *map(self._power, taken))

    def some_positive(self) -> list[int]:
        """The positive variables, or a sample if there are many."""
        return self.rng.sample(self.positive, min(len(self.positive), MOST_IN_A_TERM))

    def group(self) -> Powers:
        """One of the donor's products, raised to a power and rounded to small whole exponents."""
        powers = self.rng.choice(self.groups)
        if any(self.variables[variable].kind != "positive" for variable, _ in powers):
            return powers
        unit = max([abs(exponent) for _, exponent in powers]) or 1.0
        unit /= self.rng.choice((1, 1, 1, 2) if powers[1:] else (1, 1, 1, 1, 2))
        unit *= self.rng.choice((1, -1))
        return tuple((v, float(round(e / unit))) for v, e in powers if round(e / unit))

    def _power(self, variable: int) -> tuple[int, float]:
        return variable, self.rng.choice(POWERS_OF_VARIABLES[self.variables[variable].kind])

    # Sums.

    def argument(self) -> Sum:
        """What a new factor is a function of."""
        return self.one_of(
            (14, lambda: (Term(nan, self.powers()),)),
            (2 * (len(self.variables) > 1), self.pair),
            (1, lambda: (Term(nan, self.powers()), Term(nan, self.powers()))),
            (2 * bool(self.factors), lambda: self.restarted(self.rng.choice(self.factors).inner)),
            (
                1 * bool(self.factors),
                lambda: (self.rng.choice(self.terms)._replace(coefficient=nan),),
            ),
        )

    def pair(self) -> Sum:
        """A sum or a difference of two variables, often two that the donor has in one product."""
        known = dict(self.rng.choice(self.groups)) if self.groups and self.chance(0.5) else {}
        pair = self.rng.sample(list(known) if len(known) > 1 else range(len(self.variables)), 2)
        return tuple(Term(nan, ((variable, 1.0),)) for variable in pair)

    def restarted(self, terms: Sum) -> Sum:
        """The varying terms with new coefficients, and now and then without their factors."""
        is_bare = self.chance(0.25)
        varying = [term for term in terms if not term.is_constant] or terms
        return tuple(Term(nan, p, () if is_bare and p else factors) for _, p, factors in varying)

    # Factors.

    def factor(self) -> Factor:
        """A function, or one function of another."""
        return self.one_of(
            (12, lambda: self.around(self.argument())),
            (5, lambda: self.brackets((Term(nan, (), (self.function(self.argument(), 1.0),)),))),
            (1, lambda: self.function((Term(nan, (), (self.around(self.argument()),)),))),
            (1, lambda: self.around((Term(nan, self.powers(), (self.around(self.argument()),)),))),
            (1.5, self.variable_power),
            (0.5, lambda: self.brackets((Term(nan, (), (self.variable_power(),)),))),
        )

    def around(self, inner: Sum) -> Factor:
        """A power or a function of this sum."""
        return self.brackets(inner) if self.chance(0.5) else self.function(inner)

    def function(self, inner: Sum, exponent: float | None = None) -> Factor:
        """Any function of this sum, to which a constant may be added."""
        if self.chance(0.3):
            inner = _with_constant(inner)
        return Factor(ANY, inner, exponent or self.rng.choice(POWERS_OF_FUNCTIONS))

    def brackets(self, inner: Sum, exponent: float | None = None) -> Factor:
        """A power of this sum, to which a constant may be added."""
        if len(inner) == 1 or self.chance(0.25):
            inner = _with_constant(inner)
        if not any(abs(term.coefficient) == 1 for term in inner):
            i = self.rng.randrange(len(inner))
            inner = with_item(inner, i, inner[i]._replace(coefficient=1.0))
        return Factor(BRACKETS, inner, exponent or self.rng.choice(POWERS_OF_BRACKETS))

    def variable_power(self) -> Factor:
        """A sum to the power of a variable."""
        x, z = self.pair() if len(self.variables) > 1 else [Term(nan, ((0, 1.0),))] * 2
        base = (Term(nan), x) if self.chance(0.7) else (x,)
        return Factor("exp", (z._replace(factors=(Factor("log", base),)),))

    def square(self) -> Factor:
        """The square of a difference, as in a distance or a bell curve."""
        is_pair = len(self.variables) > 1 and self.chance(0.6)
        return self.brackets(self.pair() if is_pair else (Term(nan, self.single()),), 2.0)

    def borrowed(self) -> Factor:
        """One of the donor's factors."""
        return self.rng.choice(self.factors) if self.factors else self.factor()


def _with_constant(terms: Sum) -> Sum:
    return terms if any(term.is_constant for term in terms) else (Term(nan), *terms)
