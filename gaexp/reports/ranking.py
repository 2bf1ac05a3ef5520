"""The order of a problem's variants, and whether their seeds can tell them apart."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Generic, TypeVar

import numpy as np

from gaexp.reports import statistics
from gaexp.reports.scores import (
    Scores,
    known_metrics,
    partial_of,
    ranking_metric,
    sign_of,
    split_of,
)
from gaexp.reports.statistics import Difference
from gaexp.reports.wording import number

ALL_PAIRS_UP_TO = 30  # with more variants than this, only the leader's pairs are tested
DIGITS = 6  # values that agree to this many significant digits are tied
EXACT_FIT = 1e-12  # errors below this share of the target's spread are tied
IN_TARGETS_UNITS = ("rmse", "mae", "huber", "worst_error")
S = TypeVar("S", bound=Scores, covariant=True)


@dataclass(frozen=True, eq=False)
class Standing(Generic[S]):
    """One variant's place, and its seeds' values of the ranked metric."""

    place: int
    scores: S
    values: np.ndarray
    key: tuple[float, ...]  # lower is better, and equal keys are a tie

    @property
    def median(self) -> float:
        """The median of the values."""
        return float(np.median(self.values))

    @property
    def average(self) -> float:
        """The value that decides its place."""
        return self.median

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The average's 95% interval."""
        return statistics.median_interval(self.values)

    @property
    def name(self) -> str:
        """The place and the label, as in `1. trainer=ga`."""
        return f"{self.place}. {self.scores.label}"


@dataclass(frozen=True, eq=False)
class Ranking(Generic[S]):
    """Variants that saw the same rows, from the best to the worst by one metric."""

    metric: str
    standings: list[Standing[S]]
    differences: dict[tuple[Standing, Standing], Difference]  # the better placed first; Holm's p
    unranked: list[S]  # the variants that did not measure the metric, or not on every fold
    folds: int = 0  # how many folds are pooled; 0 for a single split

    @property
    def average(self) -> str:
        """The kind of average that the variants are ranked by."""
        return "mean" if self.folds else "median"

    @property
    def variants(self) -> list[S]:
        """The ranked variants, best first."""
        return [each.scores for each in self.standings]


def rank(variants: Sequence[S], metric: str | None = None) -> Ranking[S]:
    """Rank by the median of `metric`, or by the default one if no run has it."""
    known = known_metrics(variants)
    if metric is None or metric not in known:
        metric = ranking_metric(variants)
    unranked = [each for each in variants if not each.has(metric)]
    ranked = [each for each in variants if each.has(metric)]
    keys: dict[Scores, np.ndarray] = {
        each: each.measured(metric).sort_keys(metric) for each in ranked
    }
    for rows in keys.values():
        rows[:, 0] = rounded(rows[:, 0], metric, ranked[0])
    every = np.concatenate(list(keys.values()))
    # If every run misses as many rows, the other rows decide, so their error is the one to show.
    if np.isinf(every[:, 0]).all() and not np.ptp(every[:, 1]) and partial_of(metric) in known:
        metric = partial_of(metric)
    # A failed run ranks last, or a method could win by crashing on its bad seeds.
    keys = {each: np.r_[rows, np.full((each.failed, 3), np.inf)] for each, rows in keys.items()}
    every = np.concatenate(list(keys.values()))
    ends = np.cumsum([len(each) for each in keys.values()])
    ranks = dict(zip(keys, np.split(statistics.ranks(every), ends[:-1]), strict=True))
    log_loss = f"{split_of(metric)}_log_loss"
    medians = {each: tuple(np.median(rows, axis=0).tolist()) for each, rows in keys.items()}

    def position(each: Scores) -> tuple:
        # Medians of accuracies often tie. The mean rank breaks the tie in agreement with the tests.
        return *medians[each], ranks[each].mean(), each.median(log_loss)

    standings = [
        Standing(
            place,
            each,
            np.r_[each.measured(metric).values(metric), [sign_of(metric) * np.inf] * each.failed],
            medians[each],
        )
        for place, each in enumerate(sorted(ranked, key=position), 1)
    ]
    tests = differences(
        standings, lambda a, b: statistics.difference(ranks[a.scores], ranks[b.scores])
    )
    return Ranking(metric, standings, tests, unranked)


def rounded(values: np.ndarray, metric: str, scores: Scores) -> np.ndarray:
    """Make runs that found the same model tie, or their last digits would pick a winner."""
    # An exact fit's error is only rounding noise. The mean's error gives the target's scale.
    scale = scores.metrics[0].get(f"mean_{metric}", 0) if metric.endswith(IN_TARGETS_UNITS) else 0
    errors = np.where(np.abs(values) < EXACT_FIT * scale, 0, values)
    return np.array([float(f"{each:.{DIGITS}g}") for each in errors])


def digits_to_tell_apart(first: float, second: float) -> int:
    """The fewest significant digits, from 3, with which two values look different; 3 for a tie."""
    return next((n for n in range(3, DIGITS + 1) if number(first, n) != number(second, n)), 3)


def differences(
    standings: Sequence[Standing], compare: Callable[[Standing, Standing], Difference]
) -> dict[tuple[Standing, Standing], Difference]:
    """Test each pair with `compare`, the better placed first, and apply Holm's correction."""
    leader, *rest = standings
    few = len(standings) <= ALL_PAIRS_UP_TO
    pairs = list(combinations(standings, 2)) if few else [(leader, each) for each in rest]
    tests = [compare(a, b) for a, b in pairs]
    # The leader was picked from the results, so the correction is for all pairs, tested or not.
    adjusted = statistics.holm([test.p for test in tests], math.comb(len(standings), 2))
    return {
        pair: Difference(test.a12, float(p))
        for pair, test, p in zip(pairs, tests, adjusted, strict=True)
    }


def validation_metric(ranking: Ranking) -> str | None:
    """The ranked test metric on the validation rows, if the variants measured it there."""
    metric = ranking.metric.replace("test_", "validation_")
    return metric if metric in known_metrics(ranking.variants) - {ranking.metric} else None
