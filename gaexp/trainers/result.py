"""What a training gives back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gaexp.networks.model import Model
    from gaexp.problems.problem import Problem

SERIES = (
    "best_fitness",
    "avg_fitness",
    "best_error",
    "mean_error",
    "best_normalised_error",
    "mean_normalised_error",
    "diversity",
    "evaluations",
)

# Each reason, with what to do next.
STOP_REASONS = {
    "interrupted": "it was interrupted; resume=true continues it",
    "error_target": "it reached stop.error",
    "generation_limit": "it reached the generation limit; raise generations to go on",
    "stall": "it stopped improving; raise stop.stall to wait longer",
    "evaluation_budget": "it used up stop.evaluations",
    "time_budget": "it used up stop.seconds",
    "iteration_limit": "it reached the iteration limit; raise trainer.iterations to go on",
    "converged": "it converged",
}


@dataclass(frozen=True, eq=False)
class Result:
    model: "Model"  # the best ever seen
    history: np.ndarray  # points × SERIES
    stop_reason: str
    metrics: dict[str, float]
    problem: "Problem"  # its training rows are those that the model was fitted to
    notes: tuple[str, ...] = ()

    def series(self, name: str) -> np.ndarray:
        return self.history[:, SERIES.index(name)]
