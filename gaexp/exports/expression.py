"""The expression tree behind every printed and exported form of a model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np

ALL_DIGITS = 17
# Each has NumPy's name and meaning.
FUNCTIONS: dict[str, Callable] = {
    name: getattr(np, name)
    for name in (
        *("abs", "clip", "cos", "exp", "heaviside", "log", "maximum", "tanh"),
        *("greater_equal", "isfinite", "less"),
    )
}


@dataclass(frozen=True, eq=False)
class Node:
    """Nodes are compared by identity, so one that is used twice is computed once."""

    parts: tuple["Node", ...]


@dataclass(frozen=True, eq=False)
class Number(Node):
    value: float
    exact: bool  # never rounded

    def rounded(self, digits: int) -> float:
        return self.value if self.exact else float(f"{self.value:.{digits}g}")


@dataclass(frozen=True, eq=False)
class Input(Node):
    column: int


@dataclass(frozen=True, eq=False)
class Among(Node):
    """1 where a text column has one of these labels, else 0."""

    column: int
    labels: tuple[int, ...]


class Sum(Node):
    """Of all its parts."""


class Product(Node):
    """Of all its parts."""


@dataclass(frozen=True, eq=False)
class Power(Node):
    """Of its one part."""

    exponent: Number


@dataclass(frozen=True, eq=False)
class Call(Node):
    function: str  # one of FUNCTIONS, or the import path of a user's own activation


def number(value: float) -> Number:
    return Number((), float(value), exact=False)


def exactly(value: float) -> Number:
    return Number((), float(value), exact=True)


def call(function: str, *parts: Node) -> Call:
    return Call(parts, function)


PI = exactly(np.pi)


def simple_fraction(value: float) -> Fraction | None:
    """Such as 3/2, if the value is one but for floating-point error."""
    for denominator in (1, 2, 3, 4, 5, 6, 7, 8) if abs(value) < 100 else (1,):
        numerator = round(value * denominator)
        if abs(value * denominator - numerator) < 1e-10:
            return Fraction(numerator, denominator)
    return None


def in_order(roots: Iterable[Node]) -> list[Node]:
    """Every node once, after its parts. Not recursive, since a network may be of any depth."""
    done: dict[Node, None] = {}
    waiting = [(root, False) for root in roots][::-1]
    while waiting:
        node, ready = waiting.pop()
        if ready or not node.parts:
            done[node] = None
        elif node not in done:
            waiting += [(node, True), *((part, False) for part in reversed(node.parts))]
    return list(done)


def evaluate(
    nodes: list[Node],
    x: np.ndarray,
    digits: int = ALL_DIGITS,
    functions: Mapping[str, Callable] = FUNCTIONS,
) -> dict[Node, Any]:
    """The value of each of the nodes, which are in order, on rows as a Model takes them."""
    values: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for node in nodes:
            parts = [values[part] for part in node.parts]
            match node:
                case Number():
                    values[node] = node.rounded(digits)
                case Product():
                    values[node] = reduce(mul, parts)
                case Power():
                    values[node] = np.power(parts[0], node.exponent.rounded(digits))
                case Sum():
                    values[node] = reduce(add, parts)
                case Call():
                    values[node] = functions[node.function](*parts)
                case Input():
                    values[node] = x[:, node.column]
                case Among():
                    values[node] = np.isin(x[:, node.column], node.labels).astype(float)
    return values
