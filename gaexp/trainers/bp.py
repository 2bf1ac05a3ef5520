"""Backpropagation with Seiffert's remedies for local minima: jogging, restarts and save-best."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from typing_extensions import override

from gaexp import limits
from gaexp.errors import Unsuitable, UserError
from gaexp.objectives.objective import Objective
from gaexp.settings import Amount, Count, Fraction, Positive, PositiveCount
from gaexp.trainers.descent_state import DESCENT_COUNTERS, DescentState
from gaexp.trainers.first_order import StepRule, descend
from gaexp.trainers.lbfgs import REMEMBERED_STEPS, Memory
from gaexp.trainers.marquardt import Marquardt
from gaexp.trainers.progress import UNLIMITED, add_point
from gaexp.trainers.result import State, StopReason
from gaexp.trainers.trainer import (
    Context,
    Generations,
    Population,
    Search,
    Trainer,
    require_an_end,
)

GRADIENT_COST = 3  # in evaluations: the pass forward, and the pass back at twice its price
PATIENCE = {"gd": 200, "adam": 200, "lbfgs": 20, "lm": 10}


class Backprop(Trainer):
    """Gradient descent with momentum, Adam, L-BFGS or Levenberg-Marquardt, on all rows at once.

    `population` and `generations` only set its default length, and how often it logs a point, so
    that it does the work of a GA with those settings.
    """

    kind: Literal["bp"] = "bp"
    optimizer: Literal["gd", "adam", "lbfgs", "lm"]
    iterations: Annotated[int, Field(ge=1, le=limits.ITERATIONS)] | None
    learning_rate: Positive
    momentum: Fraction
    rate_decay: Amount
    patience: PositiveCount | Literal["auto"]
    jog: Amount
    jogs: Count
    restarts: Count | None
    start: Literal["small", "range"]
    ridge: Amount
    population: Population
    generations: Generations
    descends_within_ranges: ClassVar[bool] = False  # for Levenberg-Marquardt

    @model_validator(mode="after")
    def _require_a_last_iteration(self) -> Self:
        require_an_end(self.iterations or self.generations, self.stop)
        return self

    @override
    def search(self, context: Context) -> Search:
        given = [] if context.start is None else [context.start]
        starts = UNLIMITED if self.restarts is None else 1 + self.restarts
        return Descent(self, context, given, starts, UNLIMITED, self.iteration_limit)

    def iteration_cost(self, objective: Objective) -> int:
        """In evaluations. Levenberg-Marquardt adds a Jacobian and a trial step to the gradient."""
        return GRADIENT_COST + (2 + 2 * objective.output_count if self.optimizer == "lm" else 0)

    @property
    def iterations_per_generation(self) -> int:
        """How many iterations stand for one generation of the GA."""
        return 1 if self.optimizer == "lm" else max(1, self.population // GRADIENT_COST)

    @property
    def iteration_limit(self) -> int:
        """`iterations`, or else as many as stand for the GA's generations."""
        if self.iterations or not self.generations:
            return self.iterations or UNLIMITED
        return self.iterations_per_generation * self.generations

    @override
    def least_evaluations(self, objective: Objective) -> int:
        return self.iteration_cost(objective)

    @override
    def memory(self, objective: Objective) -> int:
        size, outputs = objective.size, objective.output_count
        # Levenberg-Marquardt holds a few square matrices, and the Jacobian of 256 rows or more.
        matrices = 5 * size**2 + 256 * outputs * (size + 3 * outputs)
        own = {"lm": matrices, "lbfgs": 2 * REMEMBERED_STEPS * size}
        return 8 * (20 * size + own.get(self.optimizer, 0))

    @override
    def check(self, objective: Objective, start: np.ndarray | None) -> None:
        super().check(objective, start)
        if reason := objective.why_no_gradient:
            *others, last = (f"trainer={kind}" for kind in _kinds_without_gradient())
            raise Unsuitable(
                f"trainer={self.kind} needs a gradient, and {reason}. Use {', '.join(others)} or "
                f"{last}, which need none."
            )
        if self.optimizer == "lm" and not objective.has_curvature:
            raise UserError(
                "Levenberg-Marquardt needs the errors of a table. Use trainer.optimizer=adam or gd."
            )
        if (self.stop.evaluations or UNLIMITED) < (cost := self.iteration_cost(objective)):
            raise UserError(f"One iteration costs {cost} evaluations. Raise stop.evaluations.")

    @override
    def unused_keys(self) -> set[str]:
        unused = {"stop.stall", "stop.tolerance", "init.share", "init.spread"}
        if self.optimizer == "lm" or (self.iterations and self.generations):
            unused.add("population")
        if self.optimizer == "lm" and self.iterations:
            unused.add("generations")
        return unused | self.unused_optimiser_keys()

    def unused_optimiser_keys(self) -> set[str]:
        """The keys of the other optimisers."""
        step_sizes = {"trainer.learning_rate", "trainer.momentum", "trainer.rate_decay"}
        return step_sizes if self.optimizer in ("lbfgs", "lm") else set()

    @property
    @override
    def generation_limit(self) -> int:
        return self.generations or UNLIMITED


