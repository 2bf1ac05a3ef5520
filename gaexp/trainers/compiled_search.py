"""What the compiled ask-and-tell methods share: their start, their loop and their saved state.

Such a method is a NamedTuple of its settings and arrays, and two slots that take it first:
`ask(method, generation, rng)` fills in the next weights, and `tell` learns from their scores.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import model_validator
from typing_extensions import override

from gaexp.engine.jit import kernel, part
from gaexp.engine.noise import fill_normal, room_for_pairs
from gaexp.engine.scoring import score
from gaexp.objectives.objective import Objective
from gaexp.settings import Positive
from gaexp.trainers.progress import Progress, StopRules, record_generation
from gaexp.trainers.result import State
from gaexp.trainers.trainer import Context, PopulationTrainer, Search

LARGEST_WEIGHT = 1e30  # a search that diverges stays finite, in float32 too


class GaussianStartTrainer(PopulationTrainer):
    """A method that begins with a Gaussian cloud around zero, or around the starting weights."""

    needs_four_individuals: ClassVar[bool] = False
    sigma: Positive

    @model_validator(mode="after")
    def _require_enough_individuals(self) -> Self:
        if self.needs_four_individuals and self.population < 4:
            raise ValueError(
                f"trainer={self.kind} needs at least four individuals. Raise population."
            )
        return self

    def first_cloud(self, context: Context) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each searched weight in the first generation."""
        size = context.objective.searched_size(self.solve_output)
        mean = np.zeros(size) if context.start is None else context.start[:size].astype(float)
        return mean, self.sigma * context.objective.ranges[:size]

    @override
    def memory(self, objective: Objective) -> int:
        return 8 * 7 * self.population * objective.size

    @override
    def unused_keys(self) -> set[str]:
        return {"init.share", "init.spread"}


class Generation(NamedTuple):
    """The individuals that are being scored."""

    weights: np.ndarray  # the searched ones come first, and the scorer fills in any others
    scores: np.ndarray  # 3 × individuals
    everyone: np.ndarray  # their indices
    ranges: np.ndarray  # of the searched weights
    sums: np.ndarray  # scratch space for the diversity
    noise: np.ndarray  # scratch space for two random numbers for each weight


class CompiledSearch(Search):
    """One run of a method, in the loop that `loop_of` made for it."""

    def __init__(
        self, trainer: GaussianStartTrainer, context: Context, method: Any, loop: Any
    ) -> None:
        objective, count = context.objective, trainer.population
        mean, std = trainer.first_cloud(context)
        weights, size = np.zeros((count, objective.size)), len(mean)
        weights[:, :size] = context.rng.normal(mean, std, (count, size))
        np.clip(weights, -LARGEST_WEIGHT, LARGEST_WEIGHT, out=weights)
        if context.start is not None:  # so the result is never worse than the start
            weights[0, :size] = mean
        self.generation = Generation(
            weights,
            scores=np.zeros((3, count)),
            everyone=np.arange(count),
            ranges=objective.ranges[:size].astype(float),
            sums=np.empty((2, size)),
            noise=room_for_pairs(count * size),
        )
        self.context, self.method, self.scorer = context, method, trainer.scorer(context)
        self.loop = loop.py_func if callable(self.scorer) else loop

    @override
    def advance(self, steps: int) -> int:
        context = self.context
        arguments = context.progress, context.rules, context.rng, steps
        self.loop(self.method, self.generation, self.scorer, *arguments)
        return steps

    @override
    def state(self) -> State:
        fields = self.method._asdict() | {"weights": self.generation.weights}
        return {
            f"method.{name}": each for name, each in fields.items() if isinstance(each, np.ndarray)
        }


def loop_of(ask: Callable, tell: Callable) -> Any:
    """A method's loop. It runs compiled, unless the scorer is Python code."""

    def loop(
        method: Any,
        g: Generation,
        scorer: Any,
        progress: Progress,
        rules: StopRules,
        rng: np.random.Generator,
        generations: int,
    ) -> None:
        counters = progress.counters[0]
        for _ in range(generations):
            if counters["points"]:
                ask(method, g, rng)
            score(scorer, g.weights, g.everyone, g.scores)
            tell(method, g, rng)
            record_generation(
                progress, rules, g.weights, g.scores, g.ranges, g.sums, len(g.weights)
            )
            if counters["stop"]:
                return

    return kernel(loop)


@part
def within(limit: float, value: float) -> float:
    """The value, pulled back to within ±limit."""
    return min(max(value, -limit), limit)


@part
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Fill a vector from the start of another. A slice assignment would allocate."""
    for j in range(len(target)):
        target[j] = source[j]


@part
def draw(mean: np.ndarray, std: np.ndarray, g: Generation, rng: np.random.Generator) -> None:
    """Fill the searched weights of every individual from a Gaussian."""
    count, size = len(g.weights), len(mean)
    fill_normal(g.noise, (count + 1) // 2 * size, rng)
    for i in range(count):
        weights, normal = g.weights[i], g.noise[i % 2, i // 2 * size :]
        for j in range(size):
            weights[j] = within(LARGEST_WEIGHT, mean[j] + std[j] * normal[j])
