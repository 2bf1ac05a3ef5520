"""Draw the training error on the line between two runs' weights, or in a slice around one run's."""

from argparse import Namespace
from pathlib import Path

from gaexp.cli.arguments import add_allow_code, parse, parser_for
from gaexp.cli.outputs import add_output, check_output
from gaexp.errors import UserError

SPAN = 0.1
MOST_POINTS = 1001


def run(arguments: list[str]) -> int:
    """Run the command, and give its exit code."""
    flags = _flags(arguments)

    from gaexp.plugins import importing_from

    with importing_from(flags.config_dir):
        return _draw(flags)


def _draw(flags: Namespace) -> int:
    from gaexp.files import write_atomically
    from gaexp.objectives.penalties import penalty_named
    from gaexp.reports import landscape
    from gaexp.reports.figures import style
    from gaexp.reports.figures.surfaces import surfaces
    from gaexp.reports.page import folder_beside
    from gaexp.reports.publishing import default_path
    from gaexp.reports.rebuilding import rebuild
    from gaexp.reports.wording import number
    from gaexp.tracking.store import Store

    check_output(flags.output, flags.force)
    store = Store(flags.uri)
    runs = [store.run(name) for name in (flags.run, flags.other) if name]
    solutions = [rebuild(store, each, flags.allow_code) for each in runs]
    penalty = flags.penalty and penalty_named(flags.penalty)
    if flags.other:
        ends = {f"run {each.run.id[:8]} at {at}": each for at, each in enumerate(solutions)}
        surface = landscape.line(ends, flags.points or landscape.POINTS, penalty)
    else:
        is_line = len(flags.weights) == 1
        points = flags.points or (landscape.POINTS if is_line else landscape.side(solutions[0]))
        surface = landscape.around(solutions[0], flags.weights, points, flags.span or SPAN, penalty)
    for name, at in surface.marks.items():
        heights = (f"{kind} {number(each[at])}" for kind, each in surface.heights.items())
        print(f"{name.capitalize()}: {', '.join(heights)}.")
    with style.styled():
        picture = style.picture(surfaces(surface), "landscape", "")
    name = "-".join(["landscape", *(each.id[:8] for each in runs), *flags.weights])
    path = flags.output or default_path(name, ".png")
    folder = folder_beside(path)
    contents = {folder / "landscape.csv": surface.csv(), folder / "landscape.pdf": picture.pdf}
    for file, content in (contents | {path: picture.png}).items():
        write_atomically(file, content)
        print(file.resolve())
    return 0


def _flags(arguments: list[str]) -> Namespace:
    parser = parser_for("landscape", __doc__)
    parser.add_argument("run", nargs="?", default="latest", help="a run's id, or `latest`")
    parser.add_argument("other", nargs="?", help="the run at the line's other end")
    parser.add_argument(
        "--weights",
        type=lambda text: [name.strip() for name in text.split(",")],
        default=[],
        help="one or two weights, by name or number, as in 1,2; by default the two steepest",
    )
    parser.add_argument(
        "--span",
        type=float,
        help=f"how far a slice goes, as a share of the range; by default {SPAN}",
    )
    parser.add_argument(
        "--points", type=int, help="the points along each axis; by default fewer on a large job"
    )
    parser.add_argument(
        "--penalty",
        choices=["adjacent", "weight_decay", "none"],
        help="by default the runs' penalty",
    )
    parser.add_argument("-cd", "--config-dir", type=Path, help="the folder of the run's plug-ins")
    add_allow_code(parser)
    add_output(parser, ".png")
    flags = parse(parser, arguments)
    if flags.other and (flags.weights or flags.span is not None):
        raise UserError("--weights and --span are for a slice around one run. Give only one run.")
    if flags.points is not None and not 3 <= flags.points <= MOST_POINTS:
        raise UserError(f"--points {flags.points} is not allowed. Give 3 to {MOST_POINTS}.")
    if flags.span is not None and not 1e-9 <= flags.span <= 1000:
        raise UserError(f"--span {flags.span:g} is not allowed. Give 1e-9 to 1000.")
    return flags
