"""Removes what lies among a table's cells but is not data: empty rows, comments and margins."""

from copy import copy
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaexp.tables import cells
from gaexp.tables.description import Expected
from gaexp.tables.layout import Shape
from gaexp.tables.table import Table, name_rows


def tidy(table: Table, shape: Shape, expected: Expected, text: str | None = None) -> Table:
    """The table without its empty rows, comments and margins. `text` is a text file's content."""
    kept = ~reduce(np.logical_and, map(_is_empty, table.columns))
    if expected.every_row:
        kept |= _rows_of_gaps(table, kept, text)
    table = _without_comments(table.keep(kept), shape, expected)

    header = table.header or ("",) * len(table.columns)
    used = [i for i, name in enumerate(header) if name or not _is_empty(table.columns[i]).all()]
    if used and text and not table.header and len(header) == len(expected.training.names):
        used.insert(0, 0)  # The training table had this column, so it is a gap and not a margin.
    inner = slice(used[0], used[-1] + 1) if used else slice(0, 0)
    return replace(
        table,
        header=table.header and header[inner],
        columns=table.columns[inner],
        first_row=int(table.row_numbers[0]) if len(table) else 1,
        first_column=1 + inner.start,
    )


def _is_empty(column: pa.ChunkedArray) -> np.ndarray:
    return cells.to_mask(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))


def _rows_of_gaps(table: Table, filled: np.ndarray, text: str | None) -> np.ndarray:
    """The rows whose cells are all missing, as opposed to blank lines and padding at the end."""
    gaps = ~filled & (np.cumsum(filled) < filled.sum())
    if text and len(table.columns) > 1 and gaps.any():
        lines = text.split("\n")
        gaps[gaps] = [bool(lines[number - 1].strip(" ")) for number in table.row_numbers[gaps]]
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
