"""Choosing, among numbers that fit equally well, those that a person would expect."""

import numpy as np

from gaexp.model_selection.typed.expressions import Expression
from gaexp.networks.expression import Input, Product, Sum, in_order, use_counts

ROWS = 16  # so many are enough to see how fast an angle turns


class Naturalness:
    """Prefers slow oscillations to their aliases, and then positive numbers and small ones."""

    def __init__(self, expression: Expression, x: np.ndarray, bounds: np.ndarray) -> None:
        self.expression, self.x = expression, x[:: -(-len(x) // ROWS)]
        self.is_phase = np.zeros(expression.size, bool)
        uses = use_counts([expression.root])
        for angle in expression.angles:
            for term in angle.parts if isinstance(angle, Sum) else ():
                nodes = in_order([term])
                is_signed_number = isinstance(term, Product) and [
                    abs(getattr(node, "value", 0)) for node in nodes
                ] == [1, 0, 0]
                number = nodes[1] if is_signed_number else term
                if isinstance(number, Input) and uses[number] == 1:
                    self.is_phase[list(expression.numbers[number])] = True
        self.is_phase &= np.isinf(bounds).all(axis=0)

    def oddness(self, numbers: np.ndarray) -> np.ndarray:
        """A score for each set of numbers. The lowest is the most natural."""
        angles = (self.expression.values(each, self.x, numbers) for each in self.expression.angles)
        with np.errstate(all="ignore"):
            # Small angles put the t0 of sin(w * (t - t0)) among the rows.
            turning = sum(
                100 * np.log1p(np.ptp(angle, axis=1)) + 0.1 * np.log1p(abs(angle.mean(axis=1)))
                for angle in angles
            )
        sizes = np.log(np.abs(numbers) + 1e-300)
        # Terms that could swap places then come in the same order for most seeds.
        ranks = 1 + 0.01 * np.arange(numbers.shape[1])
        negatives = (numbers[:, ~self.is_phase] < 0).sum(axis=1)
        return np.nan_to_num(turning + negatives + 1e-3 * sizes @ ranks, nan=np.inf)

    def mirror_images(
        self, numbers: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """The numbers with some signs changed and some phases turned by π. Few will fit as well."""
        shape = count, len(numbers)
        flips = rng.random(shape) < rng.uniform(0, 1, (count, 1)) * np.where(numbers < 0, 1, 0.3)
        turns = np.pi * rng.integers(2, size=shape) * self.is_phase
        return self.wrapped(np.where(flips, -numbers, numbers) + turns)

    def wrapped(self, numbers: np.ndarray) -> np.ndarray:
        """The numbers, with each phase within ±π."""
        return numbers - 2 * np.pi * np.round(numbers / (2 * np.pi)) * self.is_phase
