"""A report as data: sections of text, tables and pictures."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Verdict:
    """A conclusion, which the page highlights."""

    text: str


@dataclass(frozen=True)
class Table:
    """A table of text. One that is `folded` shows only its caption until it is clicked."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest hold numbers
    folded: bool = False

    def markdown(self) -> str:
        """The header and rows as a Markdown table."""
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)


@dataclass(frozen=True)
class Picture:
    """A figure in both formats. `name` is its files' name without the suffix."""

    name: str
    caption: str
    png: bytes
    pdf: bytes

    @property
    def source(self) -> str:
        """The PNG as a data URI, so that the page needs no other file."""
        return f"data:image/png;base64,{b64encode(self.png).decode()}"


Block = str | Verdict | Table | Picture


@dataclass(frozen=True)
class Section:
    """A titled part of a page. A block that is a string is a paragraph."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A whole report."""

    title: str
    summary: str
    sections: Sequence[Section]
    extras: dict[str, bytes] = field(default_factory=dict)  # further files for the folder

    def companions(self) -> dict[str, bytes]:
        """The files for the folder beside the page, by name: its figures and its extras."""
        contents = dict(self.extras)
        for section in self.sections:
            for block in section.blocks:
                if isinstance(block, Picture):
                    contents |= {f"{block.name}.png": block.png, f"{block.name}.pdf": block.pdf}
        return contents


def folder_beside(path: Path) -> Path:
    """The folder for the files that go with an output, which keeps them from the user's own."""
    return path.with_name(f"{path.stem}-files")
