"""Compare the variants of a sweep, an experiment or a run, in one HTML file."""

import math
from argparse import ArgumentTypeError
from pathlib import Path

from gaexp.cli.arguments import Parser, parse, parser_for
from gaexp.errors import UserError, suggest

MOST_ROWS = 30


def run(arguments: list[str]) -> int:
    parser = parser_for("report", __doc__)
    parser.add_argument("name", nargs="?", help="a sweep, experiment or run id; the last sweep")
    parser.add_argument("--metric", help="what to rank on; test_rmse, or else train_rmse")
    parser.add_argument(
        "--target", type=float, help="the normalised training error that counts as a success"
    )
    add_output(parser, ".html")
    flags = parse(parser, arguments)
    if flags.target is not None and not 0 <= flags.target < math.inf:
        raise UserError("--target is a share of the target's range, such as 0.01. Give 0 or more.")

    from gaexp.reports import tables
    from gaexp.reports.comparison import comparison
    from gaexp.reports.contests import gather
    from gaexp.reports.publishing import default_path, print_table, publish
    from gaexp.reports.ranking import rank
    from gaexp.reports.wording import counted
    from gaexp.tracking.location import Location
    from gaexp.tracking.reader import Reader
    from gaexp.tracking.store import Store

    reader = Reader(Store(Location.of(flags.uri)))
    stored = reader.named(flags.name)
    name = stored[0].sweep if flags.name in (None, "latest") else flags.name
    contests, left_out = gather(reader, stored)
    known = sorted({metric for contest in contests for metric in contest.metrics})
    if flags.metric not in (None, *known):
        raise UserError(f"No run has the metric '{flags.metric}'. {suggest(flags.metric, known)}")
    rankings = [rank(contest, flags.metric, flags.target) for contest in contests]
    for ranking in rankings:
        print(ranking.contest.title)
        print_table(tables.standings(ranking), MOST_ROWS)
        print(f"\n{ranking.verdict}\n", flush=True)
    if left_out:
        print(f"{counted(len(left_out), 'run')} left out; the page says which, and why.")
    best = rankings[0].standings[0].sample.best_first(rankings[0].metric)[0]
    page = comparison(reader, name, rankings, left_out)
    publish(page, flags.output or default_path(name, ".html"), reader, best.stored)
    return 0


def add_output(parser: Parser, suffix: str) -> None:
    def path(text: str) -> Path:
        if Path(text).suffix != suffix:
            raise ArgumentTypeError(f"'{text}' must end in {suffix}")
        return Path(text).expanduser()

    parser.add_argument("-o", "--output", type=path, help=f"a {suffix} file; under runs/reports/")
