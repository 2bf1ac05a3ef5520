"""The gradient and the Jacobian of a network's error, both from the one backward pass."""

from typing import NamedTuple

import numpy as np

from gaexp.engine.backward import SUMMED, backward
from gaexp.engine.forward import forward, set_weights, zero_tile
from gaexp.engine.jit import kernel, slot
from gaexp.engine.scoring import Scorer, add_up, compare, write_scores
from gaexp.engine.tiles import TILES_PER_SUM, load, store, store_vector, vector_lanes


class GradientBuffers(NamedTuple):
    """Scratch arrays for computing gradients. Each thread needs its own."""

    scorer: Scorer
    free_of: np.ndarray  # for each place in the weight table, its free weight's index, or -1
    sums: np.ndarray  # a vector for each free weight
    penalty_deltas: np.ndarray  # added to the outputs' deltas: outputs × rows, or empty


@slot
def differentiate(
    d: GradientBuffers, weights: np.ndarray, gradient: np.ndarray, scores: np.ndarray
) -> None:
    """Fill in the scores and the gradient of the error and weight decay at these weights."""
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
            for k in range(len(d.penalty_deltas)):
                store(
                    s.deltas,
                    m.output + k,
                    load(s.deltas, m.output + k) + load(d.penalty_deltas, k, row),
                )
            backward(m, s.deltas, d.free_of, d.sums, SUMMED)
        add_up(s, error, absolute, zero)
        for j in range(len(weights)):
            total = 0.0
            for lane in range(vector_lanes(s.folded)):
                total += d.sums[j, lane]
            store_vector(d.sums, j, zero)
            gradient[j] += 2 * s.error_unit * total
    write_scores(s, 0, vector_lanes(s.folded), weights, scores, 0)


@kernel
def fill_jacobian(
    d: GradientBuffers, weights: np.ndarray, first_row: int, seeds: np.ndarray, jacobian: np.ndarray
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
