"""The separable natural evolution strategy, SNES (Schaul, Glasmachers & Schmidhuber, 2011)."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from typing_extensions import override

from gaexp.engine.jit import part, slot
from gaexp.engine.scoring import OBJECTIVE
from gaexp.genetics.ranking import rank
from gaexp.trainers.compiled_search import (
    LARGEST_WEIGHT,
    CompiledSearch,
    GaussianStartTrainer,
    Generation,
    draw,
    loop_of,
    within,
)
from gaexp.trainers.trainer import Context, Search

SMALLEST_STD = 1e-150  # the update divides by it


class ES(GaussianStartTrainer):
    """Moves a Gaussian, with a standard deviation for each weight, along the natural gradient."""

    kind: Literal["es"] = "es"
    mean_rate: Annotated[float, Field(gt=0, le=10)]
    sigma_rate: Annotated[float, Field(ge=0, le=10)] | None

    @override
    def search(self, context: Context) -> Search:
        (mean, std), count = self.first_cloud(context), self.population
        usual_rate = (3 + np.log(len(mean))) / (5 * np.sqrt(len(mean)))
        shares = np.maximum(0, np.log(count / 2 + 1) - np.log(np.arange(1, count + 1)))
        strategy = Strategy(
            mean_rate=float(self.mean_rate),
            sigma_rate=float(usual_rate if self.sigma_rate is None else self.sigma_rate),
            utilities=shares / shares.sum() - 1 / count,
            mean=mean,
            std=np.clip(std, SMALLEST_STD, LARGEST_WEIGHT),
            gradients=np.zeros((2, len(mean))),
            order=np.zeros((2, count), np.int64),
        )
        return CompiledSearch(self, context, strategy, _loop)


class Strategy(NamedTuple):
    """The settings and arrays of one run."""

    mean_rate: float
    sigma_rate: float
    utilities: np.ndarray  # of each rank, best first; they add up to zero
    mean: np.ndarray
    std: np.ndarray
    gradients: np.ndarray  # for the mean, and for the logarithm of the standard deviation
    order: np.ndarray  # the individuals, best first, and a row of scratch space


@slot
def _ask(s: Strategy, g: Generation, rng: np.random.Generator) -> None:
    draw(s.mean, s.std, g, rng)


@slot
def _tell(s: Strategy, g: Generation, rng: np.random.Generator) -> None:
    errors, order, first = g.scores[OBJECTIVE], s.order[0], 0
    rank(errors, order, s.order[1])
    while first < len(order):
        # Equal errors share their ranks' utilities, so that a plateau moves nothing.
        end, total = first, 0.0
        while end < len(order) and errors[order[end]] == errors[order[first]]:
            end, total = end + 1, total + s.utilities[end]
        for place in range(first, end):
            _add_gradients(s, g.weights[order[place]], total / (end - first))
        first = end
    for j in range(len(s.mean)):
        s.mean[j] = within(LARGEST_WEIGHT, s.mean[j] + s.mean_rate * s.gradients[0, j])
        # The paper's gradient is Σ u (z² - 1), and Σ u is zero.
        factor = np.exp(s.sigma_rate / 2 * s.gradients[1, j] / s.std[j] ** 2)
        s.std[j] = min(max(s.std[j] * factor, SMALLEST_STD), LARGEST_WEIGHT)
        s.gradients[0, j] = s.gradients[1, j] = 0.0


@part
def _add_gradients(s: Strategy, weights: np.ndarray, utility: float) -> None:
    mean, for_mean, for_std = s.mean, s.gradients[0], s.gradients[1]
    for j in range(len(mean)):
        step = weights[j] - mean[j]
        for_mean[j] += utility * step
        for_std[j] += utility * step * step


_loop = loop_of(_ask, _tell)
