"""Where a report goes: the terminal, the disk and MLflow."""

import re
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rich.box
import rich.console
import rich.table

from gaexp.errors import UserError
from gaexp.reports.page import Page, Table
from gaexp.tracking.location import RUNS

if TYPE_CHECKING:
    from gaexp.tracking.reader import Reader, StoredRun


def print_table(table: Table, most_rows: int | None = None) -> None:
    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for index, name in enumerate(table.header):
        side: Any = "left" if index < table.text_columns else "right"
        shown.add_column(name, justify=side, overflow="fold")
    for row in table.rows[:most_rows]:
        shown.add_row(*row)
    console = rich.console.Console(highlight=False, markup=False, emoji=False)
    console.width = console.width if console.is_terminal else 300
    console.print(shown)
    hidden = len(table.rows) - shown.row_count
    print(f"The page has {hidden} more rows. " * bool(hidden) + table.caption)


def default_path(name: str, suffix: str) -> Path:
    """An experiment's name may hold anything, slashes too."""
    stem = re.sub(r"[^\w.-]+", "_", name)[:60].lstrip(".") or "report"
    return RUNS / "reports" / f"{stem}{suffix}"


def publish(page: Page, path: Path, reader: "Reader", run: "StoredRun") -> None:
    """A sweep is not a run, so one of its runs carries the report. Prints the path last."""
    page.write(path)
    try:
        with tempfile.TemporaryDirectory() as folder:  # the user's folder may hold other files
            page.write(Path(folder, path.name))
            reader.attach(run, Path(folder), "reports")
        print(f"Attached to run {run.id}, under reports/.")
    except UserError as error:  # a store that can only be read still gets its report
        print(f"The report is not attached in MLflow. {error}", file=sys.stderr)
    print(path.resolve())
