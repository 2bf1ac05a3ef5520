"""Janson & Frenzel's closing proposal: the GA finds the region, and gradients polish it."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from typing_extensions import override

from gaexp import limits
from gaexp.engine.scoring import score
from gaexp.objectives.objective import Objective
from gaexp.trainers.bp import Backprop, Descent
from gaexp.trainers.ga import GA
from gaexp.trainers.genetic_search import GeneticSearch
from gaexp.trainers.progress import UNLIMITED
from gaexp.trainers.result import State, StopReason
from gaexp.trainers.trainer import Context, Search

GA_SHARE = 0.75  # of an evaluation or time budget
DISTINCT = 0.01  # two individuals are alike if no weight differs by this share of its range


class Hybrid(GA, Backprop):
    """The GA, and then gradient steps from its best few. It has the keys of both."""

    continues_model_selection = True  # which is itself a GA followed by gradient steps
    kind: Literal["hybrid"] = "hybrid"  # type: ignore[assignment]
    polish: Annotated[int, Field(ge=1, le=limits.POPULATION)]

    @model_validator(mode="after")
    def _require_a_last_restart(self) -> Self:
        if self.restarts is None and not (self.stop.evaluations or self.stop.seconds):
            raise ValueError(
                "With trainer.restarts=null, nothing would end the run. Set trainer.restarts, "
                "stop.evaluations or stop.seconds."
            )
        return self

    @override
    def search(self, context: Context) -> Search:
        return HybridSearch(self, context)

    @override
    def memory(self, objective: Objective) -> int:
        return GA.memory(self, objective) + Backprop.memory(self, objective)

    @override
    def unused_keys(self) -> set[str]:
        return GA.unused_keys(self) | self.unused_optimiser_keys()


class HybridSearch(Search):
    """A genetic search that hands over to a descent."""

    def __init__(self, trainer: Hybrid, context: Context) -> None:
        self.trainer, self.context = trainer, context
        self.genetic = GeneticSearch(trainer, context, trainer.elitism, trainer.islands)
        if trainer.stop.evaluations:
            spent = int(context.counters["evaluations"])
            share = spent + int(GA_SHARE * (trainer.stop.evaluations - spent))
            self.genetic.rules = context.rules._replace(evaluations=share)
        self.descent: Descent | None = None
        self.chosen = np.empty((0, 0))  # the individuals that the descent starts from
        self.handover = 0  # the first point of the history after the GA

    @override
    def advance(self, steps: int) -> int:
        if self.descent:
            return self.descent.advance(steps)
        counters = self.context.counters
        if not counters["points"] or counters["seconds"] < GA_SHARE * self.context.seconds:
            self.genetic.advance(steps)
            if not counters["stop"]:
                return steps
        self._hand_over()
        return 0  # a gradient step takes another time than a generation, so the driver starts anew

    def _hand_over(self) -> None:
        counters = self.context.counters
        self._begin_descent(self._best_distinct(), int(counters["points"]))
        counters["stop"] = StopReason.NONE

    def _begin_descent(self, chosen: np.ndarray, handover: int) -> None:
        trainer, self.chosen, self.handover = self.trainer, chosen, handover
        # Fresh starts are spent only on a target that polishing has missed, or to use up a budget.
        restarts = 0 if trainer.stop.error is None else trainer.restarts
        starts = UNLIMITED if trainer.restarts is None else len(chosen) + (restarts or 0)
        each = trainer.iteration_limit
        total = min(each * starts, UNLIMITED)
        self.descent = Descent(trainer, self.context, list(chosen), starts, each, total)

    def _best_distinct(self) -> np.ndarray:
        objective, ranges = self.context.objective, self.genetic.encoding.ranges
        chosen, rest = [self.context.progress.best_weights.copy()], self.genetic.ranked_weights()
        while len(chosen) < self.trainer.polish:
            gaps = np.abs(rest - chosen[-1])[:, : len(ranges)] / ranges
            rest = rest[gaps.max(axis=1) > DISTINCT]
            if not len(rest):
                break
            chosen.append(rest[0])
        weights = np.array(chosen)
        if len(ranges) < objective.size:  # scoring them again solves for their output weights
            solver = objective.scorer(len(weights), 1, True, None)
            score(solver, weights, np.arange(1, len(weights)), np.empty((3, len(weights))))
        return weights

    @override
    def finish(self) -> None:
        if self.descent:
            self.descent.finish()

    @override
    def state(self) -> State:
        if not self.descent:
            return self.genetic.state()
        return self.descent.state() | {"chosen": self.chosen, "handover": np.array(self.handover)}

    @override
    def restore(self, state: State) -> None:
        if "chosen" in state:
            self._begin_descent(state["chosen"].copy(), int(state["handover"]))
            assert self.descent
            # An earlier release saved fewer arrays, and none for L-BFGS.
            self.descent.restore(self.descent.state() | state)
            return
        self.genetic.restore(state)
        if self.context.counters["stop"] not in (StopReason.NONE, StopReason.TIME_BUDGET):
            self._hand_over()  # release 0.1.0 could save between the GA's end and the handover

    @override
    def metrics(self) -> dict[str, float]:
        return self.descent.metrics() | {"handover": float(self.handover)} if self.descent else {}

    @override
    def notes(self) -> tuple[str, ...]:
        return tuple(self.genetic.note_on_selection())
