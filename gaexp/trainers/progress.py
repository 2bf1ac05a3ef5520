"""A search's history, its best weights so far, and the rules that stop it.

The driver owns all of it. Trainers report to it through the kernels here, so that a compiled loop
need not return to Python.
"""

from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import kernel, part
from gaexp.engine.scoring import ERROR, NORMALISED, OBJECTIVE
from gaexp.trainers.result import COUNTERS, POINT, StopReason

UNLIMITED = 2**62


class Progress(NamedTuple):
    """What a search has done so far."""

    history: np.ndarray  # of POINT, with room for more
    best_weights: np.ndarray
    best_scores: np.ndarray  # 3 × 1
    counters: np.ndarray  # one COUNTERS

    @classmethod
    def empty(cls, size: int) -> "Progress":
        """The progress of a search over this many weights, before it begins."""
        counters = np.zeros(1, COUNTERS)
        counters["error_to_beat"] = np.inf
        return cls(np.empty(0, POINT), np.zeros(size), np.full((3, 1), np.inf), counters)


class StopRules(NamedTuple):
    """The stops that are checked after every generation or iteration."""

    error: float
    generations: int
    stall: int
    tolerance: float
    evaluations: int
    error_of_range: float
    is_reward: bool = False  # each error is minus a reward


@part
def keep_if_best(progress: Progress, weights: np.ndarray, scores: np.ndarray, i: int) -> None:
    """Remember these weights if their scores, in column i, are the best so far."""
    if scores[OBJECTIVE, i] < progress.best_scores[OBJECTIVE, 0]:
        for j in range(len(weights)):
            progress.best_weights[j] = weights[j]
        for k in range(3):
            progress.best_scores[k, 0] = scores[k, i]


@part
def check_stops(
    progress: Progress, rules: StopRules, method_stop: StopReason, next_cost: int
) -> None:
    """Stop at the target, else for the method's reason, else if the next step costs too much."""
    counters = progress.counters[0]
    if progress.best_scores[NORMALISED, 0] <= rules.error:
        counters["stop"] = StopReason.ERROR_TARGET.value
    elif method_stop != StopReason.NONE:
        counters["stop"] = method_stop.value
    elif counters["evaluations"] + next_cost > rules.evaluations:
        counters["stop"] = StopReason.EVALUATION_BUDGET.value


@kernel
def add_point(
    progress: Progress, best: np.ndarray, i: int, scores: np.ndarray, diversity: float
) -> None:
    """Add column i of `best` to the history, beside the means of `scores`."""
    fitness = error = normalised = finite = 0.0
    for j in range(scores.shape[1]):
        if scores[OBJECTIVE, j] < np.inf:
            fitness += 1 / (1 + scores[OBJECTIVE, j])
            error += scores[ERROR, j]
            normalised += scores[NORMALISED, j]
            finite += 1
    counters = progress.counters[0]
    point = progress.history[counters["points"]]
    point["best_objective"] = best[OBJECTIVE, i]
    point["best_fitness"] = 1 / (1 + best[OBJECTIVE, i])
    # Rounding must not lift the mean above the best.
    point["avg_fitness"] = min(point["best_fitness"], fitness / scores.shape[1])
    point["best_error"] = best[ERROR, i]
    point["mean_error"] = error / finite if finite else np.nan
    point["best_normalised_error"] = best[NORMALISED, i]
    point["mean_normalised_error"] = normalised / finite if finite else np.nan
    point["diversity"] = diversity
    point["evaluations"] = counters["evaluations"]
    counters["points"] += 1


@kernel
def record_generation(
    progress: Progress,
    rules: StopRules,
    weights: np.ndarray,
    scores: np.ndarray,
    ranges: np.ndarray,
    sums: np.ndarray,
    next_cost: int,
) -> None:
    """Record a scored population, and decide whether it is the last.

    `ranges` and `sums` are for `diversity_of`, and `next_cost` is that of another generation.
    """
    counters, best = progress.counters[0], lowest(scores[OBJECTIVE])
    counters["evaluations"] += len(weights)
    keep_if_best(progress, weights[best], scores, best)
    add_point(progress, scores, best, scores, diversity_of(weights, ranges, sums))
    error = progress.best_scores[OBJECTIVE, 0] / rules.error_of_range
    if rules.is_reward:
        point = progress.history[counters["points"] - 1]
        reward = -point["best_error"] if point["best_error"] < np.inf else np.nan
        point["best_fitness"], point["avg_fitness"] = reward, min(reward, -point["mean_error"])
    else:
        error = np.sqrt(error)
    counters["stalled"] += 1
    if error < counters["error_to_beat"] - rules.tolerance:
        counters["error_to_beat"], counters["stalled"] = error, 0
    reason = StopReason.NONE
    if counters["points"] >= rules.generations:
        reason = StopReason.GENERATION_LIMIT
    elif counters["stalled"] >= rules.stall:
        reason = StopReason.STALL
    check_stops(progress, rules, reason, next_cost)


@part
def lowest(errors: np.ndarray) -> int:
    """The index of the first of the lowest errors."""
    best = 0
    for i in range(len(errors)):
        if errors[i] < errors[best]:
            best = i
    return best


@kernel
def diversity_of(weights: np.ndarray, ranges: np.ndarray, sums: np.ndarray) -> float:
    """The RMS, over weights, of the population's standard deviation as a share of their range.

    `sums` is scratch space, of 2 × weights.
    """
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
