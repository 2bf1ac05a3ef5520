"""The objective's gradient and its Gauss-Newton curvature, both from the one backward pass."""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.backward import SUMMED, backward
from gaexp.engine.forward import forward, run, set_weights, zero_tile
from gaexp.engine.jit import kernel, slot
from gaexp.engine.scoring import TILES_PER_SUM, Scorer, add_up, compare, settle
from gaexp.engine.tiles import aligned_zeros, load, store, store_vector, vector_lanes
from gaexp.objectives.task import Task
from gaexp.settings import Adjacent, Plugin

GRADIENT_COST = 3  # in evaluations: the pass forward, and the pass back at twice its price
JACOBIAN_CELLS = 500_000  # the Jacobian is built this much at a time
ONLY = np.zeros(1, np.int64)


class Differ(NamedTuple):
    scorer: Scorer
    free_of: np.ndarray
    slopes: np.ndarray  # a vector for each free weight
    pushes: np.ndarray  # added to the outputs' deltas: outputs × rows, or empty


@slot
def differentiate(d: Differ, weights: np.ndarray, gradient: np.ndarray, scores: np.ndarray) -> None:
    """The scores and gradient of the error and weight decay."""
    s, m = d.scorer, d.scorer.machine
    tile, zero = m.values.shape[1], zero_tile(m)
    set_weights(m, weights)
    for j in range(len(weights)):
        gradient[j] = 2 * s.decay[j] * weights[j] if len(s.decay) else 0.0
    for start in range(0, m.rows, TILES_PER_SUM * tile):
        error = absolute = zero
        for row in range(start, min(start + TILES_PER_SUM * tile, m.rows), tile):
            forward(m, row, False)
            error, absolute = compare(s, row, False, error, absolute)
            for k in range(len(d.pushes)):
                store(
                    s.deltas,
                    m.output + k,
                    load(s.deltas, m.output + k) + load(d.pushes, k, row),
                )
            backward(m, s.deltas, d.free_of, d.slopes, SUMMED)
        add_up(s, error, absolute, zero)
        for j in range(len(weights)):
            total = 0.0
            for lane in range(vector_lanes(s.folded)):
                total += d.slopes[j, lane]
            store_vector(d.slopes, j, zero)
            gradient[j] += 2 * s.unit * total
    settle(s, 0, vector_lanes(s.folded), weights, scores, 0)


@kernel
def _jacobian(
    d: Differ, weights: np.ndarray, first_row: int, seeds: np.ndarray, jacobian: np.ndarray
) -> None:
    """For each output k, back-propagate seeds[k] into the k-th stretch of the Jacobian."""
    m, rows = d.scorer.machine, seeds.shape[2]
    set_weights(m, weights)
    for row in range(0, rows, m.values.shape[1]):
        forward(m, first_row + row, False)
        for k in range(m.outputs):
            for other in range(m.outputs):
                store(d.scorer.deltas, m.output + other, load(seeds[k], other, row))
            backward(m, d.scorer.deltas, d.free_of, jacobian, k * rows + row)


class Slopes:
    """One thread's means of differentiating a task."""

    def __init__(self, task: Task) -> None:
        self.task, self.scorer = task, task.scorer()
        network, dtype = task.network, task.precision
        free_of = np.full(len(network.table), -1)
        free_of[network.places] = np.arange(network.free_count)
        slopes = aligned_zeros((network.free_count, self.scorer.folded.shape[1]), dtype)
        self.differ = Differ(self.scorer, free_of, slopes, np.zeros_like(self.scorer.allowance))
        plain = not isinstance(task.penalty, Adjacent | Plugin)
        self.slot: Any = self.differ if plain else self._with_penalty

    def score(self, weights: np.ndarray, scores: np.ndarray) -> None:
        self.task.score(self.scorer, weights[None], ONLY, scores)

    def _with_penalty(self, weights: np.ndarray, gradient: np.ndarray, scores: np.ndarray) -> None:
        task, scorer, rows = self.task, self.scorer, len(self.task.rows)
        with np.errstate(all="ignore"):
            if isinstance(task.penalty, Adjacent):
                steps = np.diff(task.outputs(scorer, weights).T)
                closeness = 1 / (np.abs(steps) + scorer.epsilon)
                slopes = -np.sign(steps) * closeness**2 * (closeness > scorer.allowance[:, 1:rows])
                factor = scorer.adjacent * task.scales[:, None] / (2 * task.unit)
                self.differ.pushes[:, :rows] = -factor * np.diff(slopes, prepend=0, append=0)
            differentiate(self.differ, weights, gradient, scores)
            for j in range(len(weights) if isinstance(task.penalty, Plugin) else 0):
                step = np.zeros_like(weights)
                step[j] = np.finfo(task.precision).eps ** (1 / 3) * (1 + abs(weights[j]))
                ahead, behind = (task.own_penalty(scorer, weights + h) for h in (step, -step))
                gradient[j] += (ahead - behind) / (2 * step[j])
        self.score(weights, scores)

    def curvature(self, weights: np.ndarray) -> np.ndarray:
        """2·JᵀJ and weight decay: the Hessian without its second-derivative terms."""
        scorer, count = self.scorer, len(weights)
        outputs, rows = scorer.emphasis.shape
        tile = scorer.deltas.shape[1]
        block = max(8, JACOBIAN_CELLS // (count * outputs * tile)) * tile
        total = np.zeros((count, count))
        for first in range(0, rows, block):
            these = slice(first, first + block)
            nodes = (
                run(scorer.machine, weights, rows=these)
                if scorer.softmax
                else scorer.emphasis[:, these]
            )
            seeds = _root_of_curvature(nodes, scorer.softmax)
            seeds *= scorer.emphasis[0, these] if scorer.softmax else 1
            jacobian = np.zeros((count, outputs * seeds.shape[2]), seeds.dtype)
            _jacobian(self.differ, weights, first, seeds, jacobian)
            total += jacobian @ jacobian.T
        total *= 2 * scorer.unit
        if len(scorer.decay):
            total.flat[:: count + 1] += 2 * scorer.decay
        return total


def _root_of_curvature(nodes: np.ndarray, softmax: bool) -> np.ndarray:
    """For each row, a matrix R whose RᵀR is half the loss's curvature by the outputs."""
    identity = np.eye(len(nodes), dtype=nodes.dtype)[:, :, None]
    if not softmax:
        return identity * nodes
    if len(nodes) == 1:
        return 0.5 / np.cosh(np.clip(nodes, -600, 600) / 2)[None]
    odds = np.exp(nodes - nodes.max(axis=0))
    shares = odds / odds.sum(axis=0)
    return np.ascontiguousarray(np.sqrt(shares)[:, None] * (identity - shares))
