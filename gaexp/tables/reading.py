"""Reads a text file, a workbook or a Parquet file into a table of cells, which are still text."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaexp.errors import UserError, suggest
from gaexp.tables import cells, delimited, layout, parquet, sources, workbook
from gaexp.tables.decimals import Notation, find_notation
from gaexp.tables.description import TableFormat
from gaexp.tables.layout import Layout, Sample, Shape
from gaexp.tables.table import Declared, Table, name_rows

DECIMALS = {"point": ".", "comma": ","}
_SAMPLE_CHARACTERS = 2**20

Marks = Sequence[str | float] | str | float | None


@dataclass(frozen=True)
class Expected:
    """What a trained model knows about a file of new rows before it is read."""

    training: TableFormat = field(default_factory=TableFormat)
    names: tuple[str, ...] = ()  # of the columns that the model needs
    every_row: bool = False  # whether to keep rows that hold nothing, so that none shifts


def read(
    path: str,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    missing: Marks = None,
    expected: Expected | None = None,
) -> Table:
    """Read a local file. docs/reading-tables.md has the rules, and what each option is for."""
    expected = expected or Expected()
    separator = _mark_for("separator", separator, layout.SEPARATORS)
    decimal = _mark_for("decimal", decimal, DECIMALS)
    content = sources.read_bytes(path)
    try:
        match sources.kind_of(content):
            case "workbook":
                table = _from_workbook(path, content, sheet, header, decimal, expected)
            case "parquet":
                table = _from_parquet(path, content, decimal, expected)
            case _:
                known = [sources.UTF_8, *as_list(expected.training.encoding)]
                text = sources.decode(content, [encoding] if encoding else known)
                table = _from_text(path, text, separator, header, decimal, expected)
        if not len(table):
            raise UserError("The table is empty: it has no rows below its header. Add some.")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    encoding = None if encoding == sources.UTF_8 else encoding
    table = replace(table, encoding=encoding, header_option=header)
    return _finished(table, missing, expected.training)


def one_row(
    names: Sequence[str],
    values: Sequence[str],
    training: TableFormat,
    decimal: str | None = None,
    missing: Marks = None,
) -> Table:
    """The table of one row that NAME=VALUE arguments give."""
    columns = tuple(_column([value]) for value in values)
    notation = find_notation(columns, "=", _mark_for("decimal", decimal, DECIMALS), training)
    table = Table("The command line", tuple(names), columns, np.array([1]), notation=notation)
    return _finished(table, missing, training)


def as_list(value: Marks) -> list:
    """The values of an option that takes one value, several or none."""
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float) else list(value)


def _mark_for(option: str, value: str | None, marks: dict[str, str]) -> str | None:
    """Marks go by name too, since a comma or a tab is awkward on a command line."""
    if value is None or value in marks.values():
        return value
    if str(value).lower() not in marks:
        raise UserError(f"problem.{option} cannot be '{value}'. {suggest(str(value), marks)}")
    return marks[value.lower()]


def _finished(table: Table, missing: Marks, training: TableFormat) -> Table:
    if table.header is None and not training.names:
        table = table.noting("There is no header, so the columns are named column_1 and so on.")
    if table.notation == Notation(",", thousands=False):
        table = table.noting("Read commas in numbers as decimal marks.")
    marks = dict.fromkeys([*training.missing, *map(str, as_list(missing))])
    return replace(table, missing=tuple(marks))


def _from_text(
    path: str,
    text: str,
    separator: str | None,
    header: int | None,
    decimal: str | None,
    expected: Expected,
) -> Table:
    # What is not part of the table becomes empty lines, so that rows keep their numbers.
    if hint := re.match(r'(?i)"?sep=([\t;|, ])"?\n', text):  # meant for Excel
        text, separator = text[hint.end() - 1 :], separator or hint[1]
    declared = Declared()
    if at_header := re.match(r"(?i)([ \t]*([@%].*)?\n)*?@data[ \t]*\n", text):
        declared, header = _declarations(at_header[0]), 0
        text = "\n" * at_header[0].count("\n") + text[at_header.end() :]

    head = text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]
    separator = separator or _find_separator(head, header, expected)
    rows = layout.sample(layout.split_lines(head, separator), header)
    shape, found, notes = _lay_out(rows, separator, header, expected)
    names = declared.names or _header_of(found)
    width = len(names) if names else shape.width
    # Without a header or titles, even a first row of bare separators is a row of the table.
    first_row = found.first_row if names or notes or width == 1 else 1
    body = "".join(text.split("\n", first_row - 1)[first_row - 1 :])
    parsed = delimited.parse(body, separator, width, first_row, shape)

    table = Table(path, names, parsed.columns, parsed.row_numbers, notes, declared)
    if parsed.comments:
        table = table.noting(f"Left out {name_rows(parsed.comments)}: commented out with #.")
    if len(parsed.long_rows):
        table = table.noting(f"Quotes carry {name_rows(parsed.long_rows)} over several lines.")
    filled = _filled_rows(table)
    if expected.every_row:
        filled |= _gaps_between_rows(table, filled, body, first_row)
    table = _without_empty_edges(_without_comments(table.keep(filled), shape, expected))
    if width == 1:  # No separator was seen, so assume the usual one.
        separator = expected.training.separator or ","
    notation = find_notation(table.columns, separator, decimal, expected.training)
    return replace(table, separator=separator, notation=notation)


def _find_separator(head: str, header: int | None, expected: Expected) -> str:
    """The separator that reveals the expected names, or else the one that looks best."""
    training = expected.training
    for separator in layout.separators(training.separator) if expected.names else []:
        rows = layout.sample(layout.split_lines(head, separator), header)
        if layout.find_named_header(rows, Shape(rows, separator), expected.names):
            return separator
    one_column = len(expected.names) == 1 and training.decimal == ","
    return layout.find_separator(head, header, training.separator, one_column)


def _lay_out(
    rows: Sample, separator: str | None, header: int | None, expected: Expected
) -> tuple[Shape, Layout, tuple[str, ...]]:
    """The body's shape, where it starts, and a note on any rows above the table."""
    shape = Shape(rows, separator)
    if header is None and (header := layout.find_named_header(rows, shape, expected.names)):
        shape = Shape({n: row for n, row in rows.items() if n >= header}, separator)
    found = layout.find_layout(rows, shape, header)
    if header is None and expected.training.header == 0 and (found.doubt or not shape.numeric):
        found = layout.find_layout(rows, shape, 0)
    if found.doubt:
        raise UserError(found.doubt)
    above = [number for number in rows if number < found.first_row - bool(found.names)]
    return shape, found, (f"Left out {name_rows(above)}: above the table.",) if above else ()


