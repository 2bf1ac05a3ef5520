"""Compare the variants of a sweep, an experiment or a run, in one HTML file."""

import math

from gaexp.cli.arguments import parse, parser_for
from gaexp.cli.outputs import add_output, check_output
from gaexp.errors import UserError, suggest

MOST_ROWS = 30


def run(arguments: list[str]) -> int:
    """Print each problem's ranking and verdict, and write the page."""
    parser = parser_for("report", __doc__)
    parser.add_argument(
        "name", nargs="?", help="a sweep, experiment or run id; by default the last"
    )
    parser.add_argument(
        "--metric", help="what to rank on; by default test_rmse, or test_accuracy for classes"
    )
    parser.add_argument(
        "--target", type=float, help="the normalised training error that counts as a success"
    )
    add_output(parser, ".html")
    flags = parse(parser, arguments)
    if flags.target is not None and not 0 <= flags.target < math.inf:
        raise UserError("--target is a share of the target's range, such as 0.01. Give 0 or more.")

    from gaexp.reports.comparisons import gather
    from gaexp.reports.findings import Findings
    from gaexp.reports.publishing import default_path, publish
    from gaexp.reports.ranking import known_metrics
    from gaexp.reports.sweep_page import sweep_page
    from gaexp.reports.terminal import print_ranking, print_table
    from gaexp.reports.wording import counted
    from gaexp.tracking.store import Store

    check_output(flags.output, flags.force)
    store = Store(flags.uri)
    stored = store.named(flags.name)
    name = stored[0].sweep if flags.name in (None, "latest") else flags.name
    comparisons, left_out = gather(store, stored)
    known = sorted(known_metrics([sample for each in comparisons for sample in each.samples]))
    if flags.metric not in (None, *known):
        raise UserError(f"No run has the metric '{flags.metric}'. {suggest(flags.metric, known)}")
    problems = [Findings.of(each, flags.metric, flags.target) for each in comparisons]
    for each in problems:
        print(each.comparison.title)
        print_ranking(each.ranking, MOST_ROWS)
        print()
        print_table(each.success_table(), MOST_ROWS)
        print(flush=True)
    if left_out:
        print(f"{counted(len(left_out), 'run')} left out; the page says which, and why.")

    # Options change the verdict, so they are part of the report's title and of its file's name.
    options = {"metric": flags.metric, "target": flags.target}
    given = [f"{key} {value}" for key, value in options.items() if value is not None]
    page = sweep_page(store, ", ".join([f"Report on {name}", *given]), problems, left_out)
    stem = "-".join([name, *(each.replace(" ", "-") for each in given)])
    # MLflow has no place for a sweep's files, so its best run holds the report.
    ranking = problems[0].ranking
    best = ranking.variants[0].best_first(ranking.metric)[0]
    publish(page, flags.output or default_path(stem, ".html"), store, best.stored, stem)
    return 0
