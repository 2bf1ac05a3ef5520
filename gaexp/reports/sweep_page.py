"""The page of `gaexp report`: the overall verdict, and a section for each problem."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gaexp.errors import UserError
from gaexp.reports import overall_section
from gaexp.reports.analysis import Analysis
from gaexp.reports.appearance import MOST_CURVES
from gaexp.reports.comparisons import Sample, in_a_list, predictions_of, problem_title
from gaexp.reports.data_files import data_files
from gaexp.reports.figures import curves, finals, style
from gaexp.reports.figures.predictions import predictions
from gaexp.reports.findings import Findings
from gaexp.reports.gathering import LeftOut
from gaexp.reports.page import Block, Page, Section, Table, Verdict
from gaexp.reports.ranking import Ranking
from gaexp.reports.successes import Target
from gaexp.reports.sweep_setup import setup_blocks, title_of
from gaexp.reports.typesetting import with_files
from gaexp.reports.unfinished import unfinished_blocks, unfinished_note
from gaexp.reports.verdicts import remarks
from gaexp.reports.wording import counted, listed, metric_name
from gaexp.tracking.artifacts import SAMPLE_ROWS

if TYPE_CHECKING:
    from gaexp.tracking.store import Store

# How many of the best variants a figure shows. The tables and numbers.csv have them all.
IN_SPREAD, IN_PREDICTIONS = 30, 4
CURVES = {
    "fitness": (["best_fitness", "avg_fitness"], "Fitness, 1 / (1 + error + penalty)"),
    "error": (
        ["kept_error", "mean_error"],
        "Training error in each variant's own loss, without the penalty",
    ),
    "diversity": (["diversity"], "The weights' standard deviation, as a share of their range"),
}
REWARD_CURVES = {
    "fitness": (["best_fitness", "avg_fitness"], "The training reward in each generation"),
    "reward": (["kept_fitness"], "The training reward of the best so far"),
    "diversity": CURVES["diversity"],
}
METHOD = (
    "Variants are ranked by their median over seeds, and compared only if they saw the same rows. "
    "Intervals are 95% percentile bootstraps of the median. Pairs get a two-sided Mann-Whitney "
    "test, which is exact with ties too, up to 70 seeds each. With Holm's correction over all "
    "pairs of a problem, the chance of any false win on that problem is at most 5%.",
    "Expected evaluations are the cost of one success: each run's evaluations up to its success, "
    "or all of them if it had none, added up and divided by the number of successes. An evaluation "
    "is one pass of one network over the training rows. A gradient costs 3 evaluations, and a "
    "Levenberg-Marquardt step 5 plus 2 for each output.",
    "The best fitness is that of one generation, while a run's model is the best of all its "
    "generations. In the curves, a run that has stopped keeps its last value. A gradient method "
    "has no generations: each of its points is one or more iterations, and its “average” is that "
    "of its current weights. So compare it with a GA by evaluations.",
)
FOLD_METHOD = (
    "With folds, the seeds are averaged within each fold, and variants are ranked by their mean "
    "over the folds. Folds share training rows, so the intervals and the tests are those of Nadeau "
    "and Bengio's corrected resampled t, again with Holm's correction."
)


@style.styled()
def sweep_page(store: "Store", name: str, analysis: Analysis, left_out: list[LeftOut]) -> Page:
    """The report. `name` says what was asked for, and `store` fetches the runs' predictions."""
    problems, colours = analysis.problems, analysis.colours
    samples = [sample for each in problems for sample in each.comparison.samples]
    runs = [run.stored for each in samples for run in each.runs]
    summary = (
        f"Report on {name}: {counted(len(runs), 'finished run')} of "
        f"{counted(len(samples), 'variant')}, on {counted(len(problems), 'problem')}."
    )
    sections, method = [], list(METHOD)
    if any(each.ranking.folds for each in problems):
        method.append(FOLD_METHOD)
    if overall := analysis.overall:
        sections.append(Section("Overall", list(overall_section.overall_blocks(overall, colours))))
        method.append(overall_section.METHOD)
    for n, each in enumerate(problems, 1):
        blocks = _blocks(
            store, each, f"{n}-" if len(problems) > 1 else "", colours, analysis.is_brief
        )
        sections.append(Section(each.comparison.title, list(blocks)))
    if left_out:
        summary += f" {counted(len(left_out), 'other run')} left out."
    if unfinished := [each.run for each in left_out if each.is_unfinished]:
        summary += f" {unfinished_note(unfinished)}"
        sections.append(Section("Unfinished runs", list(unfinished_blocks(store, unfinished))))
    if left_out:
        sections.append(Section("Left out", [_left_out_table(left_out)]))
    sections.append(Section("What was run", list(setup_blocks(runs or unfinished, problems))))
    if not problems:
        titles = listed(sorted({in_a_list(problem_title(run.params)) for run in unfinished}))
        return Page(f"An unfinished sweep on {titles}", summary, sections)
    return Page(
        title_of(problems), summary, [*sections, Section("Method", method)], data_files(analysis)
    )


