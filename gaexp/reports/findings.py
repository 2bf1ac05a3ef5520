"""All that a report finds on one problem, as tables for reading and CSV files for further work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gaexp.reports import verdicts
from gaexp.reports.bands import AXES, band
from gaexp.reports.comparisons import Comparison, Sample
from gaexp.reports.cross_validation import fold_table, rank_folds
from gaexp.reports.page import Table
from gaexp.reports.ranking import Ranking, Standing, rank
from gaexp.reports.score_tables import ranking_table
from gaexp.reports.scores import sign_of
from gaexp.reports.successes import Target
from gaexp.reports.wording import counted, listed, metric_name, number
from gaexp.tables.writing import csv_of


@dataclass(frozen=True, eq=False)
class Findings:
    """One problem's stored runs, with their ranking and their target for success."""

    comparison: Comparison
    ranking: Ranking[Sample]
    given_target: float | None = None

    @classmethod
    def of(
        cls, comparison: Comparison, metric: str | None = None, target: float | None = None
    ) -> "Findings":
        """Rank by `metric` and count successes at `target`. Each has a default."""
        has_folds = any(len(each.folds) > 1 for each in comparison.samples)
        return cls(
            comparison, (rank_folds if has_folds else rank)(comparison.samples, metric), target
        )

    @cached_property
    def target(self) -> Target:
        """What counts as a success. It needs the runs' histories."""
        return Target.of(self.comparison, self.given_target)

    @cached_property
    def standings(self) -> dict[str, Standing[Sample]]:
        """Each variant's standing by its label. Those whose every run failed share the last."""
        ranked, worst = self.ranking.standings, np.array([sign_of(self.ranking.metric) * np.inf])
        last = (
            Standing(len(ranked) + 1, each, worst, (np.inf,) * 3)
            for each in self.comparison.crashed
        )
        return {each.scores.label: each for each in (*ranked, *last)}

    def verdict(self) -> str:
        """Who wins, and how far that carries."""
        ranking, sentences = self.ranking, [verdicts.verdict(self.ranking)]
        if crashed := [f"“{each.label}”" for each in self.comparison.crashed]:
            sentences.append(f"Every run of {listed(crashed)} failed.")
        first = ranking.variants[0]
        if ranking.differences and not ranking.folds and not first.has_rewards:
            can_fold = "problem.split_seed" in first.params and not first.folds
            has_file = first.params.get("problem.test_path", "None") != "None"
            cure = "; problem.folds=5 measures that of the split too" * (can_fold and not has_file)
            sentences.append(f"Seeds on one split measure only the optimiser's luck{cure}.")
        return " ".join(sentences)

    def ranking_table(self) -> Table:
        """A row for each variant, best first, and then the baselines."""
        table = (fold_table if self.ranking.folds else ranking_table)(self.ranking)
        standings = self.ranking.standings
        best = {(row, 2) for row, each in enumerate(standings) if each.key == standings[0].key}
        return replace(table, best=best if standings[1:] else ())

    def success_table(self) -> Table:
        """Each variant's share of successes, and the evaluations that one success takes."""
        rows = [
            [
                each.label,
                f"{self.target.success_rate(each):.0%}",
                number(self.target.expected_evaluations(each)),
            ]
            for each in self.ranking.variants
        ]
        share = f"at most {self.target.error:.3g} of"
        if self.ranking.variants[0].has_rewards:
            shortfall = f"falls short of the target by {share} it"
            success = (
                f"a training reward that {shortfall if self.target.error else 'meets the target'}"
            )
        else:
            success = f"a mean absolute training error of {share} the target's range"
        caption = f"A success is {success} ({self.target.origin})."
        return Table(caption, ["variant", "success", "expected evaluations"], rows)

    def difference_table(self) -> Table:
        """The test of each pair of variants."""
        rows = [
            [a.name, b.name, f"{t.a12:.2f}", f"{t.p:.2g}", "yes" if t.favours_first else "no"]
            for (a, b), t in self.ranking.differences.items()
        ]
        meaning = (
            "the share of folds on which A is better than B"
            if self.ranking.folds
            else "the chance that a run of A is better than a run of B"
        )
        caption = (
            f"{counted(len(rows), 'pair')} of variants, by {metric_name(self.ranking.metric)}. "
            f"A12 is {meaning}."
        )
        header = ["A", "B", "A12", "Holm's p", "A beats B"]
        return Table(caption, header, rows, text_columns=2, folded=len(rows) > 10)


def numbers_csv(problems: list[Findings]) -> bytes:
    """One value a row: every run's metrics, every variant's summary, and the tests."""
    header = ["problem", "variant", "versus", "seed", "run_id", "quantity", "value"]
    rows = ((each.comparison.title, *row) for each in problems for row in _numbers(each))
    return csv_of(header, rows)


def curves_csv(
    problems: list[Findings], series: list[str], most: int, axes: Sequence[str] = AXES
) -> bytes:
    """The quartiles of each problem's `most` best variants."""
    rows = (
        (each.comparison.title, sample.full_label, name, axis, *point)
        for each in problems
        for sample in each.ranking.variants[:most]
        for name in series
        for axis in axes
        for found in [band(sample, name, axis)]
        for point in np.column_stack([found.x, found.low, found.median, found.high]).tolist()
    )
    header = ["problem", "variant", "series", "axis", "x", "quartile_1", "median", "quartile_3"]
    return csv_of(header, rows)


def _numbers(findings: Findings) -> Iterator[tuple[Any, ...]]:
    ranking, target, metric = findings.ranking, findings.target, findings.ranking.metric
    yield "", "", "", "", "success_target", target.error
    for each in ranking.standings:
        sample, average = each.scores, f"{metric}_{ranking.average}"
        summary = {
            "place": each.place,
            "runs": len(sample.stored) if ranking.folds else len(each.values),
            average: each.average,
            f"{average}_low": each.interval[0],
            f"{average}_high": each.interval[1],
            "success_rate": target.success_rate(sample),
            "expected_evaluations": target.expected_evaluations(sample),
            "evaluations_median": sample.median("evaluations"),
            "seconds_median": sample.seconds,
        }
        yield from ((sample.full_label, "", "", "", *pair) for pair in summary.items())
    for sample in (*ranking.variants, *ranking.unranked):
        for run in sample.runs:
            place = sample.full_label, "", run.stored.seed, run.stored.id
            yield from ((*place, *pair) for pair in run.metrics.items())
            if fold := run.stored.fold:
                yield *place, "fold", fold
    for (a, b), test in ranking.differences.items():
        pair = a.scores.full_label, b.scores.full_label, "", ""
        yield *pair, f"{metric}_a12", test.a12
        yield *pair, f"{metric}_holm_p", test.p
