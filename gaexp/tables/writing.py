"""Writes cells as CSV at Arrow's speed. Arrow's own writer would put every number in quotes."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from gaexp.tables.cells import LIKE_A_NUMBER

ROWS_PER_WRITE = 32_768
# A spreadsheet runs a cell that starts so. Dashes alone only mark a gap.
_LIKE_A_FORMULA = r"^\s*([=@]|[+-]+[^+-])"


def csv_of(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file of rows that mix text and numbers, escaped as by `write_csv`. None is empty."""
    names, *body = ([_as_text(cell) for cell in row] for row in (header, *rows))
    columns = [pa.chunked_array([[row[i] for row in body]], pa.string()) for i in range(len(names))]
    file = io.BytesIO()
    write_csv(names, columns, file)
    return file.getvalue()


def write_csv(names: Sequence[str], columns: Sequence[pa.ChunkedArray], file: BinaryIO) -> None:
    """Write columns of text as UTF-8 CSV.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    file.write(_lines([pa.array([name]) for name in names]))
    for batch in pa.table(list(columns), names=list(names)).to_batches(ROWS_PER_WRITE):
        file.write(_lines(batch.columns))
    file.flush()


def _as_text(cell: object) -> str:
    # A file's name may hold bytes that are not UTF-8, which Arrow refuses.
    return "" if cell is None else str(cell).encode(errors="replace").decode()


def _lines(columns: list[pa.Array]) -> bytes:
    rows = pc.binary_join_element_wise(*map(_escaped, columns), ",")
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0]
    return text.as_buffer().to_pybytes() + b"\n" if len(rows) else b""


def _escaped(cells: pa.Array) -> pa.Array:
    with suppress(pa.ArrowInvalid):  # Numbers and gaps need nothing, and this finds them fastest.
        cells.filter(pc.not_equal(cells, "")).cast(pa.float64())
        return cells
    distinct = cells.dictionary_encode()
    texts = distinct.dictionary
    runs = pc.and_not(
        pc.match_substring_regex(texts, _LIKE_A_FORMULA),
        pc.match_substring_regex(pc.utf8_trim_whitespace(texts), LIKE_A_NUMBER),
    )
    texts = pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    # Where a semicolon or a tab is the usual separator, it could start a cell of its own.
    texts = pc.if_else(pc.match_substring_regex(texts, r'[",;\t\r\n]'), quoted, texts)
    return texts.take(distinct.indices)
