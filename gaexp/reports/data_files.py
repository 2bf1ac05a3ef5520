"""A report's numbers and curves as CSV files, for further work."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gaexp.reports.analysis import Analysis
from gaexp.reports.appearance import MOST_CURVES, MOST_METHODS
from gaexp.reports.bands import AXES, band
from gaexp.reports.findings import Findings
from gaexp.tables.writing import csv_of

SERIES = ("best_fitness", "avg_fitness", "kept_error", "mean_error", "diversity")


def data_files(analysis: Analysis) -> dict[str, bytes]:
    """The numbers, and the curves that are drawn."""
    if analysis.is_brief:
        drawn = _curves_csv(analysis.problems, ["kept_error"], MOST_METHODS, ["evaluations"])
    else:
        drawn = _curves_csv(analysis.problems, SERIES, MOST_CURVES, AXES)
    return {"numbers.csv": numbers_csv(analysis.problems), "curves.csv": drawn}


def numbers_csv(problems: list[Findings]) -> bytes:
    """One value a row: every run's metrics, every variant's summary, and the tests."""
    header = ["problem", "variant", "versus", "seed", "run_id", "quantity", "value"]
    rows = ((each.comparison.title, *row) for each in problems for row in _numbers(each))
    return csv_of(header, rows)


def _curves_csv(
    problems: list[Findings], series: Sequence[str], most: int, axes: Sequence[str]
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
