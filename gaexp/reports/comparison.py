"""The page of `gaexp report`: a section for each problem."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from gaexp.errors import UserError
from gaexp.reports import tables
from gaexp.reports.contests import LeftOut, Sample, predictions_of
from gaexp.reports.figures import curves, finals, style
from gaexp.reports.figures.predictions import predictions
from gaexp.reports.page import Block, Page, Section, Verdict
from gaexp.reports.ranking import Ranking
from gaexp.reports.wording import counted, metric_name

if TYPE_CHECKING:
    from gaexp.tracking.reader import Reader

# How many of the best variants a figure shows. The tables and numbers.csv have them all.
IN_CURVES, IN_SPREAD, IN_PREDICTIONS = len(style.COLOURS), 30, 4
CURVES = {
    "fitness": (["best_fitness", "avg_fitness"], "Fitness, 1 / (1 + error + penalty)"),
    "error": (
        ["kept_error", "mean_error"],
        "Training error without the penalty: the sum of squares, unless another loss was set",
    ),
    "diversity": (["diversity"], "The weights' standard deviation, as a share of their range"),
}
METHOD = (
    "Variants are ranked by their median over seeds, and compared only if they saw the same rows. "
    "Intervals are 95% percentile bootstraps of the median. Pairs get a two-sided Mann-Whitney "
    "test with Holm's correction over all pairs of a problem, so the chance of any false win on "
    "that problem is at most 5%.",
    "Expected evaluations are all that a variant spent, up to success or on runs that failed, "
    "divided by its successes. An evaluation is one pass of one network over the training rows. "
    "A gradient costs 3 evaluations, and a Levenberg-Marquardt step 5 plus 2 for each output.",
    "Best fitness is that of one generation, and a run's model is its best so far. In the curves, "
    "a run that has stopped keeps its last value. A gradient method has no generations: each of "
    "its points is one or more iterations, and its “average” is where it stands. Compare it with "
    "a GA by evaluations.",
)


@style.styled()
def comparison(
    reader: "Reader", name: str, rankings: list[Ranking], left_out: list[LeftOut]
) -> Page:
    sections = [
        Section(each.contest.title, list(_blocks(reader, each, f"{n}-" if rankings[1:] else "")))
        for n, each in enumerate(rankings, 1)
    ]
    summary = (
        f"{counted(sum(len(each.contest.runs) for each in rankings), 'finished run')} of "
        f"{counted(sum(len(each.standings) for each in rankings), 'variant')}, "
        f"on {counted(len(rankings), 'problem')}."
    )
    if left_out:
        summary += f" {counted(len(left_out), 'other run')} left out."
        sections.append(Section("Left out", [tables.left_out(left_out)]))
    series = [name for names, _ in CURVES.values() for name in names]
    extras = {
        "numbers.csv": tables.numbers_csv(rankings),
        "curves.csv": tables.curves_csv(rankings, series, IN_CURVES),
    }
    return Page(f"Report on {name}", summary, [*sections, Section("Method", METHOD)], extras)


def _blocks(reader: "Reader", ranking: Ranking, prefix: str) -> Iterator[Block]:
    metric = metric_name(ranking.metric)
    yield Verdict(ranking.verdict)
    yield tables.standings(ranking)
    if partial := sum("test_unpredictable" in run.metrics for run in ranking.contest.runs):
        yield f"In {counted(partial, 'run')}, the errors omit test rows that had no prediction."
    samples, which = _leading(ranking, IN_SPREAD)
    caption = f"Each seed's {metric}, with the median and its 95% interval in black.{which}"
    yield style.picture(finals.spread(samples, ranking.metric), f"{prefix}spread", caption)
    if figure := finals.heat_map(ranking):
        yield style.picture(figure, f"{prefix}heat-map", f"Median {metric}. Lighter is better.")
    if ranking.differences:
        yield tables.differences(ranking)
    yield from _curves(ranking, prefix)
    yield _predictions(reader, ranking, prefix)


def _curves(ranking: Ranking, prefix: str) -> Iterator[Block]:
    samples, which = _leading(ranking, IN_CURVES)
    runs = [run for sample in samples.values() for run in sample.runs]
    if any(run.handover for run in runs):
        which += " A ring marks where a hybrid's GA hands over to gradients."
    evolved = any(np.isfinite(run.series("diversity")).any() for run in runs)
    for name, (series, meaning) in CURVES.items():
        if evolved or name != "diversity":
            caption = f"{meaning}. Medians, in a band that holds half of the seeds.{which}"
            yield style.picture(curves.medians(samples, series), prefix + name, caption)
    series = ["best_fitness", "avg_fitness", "kept_error", *["diversity"] * evolved]
    caption = f"Each seed, with the median in black.{which}"
    yield style.picture(curves.seeds(samples, series), f"{prefix}seeds", caption)


def _predictions(reader: "Reader", ranking: Ranking, prefix: str) -> Block:
    samples, which = _leading(ranking, IN_PREDICTIONS)
    try:
        found = {
            name: predictions_of(reader, sample.median_run(ranking.metric))
            for name, sample in samples.items()
        }
    except UserError as error:
        return str(error)
    first = next(iter(found.values()))
    rows = "test" if "test" in first["splits"] else "training"
    what = f"Counts of {rows} rows" if first["classes"] else "Calculated against expected"
    caption = f"{what}, for each variant's median run. A large table is sampled.{which}"
    return style.picture(predictions(found), f"{prefix}predictions", caption)


def _leading(ranking: Ranking, most: int) -> tuple[dict[str, Sample], str]:
    """The first variants by their names, and a remark if they are not all."""
    count = len(ranking.standings)
    remark = f" Only the best {most} of {count} variants are drawn." if count > most else ""
    return {each.name: each.sample for each in ranking.standings[:most]}, remark
