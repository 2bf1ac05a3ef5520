"""How methods compare across problems. Each data set counts once, however often it was split."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaexp.errors import UserError, suggest
from gaexp.reports import rank_statistics, statistics
from gaexp.reports.comparisons import Sample, groups
from gaexp.reports.findings import Findings
from gaexp.reports.rank_statistics import Friedman

MANY_PROBLEMS = 6  # past this, each problem is shown only in brief
BASELINES = ("random", "ga")  # the trainers that serve as the baseline unless one is named


@dataclass(frozen=True, eq=False)
class MeanRanks:
    """Some methods, ranked on all the problems that every one of them ran on."""

    methods: list[str]  # best first
    problems: list[Findings]
    ranks: np.ndarray  # data sets × methods

    @classmethod
    def of(cls, methods: Sequence[str], problems: Sequence[Findings]) -> "MeanRanks":
        """Rank the methods on each problem. A data set's splits are averaged and ranked again."""

        def ranks_on(problem: Findings) -> np.ndarray:
            return statistics.ranks(np.array([problem.standings[each].key for each in methods]))

        shared = _shared(methods, problems)
        ranks = np.array([statistics.ranks(row) for row in by_data_set(shared, ranks_on)])
        order = np.argsort(ranks.mean(axis=0), kind="stable")
        return cls([methods[index] for index in order], shared, ranks[:, order])

    @cached_property
    def means(self) -> dict[str, float]:
        """Each method's mean rank."""
        return dict(zip(self.methods, self.ranks.mean(axis=0).tolist(), strict=True))

    @property
    def leaders(self) -> list[str]:
        """The methods that share the best mean rank."""
        return [name for name, mean in self.means.items() if mean == min(self.means.values())]

    @property
    def critical_difference(self) -> float:
        """The least significant difference between two mean ranks."""
        return rank_statistics.critical_difference(len(self.methods), len(self.ranks))

    @cached_property
    def friedman(self) -> Friedman:
        """The test of whether three or more methods differ at all."""
        return Friedman.of(self.ranks)

    def differ(self, first: str, second: str) -> bool:
        """Whether Nemenyi's test tells two methods apart, once Friedman's is significant."""
        means = self.means
        is_far = abs(means[first] - means[second]) >= self.critical_difference
        return is_far and self.friedman.p < statistics.ALPHA


@dataclass(frozen=True, eq=False)
class Record:
    """One method against another, on the data sets that both ran on."""

    gains: np.ndarray  # for each data set, from -1 to 1; above 0 is a win

    @classmethod
    def of(cls, method: str, other: str, problems: Sequence[Findings]) -> "Record":
        """The record of `method`."""
        shared = _shared([method, other], problems)
        return cls(by_data_set(shared, lambda problem: _gain(problem, method, other)))

    @property
    def counts(self) -> tuple[int, int, int]:
        """Its wins, ties and losses."""
        wins, ties, losses = (int(np.sum(np.sign(self.gains) == sign)) for sign in (1, 0, -1))
        return wins, ties, losses

    @property
    def p(self) -> float:
        """The p-value of Wilcoxon's signed-rank test."""
        return rank_statistics.signed_rank_p(self.gains)


@dataclass(frozen=True, eq=False)
class Overall:
    """All that is found across problems. Its variants are labelled by their methods' names."""

    problems: list[Findings]
    # Ranks need every method on every problem. If some are missing, the first ranking covers as
    # many problems as it can, and a second as many methods.
    rankings: list[MeanRanks]
    baseline: str

    @classmethod
    def of(cls, problems: list[Findings], baseline: str | None = None) -> "Overall | None":
        """Compare across the problems. None unless two methods met on two of them."""
        rivals = [list(each.standings) for each in problems if len(each.standings) > 1]
        if len(rivals) < 2:
            return None
        everywhere = [name for name in rivals[0] if all(name in each for each in rivals)]
        sizes = {
            methods: len(_shared(methods, problems))
            for methods in (tuple(sorted(each)) for each in (everywhere, *rivals))
        }
        usable = [methods for methods, size in sizes.items() if len(methods) > 1 and size > 1]
        if not usable:
            return None
        most_problems = max(usable, key=lambda methods: (sizes[methods], len(methods)))
        most_methods = max(usable, key=lambda methods: (len(methods), sizes[methods]))
        rankings = [MeanRanks.of(most_problems, problems)]
        if len(most_methods) > len(most_problems):
            rankings.append(MeanRanks.of(most_methods, problems))
        return cls(problems, rankings, _baseline(problems, baseline, most_problems))

    @property
    def is_brief(self) -> bool:
        """Whether there are too many problems to show each in full."""
        return len(self.problems) > MANY_PROBLEMS

    @property
    def has_several_data_sets(self) -> bool:
        """Whether there are independent problems to count wins on."""
        return any(len(each.gains) > 1 for each in self.records.values())

    @cached_property
    def methods(self) -> list[str]:
        """All methods, best first by the ranking that has the most of them."""
        ranked = [name for each in reversed(self.rankings) for name in each.methods]
        return list(dict.fromkeys([*ranked, *_samples(self.problems)]))

    @cached_property
    def records(self) -> dict[str, Record]:
        """Each other method's record against the baseline, if the two ever met."""
        others = (name for name in self.methods if name != self.baseline)
        records = {name: Record.of(name, self.baseline, self.problems) for name in others}
        return {name: record for name, record in records.items() if len(record.gains)}


def by_data_set(problems: Sequence[Findings], measure: Callable[[Findings], object]) -> np.ndarray:
    """A row for each data set, with the mean of `measure` over its splits."""
    data_sets = groups(problems, lambda each: each.comparison.data_set)
    return np.array([np.array(list(map(measure, each))).mean(axis=0) for each in data_sets])


def _shared(methods: Sequence[str], problems: Sequence[Findings]) -> list[Findings]:
    return [each for each in problems if all(name in each.standings for name in methods)]


def _gain(problem: Findings, method: str, other: str) -> float:
    """The method's lead as a share of both scores' sum, which is free of the problem's units."""
    ours, theirs = problem.standings[method], problem.standings[other]
    if ours.key == theirs.key:
        return 0.0
    a, b = ours.average, theirs.average
    if problem.ranking.metric.endswith(("accuracy", "auc")):
        a, b = 1 - a, 1 - b
    size = abs(a - b) / (abs(a) + abs(b)) if math.isfinite(a - b) and a != b else 1.0
    return size if ours.key < theirs.key else -size


def _samples(problems: Sequence[Findings]) -> dict[str, Sample]:
    return {name: each.scores for problem in problems for name, each in problem.standings.items()}


def _baseline(problems: Sequence[Findings], given: str | None, usual: Sequence[str]) -> str:
    """The named method, or else one that is chosen without a look at the results."""
    samples = _samples(problems)
    if given is None:
        trainers = {name: samples[name].params.get("trainer.kind") for name in sorted(samples)}
        found = (name for kind in BASELINES for name in trainers if trainers[name] == kind)
        return next(found, usual[0])
    if given in samples:
        return given
    words = set(given.split())  # settings, or their values
    matches = [
        name
        for name, each in samples.items()
        if words <= {*each.full_label.split(), *re.split("[ =]", each.full_label)}
    ]
    if len(matches) != 1:
        cure = suggest(given, matches or list(samples))
        raise UserError(f"--baseline '{given}' names {len(matches)} methods, and not one. {cure}")
    return matches[0]
