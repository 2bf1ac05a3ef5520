"""CMA-ES (Hansen & Ostermeier, 2001), with the restarts of IPOP (Auger & Hansen, 2005)."""

from typing import Literal

import numpy as np
from typing_extensions import override

from gaexp.objectives.objective import Objective
from gaexp.settings import Count
from gaexp.trainers.ask_tell import AskTellSearch
from gaexp.trainers.compiled_search import GaussianStartTrainer
from gaexp.trainers.covariance import CovarianceAdaptation
from gaexp.trainers.trainer import Context, Search

MOST_DOUBLINGS = 4  # later restarts keep the population, so that the memory stays bounded


class CMAES(GaussianStartTrainer):
    """The covariance matrix adaptation evolution strategy."""

    needs_four_individuals = True
    kind: Literal["cmaes"] = "cmaes"
    restarts: Count
    library: bool

    def population_after(self, restarts: int) -> int:
        """The population once the search has restarted so many times."""
        return self.population * 2 ** min(restarts, MOST_DOUBLINGS)

    @override
    def search(self, context: Context) -> Search:
        return AskTellSearch(self, context, _Restarting(self, context), "cmaes")

    @override
    def memory(self, objective: Objective) -> int:
        size = objective.searched_size(self.solve_output)
        if self.library:  # its update holds each individual's outer product, and a weighted copy
            return 8 * (2 * self.population + 10) * size**2
        return 8 * (6 * size**2 + 10 * self.population_after(self.restarts) * objective.size)

    @override
    def unused_keys(self) -> set[str]:
        return super().unused_keys() | ({"trainer.restarts"} if self.library else set())


class _Restarting:
    """Searches in shares of each weight's range, and begins again whenever a search converges."""

    def __init__(self, trainer: CMAES, context: Context) -> None:
        mean, _ = trainer.first_cloud(context)
        self.trainer, self.rng, self.restarts = trainer, context.rng, 0
        self.ranges = context.objective.ranges[: len(mean)]
        self.mean = mean / self.ranges
        self.start_is_unscored = context.start is not None
        # The tolerance is absolute, so the search is told errors that have no unit.
        self.error_scale = context.objective.error_of_range
        self.search = self._new_search()

    def _new_search(self) -> "CovarianceAdaptation | _Library":
        trainer = self.trainer
        kind = _Library if trainer.library else CovarianceAdaptation
        return kind(self.mean, trainer.sigma, trainer.population_after(self.restarts), self.rng)

    def ask(self) -> np.ndarray:
        with_mean, self.start_is_unscored = self.start_is_unscored, False
        return self.search.ask(with_mean) * self.ranges

    def tell(self, weights: np.ndarray, errors: np.ndarray) -> None:
        with np.errstate(over="ignore"):
            self.search.tell(np.clip(errors / self.error_scale, -1e300, 1e300))

    def converged(self) -> bool:
        if not self.search.converged():
            return False
        if self.trainer.library or self.restarts == self.trainer.restarts:
            return True
        self.restarts += 1
        self.search = self._new_search()
        return False


class _Library:
    """The search of the cmaes library, which repeats and resumes the runs of release 0.1.0."""

    def __init__(
        self, mean: np.ndarray, sigma: float, population: int, rng: np.random.Generator
    ) -> None:
        from cmaes import CMA  # slow to import

        self.size, self.points = len(mean), np.empty(0)
        self.library = CMA(
            np.resize(mean, max(self.size, 2)),  # it needs two weights, so a lone one gets a twin
            sigma,
            seed=rng.integers(2**31, size=1).item(),
            population_size=population,
        )

    def ask(self, with_mean: bool) -> np.ndarray:
        """A new population, which never holds the mean."""
        self.points = np.array([self.library.ask() for _ in range(self.library.population_size)])
        return self.points[:, : self.size]

    def tell(self, errors: np.ndarray) -> None:
        self.library.tell(list(zip(self.points, errors, strict=True)))

    def converged(self) -> bool:
        return self.library.should_stop()
