"""The two pages that MLflow's UI shows of a sweep: the summary of its variants, and its runs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from gaexp.errors import UserError
from gaexp.reports.analysis import Analysis
from gaexp.reports.gathering import gather
from gaexp.reports.run_metrics import headline_metrics
from gaexp.reports.scores import baseline_of, sign_of
from gaexp.reports.summary_runs import ProblemSummary, overall_runs
from gaexp.reports.typesetting import markdown_text
from gaexp.reports.verdicts import remarks
from gaexp.reports.wording import counted
from gaexp.tracking import views
from gaexp.tracking.api_backend import now
from gaexp.tracking.provenance import commands_of
from gaexp.tracking.runs import StoredRun
from gaexp.tracking.store import Store
from gaexp.tracking.summaries import SummaryRun, summary_id, write_summary
from gaexp.tracking.views import Chart, View, column

REPORT_TAG = "gaexp.report."  # followed by a report's file name; its value is when it was made
ROWS_LOADED = 100  # by the UI, until it is asked for more
LONGEST_TEXT = 800  # characters


@dataclass(frozen=True)
class Routes:
    """Where a sweep's pages are."""

    runs: str
    summary: str | None = None  # there is none of a lone run, or until a run has finished


def write_pages(store: Store, name: str, runs: list[StoredRun]) -> Routes:
    """Bring the pages of a sweep or an experiment up to date. `runs` are its runs."""
    table = _runs_view(name, runs).save(store, runs[0].experiment_id, runs[0].started)
    if len(runs) == 1 or not any(run.is_finished for run in runs):
        return Routes(table)
    analysis = Analysis.of(gather(store, runs)[0])
    problems = [
        ProblemSummary(each, number if len(analysis.problems) > 1 else None)
        for number, each in enumerate(analysis.problems, 1)
    ]
    if not problems:  # the finished runs have lost their histories
        return Routes(table)
    rows = [(each, standing) for each in problems for standing in each.findings.standings.values()]
    if len(rows) > ROWS_LOADED:  # every problem's leaders must be among those that are loaded
        rows.sort(key=lambda row: row[1].place)
    colours = analysis.colours
    variants = list(overall_runs(analysis.overall.rankings[0], colours)) if analysis.overall else []
    variants += [
        problem.run(standing, row, colours[standing.scores.label])
        for row, (problem, standing) in enumerate(rows, len(variants))
    ]
    description = "\n\n".join(_description(name, runs, analysis, table))
    view = _summary_view(problems, variants)
    return Routes(table, write_summary(store, name, variants, view, description))


def update_summary(store: Store, name: str) -> None:
    """Bring a summary up to date, if there is one. Failing that, the next `gaexp ui` does."""
    with suppress(UserError):
        if summary_id(store, name):
            write_pages(store, name, store.named(name))


def link_report(store: Store, name: str, holder: StoredRun, file_name: str) -> None:
    """Have the summary of `name` point to a report that is among a run's files, under reports/."""
    with suppress(UserError):  # a store that can only be read has no such report
        store.set_tags(holder, {REPORT_TAG + file_name: str(now())})
        update_summary(store, name)


def runs_filter(name: str, runs: list[StoredRun]) -> str:
    """The UI's filter for the runs of a sweep. An experiment's need none."""
    return views.filter_for(runs) if all(run.sweep == name for run in runs) else ""


def _runs_view(name: str, runs: list[StoredRun]) -> View:
    known = {key for run in runs for key in run.metrics}
    judged_by = headline_metrics(runs)
    is_one_problem = len(judged_by) == len({run.params.get("problem") for run in runs}) == 1
    columns = {column("metrics", key): len(key) for key in [*judged_by, "evaluations"]}
    columns[column("tags", "stop_reason")] = len("evaluation_budget")
    if any(run.fold for run in runs):
        columns[column("params", "problem.fold")] = len("problem.fold")
    baselines = "Baseline, not a mean over runs"
    charts = [
        *(Chart("Each seed's curves", key) for key in ("best_fitness", "avg_fitness")),
        *(Chart("Results", key, is_line=False) for key in judged_by),
        *(Chart(baselines, baseline_of(key), is_line=False) for key in judged_by),
    ]
    return View(
        f"Runs of {name}",
        max(len(run.tags.get("mlflow.runName", "")) for run in runs),
        columns,
        column("metrics", judged_by[0]) if is_one_problem else "attributes.start_time",
        is_one_problem and sign_of(judged_by[0]) > 0,
        runs_filter(name, runs),
        charts,
        sorted(known - {each.metric for each in charts}),
    )


def _summary_view(problems: list[ProblemSummary], variants: list[SummaryRun]) -> View:
    shown = ["score", "ranked by", "result", "interval", "runs"]
    letters = {key: max(len(key), *(len(each.tags[key]) for each in variants)) for key in shown}
    charts = [chart for each in problems for chart in each.charts()]
    return View(
        "Variants, best first",
        max(len(each.name) for each in variants),
        {column("tags", key): count for key, count in letters.items()},
        column("tags", "order"),
        charts=charts,
        uncharted=sorted({key for e in variants for key in e.series} - {e.metric for e in charts}),
    )


def _description(name: str, runs: list[StoredRun], analysis: Analysis, table: str) -> Iterator[str]:
    """The paragraphs above the summary, in Markdown."""
    states = Counter(run.status.lower() for run in runs)
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    reports = list(_report_links(runs)) or [_as_text(f"For the report, run: gaexp report {name}")]
    yield " · ".join([*reports, f"[All {counted(len(runs), 'run')}]({table}): {counts}"])
    if len(analysis.problems) == 1:
        (only,) = analysis.problems
        yield _as_text(" ".join([only.verdict(), *remarks(only.ranking)]))
    elif overall := analysis.verdict():
        yield _as_text(overall)
    yield from map(_as_text, commands_of(runs)[:3])


def _report_links(runs: list[StoredRun]) -> Iterator[str]:
    """The newest copy of each report."""
    copies = [
        (int(made), key.removeprefix(REPORT_TAG), run)
        for run in runs
        for key, made in run.tags.items()
        if key.startswith(REPORT_TAG) and made.isdecimal()
    ]
    newest = {file: (made, run) for made, file, run in sorted(copies, key=lambda copy: copy[0])}
    for file, (made, run) in sorted(newest.items(), reverse=True)[:5]:
        is_old = any((each.ended or 0) > made for each in runs)
        link = f"[Report: {_as_text(file)}]({views.artifact_route(run, f'reports/{file}')})"
        yield f"{link} (older than the last runs)" if is_old else link


def _as_text(text: str) -> str:
    """The text as Markdown without markup, cut short if it is long."""
    return markdown_text(text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…")
