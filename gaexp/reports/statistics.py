"""The statistics of seeds. Lower values are better, and infinity is the worst.

The summary after every sweep uses this module, so it needs SciPy only for large samples.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np
import scipy

ALPHA = 0.05
RESAMPLES = 2000
MOST_ADDITIONS = 2e8  # the work allowed for an exact p-value; enough for 70 seeds against 70


@dataclass(frozen=True)
class Difference:
    """How two samples differ: the size of the effect, and its p-value."""

    a12: float  # Vargha & Delaney: the chance that the first is better, with ties as half
    p: float

    @property
    def favours_first(self) -> bool:
        """Whether the first sample is significantly better."""
        return self.p < ALPHA and self.a12 > 0.5


def ranks(values: np.ndarray) -> np.ndarray:
    """Each value's rank from 1; ties share their mean rank. Rows are ordered column by column."""
    _, which, sizes = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[which]


def difference(first: np.ndarray, second: np.ndarray) -> Difference:
    """The two-sided Mann-Whitney test. It is exact, even with ties, except on large samples."""
    m, n = len(first), len(second)
    pooled = ranks(np.concatenate([first, second]))
    a12 = float((pooled[m:].sum() - n * (n + 1) / 2) / (m * n))
    smaller = pooled[:m] if m <= n else pooled[m:]
    chances = _rank_sum_chances(tuple(np.sort(2 * pooled).astype(int).tolist()), len(smaller))
    if chances is None:
        return Difference(a12, float(scipy.stats.mannwhitneyu(pooled[:m], pooled[m:]).pvalue))
    observed = int(2 * smaller.sum())
    tail = min(chances[: observed + 1].sum(), chances[observed:].sum())
    return Difference(a12, min(1.0, 2 * float(tail)))


def least_p(first: int, second: int) -> float:
    """The least two-sided p that samples of these sizes can give, when they do not overlap."""
    return 2 / math.comb(first + second, first)


def seeds_needed(variants: int) -> int:
    """The fewest seeds with which one of this many variants can win."""
    return next(n for n in count(1) if least_p(n, n) * math.comb(variants, 2) < ALPHA)


def holm(p_values: Sequence[float], family: int | None = None) -> np.ndarray:
    """Holm's adjusted p-values. Tests of the `family` that were not made count as p = 1."""
    order = np.argsort(p_values)
    factors = (family or len(order)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * factors)
    return np.minimum(adjusted, 1)


def median_interval(values: np.ndarray) -> tuple[float, float]:
    """The median's 95% percentile bootstrap interval. One value has none, and gives NaN."""
    if len(values) < 2:
        return math.nan, math.nan
    resamples = np.random.default_rng(0).choice(np.sort(values), (RESAMPLES, len(values)))
    # Interpolating would turn an infinite end into NaN.
    ends = np.quantile(np.median(resamples, axis=1), [ALPHA / 2, 1 - ALPHA / 2], method="nearest")
    return float(ends[0]), float(ends[1])


def expected_cost(costs: Sequence[float], successes: Sequence[bool]) -> float:
    """The expected cost of one success, if a run that fails is followed by another."""
    return float(sum(costs) / sum(successes)) if any(successes) else math.inf


@lru_cache(maxsize=32)
def _rank_sum_chances(doubled_ranks: tuple[int, ...], drawn: int) -> np.ndarray | None:
    """The chance of each sum of `drawn` of the sorted ranks, or None if counting takes too long.

    Ranks are doubled so that the mean ranks of ties are whole numbers. The commonest rank is set
    aside and counted in one step, which keeps large samples exact when most of their values tie.
    That is where the normal approximation fails.
    """
    commonest = int(np.bincount(doubled_ranks).argmax())
    others = [rank for rank in doubled_ranks if rank != commonest]
    tied, most = len(doubled_ranks) - len(others), min(drawn, len(others))
    width = sum(others[len(others) - most :]) + 1
    if len(others) * most * width > MOST_ADDITIONS:
        return None
    ways = np.zeros((most + 1, width))  # ways[k, s]: draws of k others with the sum s
    ways[0, 0] = 1
    for seen, rank in enumerate(others, 1):
        rows = min(seen, most)
        end = sum(others[seen - rows : seen]) + 1  # no larger sum can be drawn yet
        ways[1 : rows + 1, rank:end] += ways[:rows, : end - rank]
    chances, draws = np.zeros(width + drawn * commonest), math.comb(len(doubled_ranks), drawn)
    for taken, row in enumerate(ways):
        start = (drawn - taken) * commonest
        chances[start : start + width] += row * (math.comb(tied, drawn - taken) / draws)
    return chances
