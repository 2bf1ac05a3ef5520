"""What a search records and gives back. Reports import this without Numba."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from gaexp.errors import UserError, suggest

# docs/formats.md says what each means.
SERIES = (
    "best_fitness",
    "avg_fitness",
    "best_error",
    "mean_error",
    "best_normalised_error",
    "mean_normalised_error",
    "diversity",
    "evaluations",
    "best_objective",
)
POINT = np.dtype([(name, np.float64) for name in SERIES])

COUNTERS = np.dtype(
    [
        ("points", np.int64),  # in the history
        ("evaluations", np.int64),
        ("iterations", np.int64),  # of a gradient method
        ("stop", np.int64),  # a StopReason; 0 while the search goes on
        ("stalled", np.int64),  # generations since the last real improvement
        ("error_to_beat", np.float64),  # the error at that improvement
        ("seconds", np.float64),
    ]
)
State = dict[str, np.ndarray]  # a search as a checkpoint holds it


class StopReason(IntEnum):
    """Why a search ended. Checkpoints store these numbers, and runs the names in lower case."""

    NONE = 0  # it has not ended
    ERROR_TARGET = 1
    GENERATION_LIMIT = 2
    STALL = 3
    EVALUATION_BUDGET = 4
    TIME_BUDGET = 5
    ITERATION_LIMIT = 6
    CONVERGED = 7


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


class ParetoFront(NamedTuple):
    """The weights that no others beat in both error and size, from smallest to most accurate."""

    weights: np.ndarray  # a row for each member, with zeros for the weights that it lacks
    errors: np.ndarray  # with any penalty
    sizes: np.ndarray  # the numbers of non-zero weights
    reaches_target: np.ndarray  # whether each is within stop.error

    @property
    def preferred(self) -> int:
        """The index of the smallest member that reaches stop.error, or else the most accurate."""
        return int(min(np.flatnonzero(self.reaches_target), default=len(self.errors) - 1))


def explained_stop(reason: str, in_task: bool) -> str:
    """The stop reason with what to do next. A task's target has a key of its own."""
    text = STOP_REASONS.get(reason, reason)
    return text.replace("stop.error", "problem.target_reward") if in_task else text


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The best weights that a search has ever seen, or its choice from a front, and its history."""

    weights: np.ndarray
    error: float  # of those weights, with any penalty
    history: np.ndarray  # one POINT for each generation
    stop_reason: str
    metrics: dict[str, float]
    notes: tuple[str, ...]
    front: ParetoFront | None = field(default=None, kw_only=True)  # of a trainer that prunes

    def taking(self, member: int) -> Self:
        """This result with the weights and the error of one member of its front."""
        assert self.front is not None
        error = float(self.front.errors[member])
        return replace(self, weights=self.front.weights[member], error=error)

    def series(self, name: str) -> np.ndarray:
        """One of SERIES, such as `best_fitness`, with a value for each generation."""
        if name not in SERIES:
            raise UserError(f"There is no series '{name}'. {suggest(name, SERIES)}")
        return self.history[name]
