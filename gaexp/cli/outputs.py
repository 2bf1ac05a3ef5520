"""The options -o and --force, and the checks that keep a command from replacing a user's files."""

import os
from argparse import ArgumentTypeError
from collections.abc import Collection
from pathlib import Path

from gaexp.cli.arguments import Parser
from gaexp.errors import UserError
from gaexp.reports.page import folder_beside


def add_output(parser: Parser, suffix: str) -> None:
    """Add -o, for a file with this suffix, and --force. `check_output` takes their values."""

    def path(text: str) -> Path:
        if Path(text).suffix != suffix:
            raise ArgumentTypeError(f"'{text}' must end in {suffix}")
        return Path(text).expanduser()

    parser.add_argument(
        "-o", "--output", type=path, help=f"a {suffix} file; by default under runs/reports/"
    )
    parser.add_argument("--force", action="store_true", help="replace the files that -o names")


def check_output(path: Path | None, force: bool) -> None:
    """Check the path that -o gave, if any, and the folder that goes beside it."""
    if path is not None:
        check_writable([path], force, folders=[folder_beside(path)])


def check_writable(files: Collection[Path], force: bool, folders: Collection[Path] = ()) -> None:
    """Refuse paths that cannot be written, and those that exist unless `force` is set."""
    for path in (*files, *folders):
        is_other_kind = path.is_file() if path in folders else path.is_dir()
        if is_other_kind or any(parent.is_file() for parent in path.parents):
            raise UserError(f"Cannot write {path}: something else is in its way. Use another -o.")
        if os.path.lexists(path) and not force:
            raise UserError(f"{path} exists. Choose another path with -o, or add --force.")
