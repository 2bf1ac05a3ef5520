"""Serve the MLflow UI on 127.0.0.1, and print the link to a sweep or a run."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from gaexp.cli.arguments import parse, parser_for
from gaexp.errors import UserError

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

SECONDS_BETWEEN_LOOKS = 3
LOOKING_SHARE = 1 / 20  # the largest share of the time that following a sweep may take


def run(arguments: list[str]) -> int:
    """Run `gaexp ui` with these arguments, and give its exit code."""
    parser = parser_for("ui", __doc__)
    parser.add_argument(
        "name",
        nargs="?",
        help="a sweep, an experiment, a run's id, or `latest`; by default the last sweep",
    )
    parser.add_argument("--port", type=int, help="by default 5000, or a free one if that is taken")
    flags = parse(parser, arguments)

    from gaexp.tracking import server
    from gaexp.tracking.location import Location
    from gaexp.tracking.store import Store

    # Before the first training there is no store yet. One that is named may be a typo.
    location = Location.of(flags.uri)
    is_default = location.database is not None and not location.needs_flag
    store = Store(flags.uri, create=is_default and not flags.name)
    name, runs = _sweep(store, flags.name)
    route, runs_route = _routes(store, name, runs)

    def announce(address: str) -> None:
        if runs_route:
            print(f"Each run of {name}: {address}/{runs_route}", file=sys.stderr)
            print("Start here, with the variants ranked:", file=sys.stderr)
        print(f"{address}/{route}", flush=True)

    if location.is_server:
        announce(location.public_uri.rstrip("/"))
        return 0
    listener = server.listen(flags.port)
    is_up = server.start(location, listener)
    print(f"Serving {location}. Ctrl-C stops it.", file=sys.stderr)
    announce(server.address_of(listener))
    _follow(store, name, runs, is_up)
    return 1  # only a failure of the server gets here


def _sweep(store: "Store", name: str | None) -> tuple[str | None, list["StoredRun"]]:
    """The name and the runs of the sweep or experiment to show. A run's id gives no name."""
    last = store.last_command()
    if name is None:
        runs = store.sweep(last.sweep) if last else []
        if last and (runs or not last.complete):
            return last.sweep, runs
        newest = next(store.search(page_size=1), None)
        return (newest.sweep, store.sweep(newest.sweep)) if newest else (None, [])
    if name == "latest":
        with suppress(UserError):
            return None, [store.run(name)]
        return _sweep(store, None)  # it is still training
    if last and name == last.sweep:  # its jobs may still be waiting in a cluster's queue
        return name, store.sweep(name)
    runs = store.named(name)
    is_id = runs[0].sweep != name and not store.experiments(name)
    return (None, [store.run(name)]) if is_id else (name, runs)


def _routes(store: "Store", name: str | None, runs: list["StoredRun"]) -> tuple[str, str | None]:
    """The route to open. If that shows a summary, the route to the runs comes with it."""
    from gaexp.tracking import views

    if not runs:
        print("There are no runs to show yet.", file=sys.stderr)
        return views.home_route(), None
    if name is None:
        return views.run_route(runs[0]), None

    from gaexp.reports.ui_pages import runs_filter, write_pages

    try:
        routes = write_pages(store, name, runs)
    except UserError as error:  # a store that can only be read can still be browsed
        print(f"The link opens the plain table of runs. {error}", file=sys.stderr)
        return views.table_route(runs[0].experiment_id, searchFilter=runs_filter(name, runs)), None
    return (routes.summary, routes.runs) if routes.summary else (routes.runs, None)


def _follow(
    store: "Store", name: str | None, runs: list["StoredRun"], is_up: Callable[[], bool]
) -> None:
    """As long as the server runs, update the sweep's pages whenever one of its runs ends."""
    shown, look_at = _ended(runs), time.monotonic() + SECONDS_BETWEEN_LOOKS
    while is_up():
        time.sleep(0.2)
        if name is None or (began := time.monotonic()) < look_at:
            continue
        from gaexp.reports.ui_pages import write_pages

        with suppress(UserError):
            if (ended := _ended(runs := store.named(name))) != shown:
                write_pages(store, name, runs)
                shown = ended
        look_at = began + max(SECONDS_BETWEEN_LOOKS, (time.monotonic() - began) / LOOKING_SHARE)


def _ended(runs: list["StoredRun"]) -> set[tuple[str, str]]:
    return {(run.id, run.status) for run in runs if run.status != "RUNNING"}
