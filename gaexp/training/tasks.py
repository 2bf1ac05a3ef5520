"""One seed's training in a task, which has rewards in place of rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from typing_extensions import override

from gaexp.errors import UserError
from gaexp.model_selection.front import CandidateSummary
from gaexp.model_selection.pruned_front import as_member
from gaexp.networks.model import Model
from gaexp.networks.spec import NetworkSpec
from gaexp.networks.wiring import pruned, size_metrics
from gaexp.objectives.penalties import NoPenalty
from gaexp.objectives.rewards import RewardObjective, reward_objective
from gaexp.settings import ChosenLoss
from gaexp.tasks.task import Episode, Task
from gaexp.trainers.driver import Driver
from gaexp.trainers.result import SearchResult, State
from gaexp.trainers.trainer import Trainer
from gaexp.training.base import BaseSetup, search_memory

# Which member of a front is the policy, by whether any reaches the target.
PREFERRED = {
    True: "Chose the smallest network of the front that reaches the target reward.",
    False: "Chose the network of the front with the highest training reward.",
}


@dataclass(frozen=True, eq=False)
class TaskResult(SearchResult):
    """A trained policy, its rewards in `metrics`, and the history of its training."""

    model: Model
    problem: Task
    episode: Episode | None  # the first of the test
    candidates: tuple[CandidateSummary, ...] = ()  # the front of a trainer that prunes


@dataclass(frozen=True, eq=False)
class TaskSetup(BaseSetup[TaskResult]):
    """The setup for a task."""

    problem: Task
    network: NetworkSpec
    trainer: Trainer
    loss: ChosenLoss
    penalty: Any
    precision: str
    cores: int  # how many all its seeds together may use

    @cached_property
    def objective(self) -> RewardObjective:
        """What the trainer minimises."""
        return reward_objective(self.problem, self.network, self.precision, self.cores)

    @override
    def check(self) -> None:
        if self.loss not in ("squared", "auto") or not isinstance(self.penalty, NoPenalty):
            raise UserError(
                "A loss or a penalty needs a table. Here the reward is all that counts."
            )
        if self.trainer.init.fit:
            raise UserError("init.fit needs a table. Start from init.run or init.weights instead.")
        if self.trainer.stop.error is not None and self.problem.target_reward is None:
            raise UserError("stop.error is measured from problem.target_reward. Set that too.")
        super().check()
        _ = self.objective.program  # it loads a user's activations
        self.trainer.check(self.objective, self.start)

    @property
    @override
    def memory(self) -> int:
        return search_memory(self.trainer, self.objective) + 400 * len(self.objective.network.table)

    @override
    def training(self, seed: int, workers: int = 1, saved: State | None = None) -> "TaskTraining":
        trainer = self.trainer
        if trainer.stop.error is None:  # so that it stops at the target, if there is one
            trainer = trainer.model_copy(update={"stop": trainer.stop.but(error=0)})
        driver = Driver(trainer, self.objective, (seed,), self.start, workers)
        if saved:
            driver.restore(saved)
        return TaskTraining(self.objective, driver)


class TaskTraining:
    """One seed's training in progress. It can be saved at any pause, once it `has_model`."""

    def __init__(self, objective: RewardObjective, driver: Driver) -> None:
        self.objective, self.driver = objective, driver

    def steps(self) -> Iterator[None]:
        """Train, pausing often."""
        yield from self.driver.steps()
        if not self.has_model:
            raise UserError(
                "No network had a finite reward. If the function or the environment is your own, "
                "check that it gives no NaN or infinity."
            )

    def find_short_formulas(self) -> Iterator[None]:
        """Do nothing, as a task has no rows to fit a formula to."""
        return iter(())

    @property
    def has_model(self) -> bool:
        """Whether any weights so far had a finite reward."""
        return self.driver.has_finite_error

    @property
    def points(self) -> int:
        """How long the history is."""
        return self.driver.points

    @property
    def progress(self) -> float:
        """A rough estimate from 0 to 1."""
        return self.driver.share_done

    def save(self) -> State:
        """The arrays from which a new training continues this one."""
        return self.driver.save()

    def result(self, errors: bool = True) -> TaskResult:
        """The outcome so far. With `errors`, the policy is tested and compared with random ones."""
        found, objective = self.driver.result(), self.objective
        if errors:
            found = replace(found, metrics=found.metrics | self._rewards(found.weights))
        model, candidates = objective.model(found.weights), []
        if front := found.front:
            for weights, error in zip(front.weights, front.errors, strict=True):
                member = pruned(objective.model(weights))
                score = "train_reward", float(-error)
                candidates.append(as_member(member, f"reward {-error:.6g}", score))
            model = candidates[front.preferred].model
            notes = (*found.notes, PREFERRED[bool(front.reaches_target.any())])
            found = replace(found, metrics=found.metrics | size_metrics(model.network), notes=notes)
        return TaskResult(
            **vars(found),
            model=model,
            candidates=tuple(candidates),
            problem=objective.task,
            episode=objective.episode(found.weights) if errors else None,
        )

    def _rewards(self, weights: np.ndarray) -> dict[str, float]:
        objective, task = self.objective, self.objective.task
        own = {f"{split}_reward": objective.rewards(weights, split).item() for split in task.splits}
        if task.threshold is not None:
            own["solved"] = float(own[f"{task.judged_on}_reward"] >= task.threshold)
        random = objective.random_rewards
        return own | {f"random_{split}_reward": reward for split, reward in random.items()}
