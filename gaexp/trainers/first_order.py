"""Gradient descent with momentum, and Adam. Each iteration uses all rows."""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.jit import kernel
from gaexp.engine.scoring import OBJECTIVE
from gaexp.trainers.logbook import Logbook, Rules
from gaexp.trainers.slopes import differentiate
from gaexp.trainers.walk import Walk, close_iteration


class Descent(NamedTuple):
    adam: bool
    rate: float
    rate_decay: float
    momentum: float
    per_row: float  # from the objective to its scaled mean, so one rate suits all tables


@kernel
def descend(
    walk: Walk, how: Descent, slopes: Any, log: Logbook, rules: Rules, iterations: int
) -> bool:
    """True if it ended early, because the walk is stuck or has stopped."""
    for _ in range(iterations):
        differentiate(slopes, walk.weights, walk.gradient, walk.scores)
        if close_iteration(walk, log, rules, _steer(walk)):
            return True
        _step(walk, how)
    return False


@kernel
def _steer(walk: Walk) -> float:
    steered = walk.scores[OBJECTIVE, 0]
    for j, weight in enumerate(walk.weights):
        steered += walk.ridge[j] * weight * weight
        walk.gradient[j] += 2 * walk.ridge[j] * weight
    return steered


@kernel
def _step(walk: Walk, how: Descent) -> None:
    weights, velocity, power = walk.weights, walk.moments[0], walk.moments[1]
    age, length = float(walk.pace[0]["age"]), 0.0
    rate = how.rate / (1 + how.rate_decay * (age - 1))
    for slope in walk.gradient:
        length += slope * slope
    # Capping the gradient's length at 1 keeps product units from throwing the walk away.
    scale = min(how.per_row, 1 / np.sqrt(length))
    if how.adam:  # Kingma & Ba, with the bias corrections folded into the rate
        rate *= np.sqrt(1 - 0.999**age) / (1 - how.momentum**age)
        for j in range(len(weights)):
            slope = scale * walk.gradient[j]
            velocity[j] += (1 - how.momentum) * (slope - velocity[j])
            power[j] += 0.001 * (slope * slope - power[j])
            weights[j] -= rate * velocity[j] / (np.sqrt(power[j]) + 1e-8)
    else:
        for j in range(len(weights)):
            velocity[j] = how.momentum * velocity[j] - rate * scale * walk.gradient[j]
            weights[j] += velocity[j]
