"""The expression graph behind every printed and exported form of a model."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from operator import add, mul, truediv
from typing import Any

import numpy as np

ALL_DIGITS = 17
# Each has NumPy's name and meaning.
FUNCTIONS: dict[str, Callable] = {
    name: getattr(np, name)
    for name in (
        *("exp", "log", "sin", "cos", "arcsin", "arctan", "sinh", "cosh", "tanh"),
        *("sqrt", "pow", "tan", "arccos", "log10"),  # only forms have these
        *("abs", "clip", "heaviside", "maximum", "isfinite", "less", "not_equal"),
    )
}


@dataclass(frozen=True, eq=False)
class Node:
    """Nodes are compared by identity, so one that is used twice is computed once."""

    parts: tuple["Node", ...]


@dataclass(frozen=True, eq=False)
class Number(Node):
    """A constant."""

    value: float
    exact: bool  # never rounded

    def rounded(self, digits: int) -> float:
        """The value to this many significant digits, unless it is exact."""
        return self.value if self.exact else float(f"{self.value:.{digits}g}")


@dataclass(frozen=True, eq=False)
class Input(Node):
    """A numeric column of the user's table."""

    column: int


@dataclass(frozen=True, eq=False)
class Among(Node):
    """1 where a text column has one of these labels, else 0."""

    column: int
    labels: tuple[int, ...]


class Sum(Node):
    """The sum of its parts, added from left to right."""


@dataclass(frozen=True, eq=False)
class Product(Node):
    """Its parts multiplied from left to right, except that the last `divisors` of them divide."""

    divisors: int = 0

    def split(self, parts: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """Things that stand for the parts, as those above and those below the fraction bar."""
        above = len(parts) - self.divisors
        return list(parts[:above]), list(parts[above:])


@dataclass(frozen=True, eq=False)
class Power(Node):
    """Its one part, raised to a constant."""

    exponent: Number

    def rounded_exponent(self, digits: int) -> float:
        """Rounding never makes it whole, which would give negative bases a value."""
        rounded = self.exponent.rounded(digits)
        return self.exponent.value if rounded.is_integer() else rounded


@dataclass(frozen=True, eq=False)
class Call(Node):
    """A function of its parts."""

    function: str  # one of FUNCTIONS, or the import path of a user's activation


def number(value: float) -> Number:
    """A constant that may be rounded for printing."""
    return Number((), float(value), exact=False)


def exactly(value: float) -> Number:
    """A constant that is never rounded."""
    return Number((), float(value), exact=True)


def call(function: str, *parts: Node) -> Call:
    """The function of this name, applied to the parts."""
    return Call(parts, function)


PI = exactly(np.pi)


def simple_fraction(value: float) -> Fraction | None:
    """The fraction, such as 3/2, that the value equals but for floating-point error; or None."""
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


def use_counts(roots: Sequence[Node]) -> Counter[Node]:
    """How often each node is a root or a part of another node."""
    return Counter([*roots, *(part for node in in_order(roots) for part in node.parts)])


def as_quotients(roots: Sequence[Node]) -> tuple[Node, ...]:
    """The same expressions, with nested products joined and negative powers written as divisions.

    That is how people write them. Every export then computes them in the same order, and so
    overflows on the same rows.
    """
    uses, rewritten = use_counts(roots), dict[Node, Node]()

    def factors(node: Node) -> Iterator[tuple[Node, bool]]:
        """Each factor of a product or a power, and whether it divides."""
        if isinstance(node, Power):
            base, exponent = rewritten[node.parts[0]], node.exponent
            positive = replace(exponent, value=abs(exponent.value))
            yield base if positive.value == 1 else Power((base,), positive), exponent.value < 0
            return
        for part in node.parts:
            joins = isinstance(part, Product | Power) and uses[part] == 1
            yield from factors(part) if joins else [(rewritten[part], False)]

    for node in in_order(roots):
        if isinstance(node, Product | Power):
            found = list(factors(node))
            above = [factor for factor, divides in found if not divides] or [exactly(1)]
            below = [factor for factor, divides in found if divides]
            rewritten[node] = (
                Product((*above, *below), len(below)) if above[1:] or below else above[0]
            )
        else:
            parts = tuple(rewritten[part] for part in node.parts)
            rewritten[node] = replace(node, parts=parts) if parts else node
    return tuple(rewritten[root] for root in roots)


def evaluate(
    roots: Sequence[Node],
    x: np.ndarray,
    digits: int = ALL_DIGITS,
    functions: Mapping[str, Callable] = FUNCTIONS,
) -> np.ndarray:
    """Rows × roots: their values on rows as a Model takes them, with constants rounded."""
    values: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for node in in_order(roots):
            parts = [values[part] for part in node.parts]
            match node:
                case Number():
                    values[node] = np.float64(node.rounded(digits))
                case Product():
                    above, below = node.split(parts)
                    values[node] = reduce(truediv, below, reduce(mul, above))
                case Power():
                    values[node] = parts[0] ** node.rounded_exponent(digits)
                case Sum():
                    values[node] = reduce(add, parts)
                case Call():
                    values[node] = functions[node.function](*parts)
                case Input():
                    values[node] = x[:, node.column]
                case Among():
                    values[node] = np.isin(x[:, node.column], node.labels).astype(float)
                case _:
                    raise TypeError(f"Cannot evaluate a {type(node).__name__}.")
    return np.column_stack([np.broadcast_to(values[root], len(x)) for root in roots])
