"""Splits delimited text into columns at Arrow's speed, keeping each row's line number."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gaexp.errors import UserError


class Parsed(NamedTuple):
    columns: tuple[pa.ChunkedArray, ...]
    row_numbers: np.ndarray
    comments: list[int]  # the numbers of the lines that were skipped as such
    long_rows: np.ndarray  # the numbers of the rows that have a line break inside quotes


def parse(body: str, separator: str, width: int, first_row: int) -> Parsed:
    misfits: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    keys = [str(i) for i in range(width)]
    # If the last row added here does not come back as one, a quote has swallowed it.
    content = f"{without_padding(body, separator)}\n\n\n".encode()
    columns = csv.read_csv(
        pa.BufferReader(content),
        # With one thread, Arrow knows each misfit's place.
        csv.ReadOptions(column_names=keys, use_threads=False, block_size=min(len(content), 2**30)),
        csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
    ).columns

    fits = np.ones(len(columns[0]) + len(misfits), bool)
    fits[[row.number - 1 for row in misfits]] = False
    lines = np.ones(len(fits), int)
    lines[~fits] += np.array([row.text.count("\n") for row in misfits], int)
    if len(fits) < content.count(b"\n"):
        lines[fits] += sum(np.asarray(pc.count_substring(column, "\n")) for column in columns)
    numbers = first_row + np.cumsum(lines) - lines

    if lines[-1] > 1:
        raise UserError(
            f"Row {numbers[-1]} opens a quote that is never closed. Close or remove it."
        )
    comments = []
    for row, number in zip(misfits, numbers[~fits], strict=True):
        if row.text.lstrip().startswith("#") and "\n" not in row.text:
            comments.append(number)
        elif row.text.replace(separator, "").strip():
            raise UserError(
                f"Row {number} has {row.actual_columns} cell(s) where the table has {width}: "
                f"{row.text[:60]!r}. Correct it (a cell that holds the separator needs quotes), "
                "put # before it, or set problem.separator."
            )
    return Parsed(tuple(columns), numbers[fits], comments, numbers[lines > 1])


def without_padding(text: str, separator: str) -> str:
    """Arrow takes each space as a separator, and sees a quote only at a cell's very start."""
    if separator == " ":
        return outside_quotes(text, single_spaced).strip(" ")
    if ' "' in text:
        padding = re.compile(rf'(?<=[\n{separator}]) +(?=")')
        return outside_quotes(text, lambda outside: padding.sub("", outside))
    return text


def single_spaced(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n")


def outside_quotes(text: str, change: Callable[[str], str]) -> str:
    parts = text.split('"')
    parts[::2] = change('"'.join(parts[::2])).split('"')
    return '"'.join(parts)
