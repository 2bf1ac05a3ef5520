"""The state that every gradient optimiser shares: one point, walking downhill."""

from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import kernel
from gaexp.engine.scoring import NORMALISED
from gaexp.trainers import logbook
from gaexp.trainers.logbook import Logbook, Rules, add_point, keep_if_best

PACE = np.dtype(
    [
        *((name, np.int64) for name in ("starts", "jogs", "age", "idle")),
        ("since_start", np.int64),  # `age` starts again at each jog; this does not
        ("mark", np.float64),  # the objective at the last real improvement
        ("damping", np.float64),
    ]
)
PROGRESS = 1e-3  # a smaller relative gain counts towards `patience`


class Walk(NamedTuple):
    weights: np.ndarray
    moments: np.ndarray  # 2 × weights
    pace: np.ndarray  # one PACE
    gradient: np.ndarray
    scores: np.ndarray  # 3 × 1
    ridge: np.ndarray  # steers the steps, but is no part of the objective
    cost: int  # of an iteration, in evaluations
    stride: int  # iterations to a point in the history
    patience: int
    per_start: int
    iterations: int


@kernel
def close_iteration(walk: Walk, log: Logbook, rules: Rules, steered: float) -> bool:
    """Record the scored point. True if the walk cannot simply go on from it."""
    tally, pace = log.tally[0], walk.pace[0]
    tally["evaluations"] += walk.cost
    tally["iterations"] += 1
    pace["age"] += 1
    pace["since_start"] += 1
    pace["idle"] += 1
    if steered < pace["mark"] * (1 - PROGRESS):
        pace["mark"], pace["idle"] = steered, 0
    elif not steered < np.inf:
        pace["since_start"] = walk.per_start
    keep_if_best(log, walk.weights, walk.scores, 0)  # Seiffert's "save best"
    if tally["iterations"] % walk.stride == 0:
        add_point(log, log.best_scores, 0, walk.scores, 0.0)
    if log.best_scores[NORMALISED, 0] <= rules.target:
        tally["stop"] = logbook.TARGET
    elif tally["iterations"] >= walk.iterations:
        tally["stop"] = logbook.ITERATIONS
    elif tally["evaluations"] + walk.cost > rules.evaluations:
        tally["stop"] = logbook.EVALUATIONS
    stuck = pace["idle"] >= walk.patience or pace["since_start"] >= walk.per_start
    return tally["stop"] > 0 or stuck
