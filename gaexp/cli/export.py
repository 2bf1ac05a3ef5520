"""Save a model for use without its store, or without gaexp. Prints the paths written."""

from pathlib import Path

from gaexp.cli.arguments import add_model, add_pick, parse, parser_for


def run(arguments: list[str]) -> int:
    """Run `gaexp export` with these arguments, and return its exit code."""
    parser = parser_for("export", __doc__)
    add_model(parser)
    add_pick(parser)
    parser.add_argument(
        "--format",
        choices=("json", "python", "sympy", "c", "onnx", "mlflow"),
        help="by default the one that PATH's suffix names, or else all of them in one folder",
    )
    parser.add_argument("-o", "--output", metavar="PATH", help="by default in the current folder")
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    options = parse(parser, arguments)

    # Only now, so that --help is quick.
    from gaexp.cli.export_files import export, format_of
    from gaexp.tracking.models import open_candidates, open_model

    source = options.model, options.uri, options.allow_code
    path = Path(options.output).expanduser() if options.output else None
    if options.format or format_of(path):  # only the folder of all formats keeps the candidates
        model, offered = open_model(*source, pick=options.pick), None
    else:
        offered = open_candidates(*source).picking(options.pick)
        model = offered.chosen.model
    print(*export(model, options.format, path, options.force, offered), sep="\n")
    return 0