def _kinds_without_gradient() -> list[str]:
    """The shipped trainers that take no gradient steps, with the GA first."""
    from gaexp.trainers.catalogue import TRAINERS  # which imports this module

    kinds = (kind for kind, each in TRAINERS.items() if not issubclass(each, Backprop))
    return sorted(set(kinds) - {"own"}, key=lambda kind: (kind != "ga", kind))


class Descent(Search):
    """Goes downhill from `starts` points in turn: first the `given` ones, then random ones."""

    def __init__(
        self,
        trainer: Backprop,
        context: Context,
        given: list[np.ndarray],
        starts: int,
        iterations_per_start: int,
        iterations: int,
    ) -> None:
        self.trainer, self.context, self.given, self.starts = trainer, context, given, starts
        objective = context.objective
        per_point = trainer.iterations_per_generation
        if trainer.optimizer != "lm" and trainer.generations and iterations < UNLIMITED:
            per_point = -(-iterations // trainer.generations)
        self.point = DescentState(
            weights=np.zeros(objective.size),
            moments=np.zeros((2, objective.size)),
            counters=np.zeros(1, DESCENT_COUNTERS),
            gradient=np.zeros(objective.size),
            scores=np.full((3, 1), np.inf),
            ridge=objective.decay(trainer.ridge),
            cost=trainer.iteration_cost(objective),
            iterations_per_point=per_point,
            patience=PATIENCE[trainer.optimizer]
            if trainer.patience == "auto"
            else trainer.patience,
            iterations_per_start=iterations_per_start,
            iterations=iterations,
        )
        self.memory = Memory.of(objective.size if trainer.optimizer == "lbfgs" else 0)
        self.go_downhill = self._optimiser()

    def _optimiser(self) -> Callable:
        trainer, objective = self.trainer, self.context.objective
        if trainer.optimizer == "lm":
            bounds = objective.ranges if trainer.descends_within_ranges else None
            differentiator = objective.differentiator(in_float64=True)
            return Marquardt(self.point, differentiator, bounds, self.context.out_of_time)
        rule = StepRule(
            adam=trainer.optimizer == "adam",
            lbfgs=trainer.optimizer == "lbfgs",
            memory=self.memory,
            rate=trainer.learning_rate,
            rate_decay=trainer.rate_decay,
            momentum=trainer.momentum,
            mean_factor=objective.mean_factor,
        )
        slot = objective.differentiator().slot
        return partial(descend.py_func if callable(slot) else descend, self.point, rule, slot)

    @override
    def advance(self, steps: int) -> int:
        context, counters = self.context, self.context.counters
        first = counters["iterations"]
        if counters["evaluations"] + self.point.cost > context.rules.evaluations:
            counters["stop"] = StopReason.EVALUATION_BUDGET
        elif not self.point.counters[0]["starts"]:
            self._jog_or_restart()
        while (left := first + steps - counters["iterations"]) and not counters["stop"]:
            if self.go_downhill(context.progress, context.rules, left) and not counters["stop"]:
                self._jog_or_restart()
        return int(counters["iterations"] - first)

    def _jog_or_restart(self) -> None:
        """Add noise to the weights of a stuck descent. When that has not helped, start afresh."""
        point, counters, rng = self.point, self.point.counters[0], self.context.rng
        has_time = counters["since_start"] < point.iterations_per_start
        if counters["starts"] and counters["jogs"] < self.trainer.jogs and has_time:
            point.weights[:] = rng.normal(point.weights, self.trainer.jog)
            counters["jogs"] += 1
        elif (turn := counters["starts"]) < self.starts:
            point.weights[:] = self.given[turn] if turn < len(self.given) else self._random_start()
            counters["starts"], counters["jogs"], counters["since_start"] = turn + 1, 0, 0
        else:
            self.context.counters["stop"] = StopReason.CONVERGED
        point.moments[:] = 0
        self.memory.forget()
        counters["since_jog"] = counters["stalled"] = counters["damping"] = 0
        counters["error_to_beat"] = np.inf

    def _random_start(self) -> np.ndarray:
        objective, rng = self.context.objective, self.context.rng
        if self.trainer.start == "range":
            return rng.uniform(-objective.ranges, objective.ranges)
        return rng.normal(0, objective.initial_spreads)

    @override
    def finish(self) -> None:
        progress, counters = self.context.progress, self.context.counters
        logged = progress.history["evaluations"][: counters["points"]][-1:]
        between_points = counters["iterations"] % self.point.iterations_per_point
        if between_points and counters["evaluations"] not in logged:  # it must end on the best
            add_point(progress, progress.best_scores, 0, self.point.scores, np.nan)

    @override
    def state(self) -> State:
        point = self.point
        memory = self.memory._asdict() if self.trainer.optimizer == "lbfgs" else {}
        return {f"lbfgs_{name}": array for name, array in memory.items()} | {
            "weights": point.weights,
            "moments": point.moments,
            "descent_counters": point.counters,
            "present_scores": point.scores,
        }

    @override
    def metrics(self) -> dict[str, float]:
        iterations = self.context.counters["iterations"]
        return {"iterations": float(iterations)} if iterations else {}
