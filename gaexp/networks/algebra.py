"""Arithmetic on expressions that multiplies out constants and collects like terms as it goes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from gaexp.networks.expression import (
    Call,
    Node,
    Power,
    Product,
    Sum,
    WeightedSum,
    call,
    exactly,
    number,
)

ZERO, ONE = exactly(0), exactly(1)
LONG_SUM = 16  # from this many terms on, a sum is one node with an array of weights


@dataclass(frozen=True)
class Linear:
    """constant + Σ coefficient · node. A linear combination of these is one again."""

    constant: float = 0.0
    terms: dict[Node, float] = field(default_factory=dict)

    @classmethod
    def of(cls, value: "Linear | Node | float") -> "Linear":
        """A node or a number as a linear combination."""
        if isinstance(value, Linear):
            return value
        return cls(0.0, {value: 1.0}) if isinstance(value, Node) else cls(float(value))

    @classmethod
    def sum(cls, constant: float, weighted: Iterable[tuple[float, "Linear"]]) -> "Linear":
        """constant + Σ weight · combination."""
        terms: dict[Node, float] = {}
        for weight, combination in weighted:
            constant += weight * combination.constant
            for node, coefficient in combination.terms.items():
                terms[node] = terms.get(node, 0.0) + weight * coefficient
        return cls(constant, {node: each for node, each in terms.items() if each})

    @cached_property
    def node(self) -> Node:
        """The combination as one node, which is the same node each time."""
        parts: list[Node]
        if len(self.terms) >= LONG_SUM:
            parts = [WeightedSum(tuple(self.terms), np.fromiter(self.terms.values(), float))]
        else:
            parts = [
                node if weight == 1 and isinstance(node, Call) else Product((number(weight), node))
                for node, weight in self.terms.items()
            ]
        if self.constant or not parts:
            parts.append(number(self.constant))
        return Sum(tuple(parts)) if parts[1:] else parts[0]

    def __add__(self, other: "Linear | float") -> "Linear":
        return Linear.sum(0.0, [(1.0, self), (1.0, Linear.of(other))])

    def __mul__(self, other: "Linear | float") -> "Linear":
        if isinstance(other, Linear):
            return Linear.of(Product((self.node, other.node)))
        return Linear.sum(0.0, [(other, self)])

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Linear":
        return self * -1.0

    def __sub__(self, other: "Linear | float") -> "Linear":
        return self + -other

    def __rsub__(self, other: float) -> "Linear":
        return -self + other

    def __truediv__(self, other: "Linear | float") -> "Linear":
        return self * (1 / other)

    def __rtruediv__(self, other: float) -> "Linear":
        return Linear.of(reciprocal(self.node)) * other

    def __abs__(self) -> "Linear":
        return Linear.of(call("abs", self.node))


class Terms:
    """Linear combinations, laid out in arrays so that a layer's units can weigh them quickly."""

    def __init__(self, terms: Sequence[Linear]) -> None:
        nodes = dict.fromkeys(node for term in terms for node in term.terms)
        places = {node: place for place, node in enumerate(nodes)}
        self.nodes = np.fromiter(nodes, object)
        self.constants = np.array([1.0, *(term.constant for term in terms)])
        # The next three have an entry for each node of each combination.
        self.columns = np.array([i for i, term in enumerate(terms, 1) for _ in term.terms], int)
        self.places = np.array([places[node] for term in terms for node in term.terms], int)
        self.coefficients = np.array([each for term in terms for each in term.terms.values()])

    def weighed(self, weights: np.ndarray) -> Linear:
        """bias + Σ weight · combination, where `weights` begins with the bias."""
        with np.errstate(all="ignore"):
            constant = np.where(weights, weights * self.constants, 0).cumsum()[-1]
            factors = weights[self.columns]
            sums = np.bincount(self.places, np.where(factors, factors * self.coefficients, 0))
        (kept,) = sums.nonzero()
        terms = zip(self.nodes[kept].tolist(), sums[kept].tolist(), strict=True)
        return Linear(float(constant), dict(terms))


def reciprocal(node: Node) -> Node:
    """1 / node."""
    return Power((node,), exactly(-1))


# The functions that activations are written with (`units.Elementary`), on linear combinations.
ELEMENTARY = SimpleNamespace(
    **{
        name: lambda x, name=name: Linear.of(call(name, x.node))
        for name in ("exp", "log", "sin", "cos", "arcsin", "arctan", "sinh", "cosh", "tanh")
    },
    sqrt=lambda x: Linear.of(Power((x.node,), exactly(0.5))),
    sigmoid=lambda x: Linear.of(reciprocal(Sum((ONE, call("exp", (-x).node))))),
    positive_part=lambda x: Linear.of(call("maximum", x.node, ZERO)),
    step=lambda x: Linear.of(call("heaviside", x.node, ZERO)),
    multiply_add=lambda x, factor, addend: x * factor + addend,
)
