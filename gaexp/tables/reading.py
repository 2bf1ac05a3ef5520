"""Reads a text file or a workbook into a table of cells, which are still text."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaexp.errors import UserError, suggest
from gaexp.tables import cells as meaning
from gaexp.tables.delimited import parse
from gaexp.tables.layout import (
    SEPARATORS,
    Layout,
    Sample,
    Shape,
    find_layout,
    find_separator,
    sample,
    split_lines,
)
from gaexp.tables.workbook import sheet_rows

DECIMALS = {"point": ".", "comma": ","}
SAMPLE_CHARACTERS = 2**20
SAMPLE_CELLS = 10_000


@dataclass(frozen=True)
class Declared:
    """What the `@` header of a KEEL or ARFF file says about the columns."""

    names: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    """A file's cells as written, without its titles, comments and empty rows."""

    path: str
    header: tuple[str, ...] | None  # as written, so a name may be empty
    columns: tuple[pa.ChunkedArray, ...]  # of strings
    row_numbers: np.ndarray  # as an editor or a spreadsheet shows them
    notes: tuple[str, ...] = ()
    declared: Declared = field(default_factory=Declared)
    decimal: str | None = None  # if the user gave it
    missing: tuple[str, ...] = ()  # the user's own marks

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def names(self) -> tuple[str, ...]:
        header = self.header or [""] * len(self.columns)
        return tuple(name or f"column_{number}" for number, name in enumerate(header, 1))

    @property
    def cells(self) -> pa.Table:
        return pa.table(self.columns, names=self.names)

    @cached_property
    def decimal_mark(self) -> str:
        return self.decimal or meaning.decimal_mark(self.columns)

    def keep(self, rows: np.ndarray) -> "Table":
        if rows.all():
            return self
        columns = tuple(column.filter(rows) for column in self.columns)
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    def noting(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, note))


def read(
    path: str,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8-sig",
    missing: Sequence[str | float] | str | float | None = None,
) -> Table:
    """Read a local file. docs/reading-tables.md has the rules, and what each option is for."""
    separator = mark_for("separator", separator, SEPARATORS)
    decimal = mark_for("decimal", decimal, DECIMALS)
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UserError(
            f"Cannot open {path}: {error.strerror}. Give a local file's path."
        ) from None
    try:
        if Path(path).suffix.lower() in (".xlsx", ".xlsm"):
            table = from_workbook(path, content, sheet, header, decimal)
        else:
            table = from_text(path, decode(content, encoding), separator, header, decimal)
        table = without_empty_edges(without_comments(without_empty_rows(table)))
        if not len(table):
            raise UserError("The table is empty: it has no rows below its header. Add some.")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    if table.header is None:
        table = table.noting("There is no header, so the columns are named column_1 and so on.")
    return replace(table, decimal=decimal, missing=tuple(map(str, as_list(missing))))


def as_list(value: Sequence[str | float] | str | float | None) -> list:
    """Options that take several values take a single one too."""
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float) else list(value)


def name_rows(numbers: Sequence[int] | np.ndarray) -> str:
    """Such as 'row 5', 'rows 5, 9' or 'rows 5, 9, ... (40 in all)'."""
    listed = ", ".join(map(str, numbers[:12]))
    more = f", ... ({len(numbers)} in all)" if len(numbers) > 12 else ""
    return f"row{'s' * (len(numbers) > 1)} {listed}{more}"


def mark_for(option: str, value: str | None, marks: dict[str, str]) -> str | None:
    """Marks go by name too, since a comma or a tab is awkward on a command line."""
    if value is None or value in marks.values():
        return value
    if value.lower() not in marks:
        raise UserError(f"problem.{option} cannot be '{value}'. {suggest(value, marks)}")
    return marks[value.lower()]


