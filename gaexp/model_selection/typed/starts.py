"""Random starting values that suit a formula and its table, whatever their units.

The formula is walked from the top, and each part is given a size to aim at. The whole should be
about as large as the target, a function's argument about 1, and a term about as large as the terms
beside it. Each number takes the value that gives its part that size on a few random rows.
"""

import numpy as np

from gaexp.model_selection.typed.expressions import PERIODIC, Expression
from gaexp.networks.expression import Call, Input, Node, Power, Product, Sum
from gaexp.problems.problem import Rows

ROWS_PER_START = 4


def draw_starts(
    expression: Expression, rows: Rows, bounds: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """So many sets of the formula's numbers, within their bounds."""
    draw = _Draw(expression, rows, bounds, count, rng)
    with np.errstate(all="ignore"):
        draw.aim(expression.root, draw.size(rows.y[draw.picked, 0]))
    return draw.numbers


class _Draw:
    """Draws all the starts at once. Every array holds one value for each start."""

    def __init__(
        self,
        expression: Expression,
        rows: Rows,
        bounds: np.ndarray,
        count: int,
        rng: np.random.Generator,
    ) -> None:
        self.expression, self.bounds, self.count, self.rng = expression, bounds, count, rng
        self.picked = rng.integers(len(rows), size=(count, ROWS_PER_START))
        self.x, self.rows = rows.x[self.picked], len(rows)
        self.numbers = np.ones((count, expression.size))
        self.open = set(range(expression.size))

    def is_open(self, node: Node) -> bool:
        """Whether any of the node's numbers has no value yet."""
        return not self.open.isdisjoint(self.expression.numbers[node])

    def values(self, node: Node) -> np.ndarray:
        return self.expression.values(node, self.x, self.numbers)

    def either(self, *options: np.ndarray | float) -> np.ndarray:
        """One of these options at random."""
        return np.choose(
            self.rng.integers(len(options), size=self.count), np.broadcast_arrays(*options)
        )

    def between(self, low: float, high: float) -> np.ndarray:
        """A log-uniform number."""
        return np.exp(self.rng.uniform(np.log(low), np.log(high), self.count))

    def factor(self) -> np.ndarray:
        """A number of either sign, whose size is mostly near 1 and at times far from it."""
        sizes = self.either(self.between(0.3, 3), self.between(0.1, 10), self.between(0.01, 100))
        return sizes * self.either(1, -1)

    def size(self, values: np.ndarray) -> np.ndarray:
        """A value, or how much the values vary, which is what matters for a timestamp."""
        size = self.either(values[:, 0], np.ptp(values, axis=1))
        for fallback in (*values.T, 1.0):
            size = np.where(np.isfinite(size) & (size != 0), size, fallback)
        return size

    def aim(self, node: Node, size: np.ndarray) -> None:
        """Give values to the node's numbers that have none yet."""
        match node:
            case _ if not self.is_open(node):
                pass
            case Input():
                (index,) = self.expression.numbers[node]
                self._settle(index, size)
            case Sum():
                self._aim_terms(node, size)
            case Product():
                self._aim_factors(node, size)
            case Power(parts=(base,)):
                self.aim(base, 1 / size)  # any other power is a call of pow
            case Call(function="pow", parts=(base, exponent)):
                self.aim(exponent, self.between(0.2, 5) * self.either(1, 1, -1))
                root = np.abs(size) ** (1 / self.values(exponent)[:, 0])
                self.aim(base, root)
            case Call(function=function, parts=(angle,)) if function in PERIODIC:
                self.aim(angle, self.between(0.5, 2 * self.rows))
            case Call(function="sqrt", parts=(square,)):
                self.aim(square, size**2)
            case Call(function="log" | "log10", parts=(argument,)):
                self.aim(argument, np.abs(self.factor()))
            case Call(function="abs" | "maximum"):
                self._aim_terms(node, size)
            case _:
                self.aim(node.parts[0], self.factor())

    def _settle(self, index: int, values: np.ndarray) -> None:
        lower, upper = self.bounds[:, index]
        values = np.where(np.isfinite(values), values, 1.0)
        if np.isfinite(upper - lower):
            inside = self.rng.uniform(lower, upper, self.count)
        else:
            inside = lower + np.abs(values) if np.isfinite(lower) else upper - np.abs(values)
        self.numbers[:, index] = np.where((lower < values) & (values < upper), values, inside)
        self.open.remove(index)

    def _aim_terms(self, node: Node, size: np.ndarray) -> None:
        varying = self.expression.varying
        known = [part for part in node.parts if not self.is_open(part)]
        for term in sorted(node.parts, key=lambda part: part not in varying):
            if not self.is_open(term):
                continue
            aim = size * self.factor()
            if known:
                beside = self.values(Sum(tuple(known)))
                aim = self.size(beside) * self.factor()
                if term not in varying and not varying.isdisjoint(known):
                    # It may be an origin, as in x - c: within the rows, or not far from them.
                    shift = np.ptp(beside, axis=1) * self.factor() * self.either(0.01, 1)
                    aim = self.either(aim, shift - beside[:, -1], shift - beside[:, -1])
                if node in self.expression.angles and term not in varying:
                    aim = self.rng.uniform(-np.pi, np.pi, self.count)
            elif node in self.expression.angles:
                aim = size
            self.aim(term, aim)
            known = known or [term]

    def _aim_factors(self, node: Node, size: np.ndarray) -> None:
        """Factors that are the same in every row come last, and make up the size."""
        varying = self.expression.varying
        for factor in sorted(node.parts, key=lambda part: part not in varying):
            others = [part for part in node.parts if part is not factor]
            inside = self.expression.numbers[factor]
            if not self.is_open(factor):
                continue
            if any(self.open & self.expression.numbers[part] - inside for part in others):
                self.aim(factor, self.factor())
            else:
                self.aim(factor, size / self.size(self.values(Product(tuple(others)))))
