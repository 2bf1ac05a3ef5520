"""Reads new rows for a trained model, and finds the model's columns in them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaexp.errors import UserError
from gaexp.tables import cells, columns
from gaexp.tables.columns import quoted
from gaexp.tables.description import Column, Expected, TableFormat
from gaexp.tables.reading import read
from gaexp.tables.summary_rows import without_summary_rows
from gaexp.tables.table import Table


def read_new_rows(
    path: str,
    training: TableFormat | None,
    inputs: Sequence[str],
    needed: Sequence[str],
    targets: Sequence[str],
    **options: Any,
) -> Table:
    """Read rows to predict in the way that the training table was read, and name their columns.

    `needed` are the inputs that the model uses. The options, those of `read`, take precedence.
    """
    training = training or TableFormat()
    table = read(path, **options, expected=Expected(training, tuple(needed), every_row=True))
    if table.header or not needed:
        return table
    _refuse_numeric_header(table, needed)
    layouts, everything = [inputs, needed], training.names
    numbered = [re.fullmatch(r"column_(\d+)", name) for name in (*inputs, *targets)]
    if all(numbered):  # The training table had no header either.
        # If the model has no record of that table, it may have had further columns.
        count = max(len(table.names), *(int(found[1]) for found in numbered if found))
        everything = everything or tuple(f"column_{number}" for number in range(1, count + 1))
        layouts.append(everything)
        if training.names:
            layouts.append([name for name in everything if name not in targets])
    # problem.inputs may have listed the columns in another order than the training file's.
    for layout in inputs, needed:
        if set(layout) <= set(everything):
            layouts.append([name for name in everything if name in layout])
    return _named_by_position(table, layouts, needed)


def read_test_rows(
    path: str, training: Table, needed: Sequence[str], sheet: str | int | None = None
) -> Table:
    """Read a file of test rows in the way that the training table was read.

    Its header is the row that has the `needed` names. Without one, it has the training layout.
    """
    table = read(path, sheet=sheet, expected=Expected(training.format, tuple(needed)))
    table = without_summary_rows(table)
    if table.header:
        return table
    _refuse_numeric_header(table, needed, "Give it the same header as the training file.")
    if len(table.names) != len(training.names):
        raise UserError(
            f"{table.path} has no header, and {len(table.names)} columns where {training.path} "
            f"has {len(training.names)}. Give both files a header, or the same columns."
        )
    return replace(table, header=training.names)


def _refuse_numeric_header(
    table: Table,
    needed: Sequence[str],
    cure: str = "Add the missing column, or set problem.header=0 if that row is data.",
) -> None:
    """Where columns are named by numbers, a header with the wrong names would pass for data."""
    if table.header_option is None and any(map(cells.is_number, needed)):
        first_row = {cells.name_key(column[0].as_py()) for column in table.columns}
        absent = [name for name in needed if cells.name_key(name) not in first_row]
        raise UserError(
            f"{table.path}: row {table.row_numbers[0]} does not name {quoted(absent or needed)}. "
            f"{cure}"
        )


def _named_by_position(
    table: Table, layouts: Sequence[Sequence[str]], needed: Sequence[str]
) -> Table:
    """Name the columns after a layout that has as many. If several have, they must agree."""
    fitting = [layout for layout in layouts if len(layout) == len(table.names)]
    if not fitting:
        raise UserError(
            f"{table.path} has no header, and {len(table.names)} column(s) where the model takes "
            f"{len(layouts[0])}. Add a header, or give exactly these, in order: "
            f"{quoted(layouts[0])}."
        )
    for other in fitting[1:]:
        if any(other.index(name) != fitting[0].index(name) for name in needed):
            raise UserError(
                f"{table.path} has no header, so its columns could be {quoted(fitting[0])} or "
                f"{quoted(other)}. Add a first row with their names."
            )
    note = f"There is no header, so the columns were taken as {quoted(fitting[0])}."
    return replace(table, header=tuple(fitting[0])).noting(note)


def encode(table: Table, wanted: Sequence[Column]) -> tuple[np.ndarray, dict[int, str]]:
    """The table's rows as a model takes them; and, by position, why any row holds a NaN."""
    encoded = np.empty((len(table), len(wanted)))
    reasons: dict[int, str] = {}
    for place, (column, position) in enumerate(zip(wanted, match(table, wanted), strict=True)):
        encoded[:, place], gaps = _encode_column(table, position, column)
        unusable = np.flatnonzero(np.isnan(encoded[:, place]))
        texts = table.columns[position].take(unusable).to_pylist()
        faults = {text: _fault(text.strip(), column) for text in set(texts)}
        for row, text in zip(unusable.tolist(), texts, strict=True):
            reason = f"'{column.name}' is {'missing' if gaps[row] else faults[text]}"
            reasons[row] = f"{reasons[row]}; {reason}" if row in reasons else reason
    return encoded, dict(sorted(reasons.items()))


def match(table: Table, wanted: Sequence[Column]) -> list[int]:
    """The positions of the wanted columns, found by name."""
    return [columns.find(table, column.name) for column in wanted]


def _encode_column(table: Table, position: int, column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The column's values, with NaN for the unusable cells; and which of those are missing."""
    if column.labels:
        marks = [mark for mark in (*cells.MISSING, *table.missing) if mark not in column.labels]
        text = cells.blank_out(table.columns[position], marks)
        return cells.to_indices(text, column.labels), cells.to_mask(text.is_null())
    values, words = columns.numbers(table, position)
    return np.where(np.isfinite(values), values, np.nan), np.isnan(values) & ~words


def _fault(text: str, column: Column) -> str:
    if text == cells.UNCALCULATED:
        return "a formula without a result; open the workbook and save it"
    if column.labels:
        return f"{text[:60]!r}, a label not seen in training"
    if re.fullmatch(rf"[+−-]?\d+([{cells.GROUP_MARKS}]\d+)+", text):
        return f"{text[:60]!r}, which needs problem.decimal=point or comma"
    return f"{text[:60]!r}, not a finite number"
