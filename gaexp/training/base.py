"""What the setups for tables and for tasks share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, Protocol, TypeVar

import numpy as np

from gaexp import limits
from gaexp.engine.blas import one_blas_thread
from gaexp.errors import UserError
from gaexp.objectives.objective import Objective
from gaexp.trainers.progress import UNLIMITED
from gaexp.trainers.result import POINT, SearchResult, State
from gaexp.trainers.trainer import Trainer

R_co = TypeVar("R_co", bound=SearchResult, covariant=True)


class _InProgress(Protocol[R_co]):
    def steps(self) -> Iterator[None]: ...
    def result(self) -> R_co: ...


class BaseSetup(ABC, Generic[R_co]):
    """A problem, a network and a trainer, ready to be checked and trained. Seeds can share one."""

    trainer: Trainer

    @property
    @abstractmethod
    def memory(self) -> int:
        """Roughly how many bytes one seed needs."""

    @abstractmethod
    def training(
        self, seed: int, workers: int = 1, saved: State | None = None
    ) -> _InProgress[R_co]:
        """Begin one seed's training, or continue it from what it saved."""

    @property
    def start(self) -> np.ndarray | None:
        """The starting weights that the user gave."""
        return self.trainer.init.given_weights

    def check(self) -> None:
        """Refuse now whatever would fail later."""
        limits.require_memory(self.memory, "Lower population, generations or network.hidden.")
        if self.trainer.init.run is not None:
            raise UserError("In Python, give a stored model as Init(weights=model.weights).")

    def train(self, seed: int = 0, workers: int = 1) -> R_co:
        """Train to the end."""
        with one_blas_thread():
            training = self.training(seed, workers)
            for _ in training.steps():
                pass
            return training.result()


def search_memory(trainer: Trainer, objective: Objective) -> int:
    """Roughly how many bytes the trainer and its history need."""
    points = trainer.generation_limit if trainer.generation_limit < UNLIMITED else 0
    return trainer.memory(objective) + POINT.itemsize * points
