"""Expressions as lines of NumPy arithmetic. The other notations are variations on this one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic_core import to_json

from gaexp.networks.expression import (
    PI,
    Among,
    Call,
    Input,
    Node,
    Number,
    Power,
    Product,
    Sum,
    WeightedSum,
    simple_fraction,
    use_counts,
)
from gaexp.networks.spelling import quoted
from gaexp.tables.description import Column

SUM, PRODUCT, POWER, ATOM = range(4)  # from the loosest binding to the tightest
DEEPEST = 40  # Python's parser, like a reader, gives up on endless brackets
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


class Printed(NamedTuple):
    """The text of an expression, and how tightly its outermost operator binds."""

    text: str
    binding: int = ATOM


class Text:
    """Prints expressions, and collects the lines that define their shared parts."""

    times = " * "  # the sign of multiplication
    has_integers = True  # whether a column may hold integers or truth values, as NumPy's can

    def __init__(self, inputs: Sequence[Column], digits: int, taken: Sequence[str] = ()) -> None:
        self.inputs, self.digits = inputs, digits
        self.taken = {*taken, *(column.name for column in inputs)}
        self.lines: list[tuple[str, str]] = []  # each a name and its value
        self._printed: dict[Node, Printed] = {}
        self._units = 0

    def write(self, roots: Sequence[Node]) -> list[str]:
        """Each root's text. Whatever they use more than once gets an earlier line of its own."""
        depths: dict[Node, int] = {}
        for node, uses in use_counts(roots).items():
            self._printed[node] = self._print(node)
            text = self._printed[node].text
            depths[node] = 1 + max(map(depths.__getitem__, node.parts), default=0)
            if node.parts and self.needs_line(text, uses, depths[node]):
                name = self.define(self._name_for(node), text)
                self._printed[node], depths[node] = Printed(name), 0
        return [self._printed[root].text for root in roots]

    def needs_line(self, text: str, uses: int, depth: int) -> bool:
        """Whether a part with this text, used so often and nested so deep, gets its own line."""
        return uses > 1 or depth > DEEPEST

    def define(self, name: str, value: str) -> str:
        """Add a line, and return its name as written."""
        written = self.name(self.claim(name))
        self.lines.append((written, value))
        return written

    def claim(self, name: str) -> str:
        """Take this name, or if it is taken then the same with underscores after it."""
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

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
                name = self.name(self.column_name(node.column))
                return Printed(self.among(name, self.inputs[node.column].labels, node.labels))
            case Sum():
                first, *rest = (self._printed[part].text for part in node.parts)
                if rest and isinstance(_first_term(node.parts[1]), Among):
                    first = self._numeric(node.parts[0]).text
                signed = (f"- {text[1:]}" if text[0] == "-" else f"+ {text}" for text in rest)
                return Printed(" ".join([first, *signed]), SUM)
            case WeightedSum():
                parts = list(map(self._printed.__getitem__, node.parts))
                return self.weighted_sum(node.rounded(self.digits), parts)
            case Call(function="pow"):
                base, exponent = (self._printed[part] for part in node.parts)
                if all(map(_may_be_integer, node.parts)):
                    base = self._product(self._as_floats([base]))
                return self.raised(base, exponent)
            case Call():
                return Printed(self.call(node.function, list(map(self._numeric, node.parts))))
            case Product():
                above, below = node.split([self._printed[part] for part in node.parts])
                if len(above) > 1 and _is_bare_sign(node.parts[: len(above)], self.has_integers):
                    size = self.quotient(above[1:], below) if above[2:] or below else above[1]
                    return self.negated(size)
                if len(above) > 1 and all(map(_may_be_integer, node.parts[:2])):
                    above = self._as_floats(above)
                return self.quotient(above, below)
            case Power():
                return self.power(self._printed[node.parts[0]], node.rounded_exponent(self.digits))
        raise TypeError(f"Cannot print a {type(node).__name__}.")

    def _numeric(self, node: Node) -> Printed:
        """A label test as a float. NumPy adds booleans by `or`, and takes their exp in float16."""
        printed = self._printed[node]
        return self._product(self._as_floats([printed])) if isinstance(node, Among) else printed

    def _as_floats(self, factors: list[Printed]) -> list[Printed]:
        """Factors that may be columns of integers, written so that they cannot overflow."""
        return [Printed("1.0"), *factors] if self.has_integers else factors

    def _product(self, factors: list[Printed]) -> Printed:
        return self.quotient(factors, []) if factors[1:] else factors[0]

    def _number(self, node: Number) -> Printed:
        value = node.rounded(self.digits)
        return self.number(f"{value:.0f}" if node.exact and value in (0, 1) else _short(value))

    def within(self, printed: Printed, binding: int) -> str:
        """The text, in brackets unless it binds at least this tightly and has no sign."""
        holds = printed.binding >= binding and printed.text[0] != "-"
        return printed.text if holds else self.brackets(printed.text)

    def chain(self, factors: list[Printed]) -> list[str]:
        """The texts of a product's factors. Only the first may show a bare sign."""
        return [
            each.text if not i and each.binding > SUM else self.within(each, PRODUCT)
            for i, each in enumerate(factors)
        ]

    def spellings(self, labels: Sequence[str], chosen: Sequence[int]) -> list[str]:
        """The chosen labels, also as the numbers or truth values that pandas or a sheet reads."""
        spellings = [self.label(labels[i]) for i in chosen]
        if all(NUMBER.fullmatch(label) for label in labels):
            spellings += [_as_number(labels[i]) for i in chosen]
        elif {label.capitalize() for label in labels} <= {"True", "False"}:
            spellings += [labels[i].capitalize() for i in chosen]
        return spellings

    # The methods below are the notation, which subclasses change.

    def column_name(self, column: int) -> str:
        """What the input column of this index is called."""
        return self.inputs[column].name

    def name(self, name: str) -> str:
        """A variable; in backticks if Python would refuse its name."""
        return quoted(name)

    def label(self, label: str) -> str:
        """A class or a category."""
        return repr(label)

    def constant(self, name: str) -> str:
        """One of NumPy's constants or functions."""
        return name

    def number(self, text: str) -> Printed:
        """A number, given as Python writes it."""
        return Printed(text)

    def brackets(self, text: str) -> str:
        """The text in brackets."""
        return f"({text})"

    def among(self, name: str, labels: Sequence[str], chosen: Sequence[int]) -> str:
        """Whether a column with these labels has one of the chosen ones."""
        tests = [f"({name} == {each})" for each in self.spellings(labels, chosen)]
        return f"({' | '.join(tests)})" if tests[1:] else tests[0]

    def call(self, function: str, parts: list[Printed]) -> str:
        """A function applied to its arguments."""
        texts = [part.text for part in parts]
        if function == "less":
            return f"({texts[0]} < {texts[1]})"
        return f"{self.constant(function.replace(':', '.'))}({', '.join(texts)})"

    def power(self, base: Printed, exponent: float) -> Printed:
        """A power. A whole exponent keeps its point, or a column of integers could overflow."""
        text = fraction_text(exponent)
        return Printed(f"{self.within(base, ATOM)}**{f'({text})' if '/' in text else text}", POWER)

    def raised(self, base: Printed, exponent: Printed) -> Printed:
        """A power whose exponent is an expression."""
        return Printed(f"{self.within(base, ATOM)}**{self.within(exponent, ATOM)}", POWER)

    def negated(self, size: Printed) -> Printed:
        """A minus sign before an expression."""
        return Printed(f"-{self.within(size, PRODUCT)}", PRODUCT)

    def quotient(self, above: list[Printed], below: list[Printed]) -> Printed:
        """The product of the factors above, divided by each of those below."""
        top = self.times.join(self.chain(above))
        return Printed(" / ".join([top, *(self.within(each, POWER) for each in below)]), PRODUCT)

    def weighted_sum(self, weights: np.ndarray, parts: list[Printed]) -> Printed:
        """A long sum of products."""
        signs = np.where(weights < 0, " - ", " + ").tolist()
        signs[0] = "-" if weights[0] < 0 else ""
        sizes = map(self.number, number_texts(np.abs(weights)))
        terms = [
            f"{sign}{size.text}{self.times}{self.within(part, PRODUCT)}"
            for sign, size, part in zip(signs, sizes, parts, strict=True)
        ]
        return Printed("".join(terms), SUM)

    def either(self, score: str, threshold: str, labels: list[str]) -> str:
        """The second label if the score is above the threshold, and otherwise the first."""
        return f"where({score} > {threshold}, {labels[1]}, {labels[0]})"

    def highest(self, scores: list[str], labels: list[str]) -> str:
        """The label with the highest score."""
        stacked = f"broadcast_arrays({', '.join(scores)})"  # a score may be a constant
        return f"array([{', '.join(labels)}])[argmax({stacked}, axis=0)]"

    def if_finite(self, scores: list[str], label: str) -> str:
        """The label, or none where a score has no value."""
        return f"where({' & '.join(f'isfinite({score})' for score in scores)}, {label}, None)"

    def page(self) -> str:
        """All the lines so far."""
        return "\n".join(f"{name} = {value}" for name, value in self.lines)


