"""What all candidates for one table share."""

from dataclasses import dataclass

from gaexp.model_selection.auto import sized, with_decay
from gaexp.model_selection.validating import Folds
from gaexp.objectives.task import Task
from gaexp.problems.problem import Problem
from gaexp.settings import NetworkSpec, Settings


@dataclass(frozen=True, eq=False)
class Trial:
    problem: Problem  # with every row that the final fit will see, so that the scaling covers them
    settings: Settings
    folds: Folds
    seed: int

    @property
    def has_linear(self) -> bool:
        """Whether a linear model is among the candidates."""
        return self.settings.network.any_family and self.settings.network.hidden == "auto"

    def sizes(self, automatic: tuple[int, ...]) -> list[list[int]]:
        hidden = self.settings.network.hidden
        return [[size] for size in automatic] if hidden == "auto" else [hidden]

    def task(self, spec: NetworkSpec, hidden: list[int]) -> Task:
        settings = with_decay(self.settings, 0).but(network=sized(spec, hidden))
        return Task.of(self.problem, settings).but(rows=self.folds.rows)
