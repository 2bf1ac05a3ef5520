"""List the store's sweeps, or the runs of one."""

from datetime import datetime
from typing import TYPE_CHECKING

from gaexp.cli.arguments import parse, parser_for

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

SHORT_ID = 8  # every command takes the start of an id


def run(arguments: list[str]) -> int:
    """Run `gaexp runs` with these arguments, and give its exit code."""
    parser = parser_for("runs", __doc__)
    parser.add_argument("name", nargs="?", help="a sweep, an experiment, a run's id, or `latest`")
    flags = parse(parser, arguments)

    from gaexp.tracking.store import Store

    store = Store(flags.uri)
    if flags.name is None:
        _print_sweeps(store)
    else:
        _print_runs(store.named(flags.name))
    return 0


def _print_sweeps(store: "Store") -> None:
    from gaexp.reports.page import Table
    from gaexp.reports.terminal import print_table
    from gaexp.tracking.provenance import commands_of
    from gaexp.tracking.runs import planned_runs

    rows = [
        [
            name,
            f"{datetime.fromtimestamp(min(run.started for run in runs) / 1000):%Y-%m-%d %H:%M}",
            "\n".join(commands_of(runs)),
            str(len({run.variant for run in runs})),
            f"{sum(run.is_finished for run in runs)} of {planned_runs(runs)}",
        ]
        for name, runs in store.sweeps(only_tags=True).items()
    ]
    if not rows:
        print(f"There are no runs in {store.location}.")
        return
    header = ["sweep", "started", "command", "variants", "finished"]
    print_table(Table("", header, rows, text_columns=3))
    print(f"\nThe runs of one: {store.location.command('runs', rows[-1][0])}")


def _print_runs(runs: list["StoredRun"]) -> None:
    from gaexp.reports.page import Table
    from gaexp.reports.run_metrics import headline_metrics
    from gaexp.reports.terminal import print_table
    from gaexp.reports.wording import metric_name, number
    from gaexp.tracking.provenance import commands_of
    from gaexp.tracking.runs import in_order

    runs = in_order(runs)
    metrics = [*headline_metrics(runs), "evaluations"]
    sweeps, folds = len({run.sweep for run in runs}) > 1, any(run.fold for run in runs)
    texts = ["run", *["sweep"] * sweeps, "variant", "outcome"]
    rows = [
        [
            run.id[:SHORT_ID],
            *[run.sweep] * sweeps,
            run.variant,
            run.tags["stop_reason"].replace("_", " ") if run.is_finished else run.status.lower(),
            *[str(run.fold or "")] * folds,
            str(run.seed),
            *(number(run.metrics[key]) if key in run.metrics else "" for key in metrics),
        ]
        for run in runs
    ]
    header = [*texts, *["fold"] * folds, "seed", *map(metric_name, metrics)]
    print_table(Table("", header, rows, text_columns=len(texts)))
    if commands := commands_of(runs):
        print("", *commands, sep="\n")
