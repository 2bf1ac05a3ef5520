"""The rows that a caller gives a model, as a matrix of numbers."""

from itertools import repeat
from typing import Any

import numpy as np

from gaexp.errors import UserError, suggest
from gaexp.tables.description import Column

MOST_NAMES = 12  # in a message


def as_matrix(rows: Any, inputs: tuple[Column, ...], used: list[int]) -> np.ndarray:
    """Rows × inputs. A DataFrame needs only the `used` columns, by name, and labels may be text."""
    if any(isinstance(name, str) for name in getattr(rows, "columns", ())):
        x = np.zeros((len(rows), len(inputs)), order="F")
        for place in used:
            x[:, place] = _column_of(rows, inputs[place])
        return x
    try:
        x = np.asarray(rows, float)
    except (TypeError, ValueError) as error:
        raise UserError(f"The rows must be numbers, or a DataFrame: {error}.") from None
    x = x[:, None] if x.ndim == 1 == len(inputs) else x
    if x.shape[1:] != (len(inputs),):
        names = ", ".join(column.name for column in inputs[:MOST_NAMES])
        raise UserError(
            f"The rows have the shape {x.shape}, and the model takes rows × {len(inputs)} "
            f"inputs, in this order: {names}{', ...' * (len(inputs) > MOST_NAMES)}."
        )
    return x


def _column_of(frame: Any, column: Column) -> np.ndarray:
    if column.name not in frame.columns:
        cure = suggest(column.name, map(str, frame.columns))
        raise UserError(f"The rows have no column '{column.name}', which the model needs. {cure}")
    cells = frame[column.name]
    if column.labels:
        indices = {label: index for index, label in enumerate(column.labels)}
        texts = map(str, cells.to_list() if hasattr(cells, "to_list") else cells)
        return np.fromiter(map(indices.get, texts, repeat(np.nan)), float)
    try:
        return np.asarray(cells, float).reshape(len(frame))
    except (TypeError, ValueError):
        raise UserError(f"'{column.name}' must be one column of numbers.") from None
