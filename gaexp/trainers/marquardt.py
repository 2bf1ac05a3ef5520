"""Levenberg-Marquardt, with Nielsen's rule for the damping."""

import numpy as np

from gaexp.engine.scoring import OBJECTIVE
from gaexp.trainers.logbook import Logbook, Rules
from gaexp.trainers.slopes import Slopes, differentiate
from gaexp.trainers.walk import Walk, close_iteration

TRIALS = 12


def marquardt(
    walk: Walk,
    slopes: Slopes,
    bounds: np.ndarray | None,
    log: Logbook,
    rules: Rules,
    iterations: int,
) -> bool:
    """True if it ended early, because the walk is stuck or has stopped."""
    weights, pace, tally = walk.weights, walk.pace[0], log.tally[0]
    with np.errstate(all="ignore"):
        for _ in range(iterations):
            differentiate(slopes.slot, weights, walk.gradient, walk.scores)
            steered = walk.scores[OBJECTIVE, 0] + walk.ridge @ weights**2
            if close_iteration(walk, log, rules, steered):
                return True
            spare = rules.evaluations - tally["evaluations"] - walk.cost
            trials, moved = _step(walk, slopes, bounds, steered, min(TRIALS, spare + 1))
            tally["evaluations"] += trials - 1  # the first trial is part of an iteration's cost
            if not moved:
                pace["idle"] = walk.patience
                return True
    return False


def _step(
    walk: Walk, slopes: Slopes, bounds: np.ndarray | None, steered: float, trials: int
) -> tuple[int, bool]:
    """Damp more and more until a step goes downhill. Gives the trials used, and whether one did."""
    weights, pace, scores = walk.weights, walk.pace[0], np.empty((3, 1))
    gradient, curvature = walk.gradient + 2 * walk.ridge * weights, slopes.curvature(weights)
    diagonal = np.einsum("ii->i", curvature)
    undamped = diagonal + 2 * walk.ridge
    if not np.isfinite(undamped.sum() + gradient.sum()):
        return 1, False
    damping, growth = pace["damping"] or 1e-2 * undamped.mean(), 2.0
    for trial in range(1, trials + 1):
        diagonal[:] = undamped * (1 + 1e-12) + damping + 1e-200
        step = -np.linalg.solve(curvature, gradient)
        ahead = weights + step if bounds is None else np.clip(weights + step, -bounds, bounds)
        slopes.score(ahead, scores)
        gain = steered - scores[OBJECTIVE, 0] - walk.ridge @ ahead**2
        if gain > 0:
            promised = step @ (damping * step - gradient) / 2
            pace["damping"] = damping * max(1 / 3, 1 - (2 * min(abs(gain / promised), 1) - 1) ** 3)
            weights[:] = ahead
            return trial, True
        damping, growth = damping * growth, growth * 2
    return trials, False