def _first_term(node: Node) -> Node:
    while isinstance(node, Sum):
        node = node.parts[0]
    return node


def _may_be_integer(node: Node) -> bool:
    match node:
        case Number():
            return node.exact and node.value in (0, 1)
        case Call(function="abs" | "maximum") | Sum():
            return all(map(_may_be_integer, node.parts))
        case Product(divisors=0, parts=(_, factor)) if _is_bare_sign(node.parts):
            return _may_be_integer(factor)
    return isinstance(node, Input | Among)


def _is_bare_sign(factors: Sequence[Node], has_integers: bool = True) -> bool:
    """Whether the first factor is a -1 that a minus sign can stand for."""
    first, *rest = factors
    is_sign = isinstance(first, Number) and first.exact and first.value == -1
    could_overflow = len(rest) > 1 and all(map(_may_be_integer, rest[:2]))
    is_boolean = isinstance(rest[0], Among) or getattr(rest[0], "function", "") == "less"
    # NumPy cannot negate a boolean.
    return is_sign and not (has_integers and (could_overflow or is_boolean))


def _as_number(label: str) -> str:
    return str(int(label)) if label.lstrip("+-").isdigit() else repr(float(label))


def fraction_text(value: float) -> str:
    """The value as a fraction such as 3/2 if it is a simple one, and otherwise as a float."""
    fraction = simple_fraction(value)
    return str(fraction) if fraction and fraction.denominator > 1 else _short(value)


def number_texts(values: np.ndarray) -> list[str]:
    """The shortest text that reads back as each value."""
    # JSON's writer is many times quicker than repr, and the same where neither has an exponent.
    texts, sizes = to_json(values.tolist()).decode()[1:-1].split(","), np.abs(values)
    for place in np.flatnonzero(~((sizes >= 1e-4) & (sizes < 1e7))):
        texts[place] = _short(float(values[place]))
    return texts


def _short(value: float) -> str:
    """The shortest text that reads back as this value, without long runs of zeros."""
    if abs(value) < 1e7:
        return repr(value)
    return next((text for n in range(17) if float(text := f"{value:.{n}e}") == value), "inf")
