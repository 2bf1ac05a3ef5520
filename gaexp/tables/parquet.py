"""Reads a Parquet file's columns."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from gaexp.errors import UserError


def read_parquet(content: bytes) -> pa.Table:
    """The file's table. A row index that pandas stored gets an empty name, as it has in a CSV."""
    from pyarrow import parquet  # Most tables are text, and need not wait for this import.

    try:
        table = parquet.ParquetFile(pa.BufferReader(content)).read()
        table.validate(full=True)
        names = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.column_names]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"This Parquet file is damaged ({reason}). Write it again.") from None
    return table.rename_columns(names)


def text_columns(table: pa.Table) -> list[pa.ChunkedArray]:
    """The columns that the file does not store as numbers, as text."""
    return [as_text(column, ".") for column in table.columns if not _has_fractions(column)]


def as_text(column: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """The column's cells as a CSV file would hold them, with `decimal` as the decimal mark."""
    try:
        text = column.cast(pa.string())
    except pa.ArrowException:  # Arrow has no text for lists, structs or raw bytes.
        cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
        text = pa.chunked_array([cells], pa.string())
    if _has_fractions(column):
        text = pc.replace_substring(text, ".", decimal)
    return text.fill_null("")


def _has_fractions(column: pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return pa.types.is_floating(kind) or pa.types.is_decimal(kind)
