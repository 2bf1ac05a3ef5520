"""All that a report finds on one problem, as tables for reading and CSV files for further work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaexp.reports.bands import AXES, band
from gaexp.reports.comparisons import Comparison, Sample
from gaexp.reports.page import Table
from gaexp.reports.ranking import Ranking, rank
from gaexp.reports.successes import Target
from gaexp.reports.wording import counted, metric_name, number
from gaexp.tables.writing import csv_of


@dataclass(frozen=True, eq=False)
class Findings:
    """One problem's stored runs, with their ranking and their target for success."""

    comparison: Comparison
    ranking: Ranking[Sample]
    target: Target

    @classmethod
    def of(
        cls, comparison: Comparison, metric: str | None = None, target: float | None = None
    ) -> "Findings":
        """Rank by `metric` and count successes at `target`. Each has a default."""
        return cls(comparison, rank(comparison.samples, metric), Target.of(comparison, target))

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
        caption = (
            f"A success is a mean absolute training error of at most {self.target.error:.3g} of "
            f"the target's range ({self.target.origin})."
        )
        return Table(caption, ["variant", "success", "expected evaluations"], rows)

    def difference_table(self) -> Table:
        """The test of each pair of variants."""
        rows = [
            [a.name, b.name, f"{t.a12:.2f}", f"{t.p:.2g}", "yes" if t.favours_first else "no"]
            for (a, b), t in self.ranking.differences.items()
        ]
        caption = (
            f"{counted(len(rows), 'pair')} of variants, by {metric_name(self.ranking.metric)}. "
            "A12 is the chance that a run of A is better than a run of B."
        )
        header = ["A", "B", "A12", "Holm's p", "A beats B"]
        return Table(caption, header, rows, text_columns=2, folded=len(rows) > 10)


def numbers_csv(problems: list[Findings]) -> bytes:
    """One value a row: every run's metrics, every variant's summary, and the tests."""
    header = ["problem", "variant", "versus", "seed", "run_id", "quantity", "value"]
    rows = ((each.comparison.title, *row) for each in problems for row in _numbers(each))
    return csv_of(header, rows)


def curves_csv(problems: list[Findings], series: list[str], most: int) -> bytes:
    """The quartiles of each problem's `most` best variants."""
    rows = (
        (each.comparison.title, sample.label, name, axis, *point)
        for each in problems
        for sample in each.ranking.variants[:most]
        for name in series
        for axis in AXES
        for found in [band(sample, name, axis)]
        for point in np.column_stack([found.x, found.low, found.median, found.high]).tolist()
    )
    header = ["problem", "variant", "series", "axis", "x", "quartile_1", "median", "quartile_3"]
    return csv_of(header, rows)


def _numbers(findings: Findings) -> Iterator[tuple[Any, ...]]:
    ranking, target, metric = findings.ranking, findings.target, findings.ranking.metric
    yield "", "", "", "", "success_target", target.error
    for each in ranking.standings:
        sample = each.scores
        summary = {
            "place": each.place,
            "runs": len(each.values),
            f"{metric}_median": each.median,
            f"{metric}_median_low": each.interval[0],
            f"{metric}_median_high": each.interval[1],
            "success_rate": target.success_rate(sample),
            "expected_evaluations": target.expected_evaluations(sample),
            "evaluations_median": sample.median("evaluations"),
            "seconds_median": sample.seconds,
        }
        yield from ((sample.label, "", "", "", *pair) for pair in summary.items())
    for sample in (*ranking.variants, *ranking.unranked):
        for run in sample.runs:
            place = sample.label, "", run.stored.seed, run.stored.id
            yield from ((*place, *pair) for pair in run.metrics.items())
    for (a, b), test in ranking.differences.items():
        yield a.scores.label, b.scores.label, "", "", f"{metric}_a12", test.a12
        yield a.scores.label, b.scores.label, "", "", f"{metric}_holm_p", test.p
