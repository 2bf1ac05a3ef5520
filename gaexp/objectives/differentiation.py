"""The gradient and the Gauss-Newton curvature of a network's error on a table."""

from collections.abc import Callable

import numpy as np
from typing_extensions import override

from gaexp.engine.forward import run
from gaexp.engine.gradients import GradientBuffers, differentiate, fill_jacobian
from gaexp.engine.tiles import aligned_zeros
from gaexp.objectives.buffers import TableBuffers
from gaexp.objectives.losses import without_excess
from gaexp.objectives.objective import Differentiator, Objective
from gaexp.objectives.penalties import Adjacent
from gaexp.settings import ROBUST_LOSSES

JACOBIAN_CELLS = 500_000  # the Jacobian is built this much at a time
FEWEST_TILES = 8  # of rows in each of those blocks
FEW_TARGETS = 2  # with no more, it does not pay to skip the Jacobian's zeros
FIRST = np.zeros(1, np.int64)


class TableDifferentiator(Differentiator):
    """Scratch arrays for computing gradients. Each thread needs its own."""

    def __init__(self, objective: Objective, buffers: TableBuffers) -> None:
        super().__init__(objective)
        self.buffers, self.scorer, network = buffers, buffers.scorer(), buffers.network
        free_of = np.full(len(network.table), -1)
        free_of[network.places] = np.arange(network.free_count)
        sums = aligned_zeros((network.free_count, self.scorer.folded.shape[1]), buffers.precision)
        self.scratch = GradientBuffers(
            self.scorer, free_of, sums, np.zeros_like(self.scorer.allowance)
        )
        if not (isinstance(buffers.penalty, Adjacent) or buffers.penalty_function):
            self.slot = self.scratch  # so the optimiser's whole loop can run compiled

    @override
    def score(self, weights: np.ndarray, scores: np.ndarray) -> None:
        self.buffers.score(self.scorer, weights[None], FIRST, scores)

    @override
    def _differentiate(self, weights: np.ndarray, gradient: np.ndarray, scores: np.ndarray) -> None:
        buffers = self.buffers
        with np.errstate(all="ignore"):
            if isinstance(buffers.penalty, Adjacent):
                self._set_adjacent_deltas(weights)
            differentiate(self.scratch, weights, gradient, scores)
            if buffers.penalty_function:
                gradient += self._gradient_of_plugin_penalty(weights)
        self.score(weights, scores)

    def _gradient_of_plugin_penalty(self, weights: np.ndarray) -> np.ndarray:
        """By central differences, for as many weights at a time as the scorer keeps outputs."""
        steps = np.finfo(self.buffers.precision).eps ** (1 / 3) * (1 + np.abs(weights))
        gradient, batch = np.empty(len(weights)), len(self.scorer.kept)
        for first in range(0, len(weights), batch):
            some = slice(first, first + batch)
            shifts = np.eye(len(steps[some]), len(weights), first) * steps
            moved = np.vstack([weights + shifts, weights - shifts])
            ahead, behind = np.split(self.buffers.plugin_penalties(self.scorer, moved), 2)
            gradient[some] = (ahead - behind) / (2 * steps[some])
        return gradient

    def _set_adjacent_deltas(self, weights: np.ndarray) -> None:
        """Half the adjacent penalty's derivative by each output, for the backward pass to add."""
        scorer, rows = self.scorer, len(self.buffers.rows)
        steps = np.diff(self.buffers.nodes(scorer, weights).astype(float))
        closeness = 1 / (np.abs(steps) + scorer.epsilon)
        by_step = -np.sign(steps) * closeness**2 * (closeness > scorer.allowance[:, 1:rows])
        factor = scorer.adjacent / (2 * scorer.error_unit)
        self.scratch.penalty_deltas[:, :rows] = -factor * np.diff(by_step, prepend=0, append=0)

    @override
    def curvature(
        self, weights: np.ndarray, out_of_time: Callable[[], bool] | None = None
    ) -> np.ndarray | None:
        scorer, count = self.scorer, len(weights)
        outputs, rows = scorer.residual_factors.shape
        tile = scorer.deltas.shape[1]
        block = max(FEWEST_TILES, JACOBIAN_CELLS // (count * outputs * tile)) * tile
        total = np.zeros((count, count))
        for first in range(0, rows, block):
            if first and out_of_time and out_of_time():
                return None
            seeds = self._root_of_loss_curvature(weights, slice(first, first + block))
            jacobian = np.zeros((count, outputs * seeds.shape[2]), seeds.dtype)
            fill_jacobian(self.scratch, weights, first, seeds, jacobian)
            self._add_products(jacobian, total)
        total *= 2 * scorer.error_unit
        if len(scorer.decay):
            total.flat[:: count + 1] += 2 * scorer.decay
        return total

    def _add_products(self, jacobian: np.ndarray, total: np.ndarray) -> None:
        """Add JJᵀ. With many numeric targets most of J is zero, and that part is skipped."""
        network = self.buffers.network
        if self.buffers.softmax or network.outputs <= FEW_TARGETS:
            total += jacobian @ jacobian.T
            return
        layers, units, _ = network.positions.T
        for target, stretch in enumerate(np.hsplit(jacobian, network.outputs)):
            reaching = np.flatnonzero((layers < len(network.layers) - 1) | (units == target))
            lines = stretch[reaching]
            total[np.ix_(reaching, reaching)] += lines @ lines.T

    def error_without_outliers(self, weights: np.ndarray) -> float:
        """Under a robust loss, roughly the error that is not that of outliers; else infinity."""
        buffers = self.buffers
        if buffers.loss not in ROBUST_LOSSES:
            return np.inf
        misses = buffers.nodes(self.scorer, weights) - self.scorer.targets[:, : len(buffers.rows)]
        return buffers.error_unit * float(np.abs(without_excess(misses.T)).sum())

    def _root_of_loss_curvature(self, weights: np.ndarray, rows: slice) -> np.ndarray:
        """For each row, a matrix R such that RᵀR is half the loss's curvature by the outputs."""
        factors = self.scorer.residual_factors[:, rows]
        identity = np.eye(len(factors), dtype=factors.dtype)[:, :, None]
        if self.buffers.loss in ROBUST_LOSSES:  # iteratively reweighted least squares
            misses = run(self.scorer.machine, weights, rows=rows) - self.scorer.targets[:, rows]
            roots = np.sqrt(factors * self.buffers.reweighting(misses.T).T).astype(factors.dtype)
            return np.ascontiguousarray(identity * roots)
        if not self.buffers.softmax:
            return identity * factors
        nodes = run(self.scorer.machine, weights, rows=rows)
        if len(nodes) == 1:
            return 0.5 / np.cosh(np.clip(nodes, -600, 600) / 2)[None] * np.sqrt(factors[0])
        odds = np.exp(nodes - nodes.max(axis=0))
        shares = odds / odds.sum(axis=0)
        roots = np.sqrt(shares)[:, None] * (identity - shares)
        return np.ascontiguousarray(roots * np.sqrt(factors[0]))
