"""A report as data, and as one HTML file with its figures and numbers in a folder beside it."""

import csv
import io
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from gaexp import __version__
from gaexp.files import write_atomically


@dataclass(frozen=True)
class Verdict:
    text: str


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest hold numbers
    folded: bool = False

    def markdown(self) -> str:
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    png: bytes
    pdf: bytes

    @property
    def source(self) -> str:
        return f"data:image/png;base64,{b64encode(self.png).decode()}"


Block = str | Verdict | Table | Picture


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    summary: str
    sections: Sequence[Section]
    extras: dict[str, bytes] = field(default_factory=dict)  # further files for the folder

    def write(self, path: Path) -> None:
        folder = folder_beside(path)
        contents = dict(self.extras)
        for section in self.sections:
            for block in section.blocks:
                if isinstance(block, Picture):
                    contents |= {f"{block.name}.png": block.png, f"{block.name}.pdf": block.pdf}
        for name, content in contents.items():
            write_atomically(folder / name, content)
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.filters["kind"] = lambda block: type(block).__name__
        template = files("gaexp.reports").joinpath("page.html").read_text(encoding="utf-8")
        html = environment.from_string(template).render(
            page=self, folder=folder.name, version=__version__
        )
        write_atomically(path, html.encode(errors="replace"))


def folder_beside(path: Path) -> Path:
    """For an output's companions. Beside hull.png, a hull.csv could be the user's own table."""
    return path.with_name(f"{path.stem}-files")


def csv_of(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in (header, *rows))
    return text.getvalue().encode(errors="replace")


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
