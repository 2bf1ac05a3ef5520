"""A genome as the text of a formula with named numbers, in the user's own columns and units."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from math import copysign, exp, log

from gaexp.networks.spelling import label_test, quoted
from gaexp.structure.genome import BRACKETS, SIMPLE_EXPONENTS, Factor, Sum, Term, with_item
from gaexp.structure.variables import ScaledTable
from gaexp.tables.description import Column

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
                unit = abs(_plainest(inner).coefficient)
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


def _plainest(inner: Sum) -> Term:
    """The term in brackets that gets the coefficient ±1: a bare variable, or else a constant."""

    def complexity(term: Term) -> tuple[bool, bool, int]:
        is_bare = [exponent for _, exponent in term.powers] == [1]
        return bool(term.factors), not is_bare, len(term.powers)

    return min(inner, key=complexity)


class Writer:
    """Writes genomes that are in the user's units, and collects their numbers in `values`."""

    def __init__(
        self, inputs: Sequence[Column], names: Iterator[str], plain: Collection[int] = ()
    ) -> None:
        """The coefficients at the `plain` places, counted as they are written, become ±1."""
        self.inputs, self.names, self.plain = inputs, names, plain
        self.values: dict[str, float] = {}
        # Each one's size, and whether it is an inner one that relates two variables.
        self.coefficients: list[tuple[float, bool]] = []

    def write(self, genome: Sum, table: ScaledTable) -> str:
        """The formula's text."""
        self.table, self.genome = table, genome
        return self._sum(genome)

    def _number(self, value: float) -> str:
        name = next(self.names)
        self.values[name] = value
        return name

    def _sum(self, terms: Sum, anchor: Term | None = None) -> str:
        # People write 1 + x and x - 1, but a · x + b.
        def place(term: Term) -> tuple[bool, bool]:
            return term.coefficient < 0, term.is_constant and term is not anchor

        variables = {variable for term in terms for variable, _ in term.powers}
        is_mixed = len(variables) > 1 and terms is not self.genome
        signed = [
            f"{'-' if term.coefficient < 0 else '+'} {self._term(term, is_mixed)}"
            for term in sorted(terms, key=place)
        ]
        return " ".join(signed).removeprefix("+ ").replace("- ", "-", signed[0][0] == "-")

    def _term(self, term: Term, is_mixed: bool) -> str:
        above: list[str] = []
        below: list[str] = []
        needs_none = all(term is not each for each in self.genome) or any(
            function == "exp" and inner[-1].is_constant for function, inner, _ in term.factors
        )
        if not (abs(term.coefficient) == 1 and needs_none):
            if len(self.coefficients) not in self.plain:
                above.append(self._number(abs(term.coefficient)))
            self.coefficients.append((abs(term.coefficient), is_mixed and bool(term.powers)))
        parts = [(self._variable(variable), exponent) for variable, exponent in term.powers]
        for factor in term.factors:
            parts += [(text, factor.exponent) for text in self._factor(factor)]
        for text, exponent in parts:
            (below if exponent < 0 else above).append(self._power(text, abs(exponent)))
        return " / ".join([" * ".join(above) or "1", *below])

    def _power(self, base: str, exponent: float) -> str:
        if exponent not in SIMPLE_EXPONENTS:
            return f"{base}**{self._number(exponent)}"
        fraction = Fraction(exponent).limit_denominator(100)
        shown = f"({fraction})" if fraction.denominator > 1 else fraction
        return base if fraction == 1 else f"{base}**{shown}"

    def _variable(self, index: int) -> str:
        variable = self.table.variables[index]
        column = self.inputs[variable.column]
        if variable.label is not None:
            return label_test(column.name, column.labels[variable.label])
        name, origin = quoted(column.name), variable.origin
        return f"({name} {'-' if origin > 0 else '+'} {abs(origin)!r})" if origin else name

    def _factor(self, factor: Factor) -> list[str]:
        """Its text without the exponent. exp(z · log(x)) is written as x**z."""
        function, inner, _ = factor
        if function == BRACKETS:
            return [f"({self._sum(inner, _plainest(inner))})"]
        powers = [term for term in inner if function == "exp" and _is_times_a_logarithm(term)]
        rest = tuple(term for term in inner if term not in powers)
        texts = [
            f"({self._sum(term.factors[0].inner)})**({self._sum((term._replace(factors=()),))})"
            for term in powers
        ]
        return [*texts, f"{function}({self._sum(rest)})"] if rest else texts


def _is_times_a_logarithm(term: Term) -> bool:
    return [(factor.function, factor.exponent) for factor in term.factors] == [("log", 1)]
