"""Serve the MLflow UI for this store on 127.0.0.1, and print its link."""

import sys

from gaexp.cli.arguments import parse, parser_for


def run(arguments: list[str]) -> int:
    """Run `gaexp ui` with these arguments, and give its exit code."""
    parser = parser_for("ui", __doc__)
    parser.add_argument("run", nargs="?", help="a run's id, or `latest`; by default the runs table")
    parser.add_argument("--port", type=int, help="by default 5000, or a free one if that is taken")
    flags = parse(parser, arguments)

    from gaexp.tracking import server
    from gaexp.tracking.store import Store

    store = Store(flags.uri)
    location, route = store.location, server.route(store, flags.run)
    if location.is_server:
        print(location.public_uri.rstrip("/") + route)
        return 0

    def announce(address: str) -> None:
        print(f"Serving {location}. Ctrl-C stops it.", file=sys.stderr)
        print(address + route, flush=True)

    server.serve(location, server.listen(flags.port), announce)
    return 1  # only a failure of the server gets here
