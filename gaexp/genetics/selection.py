"""Reproduction: who becomes a parent, and how often."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from typing_extensions import override

from gaexp import limits
from gaexp.engine.jit import part, slot
from gaexp.settings import Option, Plugin, one_of

RANK, RATIO, ROULETTE_RANK, ROULETTE_NORM, TOURNAMENT = range(5)


class CompiledSelection(NamedTuple):
    """A selection's settings and scratch array, in the form that the kernel takes."""

    kind: int
    size: int  # for RANK, how many at each end; for TOURNAMENT, its size
    wheel: np.ndarray


class Selection(Option):
    """A built-in way of choosing parents."""

    group: ClassVar[str] = "selection"

    def compiled(self, population: int) -> CompiledSelection:
        """These settings as the argument of `select`."""
        raise NotImplementedError

    @property
    def is_proportional(self) -> bool:
        """Whether it goes by the values of the fitness, and not only by their order."""
        return self.compiled(2).kind in (RATIO, ROULETTE_NORM)


class Rank(Selection):
    """Janson & Frenzel's ranking: the top share has two offspring each, the bottom share none."""

    kind: Literal["rank"] = "rank"
    share: Annotated[float, Field(gt=0, le=0.5)]

    @override
    def compiled(self, population: int) -> CompiledSelection:
        count = min(max(1, round(self.share * population)), population // 2)
        return CompiledSelection(RANK, count, np.empty(0))


class Ratio(Selection):
    """Offspring in proportion to fitness, to within one."""

    kind: Literal["ratio"] = "ratio"

    @override
    def compiled(self, population: int) -> CompiledSelection:
        return CompiledSelection(RATIO, 0, np.empty(population))


class Roulette(Selection):
    """Each parent is one spin of a wheel, whose slices go by rank or by normalised fitness."""

    kind: Literal["roulette"] = "roulette"
    normalisation: Literal["rank", "norm"]

    @override
    def compiled(self, population: int) -> CompiledSelection:
        kind = ROULETTE_RANK if self.normalisation == "rank" else ROULETTE_NORM
        return CompiledSelection(kind, 0, np.empty(population))


class Tournament(Selection):
    """Each parent is the best of a few that are drawn at random."""

    kind: Literal["tournament"] = "tournament"
    size: Annotated[int, Field(ge=1, le=limits.POPULATION)]

    @override
    def compiled(self, population: int) -> CompiledSelection:
        return CompiledSelection(TOURNAMENT, self.size, np.empty(0))


AnySelection = Annotated[Any, one_of(Rank, Ratio, Roulette, Tournament, Plugin)]


@part
def below(n: int, rng: np.random.Generator) -> int:
    """A uniform draw from range(n)."""
    return int(rng.random() * n)


@slot
def select(
    how: CompiledSelection,
    errors: np.ndarray,
    order: np.ndarray,
    parents: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Fill `parents` in random order, so that neighbours can mate. `order` is best first."""
    n = len(errors)
    if how.kind == RANK:  # Janson & Frenzel: the top has two offspring each, the bottom none
        for i in range(n):
            parents[i] = order[i if i < n - how.size else n - 1 - i]
    elif how.kind == TOURNAMENT:
        for i in range(n):
            winner = n
            for _ in range(how.size):
                winner = min(winner, below(n, rng))
            parents[i] = order[winner]
    elif how.kind == ROULETTE_RANK:  # slices of n, n-1, ... 1 form a triangle, so invert its area
        for i in range(n):
            from_worst = int(np.sqrt(0.25 + rng.random() * n * (n + 1)) - 0.5)
            parents[i] = order[max(n - 1 - from_worst, 0)]
    elif how.kind in (RATIO, ROULETTE_NORM):
        total = _fill_wheel(how, errors, errors[order[0]])
        offset = rng.random()
        for i in range(n):
            # Evenly spaced pointers give each its due share to within one: ratioing.
            spin = (i + offset) / n if how.kind == RATIO else rng.random()
            parents[i] = _slice_at(how.wheel, spin * total)
    else:
        raise ValueError("unknown kind of selection")
    if how.kind in (RANK, RATIO):
        for i in range(n - 1, 0, -1):
            j = below(i + 1, rng)
            parents[i], parents[j] = parents[j], parents[i]


@part
def _fill_wheel(how: CompiledSelection, errors: np.ndarray, least: float) -> float:
    """Running sums of fitness, taken relative to the best so that none vanishes."""
    worst = least
    for error in errors:
        if worst < error < np.inf:
            worst = error
    # When normalised, or if its reward is negative, the worst gets nothing, unless all are equal.
    floor = _relative_fitness(worst, least)
    if not (floor < 0 or (how.kind == ROULETTE_NORM and floor < 1)):
        floor = 0.0
    total = 0.0
    for i in range(len(errors)):
        total += max(_relative_fitness(errors[i], least) - floor, 0.0) if least < np.inf else 1.0
        how.wheel[i] = total
    return total


@part
def _relative_fitness(error: float, least: float) -> float:
    """As a share of the best's. A negative error is minus a reward, which is then the fitness."""
    return error / least if least < 0 else (1 + least) / (1 + error)


@part
def _slice_at(wheel: np.ndarray, position: float) -> int:
    first, size = 0, len(wheel)
    while size > 1:
        half = size // 2
        first += half * (wheel[first + half - 1] <= position)
        size -= half
    return first
