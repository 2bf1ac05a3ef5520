"""Finding a trained model's columns in a table of new rows."""

import re
from collections.abc import Sequence

import numpy as np

from gaexp.errors import UserError
from gaexp.tables import cells, columns
from gaexp.tables.columns import quoted
from gaexp.tables.description import Column
from gaexp.tables.reading import Table


def encode(table: Table, columns: tuple[Column, ...]) -> tuple[np.ndarray, dict[int, str]]:
    """The table's rows as a model takes them; and, by position, why any row holds a NaN."""
    encoded = np.empty((len(table), len(columns)))
    reasons: dict[int, str] = {}
    for place, (column, position) in enumerate(zip(columns, match(table, columns), strict=True)):
        encoded[:, place] = values = encode_column(table, position, column)
        unusable = np.flatnonzero(np.isnan(values))
        texts = table.columns[position].take(unusable).to_pylist()
        why = {text: why_unusable(text.strip(), column, table) for text in set(texts)}
        for row, text in zip(unusable.tolist(), texts, strict=True):
            reasons[row] = f"{reasons[row]}; {why[text]}" if row in reasons else why[text]
    return encoded, dict(sorted(reasons.items()))


def match(table: Table, wanted: Sequence[Column]) -> list[int]:
    """Where the wanted columns are. Without a header, they must be all there is, in order."""
    names = [column.name for column in wanted]
    if table.header or set(names) <= set(table.names):
        return [columns.find(table, name) for name in names]
    if len(names) != len(table.names):
        raise UserError(
            f"{table.path} has no header, and {len(table.names)} column(s) where the model takes "
            f"{len(names)}. Add a header, or give exactly these, in order: {quoted(names)}."
        )
    return list(range(len(names)))


def encode_column(table: Table, position: int, column: Column) -> np.ndarray:
    if column.labels:
        marks = [mark for mark in (*cells.MISSING, *table.missing) if mark not in column.labels]
        return cells.to_indices(cells.blank_out(table.columns[position], marks), column.labels)
    values, _ = columns.numbers(table, position)
    return np.where(np.isfinite(values), values, np.nan)


def why_unusable(text: str, column: Column, table: Table) -> str:
    if text in (*cells.MISSING, *table.missing):
        return f"'{column.name}' is missing"
    if column.labels:
        return f"'{column.name}' is {text[:60]!r}, a label not seen in training"
    if re.match(cells.LIKE_A_NUMBER, text) and re.search(r"\d[.,' ]\d{3}|\d,\d", text):
        return f"'{column.name}' is {text[:60]!r}, which needs problem.decimal=point or comma"
    return f"'{column.name}' is {text[:60]!r}, not a finite number"
