"""The page of `gaexp report`: a section for each problem."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from gaexp.errors import UserError
from gaexp.reports.comparisons import LeftOut, Sample, predictions_of
from gaexp.reports.figures import curves, finals, style
from gaexp.reports.figures.predictions import predictions
from gaexp.reports.findings import Findings, curves_csv, numbers_csv
from gaexp.reports.page import Block, Page, Section, Table, Verdict
from gaexp.reports.ranking import Ranking
from gaexp.reports.score_tables import ranking_table
from gaexp.reports.verdicts import remarks, verdict
from gaexp.reports.wording import counted, metric_name
from gaexp.tracking.artifacts import SAMPLE_ROWS

if TYPE_CHECKING:
    from gaexp.tracking.store import Store

# How many of the best variants a figure shows. The tables and numbers.csv have them all.
IN_CURVES, IN_SPREAD, IN_PREDICTIONS = len(style.COLOURS), 30, 4
CURVES = {
    "fitness": (["best_fitness", "avg_fitness"], "Fitness, 1 / (1 + error + penalty)"),
    "error": (
        ["kept_error", "mean_error"],
        "Training error in each variant's own loss, without the penalty",
    ),
    "diversity": (["diversity"], "The weights' standard deviation, as a share of their range"),
}
METHOD = (
    "Variants are ranked by their median over seeds, and compared only if they saw the same rows. "
    "Intervals are 95% percentile bootstraps of the median. Pairs get a two-sided Mann-Whitney "
    "test, which is exact with ties too, up to 70 seeds each. With Holm's correction over all "
    "pairs of a problem, the chance of any false win on that problem is at most 5%.",
    "Expected evaluations are all that a variant spent, up to success or on runs that failed, "
    "divided by its successes. An evaluation is one pass of one network over the training rows. "
    "A gradient costs 3 evaluations, and a Levenberg-Marquardt step 5 plus 2 for each output.",
    "Best fitness is that of one generation, and a run's model is its best so far. In the curves, "
    "a run that has stopped keeps its last value. A gradient method has no generations: each of "
    "its points is one or more iterations, and its “average” is where it stands. Compare it with "
    "a GA by evaluations.",
)


@style.styled()
def sweep_page(
    store: "Store", title: str, problems: list[Findings], left_out: list[LeftOut]
) -> Page:
    """The report, with a section for each problem. `store` fetches the runs' predictions."""
    sections = [
        Section(each.comparison.title, list(_blocks(store, each, f"{n}-" if problems[1:] else "")))
        for n, each in enumerate(problems, 1)
    ]
    samples = [sample for each in problems for sample in each.comparison.samples]
    summary = (
        f"{counted(sum(len(each.runs) for each in samples), 'finished run')} of "
        f"{counted(len(samples), 'variant')}, on {counted(len(problems), 'problem')}."
    )
    if left_out:
        summary += f" {counted(len(left_out), 'other run')} left out."
        sections.append(Section("Left out", [_left_out_table(left_out)]))
    series = [name for names, _ in CURVES.values() for name in names]
    extras = {
        "numbers.csv": numbers_csv(problems),
        "curves.csv": curves_csv(problems, series, IN_CURVES),
    }
    return Page(title, summary, [*sections, Section("Method", METHOD)], extras)


def _left_out_table(runs: list[LeftOut]) -> Table:
    rows = [[each.run.variant, str(each.run.seed), each.run.id, each.reason] for each in runs]
    caption = f"{counted(len(runs), 'run')} left out of all statistics and figures."
    header = ["variant", "seed", "run", "why"]
    return Table(caption, header, rows, text_columns=4, folded=len(rows) > 10)


def _blocks(store: "Store", findings: Findings, prefix: str) -> Iterator[Block]:
    ranking, metric = findings.ranking, metric_name(findings.ranking.metric)
    yield Verdict(verdict(ranking))
    yield from remarks(ranking)
    yield ranking_table(ranking)
    samples, which = _leading(ranking, IN_SPREAD)
    caption = f"Each seed's {metric}, with the median and its 95% interval in black.{which}"
    yield style.picture(finals.spread(samples, ranking.metric), f"{prefix}spread", caption)
    if figure := finals.heat_map(ranking):
        yield style.picture(figure, f"{prefix}heat-map", f"Median {metric}. Lighter is better.")
    if ranking.differences:
        yield findings.difference_table()
    yield findings.success_table()
    yield from _curves(ranking, prefix)
    yield _predictions(store, ranking, prefix)


def _curves(ranking: Ranking[Sample], prefix: str) -> Iterator[Block]:
    samples, which = _leading(ranking, IN_CURVES)
    runs = [run for sample in samples.values() for run in sample.runs]
    if any(run.handover for run in runs):
        which += " A ring marks where a hybrid's GA hands over to gradients."
    evolved = any(np.isfinite(run.series("diversity")).any() for run in runs)
    for name, (series, meaning) in CURVES.items():
        if evolved or name != "diversity":
            caption = f"{meaning}. Medians, in a band that holds half of the seeds.{which}"
            caption += f" {curves.rise_note(samples, series)}"
            yield style.picture(curves.medians(samples, series), prefix + name, caption.strip())
    series = ["best_fitness", "avg_fitness", "kept_error", *["diversity"] * evolved]
    caption = f"Each seed, with the median in black.{which}"
    yield style.picture(curves.seeds(samples, series), f"{prefix}seeds", caption)


def _predictions(store: "Store", ranking: Ranking[Sample], prefix: str) -> Block:
    samples, which = _leading(ranking, IN_PREDICTIONS)
    try:
        found = {
            name: predictions_of(store, sample.median_run(ranking.metric))
            for name, sample in samples.items()
        }
    except UserError as error:
        return str(error)
    first = next(iter(found.values()))
    rows = "test" if "test" in first["splits"] else "training"
    if not first["classes"]:
        what = f"Calculated against expected, on up to {SAMPLE_ROWS} rows of each split"
    elif all(each["counts_all_rows"] for each in found.values()):
        what = f"Counts of all {rows} rows"
    else:
        what = f"Counts of the {rows} rows that release 0.1.0 stored, at most {SAMPLE_ROWS}"
    caption = f"{what}, for each variant's median run.{which}"
    return style.picture(predictions(found), f"{prefix}predictions", caption)


def _leading(ranking: Ranking[Sample], most: int) -> tuple[dict[str, Sample], str]:
    """The first variants by their names, and a remark if they are not all."""
    count = len(ranking.standings)
    remark = f" Only the best {most} of {count} variants are drawn." if count > most else ""
    return {each.name: each.scores for each in ranking.standings[:most]}, remark
