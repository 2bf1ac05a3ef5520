"""Tests across problems, after Demšar (2006). Ranks are problems × methods, and 1 is the best."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
import scipy  # it loads `stats`, which is slow to import, only on first use

from gaexp.reports import statistics
from gaexp.reports.statistics import ALPHA

SHUFFLES = 4999
MOST_SHUFFLED = 1000  # with more ranks than this, the F distribution is close enough
MOST_EXACT = 50  # the most problems for an exact Wilcoxon test


@dataclass(frozen=True)
class Friedman:
    """Friedman's test with Iman and Davenport's correction, and none for ties."""

    chi_square: float
    f: float
    degrees: tuple[int, int]
    f_p: float  # from the F distribution, which makes it too small on few problems
    shuffled_p: float | None  # from shuffling each problem's ranks

    @classmethod
    def of(cls, ranks: np.ndarray) -> "Friedman":
        """Test whether all methods have the same mean rank."""
        n, k = ranks.shape
        chi_square, degrees = float(_chi_square(ranks)), (k - 1, (k - 1) * (n - 1))
        disagreement = n * (k - 1) - chi_square
        f = (n - 1) * chi_square / disagreement if disagreement > 1e-9 else math.inf
        shuffled_p = None
        if ranks.size <= MOST_SHUFFLED:
            shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (SHUFFLES, 1, 1)), axis=2)
            as_large = np.count_nonzero(_chi_square(shuffled) >= chi_square - 1e-9)
            shuffled_p = float(as_large + 1) / (SHUFFLES + 1)
        return cls(chi_square, f, degrees, float(scipy.special.fdtrc(*degrees, f)), shuffled_p)

    @property
    def p(self) -> float:
        """The larger of the two p-values."""
        return max(self.f_p, self.shuffled_p or 0)


def critical_difference(methods: int, problems: int) -> float:
    """Nemenyi's least significant difference between two mean ranks."""
    return _studentized_range(methods) * math.sqrt(methods * (methods + 1) / (12 * problems))


def problems_needed(methods: int) -> int:
    """The fewest problems on which any two of this many methods can differ significantly."""
    if methods == 2:
        return signed_rank_needs(tests=1)
    return next(n for n in count(2) if critical_difference(methods, n) < methods - 1)


def signed_rank_needs(tests: int) -> int:
    """The fewest problems on which one of so many Wilcoxon tests can pass Holm's correction."""
    return next(n for n in count(1) if tests * 2 * 0.5**n < ALPHA)


def signed_rank_p(gains: np.ndarray) -> float:
    """Wilcoxon's two-sided test of whether the gains centre on 0. Ties are left out."""
    if not len(gains := gains[gains != 0]):
        return 1.0
    method = "exact" if len(gains) <= MOST_EXACT else "auto"
    return float(scipy.stats.wilcoxon(gains, method=method).pvalue)


def signed_rank_sum(gains: np.ndarray) -> float:
    """Above 0 if Wilcoxon's test leans towards a gain, and below if towards a loss."""
    gains = gains[gains != 0]
    return float(np.sign(gains) @ statistics.ranks(np.abs(gains)))


def _chi_square(ranks: np.ndarray) -> np.ndarray:
    n, k = ranks.shape[-2:]
    return 12 * n / (k * (k + 1)) * np.square(ranks.mean(axis=-2) - (k + 1) / 2).sum(axis=-1)


@cache
def _studentized_range(methods: int) -> float:
    return float(scipy.stats.studentized_range.isf(ALPHA, methods, np.inf))
