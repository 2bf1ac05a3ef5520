"""What every trainer keeps: the history, the best weights ever seen, and why it stopped."""

from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import kernel, part
from gaexp.engine.scoring import ERROR, NORMALISED, OBJECTIVE
from gaexp.trainers.result import SERIES

# In the order of result.STOP_REASONS.
RUNNING, TARGET, GENERATIONS, STALL, EVALUATIONS, TIME, ITERATIONS, CONVERGED = range(8)

TALLY = np.dtype(
    [
        *((name, np.int64) for name in ("points", "evaluations", "iterations", "stop", "idle")),
        ("handover", np.int64),  # the first point after a hybrid's GA; 0 before that
        ("mark", np.float64),  # the error at the last real improvement
        ("seconds", np.float64),
    ]
)


class Logbook(NamedTuple):
    history: np.ndarray  # points × SERIES
    best_weights: np.ndarray
    best_scores: np.ndarray  # 3 × 1
    tally: np.ndarray  # one TALLY


class Rules(NamedTuple):
    target: float
    points: int
    stall: int
    tolerance: float
    evaluations: int
    error_of_range: float


def new_logbook(points: int, weights: int) -> Logbook:
    tally = np.zeros(1, TALLY)
    tally["mark"] = np.inf
    return Logbook(
        np.empty((points, len(SERIES))), np.zeros(weights), np.full((3, 1), np.inf), tally
    )


@part
def keep_if_best(log: Logbook, weights: np.ndarray, scores: np.ndarray, i: int) -> None:
    if scores[OBJECTIVE, i] < log.best_scores[OBJECTIVE, 0]:
        for j in range(len(weights)):
            log.best_weights[j] = weights[j]
        for k in range(3):
            log.best_scores[k, 0] = scores[k, i]


@kernel
def add_point(log: Logbook, best: np.ndarray, i: int, scores: np.ndarray, diversity: float) -> None:
    """Record column i of `best` beside the means of `scores`, in the order of SERIES."""
    fitness = error = normalised = finite = 0.0
    for j in range(scores.shape[1]):
        if scores[OBJECTIVE, j] < np.inf:
            fitness += 1 / (1 + scores[OBJECTIVE, j])
            error += scores[ERROR, j]
            normalised += scores[NORMALISED, j]
            finite += 1
    tally = log.tally[0]
    point = log.history[tally["points"]]
    point[0], point[1] = 1 / (1 + best[OBJECTIVE, i]), fitness / scores.shape[1]
    point[1] = min(point[0], point[1])  # rounding must not lift the mean above the best
    point[2], point[3] = best[ERROR, i], error / finite if finite else np.nan
    point[4], point[5] = best[NORMALISED, i], normalised / finite if finite else np.nan
    point[6], point[7] = diversity, tally["evaluations"]
    tally["points"] += 1


@kernel
def close_generation(
    log: Logbook, rules: Rules, weights: np.ndarray, scores: np.ndarray, best: int, diversity: float
) -> None:
    """Record a scored population, and decide whether it is the last."""
    tally, population = log.tally[0], len(weights)
    tally["evaluations"] += population
    keep_if_best(log, weights[best], scores, best)
    add_point(log, scores, best, scores, diversity)
    error = np.sqrt(log.best_scores[OBJECTIVE, 0] / rules.error_of_range)
    tally["idle"] += 1
    if error < tally["mark"] - rules.tolerance:
        tally["mark"], tally["idle"] = error, 0
    if log.best_scores[NORMALISED, 0] <= rules.target:
        tally["stop"] = TARGET
    elif tally["points"] >= rules.points:
        tally["stop"] = GENERATIONS
    elif tally["idle"] >= rules.stall:
        tally["stop"] = STALL
    elif tally["evaluations"] + population > rules.evaluations:
        tally["stop"] = EVALUATIONS


@kernel
def diversity_of(weights: np.ndarray, ranges: np.ndarray, sums: np.ndarray) -> float:
    """The population's standard deviation, as a share of each weight's range; its RMS."""
    n, first, shifts, squares = len(weights), weights[0], sums[0], sums[1]
    for j in range(len(ranges)):
        shifts[j] = squares[j] = 0.0
    for i in range(1, n):
        for j in range(len(ranges)):
            shift = weights[i, j] - first[j]
            shifts[j] += shift
            squares[j] += shift * shift
    total = 0.0
    for j in range(len(ranges)):
        total += max(squares[j] / n - (shifts[j] / n) ** 2, 0.0) / ranges[j] ** 2
    return np.sqrt(total / len(ranges))
