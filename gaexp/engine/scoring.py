"""Errors and penalties of a whole population, summed tile by tile and never stored by row."""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.elementary import at_least, exp, if_above, log_abs, magnitude, times_plus
from gaexp.engine.forward import (
    Machine,
    fetch,
    load_inputs,
    run_steps,
    set_lanes,
    set_weights,
    zero_tile,
)
from gaexp.engine.jit import inlined, part, slot
from gaexp.engine.linear_outputs import (
    Solver,
    add_equations,
    can_recall_terms,
    clear_solved,
    keep_terms,
    recall_terms,
    solve_equations,
)
from gaexp.engine.tiles import (
    TILES_PER_SUM,
    VECTORS,
    add_folded,
    load,
    store,
    store_vector,
    vector_lanes,
)

# The rows of `scores`. The objective is error + penalty, or infinity if that is not finite.
# The normalised error is Seiffert's: the mean absolute error over the target's range.
OBJECTIVE, ERROR, NORMALISED = range(3)
# The losses that the kernels know. The last two take the outputs as log-odds.
SQUARED, HUBER, WORST, CROSS_ENTROPY, ERROR_RATE = range(5)


class Scorer(NamedTuple):
    """A machine with its targets, its loss and its scratch arrays. Each thread needs its own."""

    machine: Machine
    solver: Solver | None  # for solve_output
    fewest_across: int  # so many individuals, or more, are quicker to score with a lane each
    loss: int
    thresholds: np.ndarray  # Huber's, for each scaled output; all but 0 for the absolute loss
    tie_break: float  # the normalised error's factor in the objective, for a loss that is flat
    error_unit: float  # turns the scaled error into the target's own units
    targets: np.ndarray  # outputs × rows
    residual_factors: np.ndarray  # from row weights and a relative loss; 0 in the padding
    per_range: np.ndarray  # for each output, from a sum of absolute residuals to NORMALISED
    deltas: np.ndarray  # a tile for each slot
    decay: np.ndarray  # weight decay, by weight; empty if off
    adjacent: float  # the adjacent penalty's strength, in the error's unit
    epsilon: float
    allowance: np.ndarray  # 1 / |step from the previous scaled target|, outputs × rows
    trail: np.ndarray  # each output's previous and present tile
    peaks: np.ndarray  # a tile of the largest misses so far
    kept: np.ndarray  # individuals × outputs × rows, for what Python computes; or empty
    units: np.ndarray  # each kept output's offset, and below that its scale
    folded: np.ndarray  # 3 vectors of sums, in the search's precision
    totals: np.ndarray  # the same in float64


@part
def compare(s: Scorer, row: int, across: bool, error: Any, absolute: Any) -> tuple[Any, Any]:
    """Add this tile's errors, and leave half their derivative, if any, in the outputs' deltas."""
    m = s.machine
    if s.loss == SQUARED:
        for k in range(m.outputs):
            factor = fetch(s.residual_factors, k, row, across)
            miss = (load(m.values, m.output + k) - fetch(s.targets, k, row, across)) * factor
            store(s.deltas, m.output + k, miss * factor)
            error = times_plus(miss, miss, error)
            absolute = times_plus(magnitude(miss), s.per_range[k], absolute)
        return error, absolute
    if s.loss >= CROSS_ENTROPY:
        return _compare_classes(s, row, across, error, absolute)
    for k in range(m.outputs):
        weight = fetch(s.residual_factors, k, row, across)
        miss = load(m.values, m.output + k) - fetch(s.targets, k, row, across)
        size = magnitude(miss) * weight
        absolute = times_plus(size, s.per_range[k], absolute)
        if s.loss == WORST:
            store(s.peaks, 0, at_least(size, load(s.peaks, 0)))
            error = times_plus(size, 0.0, error)  # the sum only carries a NaN or an overflow
        else:
            threshold = s.thresholds[k]
            inner = at_least(if_above(miss, threshold, threshold, miss), -threshold)
            slope = inner * (1 / threshold) * weight
            store(s.deltas, m.output + k, slope * 0.5)
            error = times_plus(slope, times_plus(inner, -0.5, miss), error)
    return error, absolute


