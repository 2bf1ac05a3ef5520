"""Evaluating an expression graph with NumPy."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import filterfalse
from operator import add, mul, truediv
from typing import Any

import numpy as np

from gaexp.networks.expression import (
    ALL_DIGITS,
    FUNCTIONS,
    Among,
    Call,
    Input,
    Node,
    Number,
    Power,
    Product,
    Sum,
    WeightedSum,
    in_order,
)


class Calculation:
    """Expressions, put in order once so that they can be evaluated many times."""

    def __init__(self, roots: Sequence[Node]) -> None:
        self.roots = roots
        # Each node in turn, with the nodes whose values are no longer needed once it has its own.
        self.steps: dict[Node, list[Node]] = {node: [] for node in in_order(roots)}
        needed = set(roots)
        for node in reversed(self.steps):
            self.steps[node] += set(filterfalse(needed.__contains__, node.parts))
            needed.update(self.steps[node])

    def on(
        self, x: np.ndarray, digits: int = ALL_DIGITS, functions: Mapping[str, Callable] = FUNCTIONS
    ) -> np.ndarray:
        """Rows × roots: their values on rows as a Model takes them, with constants rounded."""
        values: dict[Node, Any] = {}
        # The units of a layer come one after another, and share the matrix of their terms.
        terms, matrix = tuple[Node, ...](), np.empty(0)
        with np.errstate(all="ignore"):
            for node, finished in self.steps.items():
                parts = map(values.__getitem__, node.parts)
                match node:
                    case Number():
                        values[node] = np.float64(node.rounded(digits))
                    case Product():
                        above, below = node.split(list(parts))
                        values[node] = reduce(truediv, below, reduce(mul, above))
                    case Power():
                        values[node] = next(parts) ** node.rounded_exponent(digits)
                    case Sum():
                        values[node] = reduce(add, parts)
                    case Call():
                        values[node] = functions[node.function](*parts)
                    case WeightedSum():
                        if node.parts != terms:
                            terms, matrix = node.parts, _stacked(values, node.parts, len(x))
                        values[node] = node.rounded(digits) @ matrix
                    case Input():
                        values[node] = x[:, node.column]
                    case Among():
                        values[node] = np.isin(x[:, node.column], node.labels).astype(float)
                    case _:
                        raise TypeError(f"Cannot evaluate a {type(node).__name__}.")
                for part in finished:
                    del values[part]
        return _stacked(values, self.roots, len(x)).T


def _stacked(values: Mapping[Node, Any], nodes: Sequence[Node], rows: int) -> np.ndarray:
    """Nodes × rows. A constant's value is repeated in each row."""
    matrix = np.empty((len(nodes), rows))
    for place, node in enumerate(nodes):
        matrix[place] = values[node]
    return matrix


def evaluate(roots: Sequence[Node], x: np.ndarray) -> np.ndarray:
    """Rows × roots: their values on rows as a Model takes them."""
    return Calculation(roots).on(x)
