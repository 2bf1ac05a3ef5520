"""A genome as the text of a formula with named numbers, in the user's own columns."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from gaexp.networks.spelling import label_test, quoted
from gaexp.structure.genome import BRACKETS, SIMPLE_EXPONENTS, Factor, Sum, Term
from gaexp.structure.unscaling import plainest
from gaexp.structure.variables import ScaledTable
from gaexp.tables.description import Column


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
            return [f"({self._sum(inner, plainest(inner))})"]
        powers = [term for term in inner if function == "exp" and _is_times_a_logarithm(term)]
        rest = tuple(term for term in inner if term not in powers)
        texts = [
            f"({self._sum(term.factors[0].inner)})**({self._sum((term._replace(factors=()),))})"
            for term in powers
        ]
        return [*texts, f"{function}({self._sum(rest)})"] if rest else texts


def _is_times_a_logarithm(term: Term) -> bool:
    return [(factor.function, factor.exponent) for factor in term.factors] == [("log", 1)]