@part
def _compare_classes(s: Scorer, row: int, across: bool, error: Any, absolute: Any) -> Any:
    m = s.machine
    # Twice the cross-entropy, whose derivative has the same form. A lone output competes with zero.
    zero, weight = zero_tile(m), fetch(s.residual_factors, 0, row, across)
    top = zero if m.outputs == 1 else load(m.values, m.output)
    for k in range(m.outputs):
        top = at_least(load(m.values, m.output + k), top)
    total = exp(zero - top) if m.outputs == 1 else zero
    for k in range(m.outputs):
        odds = exp(load(m.values, m.output + k) - top)
        store(s.deltas, m.output + k, odds)
        total = total + odds
    log_loss = top
    for k in range(m.outputs):
        wanted = fetch(s.targets, k, row, across)
        miss = (load(s.deltas, m.output + k) / total - wanted) * weight
        store(s.deltas, m.output + k, miss)
        log_loss = log_loss - wanted * load(m.values, m.output + k)
        absolute = times_plus(magnitude(miss), s.per_range[k], absolute)
    if s.loss == ERROR_RATE:  # the log loss only carries a NaN or an overflow
        wrong = times_plus(log_loss, 0.0, _is_wrong(s, row, across))
        return times_plus(wrong, weight, error), absolute
    return times_plus(log_loss + log_abs(total), weight + weight, error), absolute


@part
def _is_wrong(s: Scorer, row: int, across: bool) -> Any:
    """1 where the highest output is that of another class, and else 0. The first wins a tie."""
    m, one = s.machine, zero_tile(s.machine) + 1.0
    top, wanted = load(m.values, m.output), fetch(s.targets, 0, row, across)
    if m.outputs == 1:
        return if_above(top, 0.0, one - wanted, wanted)
    for k in range(1, m.outputs):
        output = load(m.values, m.output + k)
        wanted = if_above(output, top, fetch(s.targets, k, row, across), wanted)
        top = at_least(output, top)
    return one - wanted


@part
def _add_closeness(s: Scorer, row: int, across: bool, total: Any) -> Any:
    """The adjacent penalty: Σ max(0, 1/(|Δoutput| + ε) - 1/|Δtarget|) over consecutive rows."""
    m, tile = s.machine, s.machine.values.shape[1]
    one_row = vector_lanes(m.table) if across else 1
    for k in range(m.outputs):
        output = load(m.values, m.output + k)
        store(s.trail, k, tile, output)
        step = magnitude(output - load(s.trail, k, tile - one_row)) + s.epsilon
        store(s.trail, k, 0, output)
        one = zero_tile(m) + 1.0
        total = total + at_least(one / step - fetch(s.allowance, k, row, across), 0.0)
    return total


@part
def add_up(s: Scorer, error: Any, absolute: Any, closeness: Any) -> None:
    """Move these tiles' sums into the float64 totals."""
    add_folded(s.folded, 0, error)
    add_folded(s.folded, 1, absolute)
    add_folded(s.folded, 2, closeness)
    for k in range(3):
        for lane in range(vector_lanes(s.folded)):
            s.totals[k, lane] += s.folded[k, lane]
        store_vector(s.folded, k, zero_tile(s.machine))


@part
def _take_peak(s: Scorer, first_lane: int, end_lane: int) -> float:
    """The largest miss in these lanes of any vector, which are then cleared."""
    peak, lanes = 0.0, vector_lanes(s.peaks)
    for vector in range(VECTORS):
        for place in range(vector * lanes + first_lane, vector * lanes + end_lane):
            peak = max(peak, s.peaks[0, place])
            s.peaks[0, place] = 0.0
    return peak