def _header_of(found: Layout) -> tuple[str, ...] | None:
    return tuple(" ".join(name.split()) for name in found.names) if found.names else None


def _declarations(at_header: str) -> Declared:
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


def _from_workbook(
    path: str,
    content: bytes,
    sheet: str | int | None,
    header: int | None,
    decimal: str | None,
    expected: Expected,
) -> Table:
    grid, sheet_notes = workbook.read_sheet(content, sheet)
    lines = ([workbook.as_text(value, ".") for value in row] for row in grid)
    rows = layout.sample(enumerate(lines, 1), header)
    shape, found, notes = _lay_out(rows, None, header, expected)
    body = grid[found.first_row - 1 :]
    texts = _column([value for row in body for value in row if isinstance(value, str)])
    notation = _notation_of_text_cells([texts], decimal, expected)
    columns = tuple(
        _column([workbook.as_text(row[i], notation.decimal or ".") for row in body])
        for i in range(len(grid[0]))
    )
    numbers = found.first_row + np.arange(len(body))
    table = Table(path, _header_of(found), columns, numbers, (*sheet_notes, *notes))
    table = _without_comments(table.keep(_filled_rows(table)), shape, expected)
    return replace(_without_empty_edges(table), notation=notation)


def _from_parquet(path: str, content: bytes, decimal: str | None, expected: Expected) -> Table:
    stored = parquet.read_parquet(content)
    notation = _notation_of_text_cells(parquet.text_columns(stored), decimal, expected)
    columns = tuple(parquet.as_text(column, notation.decimal or ".") for column in stored.columns)
    numbers = 1 + np.arange(len(stored) if columns else 0)
    return Table(path, tuple(stored.column_names), columns, numbers, notation=notation)


def _notation_of_text_cells(
    texts: list[pa.ChunkedArray], decimal: str | None, expected: Expected
) -> Notation:
    """Stored numbers have no notation, but some may be stored as text. All are written alike."""
    marked = rf"^\s*[+−-]?\d*([{cells.GROUP_MARKS}]\d+)+([eE][+-]?\d+)?\s*$"
    if decimal or any(cells.matches(column, marked).any() for column in texts):
        return find_notation(texts, None, decimal, expected.training)
    return Notation()


def _column(texts: list[str]) -> pa.ChunkedArray:
    return pa.chunked_array([texts], pa.string())


def _is_empty(column: pa.ChunkedArray) -> np.ndarray:
    return cells.to_mask(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))


def _filled_rows(table: Table) -> np.ndarray:
    return ~reduce(np.logical_and, map(_is_empty, table.columns))


def _gaps_between_rows(table: Table, filled: np.ndarray, body: str, first_row: int) -> np.ndarray:
    """The rows whose cells are all missing, as opposed to blank lines and padding at the end."""
    gaps = ~filled & (np.cumsum(filled) < filled.sum())
    if len(table.columns) > 1 and gaps.any():
        lines = body.split("\n")
        gaps[gaps] = [bool(lines[n - first_row].strip(" ")) for n in table.row_numbers[gaps]]
    return gaps


def _without_comments(table: Table, shape: Shape, expected: Expected) -> Table:
    """Drop the comments that happen to be as wide as the table."""
    hashed = cells.to_mask(pc.starts_with(pc.utf8_ltrim_whitespace(table.columns[0]), "#"))
    if not hashed.any():
        return table
    shape = copy(shape)
    shape.width = len(table.columns)
    needed = set(map(cells.name_key, expected.names))
    if expected.every_row and table.header and cells.name_key(table.names[0]) not in needed:
        # An id such as #3 among plain numbers does not stand in the way of a prediction.
        shape.numeric = [position for position in shape.numeric if position]
    rows = zip(*(column.to_pylist() for column in table.keep(hashed).columns), strict=True)
    comments = np.zeros(len(table), bool)
    comments[hashed] = [shape.is_comment([cell.strip() for cell in row]) for row in rows]
    kept = table.row_numbers[hashed & ~comments]
    table = table.without(comments, "commented out with #")
    if len(kept) and not cells.matches(table.columns[0], cells.SPREADSHEET_ERROR).any():
        return table.noting(f"Kept {name_rows(kept)}: shaped like the data, despite the #.")
    return table


def _without_empty_edges(table: Table) -> Table:
    """Drop the nameless, empty columns that margins and trailing separators leave."""
    header = table.header or ("",) * len(table.columns)
    used = [i for i, name in enumerate(header) if name or not _is_empty(table.columns[i]).all()]
    inner = slice(used[0], used[-1] + 1) if used else slice(0)
    return replace(table, header=table.header and header[inner], columns=table.columns[inner])
