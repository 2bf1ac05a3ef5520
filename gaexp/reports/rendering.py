"""A Page as one HTML file, which holds its figures and all that it offers for download."""

import gzip
import hashlib
from base64 import b64encode
from importlib.resources import files
from itertools import count
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from gaexp import __version__
from gaexp.reports.page import Formula, Page, Picture, Table
from gaexp.tables.writing import csv_of

LARGE = 8_000  # bytes; a larger file is compressed in the page, and unpacked when it is clicked


class Download(NamedTuple):
    """A link to a file that is inside the page."""

    name: str
    address: str


def render(page: Page, folder: str) -> tuple[str, dict[str, bytes]]:
    """The HTML, and its downloads by name, which the page says are also in `folder`."""
    contents, table_numbers = dict(page.extras), count(1)

    def files_of(block: Formula | Picture | Table) -> dict[str, bytes]:
        found = dict(block.files)
        if isinstance(block, Table) and not any(name.endswith(".csv") for name in found):
            found[f"table-{next(table_numbers)}.csv"] = csv_of(block.header, block.rows)
        contents.update(found)
        return found

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "files": files_of,
        "download": lambda pair: _download(*pair),
        "png": lambda content: _address(content, "image/png"),
    }
    template, script = (
        files("gaexp.reports").joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.js")
    )
    html = environment.from_string(template).render(
        page=page,
        folder=folder,
        version=__version__,
        script=script,
        script_digest=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return html, contents


def _download(name: str, content: bytes) -> Download:
    if len(content) > LARGE and not name.endswith(".pdf"):
        packed = gzip.compress(content, compresslevel=6, mtime=0)
        return Download(f"{name}.gz", _address(packed, "application/gzip"))
    return Download(name, _address(content, "application/octet-stream"))


def _address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
