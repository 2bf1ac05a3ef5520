"""Train a stored run again, and say whether the result is the same to the last bit."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gaexp.cli.arguments import add_allow_code, parse, parser_for
from gaexp.errors import UserError

if TYPE_CHECKING:
    from gaexp.sweeps.repeating import Repeat
    from gaexp.tracking.runs import StoredRun

SHOWN_METRICS = ("rmse", "accuracy", "reward", "evaluations")


def run(arguments: list[str]) -> int:
    """Run `gaexp rerun`. The exit code is 0 if the result is the same, and 1 if it is not."""
    parser = parser_for("rerun", __doc__)
    parser.add_argument("run", help="a run's id, or `latest`")
    parser.add_argument(
        "pointers",
        nargs="*",
        default=[],
        metavar="KEY=PATH",
        help="where problem.path, problem.test_path or init.run is now",
    )
    add_allow_code(parser)
    parser.add_argument(
        "--current-code", action="store_true", help="run the plug-ins as they are now"
    )
    parser.add_argument("-cd", "--config-dir", type=Path, help="the folder of the run's plug-ins")
    flags = parse(parser, arguments)

    from gaexp.config.stored import TableNotFound
    from gaexp.plugins import importing_from
    from gaexp.sweeps.repeating import POINTERS, repeat
    from gaexp.tracking.provenance import commands_of
    from gaexp.tracking.store import Store

    pointers = dict(each.partition("=")[::2] for each in flags.pointers)
    for key, path in pointers.items():
        if key not in POINTERS or not path:
            raise UserError(
                f"'{key}' is not one of {', '.join(f'{each}=PATH' for each in POINTERS)}. A repeat "
                "keeps the run's other settings; to change one, train anew."
            )
    store = Store(flags.uri)
    stored = store.run(flags.run)
    print(f"Repeating run {stored.id} ({stored.variant} seed={stored.seed}).", flush=True)
    for command in commands_of([stored]):
        print(f"Its command: {command}", flush=True)
    code = {"allow_code": flags.allow_code, "current_code": flags.current_code}
    try:
        with importing_from(flags.config_dir or _config_dir_of(stored)):
            found = repeat(store, stored, pointers, **code)
    except TableNotFound as error:
        raise UserError(f"{error} Or add problem.{error.key}=FILE.") from None
    print("", *_outcome(found), *found.notes, *_changes(found, stored), sep="\n")
    return int(not found.is_same)


def _config_dir_of(run: "StoredRun") -> Path | None:
    """The folder that the run's command named, if any."""
    from gaexp.tracking.provenance import COMMAND_TAG

    named = re.search(r"(?:--config-dir|-cd)[ =]('[^']*'|[^\s']+)", run.tags.get(COMMAND_TAG, ""))
    return Path(named[1].strip("'")) if named else None


def _outcome(found: "Repeat") -> Iterator[str]:
    history = f"all {found.points:,} points of its history"
    if found.is_same and found.same_weights:
        yield f"The same to the last bit: the weights, the metrics and {history}."
    elif found.is_same:
        yield f"The same to the last bit as far as the run got: {history}."
        yield "stop.seconds ended it, so its final weights and metrics are not compared."
    else:
        yield "Not the same."
        if found.equal_points < found.points:
            yield f"  The histories part at generation {found.equal_points:,} of {found.points:,}."
        if found.same_weights is not None:
            yield f"  The weights {'are the same' if found.same_weights else 'differ'}."
        differing = [key for key, (then, now) in found.metrics.items() if then != now]
        for key in [key for key in differing if key.endswith(SHOWN_METRICS)] or differing:
            yield "  {} was {!r}, and became {!r}.".format(key, *map(float, found.metrics[key]))


def _changes(found: "Repeat", run: "StoredRun") -> Iterator[str]:
    if found.changes:
        yield "Changed, without effect:" if found.is_same else "What has changed:"
        yield from (f"  {each}" for each in found.changes)
    if found.is_same:
        return
    if run.params.get("stop.seconds", "None") != "None":
        yield (
            "It had stop.seconds, so the clock may have steered its model selection or a hybrid's "
            "handover. Runs with stop.evaluations repeat exactly."
        )
    elif not found.changes:
        yield (
            "The data, the code, the versions and the processor are as they were. If the run has a "
            "plug-in, check that it takes random numbers only from the generator that it is "
            "given, reads no other file, and keeps no state that resuming would lose."
        )
