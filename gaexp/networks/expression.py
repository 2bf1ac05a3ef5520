"""The expression graph behind every printed and exported form of a model."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, filterfalse
from math import remainder
from typing import Any

import numpy as np

ALL_DIGITS = 17
EXACT_POWERS_OF_TEN = np.array([float(10**n) for n in range(23)])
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
        return self.value if self.exact else _rounded(self.value, digits)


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
class WeightedSum(Node):
    """Σ weight · part. It holds a long sum, which would otherwise take two nodes for each term."""

    weights: np.ndarray  # none is zero

    def rounded(self, digits: int) -> np.ndarray:
        """The weights to this many significant digits."""
        if digits >= ALL_DIGITS:
            return self.weights
        decimals = digits - 1 - np.floor(np.log10(np.abs(self.weights)))
        # This is much quicker than rounding by way of text, and as good where the scale is exact.
        is_quick = (decimals >= 0) & (decimals < len(EXACT_POWERS_OF_TEN))
        scales = EXACT_POWERS_OF_TEN[np.where(is_quick, decimals, 0).astype(int)]
        weights = np.rint(self.weights * scales) / scales
        weights[~is_quick] = [_rounded(each, digits) for each in self.weights[~is_quick]]
        return weights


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


def _rounded(value: float, digits: int) -> float:
    return value if digits >= ALL_DIGITS else float(f"{value:.{digits}g}")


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
    if abs(value) < 100 and abs(remainder(value, 1 / 840)) > 1e-9:  # each denominator divides 840
        return None
    for denominator in (1, 2, 3, 4, 5, 6, 7, 8) if abs(value) < 100 else (1,):
        numerator = round(value * denominator)
        if abs(value * denominator - numerator) < 1e-10:
            return Fraction(numerator, denominator)
    return None


def in_order(roots: Iterable[Node]) -> list[Node]:
    """Every node once, after its parts. Not recursive, since a network may be of any depth."""
    done: dict[Node, None] = {}
    path: list[Node] = []
    waiting = [filterfalse(done.__contains__, roots)]  # and then the parts of each node on the path
    while waiting:
        if (node := next(waiting[-1], None)) is None:
            waiting.pop()
            if path:
                done[path.pop()] = None
        elif node.parts:
            path.append(node)
            waiting.append(filterfalse(done.__contains__, node.parts))
        else:
            done[node] = None
    return list(done)


def use_counts(roots: Sequence[Node]) -> Counter[Node]:
    """How often each node is a root or a part of another node. The keys are `in_order`."""
    nodes = in_order(roots)
    uses = Counter(dict.fromkeys(nodes, 0))
    uses.update(chain(roots, chain.from_iterable(node.parts for node in nodes)))
    return uses


def as_quotients(roots: Sequence[Node]) -> tuple[Node, ...]:
    """The same expressions, with nested products joined and negative powers written as divisions.

    That is how people write them. Every export then computes them in the same order, and so
    overflows on the same rows.
    """
    uses, rewritten = use_counts(roots), dict[Node, Node]()
    joining = {node for node in uses if uses[node] == 1 and isinstance(node, Product | Power)}

    def factors(node: Node) -> Iterator[tuple[Node, bool]]:
        """Each factor of a product or a power, and whether it divides."""
        if isinstance(node, Power):
            base, exponent = rewritten[node.parts[0]], node.exponent
            if divides := exponent.value < 0:
                exponent = replace(exponent, value=-exponent.value)
            yield base if exponent.value == 1 else Power((base,), exponent), divides
            return
        for part in node.parts:
            yield from factors(part) if part in joining else [(rewritten.get(part, part), False)]

    def quotient(node: Node) -> Node:
        found = list(factors(node))
        above = [factor for factor, divides in found if not divides] or [exactly(1)]
        below = [factor for factor, divides in found if divides]
        return Product((*above, *below), len(below)) if above[1:] or below else above[0]

    for node in uses:
        if isinstance(node, Product | Power):
            rewritten[node] = quotient(node)
        elif isinstance(node, WeightedSum) and not joining.isdisjoint(node.parts):
            terms = map(Product, zip(map(number, node.weights), node.parts, strict=True))
            rewritten[node] = Sum(tuple(map(quotient, terms)))
        else:
            parts = tuple(map(rewritten.__getitem__, node.parts))
            rewritten[node] = node if parts == node.parts else replace(node, parts=parts)
    return tuple(rewritten[root] for root in roots)
