"""The short fits that come before training proper, with an account of what they cost."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaexp.engine import clock
from gaexp.model_selection.optimisers import prefers_lbfgs, with_lbfgs
from gaexp.networks.model import Model
from gaexp.objectives.table import TableObjective
from gaexp.trainers.bp import Backprop
from gaexp.trainers.driver import Driver
from gaexp.trainers.hybrid import Hybrid
from gaexp.trainers.progress import UNLIMITED
from gaexp.trainers.trainer import Stop, Trainer

# These fits have settings of their own, so that every trainer is given the same choice.
MARQUARDT: dict[str, Any] = {
    "optimizer": "lm",
    "iterations": 100,
    "patience": 5,
    "jogs": 0,
    "restarts": 0,
    "start": "small",
    "ridge": 0,
}
SHORT_GA: dict[str, Any] = {
    "population": 64,
    "generations": 30,
    "elitism": 1,
    "polish": 3,
    "solve_output": "auto",
    "encoding": {"kind": "real", "mean": 0, "std": 1.2, "exponent_scale": 1, "bounded": False},
    "selection": {"kind": "tournament", "size": 3},
    "crossover": {"kind": "blend", "probability": 0.7, "alpha": 0.3},
    "mutation": {"kind": "gaussian", "rate": 0.15, "mean": 0, "std": 0.7},
}


class Fit(NamedTuple):
    """Weights, and the objective that they were fitted to."""

    objective: TableObjective
    weights: np.ndarray

    @property
    def model(self) -> Model:
        """The network with these weights."""
        return self.objective.model(self.weights)


class OutOfBudget(Exception):
    """The budget does not cover the next piece of work."""


class _BoundedBackprop(Backprop):
    descends_within_ranges = True


class Fitter:
    """Fits and scores networks within a budget, and counts the evaluations that this takes.

    A fit that reaches the budget is cut short. Work that cannot even begin raises OutOfBudget.
    """

    def __init__(
        self,
        evaluations: int = UNLIMITED,
        seconds: float = np.inf,
        now: Callable[[], float] = clock.now,
    ) -> None:
        self.budget, self.spent = evaluations, 0
        self.now, self.deadline = now, now() + seconds

    @property
    def seconds_left(self) -> float:
        """The time until the deadline."""
        return self.deadline - self.now()

    def share(self, evaluations: float, seconds: float, for_thread: bool = False) -> "Fitter":
        """A fitter with these shares of what is left. The caller must count what it spends."""
        left = self.budget - self.spent
        return Fitter(
            UNLIMITED if self.budget == UNLIMITED else int(evaluations * left),
            seconds * self.seconds_left,
            time.perf_counter if for_thread else self.now,  # each thread has its own engine.clock
        )

    def spend(self, evaluations: int) -> None:
        """Count work that is about to be done."""
        self._require(evaluations)
        self.spent += evaluations

    def _require(self, evaluations: int) -> None:
        if self.spent + evaluations > self.budget or self.seconds_left <= 0:
            raise OutOfBudget

    def curve_fit(
        self,
        objective: TableObjective,
        start: np.ndarray | None = None,
        seed: tuple[int, ...] = (0,),
        **changes: Any,
    ) -> np.ndarray:
        """A descent from `start`, or from small random weights."""
        return self._run_suited(Backprop(**MARQUARDT | changes), objective, seed, start)

    def global_fit(self, objective: TableObjective, seed: tuple[int, ...]) -> np.ndarray:
        """A short GA, and then descents from its best few."""
        return self._run_suited(Hybrid(**MARQUARDT, **SHORT_GA), objective, seed, None)

    def starting_fit(
        self, objective: TableObjective, seed: tuple[int, ...], ridge: float, within_ranges: bool
    ) -> np.ndarray:
        """The few steps of Levenberg-Marquardt that init.fit asks for."""
        method = _BoundedBackprop if within_ranges else Backprop
        trainer = method(**MARQUARDT | {"iterations": 10, "ridge": ridge})
        return self._run(trainer, objective.in_float64, seed, None)

    def _run_suited(
        self,
        trainer: Trainer,
        objective: TableObjective,
        seed: tuple[int, ...],
        start: np.ndarray | None,
    ) -> np.ndarray:
        if prefers_lbfgs(objective):  # it stops long before float32's digits run out
            trainer = with_lbfgs(trainer, objective)
            return self._run(trainer, objective.but(precision="float32"), seed, start)
        return self._run(trainer, objective.in_float64, seed, start)

    def _run(
        self,
        trainer: Trainer,
        objective: TableObjective,
        seed: tuple[int, ...],
        start: np.ndarray | None,
    ) -> np.ndarray:
        self._require(trainer.least_evaluations(objective))
        seconds = max(self.seconds_left, 1e-9)
        stop = Stop(
            error=None,
            stall=None,
            evaluations=None if self.budget == UNLIMITED else self.budget - self.spent,
            seconds=None if seconds == np.inf else seconds,
        )
        result = Driver(trainer.but(stop=stop), objective, seed, start).run()
        self.spent += int(result.metrics["evaluations"])
        return result.weights

    def scores(self, fit: Fit) -> np.ndarray:
        """The fit's error with the penalty, its error without, and its normalised error."""
        self.spend(1)
        return fit.objective.scores(fit.weights)[:, 0]

    def best_of(self, objective: TableObjective, weights: Sequence[np.ndarray]) -> np.ndarray:
        """Whichever of these weights has the least error."""
        self.spend(len(weights))
        return weights[int(objective.errors(np.array(weights)).argmin())]

    def misses(self, fit: Fit) -> np.ndarray:
        """Outputs minus targets, as rows × outputs."""
        self.spend(1)
        with np.errstate(all="ignore"):
            return fit.objective.outputs(fit.weights) - fit.objective.wanted

    def covariance(self, fit: Fit) -> np.ndarray | None:
        """The inverse C of the error's curvature, or None if that is not finite.

        Moving weight j by d and refitting the others adds d² / C[j, j] to the scaled error.
        """
        objective, weights = fit
        self.spend(1 + 2 * objective.output_count)
        hessian = objective.differentiator().curvature(weights, lambda: self.seconds_left <= 0)
        if hessian is None:
            raise OutOfBudget
        curvature = hessian / (2 * objective.error_unit)
        if not np.isfinite(curvature).all():
            return None
        norms = np.sqrt(curvature.diagonal()) + 1e-100
        scaled = curvature / norms / norms[:, None] + 1e-12 * np.eye(len(weights))
        return np.linalg.inv(scaled) / norms / norms[:, None]


def compile_kernels(fit: Fit) -> None:
    """Take one step of each kind that fits of such networks may need, on a single row."""
    objective = fit.objective.but(rows=fit.objective.rows[:1])
    objective.differentiator().curvature(fit.weights)
    step = Backprop(**MARQUARDT | {"iterations": 2})
    Driver(step, objective, (0,), fit.weights).run()
    if objective.loss == "cross_entropy":
        objective = objective.but(precision="float32")
        Driver(step.but(optimizer="lbfgs"), objective, (0,), fit.weights).run()
