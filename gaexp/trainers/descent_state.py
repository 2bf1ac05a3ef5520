"""The state that every gradient optimiser shares: one point that moves downhill."""

from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import kernel
from gaexp.trainers.progress import Progress, StopRules, add_point, check_stops, keep_if_best
from gaexp.trainers.result import StopReason

DESCENT_COUNTERS = np.dtype(
    [
        ("starts", np.int64),
        ("jogs", np.int64),  # since the last start
        ("since_jog", np.int64),  # iterations since the last jog or start
        ("stalled", np.int64),  # iterations since the last real improvement
        ("since_start", np.int64),
        ("error_to_beat", np.float64),  # the error at the last real improvement
        ("damping", np.float64),  # of Levenberg-Marquardt
    ]
)
REAL_IMPROVEMENT = 1e-3  # a smaller relative gain counts towards `patience`


class DescentState(NamedTuple):
    """The present point, the optimiser's memory, and the limits of a descent."""

    weights: np.ndarray
    moments: np.ndarray  # 2 × weights
    counters: np.ndarray  # one DESCENT_COUNTERS
    gradient: np.ndarray
    scores: np.ndarray  # 3 × 1
    ridge: np.ndarray  # a weight decay that steers the steps, but is no part of the objective
    cost: int  # of an iteration, in evaluations
    iterations_per_point: int  # of the history
    patience: int
    iterations_per_start: int
    iterations: int


@kernel
def record_iteration(
    state: DescentState, progress: Progress, rules: StopRules, with_ridge: float
) -> bool:
    """Record the scored point, whose error with the ridge is given.

    It returns True if the descent is stuck or the search has stopped.
    """
    counters, descent = progress.counters[0], state.counters[0]
    counters["evaluations"] += state.cost
    counters["iterations"] += 1
    descent["since_jog"] += 1
    descent["since_start"] += 1
    descent["stalled"] += 1
    if with_ridge < descent["error_to_beat"] * (1 - REAL_IMPROVEMENT):
        descent["error_to_beat"], descent["stalled"] = with_ridge, 0
    elif not with_ridge < np.inf:  # no jog can help, so this start is over
        descent["since_start"] = state.iterations_per_start
    keep_if_best(progress, state.weights, state.scores, 0)  # Seiffert's "save best"
    if counters["iterations"] % state.iterations_per_point == 0:
        add_point(progress, progress.best_scores, 0, state.scores, np.nan)
    at_limit = counters["iterations"] >= state.iterations
    reason = StopReason.ITERATION_LIMIT if at_limit else StopReason.NONE
    check_stops(progress, rules, reason, state.cost)
    return (
        counters["stop"] > 0
        or descent["stalled"] >= state.patience
        or descent["since_start"] >= state.iterations_per_start
    )
