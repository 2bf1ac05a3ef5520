"""Expressions as lines of NumPy arithmetic. The other notations are variations on this one."""

import keyword
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gaexp.exports.expression import (
    FUNCTIONS,
    PI,
    Among,
    Call,
    Input,
    Node,
    Number,
    Power,
    Product,
    Sum,
    in_order,
    simple_fraction,
)
from gaexp.problems.problem import Column

SUM, PRODUCT, POWER, ATOM = range(4)  # from the loosest binding to the tightest
DEEPEST = 40  # Python's parser, like a reader, gives up on endless brackets
COMPARISONS = {"less": "<", "greater_equal": ">="}
RESERVED = {
    *FUNCTIONS,
    *keyword.kwlist,
    "argmax",
    "array",
    "broadcast_arrays",
    "inf",
    "pi",
    "where",
}


class Printed(NamedTuple):
    text: str
    binding: int = ATOM


class Text:
    def __init__(self, inputs: Sequence[Column], digits: int, taken: Sequence[str] = ()) -> None:
        self.inputs, self.digits = inputs, digits
        self.taken = {*taken, *(column.name for column in inputs)}
        self.lines: list[tuple[str, str]] = []  # each a name and its value
        self._printed: dict[Node, Printed] = {}
        self._named: set[Node] = set()
        self._units = 0

    def write(self, roots: Sequence[Node]) -> list[str]:
        """Each root's text. Whatever they use more than once gets an earlier line of its own."""
        nodes = in_order(roots)
        uses = Counter([*roots, *(part for node in nodes for part in node.parts)])
        depths: dict[Node, int] = {}
        for node in nodes:
            self._printed[node] = self._print(node)
            depths[node] = 1 + max((depths[part] for part in node.parts), default=0)
            if node.parts and (uses[node] > 1 or depths[node] > DEEPEST):
                name = self.define(self._name_for(node), self._printed[node].text)
                self._printed[node], depths[node] = Printed(name), 0
                self._named.add(node)
        return [self._printed[root].text for root in roots]

    def define(self, name: str, value: str) -> str:
        """Add a line, and return its name as written."""
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        self.lines.append((self.name(name), value))
        return self.name(name)

    def _name_for(self, node: Node) -> str:
        match node:
            case Call(function="clip", parts=(Input(column=column), _, _)):
                return f"{self.column_name(column)}_clipped"
        self._units += 1
        return f"h{self._units}"

    def _print(self, node: Node) -> Printed:
        match node:
            case Number():
                return Printed(self.constant("pi")) if node is PI else self._number(node)
            case Input():
                return Printed(self.name(self.column_name(node.column)))
            case Among():
                labels = [self.label(self.inputs[node.column].labels[i]) for i in node.labels]
                return Printed(self.among(self.name(self.column_name(node.column)), labels))
            case Sum():
                first, *rest = (self._printed[part].text for part in node.parts)
                signed = (f"- {text[1:]}" if text[0] == "-" else f"+ {text}" for text in rest)
                return Printed(" ".join([first, *signed]), SUM)
            case Call():
                return Printed(self.call(node.function, [self._printed[p] for p in node.parts]))
        return self._product(node)

    def _number(self, node: Number) -> Printed:
        value = node.rounded(self.digits)
        return self.number(repr(value).removesuffix(".0") if node.exact else _short(value))

    def _product(self, node: Node) -> Printed:
        above: list[Printed] = []
        below: list[Printed] = []
        for factor in self._factors(node):
            if not isinstance(factor, Power) or factor in self._named:
                above.append(self._printed[factor])
                continue
            exponent = factor.exponent.rounded(self.digits)
            base, fraction = self._printed[factor.parts[0]], simple_fraction(abs(exponent))
            if fraction != 1:
                base = self.power(base, str(fraction) if fraction else _short(abs(exponent)))
            (below if exponent < 0 else above).append(base)
        return above[0] if len(above) == 1 and not below else self.quotient(above, below)

    def _factors(self, node: Node) -> list[Node]:
        if not isinstance(node, Product) or node in self._named:
            return [node]
        return [factor for part in node.parts for factor in self._factors(part)]

    def within(self, printed: Printed, binding: int) -> str:
        """In brackets, unless it holds together at least this tightly and has no sign."""
        holds = printed.binding >= binding and printed.text[0] != "-"
        return printed.text if holds else self.brackets(printed.text)

    def chain(self, factors: list[Printed]) -> list[str]:
        """Only the first factor may show a bare sign."""
        return [
            each.text if not i and each.binding > SUM else self.within(each, PRODUCT)
            for i, each in enumerate(factors)
        ]

    # The notation.

    def column_name(self, column: int) -> str:
        return self.inputs[column].name

    def name(self, name: str) -> str:
        # Python would take µ and μ for one name.
        if name.isidentifier() and unicodedata.is_normalized("NFKC", name) and name not in RESERVED:
            return name
        return f"`{printable(name).replace('`', '``')}`"

    def label(self, label: str) -> str:
        return repr(label)

    def constant(self, name: str) -> str:
        return name

    def number(self, text: str) -> Printed:
        return Printed(text)

    def brackets(self, text: str) -> str:
        return f"({text})"

    def among(self, name: str, labels: list[str]) -> str:
        if len(labels) == 1:
            return f"({name} == {labels[0]})"
        return f"{self.constant('isin')}({name}, [{', '.join(labels)}])"

    def call(self, function: str, parts: list[Printed]) -> str:
        texts = [part.text for part in parts]
        if function in COMPARISONS:
            return f"({texts[0]} {COMPARISONS[function]} {texts[1]})"
        return f"{self.constant(function.replace(':', '.'))}({', '.join(texts)})"

    def power(self, base: Printed, exponent: str) -> Printed:
        exponent = f"({exponent})" if "/" in exponent else exponent
        return Printed(f"{self.within(base, ATOM)}**{exponent}", POWER)

    def quotient(self, above: list[Printed], below: list[Printed]) -> Printed:
        top = " * ".join(self.chain(above)) or "1"
        return Printed(" / ".join([top, *(self.within(each, POWER) for each in below)]), PRODUCT)

    def either(self, score: str, threshold: str, labels: list[str]) -> str:
        """The second label if the score is above the threshold."""
        return f"where({score} > {threshold}, {labels[1]}, {labels[0]})"

    def highest(self, scores: list[str], labels: list[str]) -> str:
        stacked = f"broadcast_arrays({', '.join(scores)})"  # a score may be a constant
        return f"array([{', '.join(labels)}])[argmax({stacked}, axis=0)]"

    def page(self) -> str:
        return "\n".join(f"{name} = {value}" for name, value in self.lines)


def printable(text: str) -> str:
    """With line breaks and control characters spelled out."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def _short(value: float) -> str:
    """The shortest text that reads back as this value, without long runs of zeros."""
    if abs(value) < 1e7:
        return repr(value)
    return next((text for n in range(17) if float(text := f"{value:.{n}e}") == value), "inf")
