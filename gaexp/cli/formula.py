"""Print a model as a formula in its table's own column names and units."""

from typing import TYPE_CHECKING

from gaexp.cli.arguments import add_model, add_pick, parse, parser_for

if TYPE_CHECKING:
    from gaexp.networks.model import Model

NOTATIONS = {
    "latex": "LaTeX, for math mode with amsmath",
    "sympy": "Python that builds SymPy expressions",
    "c": "a C99 function",
    "spreadsheet": "a formula to paste beside your table in a spreadsheet",
}


def run(arguments: list[str]) -> int:
    """Run `gaexp formula` with these arguments, and return its exit code."""
    parser = parser_for("formula", __doc__)
    add_model(parser)
    add_pick(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--all", action="store_true", help="list the candidates, shortest first")
    for name, meaning in NOTATIONS.items():
        either.add_argument(
            f"--{name}", dest="notation", action="store_const", const=name, help=meaning
        )
    options = parse(parser, arguments)
    if options.all and options.pick is not None:
        parser.error("--all lists every candidate, and --pick prints one. Drop one of them")

    # Only now, so that --help is quick.
    from gaexp.tracking.models import open_candidates, open_model

    if options.all:
        from gaexp.cli.candidate_list import as_list

        print(as_list(open_candidates(options.model, options.uri, options.allow_code)))
        return 0
    model = open_model(options.model, options.uri, options.allow_code, pick=options.pick)
    print(_written(model, options.notation).removesuffix("\n"))
    return 0


def _written(model: "Model", notation: str | None) -> str:
    from gaexp.exports.c_file import as_c
    from gaexp.exports.domain import require_no_own_code
    from gaexp.exports.formula import as_latex, as_text
    from gaexp.exports.spreadsheet import as_spreadsheet
    from gaexp.exports.sympy_file import as_sympy

    if notation in (None, "latex"):
        return as_latex(model) if notation else as_text(model)
    require_no_own_code(model, f"--{notation}", "Print it as text, or with --latex.")
    return {"sympy": as_sympy, "c": as_c, "spreadsheet": as_spreadsheet}[notation](model)