def decode(content: bytes, encoding: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except LookupError:
        raise UserError(f"problem.encoding={encoding} is unknown. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise UserError(
            f"This is not {encoding.removesuffix('-sig')} text. Save it as UTF-8 CSV or as .xlsx, "
            "or set problem.encoding, such as cp1252 or utf-16 for a file from Windows."
        ) from None


def from_text(
    path: str, text: str, separator: str | None, header: int | None, decimal: str | None
) -> Table:
    # What is not part of the table becomes empty lines, so that rows keep their numbers.
    if hint := re.match(r'(?i)"?sep=([\t;|, ])"?\n', text):  # meant for Excel
        text, separator = text[hint.end() - 1 :], separator or hint[1]
    declared = Declared()
    if at_header := re.match(r"(?i)([ \t]*([@%].*)?\n)*?@data[ \t]*\n", text):
        declared, header = declarations(at_header[0]), 0
        text = "\n" * at_header[0].count("\n") + text[at_header.end() :]

    head = text[: text.find("\n", SAMPLE_CHARACTERS) + 1 or None]
    separator = separator or find_separator(head, header)
    rows = sample(split_lines(head, separator), header)
    layout = checked(find_layout(rows, header))
    names = declared.names or header_of(layout)
    width = len(names) if names else Shape(rows).width
    body = text.split("\n", layout.first_row - 1)[layout.first_row - 1 :]
    parsed = parse("".join(body), separator, width, layout.first_row)
    # Semicolons come from the places that write a thousand as 1.000.
    if (
        separator == ";"
        and not decimal
        and meaning.points_may_group([column[:SAMPLE_CELLS] for column in parsed.columns])
    ):
        raise UserError(
            "Its numbers are like 1.234, which may be near one or above a thousand. Set "
            "problem.decimal=point for the first reading, or problem.decimal=comma for the second."
        )

    table = Table(path, names, parsed.columns, parsed.row_numbers, titles(rows, layout), declared)
    if parsed.comments:
        table = table.noting(f"Left out {name_rows(parsed.comments)}: commented out with #.")
    if len(parsed.long_rows):
        table = table.noting(f"Quotes carry {name_rows(parsed.long_rows)} over several lines.")
    return table


def declarations(at_header: str) -> Declared:
    attributes = re.findall(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(\{?)""", at_header)

    def listed(keyword: str) -> tuple[str, ...]:
        line = re.search(rf"(?im)^\s*@{keyword}s?[ \t]+(.+)", at_header)
        return tuple(name.strip(" '\"") for name in line[1].split(",")) if line else ()

    return Declared(
        names=tuple(name.strip("'\"") for name, _ in attributes),
        inputs=listed("input"),
        targets=listed("output"),
        categories=tuple(name.strip("'\"") for name, brace in attributes if brace),
    )


def checked(layout: Layout) -> Layout:
    if layout.doubt:
        raise UserError(layout.doubt)
    return layout


def titles(rows: Sample, layout: Layout) -> tuple[str, ...]:
    """A note on the rows above the table, if there are any."""
    above = [number for number in rows if number < layout.first_row]
    above = above[:-1] if layout.names else above
    return (f"Left out {name_rows(above)}: above the table.",) if above else ()


def header_of(layout: Layout) -> tuple[str, ...] | None:
    return tuple(" ".join(name.split()) for name in layout.names) if layout.names else None


def from_workbook(
    path: str, content: bytes, sheet: str | int | None, header: int | None, decimal: str | None
) -> Table:
    grid, sheet_notes = sheet_rows(content, sheet, decimal or ".")
    rows = sample(enumerate(grid, 1), header)
    layout = checked(find_layout(rows, header))
    width, body = len(grid[0]), grid[layout.first_row - 1 :]
    columns = tuple(pa.chunked_array([[row[i] for row in body]], pa.string()) for i in range(width))
    numbers = layout.first_row + np.arange(len(body))
    return Table(path, header_of(layout), columns, numbers, (*sheet_notes, *titles(rows, layout)))


def is_empty(column: pa.ChunkedArray) -> np.ndarray:
    return meaning.to_mask(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))


def without_empty_rows(table: Table) -> Table:
    return table.keep(~reduce(np.logical_and, map(is_empty, table.columns)))


def without_comments(table: Table) -> Table:
    """Drop the comments that happen to be as wide as the table, unless # begins most rows."""
    first = pc.utf8_ltrim_whitespace(table.columns[0])
    # #N/A and #DIV/0! are a spreadsheet's values.
    errors = pc.or_(pc.equal(first, "#N/A"), pc.match_like(first, "#%!"))
    comments = meaning.to_mask(pc.and_not(pc.starts_with(first, "#"), errors))
    if not 0 < comments.sum() <= len(table) / 2:
        return table
    note = f"Left out {name_rows(table.row_numbers[comments])}: commented out with #."
    return table.keep(~comments).noting(note)


def without_empty_edges(table: Table) -> Table:
    """Drop the nameless, empty columns that margins and trailing separators leave."""
    header = table.header or ("",) * len(table.columns)
    used = [i for i, name in enumerate(header) if name or not is_empty(table.columns[i]).all()]
    inner = slice(used[0], used[-1] + 1) if used else slice(0)
    return replace(table, header=table.header and header[inner], columns=table.columns[inner])
