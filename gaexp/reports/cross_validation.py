"""Ranking variants on the folds of a cross-validation, which share their training rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy  # it loads `special` on first use, and that is much quicker to import than `stats`

from gaexp.reports.comparisons import Sample
from gaexp.reports.page import Table
from gaexp.reports.ranking import Ranking, Standing, differences, rank, rounded
from gaexp.reports.score_tables import ranking_table
from gaexp.reports.scores import Scores, known_metrics, sign_of
from gaexp.reports.statistics import ALPHA, Difference
from gaexp.reports.wording import metric_name, number

# Nadeau and Bengio's term shrinks too fast past ten folds: with twenty, on noise, it calls 9% of
# equal methods different. So it stays at its value for ten.
LEAST_HELD_OUT = 1 / 9


@dataclass(frozen=True, eq=False)
class FoldStanding(Standing[Sample]):
    """One variant's place. It has a value for each fold: the mean over that fold's seeds."""

    held_out: float  # test rows for each training row

    @property
    def average(self) -> float:
        """The mean over the folds."""
        return float(np.mean(self.values))

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The mean's 95% interval, widened for the rows that the folds share."""
        if not math.isfinite(self.average):
            return math.nan, math.nan
        t = -scipy.special.stdtrit(len(self.values) - 1, ALPHA / 2)
        reach = t * _standard_error(self.values, self.held_out)
        return self.average - reach, self.average + reach


def rank_folds(samples: Sequence[Sample], metric: str | None = None) -> Ranking[Sample]:
    """Rank by the mean over the folds. A variant that lacks one of them is not ranked."""
    folds = max((each.folds for each in samples), key=len)
    means = {_means(each): each for each in samples if each.folds == folds}
    by_means = rank(list(means), metric)
    metric, first = by_means.metric, by_means.variants[0]
    # This is 1 / (folds - 1), or more if there are validation rows or an order.
    held_out = float(np.mean(means[first].values("test_rows") / means[first].values("train_rows")))
    standings = [
        FoldStanding(each.place, sample, _by_fold(sample, metric), each.key, held_out)
        for each in by_means.standings
        for sample in [means[each.scores]]
    ]

    def compare(a: Standing, b: Standing) -> Difference:
        ours, theirs = (sign_of(metric) * rounded(each.values, metric, first) for each in (a, b))
        return corrected_t_test(ours, theirs, held_out)

    ranked = [each.scores for each in standings]
    unranked = [each for each in samples if each not in ranked]
    return Ranking(metric, list(standings), differences(standings, compare), unranked, len(folds))


def corrected_t_test(first: np.ndarray, second: np.ndarray, held_out: float) -> Difference:
    """Nadeau and Bengio's corrected resampled t-test on two variants' losses, fold by fold.

    `held_out` is the number of test rows for each training row.
    """
    signs = np.greater(second, first).astype(float) - np.less(second, first)
    # An infinite loss has no size, so then only the signs count.
    gains = second - first if np.isfinite([first, second]).all() else signs
    if np.allclose(gains, gains[0], rtol=1e-3, atol=0):
        # Equal gains, such as one row on every fold, have no variance. So a sign test decides.
        p = min(1.0, 2 * 0.5 ** np.count_nonzero(gains))
    else:
        t = abs(gains.mean()) / _standard_error(gains, held_out)
        p = 2 * scipy.special.stdtr(len(gains) - 1, -t)
    return Difference(float(signs.mean() + 1) / 2, float(p))


def fold_table(ranking: Ranking[Sample]) -> Table:
    """The ranking's table, with means over the folds in place of medians over seeds."""
    means = [
        Standing(each.place, _means(each.scores), np.array([each.average]), each.key)
        for each in ranking.standings
    ]
    table = ranking_table(Ranking(ranking.metric, means, {}, []))
    rows = [list(row) for row in table.rows]
    for row, each in zip(rows, ranking.standings, strict=False):  # the baselines follow
        row[1] = str(len(each.scores.stored))
        if not math.isnan(each.interval[0]):
            row[3] = " to ".join(map(number, _possible(each.interval, ranking.metric)))
    caption = f"Means over {ranking.folds} folds and their seeds, ranked by "
    return replace(table, rows=rows, caption=f"{caption}{metric_name(ranking.metric)}.")


def _standard_error(values: np.ndarray, held_out: float) -> float:
    """The standard error of the folds' mean. Independent folds would have no `held_out` term."""
    return float(
        np.std(values, ddof=1) * math.sqrt(1 / len(values) + max(held_out, LEAST_HELD_OUT))
    )


def _possible(interval: tuple[float, float], metric: str) -> np.ndarray:
    """The interval, cut to the values that the metric can have. An own loss may be negative."""
    least = -math.inf if metric.endswith("own_loss") else 0
    return np.clip(interval, least, 1 if sign_of(metric) < 0 else math.inf)


def _by_fold(sample: Sample, metric: str) -> np.ndarray:
    """Each fold's mean over its seeds. A failed run counts as the worst."""
    values = np.r_[sample.values(metric), [sign_of(metric) * np.inf] * sample.failed]
    _, folds = np.unique([run.fold or 0 for run in sample.stored], return_inverse=True)
    return np.bincount(folds, values) / np.bincount(folds)


def _means(sample: Sample) -> Scores:
    """The variant as one run, whose every metric is the mean over the folds."""
    finished = Sample.of(sample.label, sample.runs)
    means = {key: float(_by_fold(finished, key).mean()) for key in known_metrics([sample])}
    return Scores(sample.label, [means], failed=sample.failed)
