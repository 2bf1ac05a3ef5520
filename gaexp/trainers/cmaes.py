"""CMA-ES (Hansen & Ostermeier, 2001) from the cmaes library, as a modern yardstick."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator
from typing_extensions import override

from gaexp.objectives.objective import Objective
from gaexp.settings import Positive
from gaexp.trainers.ask_tell import AskTellSearch
from gaexp.trainers.trainer import Context, PopulationTrainer, Search


class CMAES(PopulationTrainer):
    """The covariance matrix adaptation evolution strategy."""

    kind: Literal["cmaes"] = "cmaes"
    sigma: Positive

    @model_validator(mode="after")
    def _require_four(self) -> Self:
        if self.population < 4:
            raise ValueError("trainer=cmaes needs at least four individuals. Raise population.")
        return self

    @override
    def search(self, context: Context) -> Search:
        return AskTellSearch(self, context, _Optimiser(self, context), "cmaes")

    @override
    def memory(self, objective: Objective) -> int:
        # The library's update holds each individual's outer product, and a weighted copy of it.
        return 8 * (2 * self.population + 10) * objective.searched_size(self.solve_output) ** 2

    @override
    def unused_keys(self) -> set[str]:
        return {"init.share", "init.spread"}


class _Optimiser:
    """The library's optimiser, which searches in shares of each weight's range."""

    def __init__(self, trainer: CMAES, context: Context) -> None:
        from cmaes import CMA  # slow to import

        objective, start = context.objective, context.start
        size = objective.searched_size(trainer.solve_output)
        self.ranges, self.points = objective.ranges[:size], np.empty((0, size))
        # The library's tolerance is absolute, so it is told errors that have no unit.
        self.error_scale = objective.error_of_range
        mean = np.zeros(size) if start is None else start[:size] / self.ranges
        self.library = CMA(
            np.resize(mean, max(size, 2)),  # it needs two dimensions, so a lone weight gets a twin
            trainer.sigma,
            seed=context.rng.integers(2**31, size=1).item(),
            population_size=trainer.population,
        )

    def ask(self) -> np.ndarray:
        self.points = np.array([self.library.ask() for _ in range(self.library.population_size)])
        return self.points[:, : len(self.ranges)] * self.ranges

    def tell(self, weights: np.ndarray, errors: np.ndarray) -> None:
        with np.errstate(over="ignore"):
            finite = np.minimum(errors / self.error_scale, 1e300)
        self.library.tell(list(zip(self.points, finite, strict=True)))

    def converged(self) -> bool:
        return self.library.should_stop()
