"""A report as data: sections of text, tables and pictures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Verdict:
    """A conclusion, which the page highlights."""

    text: str


@dataclass(frozen=True)
class Code:
    """A command or other text that is shown as it was typed, ready to copy."""

    text: str


@dataclass(frozen=True)
class Formula:
    """Typeset equations. One that is `folded` shows only its caption until it is clicked."""

    caption: str
    lines: Sequence[Sequence[str]]  # pieces of MathML, between which a line may break
    folded: bool = False
    files: Mapping[str, bytes] = field(default_factory=dict)  # to download, by name


@dataclass(frozen=True)
class Table:
    """A table of text. One that is `folded` shows only its caption until it is clicked."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest hold numbers
    folded: bool = False
    best: Collection[tuple[int, int]] = ()  # the (row, column) of each cell that is set in bold
    files: Mapping[str, bytes] = field(default_factory=dict)  # to download, besides its CSV


@dataclass(frozen=True)
class Picture:
    """A figure in both formats. `name` is its files' name without the suffix."""

    name: str
    caption: str
    png: bytes
    pdf: bytes
    inches: float  # its width
    narrow_png: bytes | None = None  # a wide figure, laid out again for a phone

    @property
    def files(self) -> dict[str, bytes]:
        """What there is to download, by name."""
        return {f"{self.name}.png": self.png, f"{self.name}.pdf": self.pdf}


Block = str | Verdict | Code | Formula | Table | Picture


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
    extras: dict[str, bytes] = field(default_factory=dict)  # further files to download


def folder_beside(path: Path) -> Path:
    """The folder for the files that go with an output, which keeps them from the user's own."""
    return path.with_name(f"{path.stem}-files")
