"""Where a report goes: one HTML file with a folder beside it, on the disk and in MLflow."""

import hashlib
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gaexp.errors import UserError
from gaexp.files import write_atomically
from gaexp.reports.page import Page, folder_beside
from gaexp.reports.rendering import render
from gaexp.tracking.location import RUNS

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

LONGEST_NAME = 100


def default_path(name: str, suffix: str) -> Path:
    """A path under runs/reports. `name` may be any text, and no two names share a path."""
    stem = re.sub(r"[^\w.-]+", "_", name).encode()[:LONGEST_NAME].decode(errors="ignore")
    stem = stem.lstrip(".")
    if stem != name:
        stem += f"-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"
    return RUNS / "reports" / f"{stem}{suffix}"


def publish(page: Page, path: Path, store: "Store", run: "StoredRun", name: str) -> None:
    """Write the page, attach a copy to `run`, and print the path last.

    The copy is named by `name`, which must tell this report from others on the same runs.
    """
    files, attached_name = _files(page, path.name), default_path(name, ".html").name
    for file, content in files.items():
        write_atomically(path.parent / file, content)
    if attached_name != path.name:  # the page names its folder
        files = _files(page, attached_name)
    try:
        store.write_artifacts(run, {f"reports/{file}": content for file, content in files.items()})
        print(f"Attached to run {run.id}, under reports/.")
    except UserError as error:  # a store that can only be read still gets its report
        print(f"The report is not attached in MLflow. {error}", file=sys.stderr)
    print(path.resolve())


def _files(page: Page, html_name: str) -> dict[str, bytes]:
    """The page's files by relative path. The HTML is last, so it never shows without the others."""
    folder = folder_beside(Path(html_name)).name
    html, contents = render(page, folder)
    beside = {f"{folder}/{name}": content for name, content in contents.items()}
    return beside | {html_name: html.encode(errors="replace")}