@part
def write_scores(
    s: Scorer, first_lane: int, end_lane: int, weights: np.ndarray, scores: np.ndarray, i: int
) -> None:
    """Move these lanes' totals into individual i's scores."""
    error = absolute = penalty = 0.0
    for lane in range(first_lane, end_lane):
        error += s.totals[0, lane] * s.error_unit
        absolute += s.totals[1, lane]
        penalty += s.totals[2, lane] * s.adjacent
        s.totals[0, lane] = s.totals[1, lane] = s.totals[2, lane] = 0.0
    if s.loss == WORST:
        error += _take_peak(s, first_lane, end_lane) * s.error_unit
    if s.tie_break:
        penalty += s.tie_break * absolute
    for j in range(len(s.decay)):
        penalty += s.decay[j] * weights[j] * weights[j]
    scores[OBJECTIVE, i] = error + penalty if error + penalty < np.inf else np.inf
    scores[ERROR, i], scores[NORMALISED, i] = error, absolute


@part
def _keep_output(s: Scorer, k: int, kept: np.ndarray) -> None:
    """Keep this tile of output k in its target's units. The lanes must run across rows."""
    nodes, offset, scale = s.machine.values[s.machine.output + k], s.units[0, k], s.units[1, k]
    for lane in range(VECTORS * vector_lanes(nodes)):
        kept[lane] = offset + scale * nodes[lane]


@inlined
def _pass_over_rows(s: Scorer, across: bool, is_solving: bool, place: int) -> None:
    """Add up the errors of the machine's weights, or else the equations for their output layer.

    One loop serves both, so that the forward pass is compiled once. `place` is a row of `kept`.
    """
    m, solver, zero = s.machine, s.solver, zero_tile(s.machine)
    tile_rows = VECTORS if across else m.values.shape[1]
    tile_count = (m.rows + tile_rows - 1) // tile_rows
    has_terms = can_recall_terms(solver) and not is_solving
    for k in range(m.outputs):
        store(s.trail, k, 0, zero)
    for start in range(0, tile_count, TILES_PER_SUM):
        error = absolute = closeness = zero
        tiles = range(start, min(start + TILES_PER_SUM, tile_count))
        for tile in tiles:
            row = tile * tile_rows
            if has_terms:
                recall_terms(solver, m, tile)
            else:
                load_inputs(m, row, across)
            run_steps(m, len(m.steps) - 1 if has_terms else 0)
            if is_solving:
                keep_terms(solver, m, tile)
                continue
            error, absolute = compare(s, row, across, error, absolute)
            for k in range(s.kept.shape[1]):
                _keep_output(s, k, s.kept[place, k, row:])
            if s.adjacent:
                closeness = _add_closeness(s, row, across, closeness)
        if is_solving:
            add_equations(solver, m, s.targets, s.residual_factors, tiles, across)
        else:
            add_up(s, error, absolute, closeness)


@slot
def score(s: Scorer, weights: np.ndarray, which: np.ndarray, scores: np.ndarray) -> None:
    """Score the listed individuals. Cutting the list at whole vectors changes no score.

    If the scorer has a solver, it first sets their output weights.
    """
    m, lanes, first = s.machine, vector_lanes(s.machine.table), 0
    is_solving = solves = s.solver is not None
    while first < len(which):
        across = min(len(which) - first, lanes) >= s.fewest_across
        individuals = which[first : first + (lanes if across else 1)]
        for lane in range(len(individuals) if is_solving else 0):
            clear_solved(s.solver, weights[individuals[lane]])
        if across:
            set_lanes(m, weights, individuals)
        else:
            set_weights(m, weights[individuals[0]])
        _pass_over_rows(s, across, is_solving, first)
        if is_solving:  # the same individuals then come round again
            solve_equations(s.solver, s.decay, s.error_unit, weights, individuals, across)
            is_solving = False
            continue
        for lane in range(lanes if across else 1):
            i = individuals[min(lane, len(individuals) - 1)]
            write_scores(s, lane, lane + 1 if across else lanes, weights[i], scores, i)
        first, is_solving = first + len(individuals), solves
