"""Who wins a contest, by how much, and whether these seeds can tell."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from gaexp.reports import statistics
from gaexp.reports.contests import Contest, Run, Sample, sign_of
from gaexp.reports.statistics import ALPHA, Difference
from gaexp.reports.wording import listed, metric_name, number

ALL_PAIRS_UP_TO = 30  # variants; with more, only the leader's pairs are tested


@dataclass(frozen=True, eq=False)
class Standing:
    place: int
    sample: Sample
    median: float
    interval: tuple[float, float]
    successes: int
    expected_evaluations: float

    @property
    def name(self) -> str:
        return f"{self.place}. {self.sample.label}"


@dataclass(frozen=True, eq=False)
class Ranking:
    contest: Contest
    metric: str
    target: float
    target_origin: str
    standings: list[Standing]
    differences: dict[tuple[Standing, Standing], Difference]  # the better placed first; Holm's p

    @property
    def verdict(self) -> str:
        leader, *rest = self.standings
        name = f"“{leader.sample.label}”"
        median = f"median {metric_name(self.metric)} {number(leader.median)}"
        if not rest:
            return f"There is one variant, so nothing to compare: {name} has {median}."
        beaten = [each for each in rest if self.differences[leader, each].favours_first]
        if level := [each for each in rest if each not in beaten]:
            sentence = f"These seeds cannot tell {name} ({median}) from {_names(level, 'or')}."
            if beaten:
                return f"{sentence} It beats {_names(beaten, 'and')}."
            sizes = sorted(len(each.sample.runs) for each in self.standings)
            hopeless = statistics.least_p(*sizes[-2:]) * math.comb(len(sizes), 2) >= ALPHA
            return f"{sentence} So few seeds never could: raise repeats." if hopeless else sentence
        second, p = rest[0], max(self.differences[leader, each].p for each in rest)
        return (
            f"{name} wins, with {median} against {number(second.median)} for "
            f"{'the runner-up, ' if rest[1:] else ''}“{second.sample.label}”. It is the better in "
            f"{self.differences[leader, second].a12:.0%} of their pairs of runs "
            f"(p {'≤' if rest[1:] else '='} {p:.2g}{' against every other' if rest[1:] else ''})."
        )


def rank(contest: Contest, metric: str | None = None, target: float | None = None) -> Ranking:
    known = contest.metrics
    if metric is None or metric not in known:
        metric = "test_rmse" if "test_rmse" in known else "train_rmse"
    target, origin = _default_target(contest) if target is None else (target, "set by --target")
    losses = {sample: sign_of(metric) * sample.values(metric) for sample in contest.samples}
    # Medians often tie, as accuracies do. The mean rank then agrees with the tests.
    ends = np.cumsum([len(each) for each in losses.values()])
    ranks = np.split(rankdata(np.concatenate(list(losses.values()))), ends[:-1])
    mean_rank = dict(zip(losses, map(np.mean, ranks), strict=True))
    order = sorted(losses, key=lambda sample: (np.median(losses[sample]), mean_rank[sample]))
    standings = [_standing(place, each, metric, target) for place, each in enumerate(order, 1)]
    return Ranking(contest, metric, target, origin, standings, _differences(standings, losses))


def _standing(place: int, sample: Sample, metric: str, target: float) -> Standing:
    needed = [run.evaluations_to(target) for run in sample.runs]
    met = [each is not None for each in needed]
    spent = [n or run.metrics["evaluations"] for n, run in zip(needed, sample.runs, strict=True)]
    interval = statistics.median_interval(sample.values(metric))
    expected = statistics.expected_cost(spent, met)
    return Standing(place, sample, sample.median(metric), interval, sum(met), expected)


def _differences(
    standings: list[Standing], losses: dict[Sample, np.ndarray]
) -> dict[tuple[Standing, Standing], Difference]:
    """The leader was picked by looking, so the correction is for all pairs, tested or not."""
    few = len(standings) <= ALL_PAIRS_UP_TO
    pairs = list(combinations(standings, 2)) if few else [(standings[0], b) for b in standings[1:]]
    tests = [statistics.difference(losses[a.sample], losses[b.sample]) for a, b in pairs]
    adjusted = statistics.holm([test.p for test in tests], math.comb(len(standings), 2))
    return {
        pair: Difference(test.a12, float(p))
        for pair, test, p in zip(pairs, tests, adjusted, strict=True)
    }


def _default_target(contest: Contest) -> tuple[float, str]:
    stops = {sample.params.get("stop.error", "None") for sample in contest.samples} - {"None"}
    if stops:  # no run goes on past its own, so the loosest is the one that all could reach
        return max(map(float, stops)), "the runs' stop.error"
    return float(np.median([_least_error(run) for run in contest.runs])), "the median run's best"


def _least_error(run: Run) -> float:
    return float(np.fmin.reduce(run.series("kept_normalised_error"), initial=np.inf))


def _names(standings: list[Standing], joiner: str) -> str:
    return listed([f"“{each.sample.label}”" for each in standings], joiner)
