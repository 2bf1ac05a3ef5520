"""Compare the variants of a sweep or an experiment, or show one run's model, in an HTML file."""

import math
from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from gaexp.cli.arguments import parse, parser_for
from gaexp.cli.outputs import add_output, check_output
from gaexp.errors import UserError, suggest

if TYPE_CHECKING:
    from gaexp.reports.analysis import Analysis
    from gaexp.reports.comparisons import Comparison
    from gaexp.reports.gathering import LeftOut
    from gaexp.reports.page import Page
    from gaexp.tracking.store import Store

MOST_ROWS = 30  # of a table in the terminal


def run(arguments: list[str]) -> int:
    """Print a sweep's rankings and verdicts, or one run's errors, and write the page."""
    flags = _flags(arguments)

    from gaexp.reports.gathering import gather
    from gaexp.reports.publishing import default_path, publish
    from gaexp.reports.ui_pages import link_report
    from gaexp.reports.unfinished import missing_note
    from gaexp.tracking.store import Store

    check_output(flags.output, flags.force)
    store = Store(flags.uri)
    stored = store.named(flags.name)
    name = stored[0].sweep if flags.name in (None, "latest") else flags.name
    comparisons, left_out = gather(store, stored)
    analysis, missing = _analysed(comparisons, flags), missing_note(name, stored)

    # Options change the verdict, so they are part of the report's heading and of its file's name.
    options = {key: getattr(flags, key) for key in ("metric", "target", "baseline")}
    given = [f"{key} {value}" for key, value in options.items() if value is not None]
    given += [f"problem {each}" for each in flags.problems]
    if len(stored) == 1 and not (left_out or given or missing):
        page = _report_on_model(store, analysis)
    else:
        page = _report_on_sweep(store, ", ".join([name, *given]), analysis, left_out, missing)

    # MLflow has no place for a sweep's files, so its best run holds the report.
    holder = stored[0]
    if analysis.problems:
        ranking = analysis.problems[0].ranking
        holder = ranking.variants[0].best_first(ranking.metric)[0].stored
    stem = "-".join([name, *(each.replace(" ", "-") for each in given)])
    publish(page, flags.output or default_path(stem, ".html"), store, holder, stem)
    link_report(store, name, holder, default_path(stem, ".html").name)
    return 0


def _report_on_model(store: "Store", analysis: "Analysis") -> "Page":
    """Print the errors of the only run, and give the page of its model."""
    from gaexp.reports.data_files import data_files
    from gaexp.reports.model_page import model_page
    from gaexp.reports.score_tables import run_table
    from gaexp.reports.terminal import print_table
    from gaexp.reports.verdicts import model_remarks

    (sample,) = analysis.problems[0].comparison.samples
    page = model_page(store, sample.stored[0])
    print(page.title, page.summary, "", sep="\n")
    print_table(run_table(sample))
    print("", *model_remarks(sample), sep="\n")
    return replace(page, extras=data_files(analysis) | page.extras)


def _report_on_sweep(
    store: "Store", name: str, analysis: "Analysis", left_out: list["LeftOut"], missing: str
) -> "Page":
    """Print the rankings and verdicts, and give their page. `missing` is a warning, or empty."""
    from gaexp.reports.sweep_page import sweep_page
    from gaexp.reports.unfinished import unfinished_note
    from gaexp.reports.wording import counted

    analysis.print(MOST_ROWS, in_full=True)
    if left_out:
        print(f"{counted(len(left_out), 'run')} left out; the page says which, and why.")
    if unfinished := [each.run for each in left_out if each.is_unfinished]:
        print(unfinished_note(unfinished))
    if missing:
        print(missing)
    if verdict := analysis.verdict():
        print(verdict, flush=True)
    page = sweep_page(store, name, analysis, left_out)
    return replace(page, summary=f"{page.summary} {missing}".strip())


def _flags(arguments: list[str]) -> Namespace:
    parser = parser_for("report", __doc__)
    parser.add_argument(
        "name", nargs="?", help="a sweep, experiment or run id; by default the last"
    )
    parser.add_argument(
        "--metric", help="what to rank on; by default test_rmse, test_accuracy or test_reward"
    )
    parser.add_argument(
        "--target", type=float, help="the normalised training error that counts as a success"
    )
    parser.add_argument(
        "--baseline",
        metavar="METHOD",
        help="what to count wins against across problems; by default random search, or else the GA",
    )
    parser.add_argument(
        "--name",
        dest="names",
        action="append",
        default=[],
        metavar="OLD:NEW",
        help="a name for a setting, a method or a problem, as in trainer=ga:GA; can be repeated",
    )
    parser.add_argument(
        "--problem",
        dest="problems",
        action="append",
        default=[],
        metavar="NAME",
        help="report only on this problem; can be repeated",
    )
    add_output(parser, ".html")
    flags = parse(parser, arguments)
    if flags.target is not None and not 0 <= flags.target < math.inf:
        raise UserError("--target is a share of the target's range, such as 0.01. Give 0 or more.")
    return flags


def _analysed(comparisons: list["Comparison"], flags: Namespace) -> "Analysis":
    from gaexp.reports.analysis import Analysis
    from gaexp.reports.gathering import only_problems
    from gaexp.reports.methods import read_names
    from gaexp.reports.scores import RANKED_BY, known_metrics

    if not comparisons:  # no run has finished, so the options have nothing to act on
        return Analysis.of([])
    chosen = only_problems(comparisons, flags.problems) if flags.problems else comparisons
    metrics = known_metrics([sample for each in chosen for sample in each.samples])
    known = sorted(each for each in metrics if not each.startswith(RANKED_BY))
    if flags.metric not in (None, *known):
        cure = _cure_for_no_rows(flags.metric, known, chosen) or suggest(flags.metric, known)
        raise UserError(f"No run has the metric '{flags.metric}'. {cure}")
    return Analysis.of(chosen, flags.metric, flags.target, flags.baseline, read_names(flags.names))


def _cure_for_no_rows(metric: str, known: list[str], problems: list["Comparison"]) -> str | None:
    """How to get the validation or test rows that the metric needs, if no run had any."""
    split = metric.partition("_")[0]
    if split not in ("validation", "test") or any(each.startswith(split) for each in known):
        return None
    key, samples = f"problem.{split}_fraction", [each.samples[0] for each in problems]
    if any(key in each.params for each in samples):
        return f"They had no {split} rows. Train them again with {key}=0.2."
    if all(each.has_rewards for each in samples):
        return None
    return (
        f"They had no {split} rows. {key} holds some out of a table or a public data set, and a "
        f"problem of your own can return gaexp.Problem.from_arrays(x, y, {split}_fraction=0.2)."
    )
