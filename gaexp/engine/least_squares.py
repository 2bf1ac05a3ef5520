"""Levenberg-Marquardt for a small network with one output, compiled whole.

A fit takes microseconds, so formulas can be tried from thousands of starts. The output's own
coefficients are solved for at every step (variable projection: Golub and Pereyra 1973, as Kaufman
simplified it), which widens the basins of the other weights a great deal.
"""

from typing import NamedTuple

import numpy as np

from gaexp.engine.backward import backward
from gaexp.engine.elementary import finite_or_zero, times_plus
from gaexp.engine.forward import Machine, forward, set_weights, zero_tile
from gaexp.engine.jit import kernel, part
from gaexp.engine.tiles import add_folded, aligned_zeros, load, store, store_vector, vector_lanes

BLOCK_ROWS = 128  # of the Jacobian are held at a time. It is a whole number of tiles
NO_OWNER = -1
EVALUATIONS_PER_PASS = 3  # a pass forward, and one backward that counts as two
DEPENDENT = 1e-14  # a column adds nothing new if the others leave less than this share of it


class LeastSquares(NamedTuple):
    """Scratch arrays for fitting networks to one target. Each thread needs its own."""

    targets: np.ndarray  # 1 × rows, padded like the machine's inputs
    factors: np.ndarray  # what each residual is multiplied by; 0 in the padding
    deltas: np.ndarray
    free_of: np.ndarray
    jacobian: np.ndarray  # a line for each free weight, and then one for the residuals
    sums: np.ndarray  # a vector for each pair of those lines
    matrices: np.ndarray  # the normal equations: at a trial, at the best point, and being solved
    vectors: np.ndarray  # a trial's weights, the columns' norms, and their damping
    passes: np.ndarray  # how many passes over the rows have been made, and how many may be

    @classmethod
    def of(
        cls, targets: np.ndarray, factors: np.ndarray, like: Machine, weights: int
    ) -> "LeastSquares":
        """Room for any machine no larger than this one, with at most so many free weights."""
        lines = weights + 1
        return cls(
            targets=targets,
            factors=factors,
            deltas=aligned_zeros(like.values.shape, float),
            free_of=np.empty(len(like.table), np.int64),
            jacobian=aligned_zeros((lines, BLOCK_ROWS), float),
            sums=aligned_zeros((lines * (lines + 1) // 2, like.table.shape[1]), float),
            matrices=np.zeros((3, lines, lines)),
            vectors=np.zeros((3, max(lines, len(like.table)))),
            passes=np.array([0, np.iinfo(np.int64).max]),
        )


class Unknowns(NamedTuple):
    """What a fit needs to know about each of a machine's weights."""

    lower: np.ndarray
    upper: np.ndarray
    # The output's coefficient by which this weight's effect is multiplied, or NO_OWNER. A weight
    # that owns itself is solved for, and so must have no bounds.
    owners: np.ndarray


@kernel
def normal_equations(
    s: LeastSquares, m: Machine, weights: np.ndarray, free: np.ndarray, rows: int, gram: np.ndarray
) -> float:
    """The squared error on the first rows. Fills `gram` with [J r]ᵀ[J r] for the `free` weights.

    Once the allowed passes are used up, every error is infinite, and so every fit ends.
    """
    n, tile, zero = len(free), m.values.shape[1], zero_tile(m)
    if s.passes[0] >= s.passes[1]:
        return np.inf
    s.passes[0] += 1
    for place in range(len(s.free_of)):
        s.free_of[place] = -1
    for k in range(n):
        s.free_of[m.places[free[k]]] = k
    set_weights(m, weights)
    for first in range(0, rows, BLOCK_ROWS):
        length = min(BLOCK_ROWS, rows - first)
        for column in range(0, length, tile):
            forward(m, first + column, False)
            factor = load(s.factors, 0, first + column)
            miss = load(s.targets, 0, first + column) - load(m.values, m.output)
            store(s.jacobian, n, column, miss * factor)
            for k in range(n):
                store(s.jacobian, k, column, zero)
            store(s.deltas, m.output, factor)
            backward(m, s.deltas, s.free_of, s.jacobian, column)
            for k in range(n):  # a part such as 1 / (1 + inf) is flat, but gives 0 · inf
                store(s.jacobian, k, column, finite_or_zero(load(s.jacobian, k, column)))
        pair = 0
        for i in range(n + 1):
            for j in range(i + 1):
                total = zero
                for column in range(0, length, tile):
                    left, right = load(s.jacobian, i, column), load(s.jacobian, j, column)
                    total = times_plus(left, right, total)
                add_folded(s.sums, pair, total)
                pair += 1
    pair = 0
    for i in range(n + 1):
        for j in range(i + 1):
            product = 0.0
            for lane in range(vector_lanes(s.sums)):
                product += s.sums[pair, lane]
            gram[i, j] = gram[j, i] = product
            store_vector(s.sums, pair, zero)
            pair += 1
    return gram[n, n] if gram[n, n] < np.inf else np.inf


@kernel
def sweep(matrix: np.ndarray, size: int, k: int) -> None:
    """Goodnight's sweep operator: regress the other columns on column k.

    Once some columns are swept, their own block is minus their covariance, their entries in any
    other column are its regression coefficients, and the rest is what they leave unexplained.
    """
    pivot, line = 1 / matrix[k, k], matrix[k]
    for i in range(size):
        if i != k:
            other, share = matrix[i], matrix[i, k] * pivot
            for j in range(size):
                other[j] -= share * line[j]
            other[k] = share
    for j in range(size):
        line[j] *= pivot
    line[k] = -pivot


@part
def copy(source: np.ndarray, target: np.ndarray, size: int) -> None:
    """Copy the first numbers of a vector."""
    for j in range(size):
        target[j] = source[j]


@part
def _projected_error(
    s: LeastSquares, m: Machine, u: Unknowns, weights: np.ndarray, free: np.ndarray, rows: int
) -> float:
    """Solve for the output's coefficients, and leave the others' equations in the first matrix."""
    gram, norms, n = s.matrices[0], s.vectors[1], len(free)
    for _ in range(4):
        before = normal_equations(s, m, weights, free, rows, gram)
        if before == np.inf:
            return before
        for k in range(n):
            norms[k] = gram[k, k]
        for k in range(n):
            if u.owners[free[k]] == free[k]:
                if gram[k, k] > DEPENDENT * norms[k]:
                    sweep(gram, n + 1, k)
                else:
                    norms[k] = 0.0
        # A weight's column is in proportion to its owner, so it need not be computed again.
        for k in range(n):
            if u.owners[free[k]] == free[k] and norms[k]:
                old = weights[free[k]]
                weights[free[k]] += gram[k, n]
                for i in range(n):
                    if i != k and u.owners[free[i]] == free[k] and old:
                        for j in range(n + 1):
                            gram[i, j] *= weights[free[k]] / old
                            gram[j, i] *= weights[free[k]] / old
        if gram[n, n] > 1e-5 * before or not before:  # otherwise it has lost too many digits
            return gram[n, n]
    return before


@part
def _damped_step(
    s: LeastSquares, u: Unknowns, weights: np.ndarray, free: np.ndarray, damping: float
) -> float:
    """Put the next trial in the first vector. Returns the gain that the linear model promises."""
    gram, solved, trial, scales = s.matrices[1], s.matrices[2], s.vectors[0], s.vectors[2]
    n, is_swept = len(free), s.vectors[1]
    for k in range(n + 1):
        copy(gram[k], solved[k], n + 1)
    for k in range(n):
        j = free[k]
        scales[k] = max(0.5 * scales[k], gram[k, k])  # a vanishing column must not allow a leap
        solved[k, k] += damping * scales[k]
        is_held = weights[j] <= u.lower[j] if gram[k, n] < 0 else weights[j] >= u.upper[j]
        is_swept[k] = u.owners[j] != j and not is_held and DEPENDENT * scales[k] < solved[k, k]
        if is_swept[k]:
            sweep(solved, n + 1, k)
    copy(weights, trial, len(weights))
    promised = 0.0
    for k in range(n):
        if is_swept[k]:
            j, step = free[k], solved[k, n]
            trial[j] = min(max(weights[j] + step, u.lower[j]), u.upper[j])
            promised += step * (gram[k, n] + damping * scales[k] * step)
    return promised


@part
def eased(damping: float, gain_ratio: float, most: float) -> float:
    """Nielsen's rule for the damping after a step downhill. It is divided by at most `most`."""
    return damping * max(1 / most, 1 - (2 * min(abs(gain_ratio), 1) - 1) ** 3)


@kernel
def descend(
    s: LeastSquares,
    m: Machine,
    u: Unknowns,
    weights: np.ndarray,
    free: np.ndarray,
    rows: int,
    steps: int,
    tolerance: float,
) -> float:
    """Fit the `free` weights in place to the first rows, and give the squared error.

    `rows` is all of them or a whole number of tiles. The fit ends once three steps in a row have
    each gained less than `tolerance`, as a share of the error.
    """
    n, trial = len(free), s.vectors[0, : len(weights)]
    copy(weights, trial, len(weights))
    error, promised, damping, growth, slow = np.inf, 0.0, 1e-2, 2.0, 0
    for k in range(n):
        s.vectors[2, k] = 0.0
    for step in range(steps + 1):  # the first trial is the start itself
        after = _projected_error(s, m, u, trial, free, rows)
        if after < error:
            if step:
                slow = slow + 1 if error - after < tolerance * error else 0
                damping, growth = eased(damping, (error - after) / promised, 8.0), 2.0
            error = after
            copy(trial, weights, len(weights))
            for k in range(n + 1):
                copy(s.matrices[0, k], s.matrices[1, k], n + 1)
        else:
            damping, growth = damping * 2 * growth, 2 * growth
        if error == np.inf or slow == 3 or growth > 200 or step == steps:
            break
        promised = _damped_step(s, u, weights, free, damping)
        if not promised > 1e-3 * tolerance * error:
            break
    return error