def _left_out_table(runs: list[LeftOut]) -> Table:
    rows = [[each.run.variant, str(each.run.seed), each.run.id, each.reason] for each in runs]
    caption = f"{counted(len(runs), 'run')} left out of all statistics and figures."
    header = ["variant", "seed", "run", "why"]
    return Table(caption, header, rows, text_columns=4, folded=len(rows) > 10)


def _blocks(
    store: "Store", findings: Findings, prefix: str, colours: Mapping[str, int], is_brief: bool
) -> Iterator[Block]:
    ranking = findings.ranking
    yield Verdict(findings.verdict())
    yield from remarks(ranking)
    yield with_files(findings.ranking_table(), f"{prefix}ranking", findings.comparison.title)
    if not is_brief:
        yield from _finals(ranking, prefix, colours)
    if ranking.differences:
        yield findings.difference_table()
    if Target.applies_to(findings.comparison):
        yield replace(findings.success_table(), folded=is_brief)
    if not is_brief:
        yield from _curves(ranking, prefix, colours)
        shown = _episode if ranking.variants[0].has_rewards else _predictions
        if block := shown(store, ranking, prefix):
            yield block


def _finals(ranking: Ranking[Sample], prefix: str, colours: Mapping[str, int]) -> Iterator[Block]:
    metric, which = metric_name(ranking.metric), _leading(ranking, IN_SPREAD)[1]
    caption = (
        f"Each {'fold' if ranking.folds else 'seed'}'s {metric}, with the {ranking.average} and "
        f"its 95% interval in black.{which}"
    )
    dots = finals.spread(ranking.standings[:IN_SPREAD], ranking.metric, colours)
    yield style.picture(dots, f"{prefix}spread", caption)
    if figure := finals.heat_map(ranking):
        caption = f"{ranking.average.capitalize()} {metric}. Lighter is better."
        yield style.picture(figure, f"{prefix}heat-map", caption)


def _curves(ranking: Ranking[Sample], prefix: str, colours: Mapping[str, int]) -> Iterator[Block]:
    samples, which = _leading(ranking, MOST_CURVES)
    runs = [run for sample in samples.values() for run in sample.runs]
    which += curves.marks_note(runs)
    evolved = any(np.isfinite(run.series("diversity")).any() for run in runs)
    has_rewards, unit = ranking.variants[0].has_rewards, "run" if ranking.folds else "seed"
    for name, (series, meaning) in (REWARD_CURVES if has_rewards else CURVES).items():
        if evolved or name != "diversity":
            caption = f"{meaning}. Medians, in a band that holds half of the {unit}s.{which}"
            caption += f" {curves.rise_note(samples, series)}"
            figure = curves.medians(samples, series, colours)
            yield style.picture(figure, prefix + name, caption.strip())
    kept = "kept_fitness" if has_rewards else "kept_error"
    series = ["best_fitness", "avg_fitness", kept, *["diversity"] * evolved]
    caption = f"Each {unit}, with the median in black.{which}"
    yield style.picture(curves.seeds(samples, series, colours), f"{prefix}seeds", caption)


def _episode(store: "Store", ranking: Ranking[Sample], prefix: str) -> Block | None:
    from gaexp.reports.episodes import episode_picture  # it imports Numba

    run = ranking.variants[0].median_run(ranking.metric)
    try:
        return episode_picture(store, run.stored, f"{prefix}episode")
    except UserError as error:
        return str(error)


def _predictions(store: "Store", ranking: Ranking[Sample], prefix: str) -> Block:
    samples, which = _leading(ranking, IN_PREDICTIONS)
    try:
        found = {
            name: predictions_of(store, sample.median_run(ranking.metric).stored)
            for name, sample in samples.items()
        }
    except UserError as error:
        return str(error)
    first = next(iter(found.values()))
    rows = "test" if "test" in first["splits"] else "training"
    if not first["classes"]:
        what = f"Predicted against measured values, on up to {SAMPLE_ROWS} rows of each split"
    elif all(each["counts_all_rows"] for each in found.values()):
        what = f"Counts of all {rows} rows"
    else:
        what = f"Counts of the {rows} rows that release 0.1.0 stored, at most {SAMPLE_ROWS}"
    caption = f"{what}, for each variant's median run.{which}"
    return style.picture(predictions(found), f"{prefix}predictions", caption)


def _leading(ranking: Ranking[Sample], most: int) -> tuple[dict[str, Sample], str]:
    """The best variants by their names, and a remark for the caption if there are more."""
    count = len(ranking.standings)
    remark = f" Only the best {most} of {count} variants are drawn." if count > most else ""
    return {each.scores.label: each.scores for each in ranking.standings[:most]}, remark
