"""Reproduction: who becomes a parent, and how often."""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.jit import part, slot

RANK, RATIO, ROULETTE_RANK, ROULETTE_NORM, TOURNAMENT = range(5)


class Selection(NamedTuple):
    kind: int
    size: int  # RANK: how many at each end. TOURNAMENT: its size
    wheel: np.ndarray


def selection_for(settings: Any, population: int) -> Selection:
    wheel = np.empty(population)
    match settings.kind:
        case "rank":
            count = min(max(1, round(settings.share * population)), population // 2)
            return Selection(RANK, count, wheel)
        case "tournament":
            return Selection(TOURNAMENT, settings.size, wheel)
        case "roulette":
            by_rank = settings.normalisation == "rank"
            return Selection(ROULETTE_RANK if by_rank else ROULETTE_NORM, 0, wheel)
    return Selection(RATIO, 0, wheel)


@part
def below(n: int, rng: np.random.Generator) -> int:
    """A uniform draw from range(n)."""
    return int(rng.random() * n)


@slot
def select(
    how: Selection,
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
    else:
        total = _fill_wheel(how, errors, errors[order[0]])
        offset = rng.random()
        for i in range(n):
            # Evenly spaced pointers give each its due share to within one: ratioing.
            spin = (i + offset) / n if how.kind == RATIO else rng.random()
            parents[i] = _slice_at(how.wheel, spin * total)
    if how.kind in (RANK, RATIO):
        for i in range(n - 1, 0, -1):
            j = below(i + 1, rng)
            parents[i], parents[j] = parents[j], parents[i]


@part
def _fill_wheel(how: Selection, errors: np.ndarray, least: float) -> float:
    """Running sums of fitness, taken relative to the best so that none vanishes."""
    floor = 0.0
    if how.kind == ROULETTE_NORM:  # the worst finite individual gets nothing, unless all are equal
        worst = least
        for error in errors:
            if worst < error < np.inf:
                worst = error
        floor = (1 + least) / (1 + worst) if 1 + worst > 1 + least else 0.0
    total = 0.0
    for i in range(len(errors)):
        total += max((1 + least) / (1 + errors[i]) - floor, 0.0) if least < np.inf else 1.0
        how.wheel[i] = total
    return total


@part
def _slice_at(wheel: np.ndarray, position: float) -> int:
    first, size = 0, len(wheel)
    while size > 1:
        half = size // 2
        first += half * (wheel[first + half - 1] <= position)
        size -= half
    return first
