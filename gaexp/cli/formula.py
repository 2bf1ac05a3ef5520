"""Print a model as a formula in its table's own column names and units."""

from gaexp.cli.arguments import add_model, parse, parser_for


def run(arguments: list[str]) -> int:
    """Run `gaexp formula` with these arguments, and return its exit code."""
    parser = parser_for("formula", __doc__)
    add_model(parser)
    parser.add_argument("--latex", action="store_true", help="LaTeX, for math mode with amsmath")
    options = parse(parser, arguments)

    # Only now, so that --help is quick.
    from gaexp.exports.formula import as_latex, as_text
    from gaexp.tracking.models import open_model

    model = open_model(options.model, options.uri, options.allow_code)
    print(as_latex(model) if options.latex else as_text(model))
    return 0
