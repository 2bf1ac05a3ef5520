"""Rankings as tables for reading, and as long CSV files for further work."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gaexp.reports.bands import band
from gaexp.reports.contests import LeftOut
from gaexp.reports.page import Table, csv_of
from gaexp.reports.ranking import Ranking, Standing
from gaexp.reports.wording import counted, metric_name, number

BASELINES = {"linear": "linear regression", "mean": "always the mean"}


def standings(ranking: Ranking) -> Table:
    known, metric = ranking.contest.metrics, ranking.metric
    accuracy = "test_accuracy" if "test_accuracy" in known else "train_accuracy"
    others = [key for key in ("train_rmse", accuracy) if key in known and key != metric]
    header = ["variant", "runs", metric_name(metric), "95% interval", *map(metric_name, others)]
    header += ["success", "expected evaluations", "seconds"]
    rows = [
        [
            each.name,
            str(len(each.sample.runs)),
            number(each.median),
            " to ".join(map(number, each.interval)) if len(each.sample.runs) > 1 else "–",
            *(number(each.sample.median(key)) for key in others),
            f"{each.successes / len(each.sample.runs):.0%}",
            number(each.expected_evaluations),
            f"{_seconds(each):.2g}",
        ]
        for each in ranking.standings
    ]
    found = ranking.standings[0].sample.runs[0].metrics
    for baseline, name in BASELINES.items():
        first, *rest = (found.get(f"{baseline}_{key}", np.nan) for key in (metric, *others))
        if not np.isnan(first):
            rows.append([name, "", number(first), "", *map(number, rest), "", "", ""])
    caption = (
        f"Medians over seeds. A success is a mean absolute training error of at most "
        f"{ranking.target:.3g} of the target's range ({ranking.target_origin})."
    )
    return Table(caption, header, rows)


def differences(ranking: Ranking) -> Table:
    rows = [
        [a.name, b.name, f"{test.a12:.2f}", f"{test.p:.2g}", "yes" if test.favours_first else "no"]
        for (a, b), test in ranking.differences.items()
    ]
    caption = (
        f"{counted(len(rows), 'pair')} of variants, by {metric_name(ranking.metric)}. A12 is the "
        "chance that a run of A is better than a run of B."
    )
    return Table(caption, ["A", "B", "A12", "Holm's p", "A beats B"], rows, 2, len(rows) > 10)


def left_out(runs: list[LeftOut]) -> Table:
    rows = [[each.run.variant, str(each.run.seed), each.run.id, each.reason] for each in runs]
    caption = f"{counted(len(runs), 'run')} left out of all statistics and figures."
    return Table(caption, ["variant", "seed", "run", "why"], rows, 4, len(rows) > 10)


def numbers_csv(rankings: list[Ranking]) -> bytes:
    header = ["problem", "variant", "versus", "seed", "run_id", "quantity", "value"]
    return csv_of(header, ((r.contest.title, *row) for r in rankings for row in _numbers(r)))


def curves_csv(rankings: list[Ranking], series: list[str], most: int) -> bytes:
    """The bands of each ranking's first variants."""
    rows = (
        (ranking.contest.title, each.sample.label, name, axis, *point)
        for ranking in rankings
        for each in ranking.standings[:most]
        for name in series
        for axis in ("generation", "evaluations")
        for found in [band(each.sample, name, axis)]
        for point in np.column_stack([found.x, found.low, found.median, found.high]).tolist()
    )
    header = ["problem", "variant", "series", "axis", "x", "quartile_1", "median", "quartile_3"]
    return csv_of(header, rows)


def _numbers(ranking: Ranking) -> Iterator[tuple[Any, ...]]:
    metric = ranking.metric
    yield "", "", "", "", "success_target", ranking.target
    for each in ranking.standings:
        label, runs = each.sample.label, each.sample.runs
        summary = {
            "place": each.place,
            "runs": len(runs),
            f"{metric}_median": each.median,
            f"{metric}_median_low": each.interval[0],
            f"{metric}_median_high": each.interval[1],
            "success_rate": each.successes / len(runs),
            "expected_evaluations": each.expected_evaluations,
            "seconds_median": _seconds(each),
        }
        yield from ((label, "", "", "", *pair) for pair in summary.items())
        for run in runs:
            yield from (
                (label, "", run.stored.seed, run.stored.id, *p) for p in run.metrics.items()
            )
    for (a, b), test in ranking.differences.items():
        yield a.sample.label, b.sample.label, "", "", f"{metric}_a12", test.a12
        yield a.sample.label, b.sample.label, "", "", f"{metric}_holm_p", test.p


def _seconds(standing: Standing) -> float:
    """Choosing the network is part of a run's time."""
    found = [run.metrics for run in standing.sample.runs]
    return float(np.median([m["train_seconds"] + m.get("choice_seconds", 0) for m in found]))
