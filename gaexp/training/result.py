"""What one seed's training gives back."""

from dataclasses import dataclass
from functools import cached_property

from gaexp.model_selection.front import CandidateSummary
from gaexp.model_selection.selection import ModelSelection
from gaexp.networks.model import Model
from gaexp.objectives.importances import importances
from gaexp.problems.problem import Problem
from gaexp.settings import ChosenLoss
from gaexp.trainers.result import SearchResult


@dataclass(frozen=True, eq=False)
class Result(SearchResult):
    """A trained model, its errors in `metrics`, and the history of its training."""

    model: Model
    problem: Problem  # its training rows are those that the model was fitted to
    loss: ChosenLoss
    selection: ModelSelection | None
    candidates: tuple[CandidateSummary, ...] = ()  # other models of the same rows

    @cached_property
    def importances(self) -> dict[str, float]:
        """How much the model relies on each input, as shares of 1. It is computed on demand."""
        return importances(self.model, self.problem.train)
