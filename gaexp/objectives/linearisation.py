"""A network's least-squares problem, linearised at some weights and reduced by QR.

The normal equations would square its condition number, which is too much for timestamps.
"""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.gradients import fill_jacobian
from gaexp.objectives.table import TableObjective

BLOCK_ROWS = 16_384  # of the Jacobian are held at a time. It is a whole number of tiles
SINGULAR = 1e-13  # of the largest singular value, once the Jacobian's columns have unit length
INVOLVED = 1e-6  # a weight with this share in a direction that has no effect is not determined


class Solution(NamedTuple):
    """The least-squares solution of a linearised problem."""

    step: np.ndarray  # Gauss and Newton's
    error: float  # the sum of squares that the step would leave
    root: np.ndarray  # weights × rank; root @ root.T is the pseudo-inverse of JᵀJ
    log_determinant: float  # of the Jacobian
    is_determined: np.ndarray  # whether the rows tell each weight apart from the others


class Linearisation:
    """The residuals and their derivatives at these weights, in the targets' own units."""

    def __init__(self, objective: TableObjective, weights: np.ndarray) -> None:
        self.objective, self.weights = objective, np.array(weights, float)
        self.scratch = objective.differentiator().scratch
        self.outputs = objective.outputs(weights)
        self.residuals = objective.wanted - self.outputs
        self.factors = objective.factors_near(self.residuals)

    def triangle(self, factors: np.ndarray) -> np.ndarray:
        """The R of [Jacobian, residuals], after each row and target is multiplied by its factor."""
        objective, tile = self.objective, self.scratch.scorer.deltas.shape[1]
        triangle: Any = np.zeros((objective.size + 1, objective.size + 1))
        for first in range(0, len(factors), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            padding = (0, 0), (0, -len(factors[block]) % tile)
            padded = np.pad(factors[block].T, padding)
            seeds = np.ascontiguousarray(np.diag(objective.scales)[:, :, None] * padded)
            lines = np.zeros((objective.size + 1, padded.size))
            fill_jacobian(self.scratch, self.weights, first, seeds, lines)
            lines[-1] = (padded * np.pad(self.residuals[block].T, padding)).ravel()
            lines[~np.isfinite(lines)] = 0  # 0 · inf, where a part such as 1 / (1 + inf) is flat
            triangle = np.linalg.qr(np.vstack([triangle, lines.T]), mode="r")
        return triangle

    def solve(self, factors: np.ndarray, is_free: np.ndarray) -> Solution:
        """Solve for the weights that are free, and hold the others."""
        triangle = self.triangle(factors)
        jacobian, residuals = triangle[:, :-1] * is_free, triangle[:, -1]
        norms = np.hypot.reduce(jacobian, axis=0, initial=0)
        norms[norms == 0] = 1
        left, singular, right = np.linalg.svd(jacobian / norms, full_matrices=False)
        kept = singular > SINGULAR * singular.max(initial=0)
        root = right[kept].T / singular[kept] / norms[:, None] * is_free[:, None]
        explained = left[:, kept].T @ residuals
        return Solution(
            step=root @ explained,
            error=float(np.sum((residuals - left[:, kept] @ explained) ** 2)),
            root=root,
            log_determinant=float(np.log(singular[kept]).sum() + np.log(norms).sum()),
            is_determined=np.linalg.norm(right[~kept], axis=0) < INVOLVED,
        )
