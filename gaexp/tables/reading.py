"""Reads a text file, a workbook or a Parquet file into a table of cells, which are still text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa

from gaexp.errors import UserError, suggest
from gaexp.tables import cells, declarations, delimited, layout, parquet, sources, workbook
from gaexp.tables.decimals import Notation, find_notation
from gaexp.tables.declarations import Declared
from gaexp.tables.description import Expected, TableFormat
from gaexp.tables.layout import Layout, Sample, Shape
from gaexp.tables.table import Table, name_rows
from gaexp.tables.tidying import tidy

DECIMALS = {"point": ".", "comma": ","}
_SAMPLE_CHARACTERS = 2**20

Marks = Sequence[str | float] | str | float | None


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
                table = _from_workbook(content, sheet, header, decimal, expected)
            case "parquet":
                table = _from_parquet(content, decimal, expected)
            case _:
                known = [sources.UTF_8, *as_list(expected.training.encoding)]
                text = sources.decode(content, [encoding] if encoding else known)
                del content  # A large file is held several times over while it is parsed.
                table = _from_text(text, separator, header, decimal, expected)
        if not len(table):
            raise UserError("The table is empty: it has no rows below its header. Add some.")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    encoding = None if encoding == sources.UTF_8 else encoding
    if not (table.header or expected.names or expected.training.names):
        table = table.noting("There is no header, so the columns are named column_1 and so on.")
    table = replace(table, path=path, encoding=encoding, header_option=header)
    return _with_marks(table, missing, expected.training)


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
    table = Table(tuple(names), columns, np.array([1]), notation=notation)
    return _with_marks(table, missing, training)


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


def _with_marks(table: Table, missing: Marks, training: TableFormat) -> Table:
    """The table with the user's marks for a missing cell, and a note on any decimal commas."""
    if table.notation == Notation(",", thousands=False):
        table = table.noting("Read commas in numbers as decimal marks.")
    marks = dict.fromkeys([*training.missing, *map(str, as_list(missing))])
    return replace(table, missing=tuple(marks))


def _from_text(
    text: str, separator: str | None, header: int | None, decimal: str | None, expected: Expected
) -> Table:
    # What is not part of the table becomes empty lines, so that rows keep their numbers.
    if hint := re.match(r'(?i)"?sep=([\t;|, ])"?\n', text):  # meant for Excel
        text, separator = text[hint.end() - 1 :], separator or hint[1]
    declared, text = declarations.split_off(text)
    if declared:
        header = 0

    head = text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]
    separator = separator or _find_separator(head, header, expected)
    rows = layout.sample(layout.split_lines(head, separator), header)
    shape, found, notes = _lay_out(rows, separator, header, expected)
    declared = declared or Declared()
    names = declared.names or found.names
    width = len(names) if names else shape.width
    # Without a header or titles, even a first row of bare separators is a row of the table.
    first_row = found.first_row if names or notes or width == 1 else 1
    first_row = delimited.below_header(head, separator, first_row, shape)
    table = delimited.parse(text, separator, width, first_row, shape)
    table = replace(table, header=names, notes=(*notes, *table.notes), declared=declared)
    table = tidy(table, shape, expected, text)
    if width == 1:  # No separator was seen, so assume the usual one.
        separator = expected.training.separator or ","
    notation = find_notation(table.columns, separator, decimal, expected.training)
    # A spreadsheet shows a title of several lines in one row, and Excel hides its hint.
    lines = takewhile(lambda row: row[0] < table.first_row, layout.split_lines(head, separator))
    first_row = 1 + sum(1 for _ in lines) - bool(hint)
    return replace(table, separator=separator, notation=notation, first_row=first_row)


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


def _from_workbook(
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
    mark = notation.decimal or "."
    columns = tuple(
        _column([workbook.as_text(row[i], mark) for row in body]) for i in range(len(grid[0]))
    )
    numbers = found.first_row + np.arange(len(body))
    table = Table(found.names, columns, numbers, (*sheet_notes, *notes))
    return replace(tidy(table, shape, expected), notation=notation)


def _from_parquet(content: bytes, decimal: str | None, expected: Expected) -> Table:
    stored = parquet.read_parquet(content)
    notation = _notation_of_text_cells(parquet.text_columns(stored), decimal, expected)
    columns = tuple(parquet.as_text(column, notation.decimal or ".") for column in stored.columns)
    numbers = 1 + np.arange(len(stored) if columns else 0)
    return Table(tuple(stored.column_names), columns, numbers, notation=notation)


def _notation_of_text_cells(
    texts: list[pa.ChunkedArray], decimal: str | None, expected: Expected
) -> Notation:
    """The notation of the numbers that a workbook or a Parquet file stores as text."""
    marked = rf"^\s*[+−-]?\d*([{cells.GROUP_MARKS}]\d+)+([eE][+-]?\d+)?\s*$"
    if decimal or any(cells.matches(column, marked).any() for column in texts):
        return find_notation(texts, None, decimal, expected.training)
    return Notation()


def _column(texts: list[str]) -> pa.ChunkedArray:
    return pa.chunked_array([texts], pa.string())
