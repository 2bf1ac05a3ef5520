"""Gradient descent with momentum, Adam and L-BFGS. Each iteration uses all rows."""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.gradients import differentiate
from gaexp.engine.jit import kernel
from gaexp.engine.scoring import OBJECTIVE
from gaexp.trainers.descent_state import DescentState, record_iteration
from gaexp.trainers.lbfgs import Memory, next_trial
from gaexp.trainers.progress import Progress, StopRules


class StepRule(NamedTuple):
    """The optimiser's settings, in the form that the kernel takes."""

    adam: bool
    lbfgs: bool
    memory: Memory  # of L-BFGS
    rate: float
    rate_decay: float
    momentum: float
    mean_factor: float  # from the objective to its scaled mean, so that one rate suits all tables


@kernel
def descend(
    state: DescentState,
    rule: StepRule,
    differentiator: Any,
    progress: Progress,
    rules: StopRules,
    iterations: int,
) -> bool:
    """Take steps downhill. It returns True, early, if it is stuck or the search has stopped."""
    for _ in range(iterations):
        differentiate(differentiator, state.weights, state.gradient, state.scores)
        error = _add_ridge(state)
        # L-BFGS retreats from a trial that overflows, so only an overflow at its start is the end.
        reached = min(error, rule.memory.scalars[0]["error"]) if rule.lbfgs else error
        if record_iteration(state, progress, rules, reached):
            return True
        if rule.lbfgs:
            next_trial(rule.memory, state.weights, state.gradient, error)
        else:
            _step(state, rule)
    return False


@kernel
def _add_ridge(state: DescentState) -> float:
    """Add the ridge's gradient to the objective's, and give their summed value."""
    total = state.scores[OBJECTIVE, 0]
    for j, weight in enumerate(state.weights):
        total += state.ridge[j] * weight * weight
        state.gradient[j] += 2 * state.ridge[j] * weight
    return total


@kernel
def _step(state: DescentState, rule: StepRule) -> None:
    weights, velocity, power = state.weights, state.moments[0], state.moments[1]
    age, squared_length = float(state.counters[0]["since_jog"]), 0.0
    rate = rule.rate / (1 + rule.rate_decay * (age - 1))
    for derivative in state.gradient:
        squared_length += derivative * derivative
    # Capping the gradient's length at 1 keeps product units from throwing the point far away.
    scale = min(rule.mean_factor, 1 / np.sqrt(squared_length))
    if rule.adam:  # Kingma & Ba, with the bias corrections folded into the rate
        rate *= np.sqrt(1 - 0.999**age) / (1 - rule.momentum**age)
        for j in range(len(weights)):
            derivative = scale * state.gradient[j]
            velocity[j] += (1 - rule.momentum) * (derivative - velocity[j])
            power[j] += 0.001 * (derivative * derivative - power[j])
            weights[j] -= rate * velocity[j] / (np.sqrt(power[j]) + 1e-8)
    else:
        for j in range(len(weights)):
            velocity[j] = rule.momentum * velocity[j] - rate * scale * state.gradient[j]
            weights[j] += velocity[j]
