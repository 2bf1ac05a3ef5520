"""Levenberg-Marquardt, with Nielsen's rule for the damping."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaexp.engine.gradients import differentiate
from gaexp.engine.least_squares import eased
from gaexp.engine.scoring import OBJECTIVE
from gaexp.objectives.differentiation import TableDifferentiator
from gaexp.objectives.objective import Differentiator
from gaexp.trainers.descent_state import REAL_IMPROVEMENT, DescentState, record_iteration
from gaexp.trainers.progress import Progress, StopRules
from gaexp.trainers.result import StopReason

MOST_TRIALS = 12  # of one step, each with more damping


@dataclass(frozen=True)
class Marquardt:
    """Takes Levenberg-Marquardt steps, within ± `bounds` if there are any."""

    state: DescentState
    differentiator: Differentiator
    bounds: np.ndarray | None
    out_of_time: Callable[[], bool] | None

    def __call__(self, progress: Progress, rules: StopRules, iterations: int) -> bool:
        """Take steps downhill. It returns True, early, if it is stuck or the search has stopped."""
        state, counters = self.state, progress.counters[0]
        with np.errstate(all="ignore"):
            for _ in range(iterations):
                differentiate(self.differentiator.slot, state.weights, state.gradient, state.scores)
                with_ridge = state.scores[OBJECTIVE, 0] + state.ridge @ state.weights**2
                if record_iteration(state, progress, rules, with_ridge):
                    return True
                curvature = self.differentiator.curvature(state.weights, self.out_of_time)
                if curvature is None:
                    counters["stop"] = StopReason.TIME_BUDGET
                    return True
                spare = rules.evaluations - counters["evaluations"] - state.cost
                trials, moved = self._step(curvature, with_ridge, min(MOST_TRIALS, spare + 1))
                counters["evaluations"] += trials - 1  # the first is part of an iteration's cost
                if not moved:
                    state.counters[0]["stalled"] = state.patience
                    return True
        return False

    def _step(self, curvature: np.ndarray, with_ridge: float, trials: int) -> tuple[int, bool]:
        """Damp more and more until a step goes downhill. Gives the trials used, and if one did."""
        weights, ridge, counters = self.state.weights, self.state.ridge, self.state.counters[0]
        gradient, scores = self.state.gradient + 2 * ridge * weights, np.empty((3, 1))
        diagonal = np.einsum("ii->i", curvature)
        undamped = diagonal + 2 * ridge
        if not np.isfinite(undamped.sum() + gradient.sum()):
            return 1, False
        damping, growth = counters["damping"] or 1e-2 * undamped.mean(), 2.0
        for trial in range(1, trials + 1):
            diagonal[:] = undamped * (1 + 1e-12) + damping + 1e-200
            step = -np.linalg.solve(curvature, gradient)
            ahead = weights + step
            if self.bounds is not None:
                ahead = np.clip(ahead, -self.bounds, self.bounds)
            self.differentiator.score(ahead, scores)
            gain = with_ridge - scores[OBJECTIVE, 0] - ridge @ ahead**2
            if gain > 0:
                promised = step @ (damping * step - gradient) / 2
                counters["damping"] = eased(damping, gain / promised, 3)
                weights[:] = ahead
                if self._is_hidden_by_outliers(gain):
                    counters["stalled"] = 0
                return trial, True
            if self.out_of_time and self.out_of_time():
                return trial, True  # the driver stops the search, and not for being stuck
            damping, growth = damping * growth, growth * 2
        return trials, False

    def _is_hidden_by_outliers(self, gain: float) -> bool:
        """Whether a gain is a real improvement of the other rows, however small beside outliers."""
        differentiator, weights = self.differentiator, self.state.weights
        if not isinstance(differentiator, TableDifferentiator):
            return False
        return gain > REAL_IMPROVEMENT * differentiator.error_without_outliers(weights)
