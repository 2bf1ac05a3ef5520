"""The statistics of seeds. Lower values are better, and infinity is the worst."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

ALPHA = 0.05
RESAMPLES = 2000


@dataclass(frozen=True)
class Difference:
    a12: float  # Vargha & Delaney: the chance that the first is better, with ties as half
    p: float

    @property
    def favours_first(self) -> bool:
        return self.p < ALPHA and self.a12 > 0.5


def difference(first: np.ndarray, second: np.ndarray) -> Difference:
    """The two-sided Mann-Whitney test."""
    test = stats.mannwhitneyu(second, first)
    p = np.nan_to_num(test.pvalue, nan=1.0)  # when all values are equal
    return Difference(float(test.statistic / (len(first) * len(second))), float(p))


def least_p(first: int, second: int) -> float:
    """The Mann-Whitney p of samples of these sizes that do not overlap."""
    return 2 / math.comb(first + second, first)


def holm(p_values: Sequence[float], family: int | None = None) -> np.ndarray:
    """Holm's adjusted p-values. Tests of the `family` that were not made count as p = 1."""
    order = np.argsort(p_values)
    factors = (family or len(order)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * factors)
    return np.minimum(adjusted, 1)


def median_interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% percentile bootstrap. One value has no interval."""
    if len(values) < 2:
        return math.nan, math.nan
    with warnings.catch_warnings(action="ignore"):
        medians = stats.bootstrap(
            (np.sort(values),),
            np.median,
            n_resamples=RESAMPLES,
            batch=200,
            method="percentile",
            random_state=np.random.default_rng(0),
        ).bootstrap_distribution
    # SciPy's own interval interpolates, which turns an infinite end into NaN.
    low, high = np.quantile(medians, [ALPHA / 2, 1 - ALPHA / 2], method="nearest")
    return float(low), float(high)


def expected_cost(costs: Sequence[float], successes: Sequence[bool]) -> float:
    """The cost of one success when every failure is paid for and restarted."""
    return float(sum(costs) / sum(successes)) if any(successes) else math.inf
