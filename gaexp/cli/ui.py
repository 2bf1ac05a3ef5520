"""Serve the MLflow UI for this store on 127.0.0.1, and print its link."""

import sys

from gaexp.cli.arguments import parse, parser_for


def run(arguments: list[str]) -> int:
    parser = parser_for("ui", __doc__)
    parser.add_argument("run", nargs="?", help="a run's id, or `latest`; by default the runs table")
    parser.add_argument("--port", type=int, help="by default 5000, or a free one if that is taken")
    flags = parse(parser, arguments)

    from gaexp.tracking import server
    from gaexp.tracking.location import Location
    from gaexp.tracking.reader import Reader
    from gaexp.tracking.store import Store

    location = Location.of(flags.uri)
    route = server.route(Reader(Store(location)), flags.run)
    if location.is_server:
        print(server.address_of(location) + route)
        return 0

    def announce(address: str) -> None:
        print(f"Serving {location}. Ctrl-C stops it.", file=sys.stderr)
        print(address + route, flush=True)

    server.serve(location, server.listen(flags.port), announce)
    return 1  # only a failure of the server gets here
