"""A form: a formula whose numbers have names, and are a network's free weights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from gaexp.networks.calculation import evaluate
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
    as_quotients,
    exactly,
    in_order,
)
from gaexp.networks.parsing import Unknown, parse, unknowns
from gaexp.tables.description import Column

_parsed = lru_cache(maxsize=256)(parse)


@dataclass(frozen=True)
class FittedNumber:
    """A number in a form. Its value is its weight times its scale, held within its bounds."""

    name: str
    scale: float = 1.0
    lower: float | None = None
    upper: float | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        """The bounds, which are infinite where there is none."""
        return (
            -np.inf if self.lower is None else self.lower,
            np.inf if self.upper is None else self.upper,
        )


@dataclass(frozen=True)
class Form:
    """A formula for each target, and its numbers in the order of the network's free weights."""

    texts: tuple[str, ...]
    numbers: tuple[FittedNumber, ...]

    @property
    def names(self) -> list[str]:
        """The names of the fitted numbers."""
        return [each.name for each in self.numbers]

    @property
    def scales(self) -> np.ndarray:
        """What each weight is multiplied by."""
        return np.array([each.scale for each in self.numbers])

    @property
    def bounds(self) -> np.ndarray:
        """The numbers' lower bounds, and their upper bounds."""
        return np.array([each.bounds for each in self.numbers]).reshape(-1, 2).T

    def values(self, weights: np.ndarray) -> np.ndarray:
        """The fitted numbers that these weights stand for."""
        return np.clip(weights * self.scales, *self.bounds)

    def is_at_bound(self, weights: np.ndarray) -> np.ndarray:
        """Whether each number sits at one of its bounds."""
        return (self.values(weights) == self.bounds).any(axis=0)

    def scaled_for(self, values: np.ndarray) -> "Form":
        """This form, scaled so that these values have weights near ±1, and lose no digit."""
        scales = np.ldexp(1.0, np.frexp(np.where(values, values, 1) * 0.75)[1]).tolist()
        pairs = zip(self.numbers, scales, strict=True)
        return replace(self, numbers=tuple(replace(each, scale=scale) for each, scale in pairs))

    def expressions(self, inputs: tuple[Column, ...]) -> tuple[Node, ...]:
        """The texts as they were typed, with an Unknown for each number."""
        return _parsed(self.texts, inputs)

    def has_fitted_step(self, inputs: tuple[Column, ...]) -> bool:
        """Whether a number is inside a step or a comparison, where it has no gradient."""
        calls = (node for node in in_order(self.expressions(inputs)) if isinstance(node, Call))
        return any(node.function == "heaviside" and unknowns([node]) for node in calls)

    def formulas(self, inputs: tuple[Column, ...], values: np.ndarray) -> tuple[Node, ...]:
        """The expressions with these values in place of the names."""
        return filled_in(self.expressions(inputs), dict(zip(self.names, values, strict=True)))


def filled_in(roots: Sequence[Node], values: Mapping[str, float]) -> tuple[Node, ...]:
    """The expressions with numbers for their unknowns, written as a person would write them."""
    new: dict[Node, Node] = {}
    for node in in_order(roots):
        parts = [new[part] for part in node.parts]
        match node:
            case Unknown():
                new[node] = _Fitted((), float(values[node.name]), exact=False)
            case Sum():
                new[node] = _sum(parts)
            case Product():
                new[node] = _product(parts)
            case Call(function="pow") if (exponent := constant_value(node.parts[1])) is not None:
                new[node] = Power((parts[0],), exactly(exponent))
            case Call(function="pow") if isinstance(parts[1], Number):
                new[node] = Power((parts[0],), parts[1])
            case _:
                new[node] = replace(node, parts=tuple(parts)) if parts else node
    return as_quotients([new[root] for root in roots])


def constant_value(node: Node) -> float | None:
    """The value of an expression that has neither a column nor an unknown, if it is finite."""
    if any(isinstance(each, Input | Among | Unknown) for each in in_order([node])):
        return None
    value = evaluate([node], np.empty((1, 0))).item()
    return value if np.isfinite(value) else None


class _Fitted(Number):
    """A fitted number, which is shown even if it happens to be 1."""


def _flattened(parts: list[Node], kind: type) -> Iterator[Node]:
    for part in parts:
        yield from part.parts if isinstance(part, kind) else [part]


def _sum(parts: list[Node]) -> Node:
    # Only on the left: adding in another order than was typed could cost digits.
    return Sum((*_flattened(parts[:1], Sum), *parts[1:]))


def _product(parts: list[Node]) -> Node:
    """The product without factors of 1, with repeats as powers, and with one sign at its front."""
    factors, sign = [], 1.0
    for factor, repeats in groupby(_flattened(parts, Product)):
        count = len(list(repeats))
        if type(factor) is Number and abs(factor.value) == 1:
            sign *= factor.value**count
        else:
            factors.append(factor if count == 1 else Power((factor,), exactly(count)))
    if sign < 0 and factors and isinstance(first := factors[0], Number) and first is not PI:
        factors[0] = replace(first, value=-first.value)
    elif sign < 0 or not factors:
        factors.insert(0, exactly(sign))
    return Product(tuple(factors)) if factors[1:] else factors[0]
