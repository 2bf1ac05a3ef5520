"""Splits delimited text into columns at Arrow's speed, keeping each row's line number."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gaexp.errors import UserError
from gaexp.tables.layout import Shape, split_lines
from gaexp.tables.table import Table, name_rows


def parse(text: str, separator: str, width: int, first_row: int, shape: Shape) -> Table:
    """Split the text from line `first_row` on into `width` columns, which have no names yet."""
    misfits: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    keys = [str(i) for i in range(width)]
    # If the last row added here does not come back as one, a quote has swallowed it.
    content = f"{_without_padding(_from_line(text, first_row), separator)}\n\n\n".encode()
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
    if (lines > 1).any():
        text_lines = text.split("\n")
        for number, count in zip(numbers[lines > 1], lines[lines > 1], strict=True):
            spanned = text_lines[number - 1 : number - 1 + count]
            _refuse_stray_quote(spanned, number, separator, shape)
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
    notes = [f"Left out {name_rows(comments)}: commented out with #."] if comments else []
    if (lines > 1).any():
        notes.append(f"Quotes carry {name_rows(numbers[lines > 1])} over several lines.")
    return Table(None, tuple(columns), numbers[fits], tuple(notes))


def below_header(text: str, separator: str, line: int, shape: Shape) -> int:
    """The line on which the body starts, which is later if quotes carry the header beyond `line`.

    A spreadsheet saves a wrapped heading so. If the lines could be rows, the quote may be a stray.
    """
    start = next((number for number, _ in split_lines(text, separator) if number >= line), line)
    carried = "\n".join(text.split("\n", start)[line - 1 : start - 1]).replace('"', "")
    rows = [[cell.strip() for cell in row] for _, row in split_lines(carried, separator)]
    return line if not shape.numeric or any(map(shape.numbers, rows)) else start


def _from_line(text: str, number: int) -> str:
    return "".join(text.split("\n", number - 1)[number - 1 :])


def _refuse_stray_quote(lines: list[str], number: int, separator: str, shape: Shape) -> None:
    """Refuse a cell of several lines if those lines would be rows of the table without quotes."""
    unquoted = "\n".join(lines).replace('"', "'")
    rows = [[cell.strip() for cell in row] for _, row in split_lines(unquoted, separator)]
    # Other quoted cells may hold separators, so a row may now look wider than the table.
    whole = [row for row in rows if len(row) >= shape.width]
    if sum(not shape.numeric or shape.numbers(row) > shape.words(row) for row in whole) > 1:
        raise UserError(
            f"A quote in row {number} is not closed until row {number + len(lines) - 1}, which "
            'would make these rows one. Remove the stray quotes, or write such a cell as "5""".'
        )


def _without_padding(text: str, separator: str) -> str:
    """Arrow takes each space as a separator, and sees a quote only at a cell's very start."""
    if separator == " ":
        return _outside_quotes(text, _single_spaced).strip(" ")
    if '"' in text and ' "' in text:  # One character is found many times faster than two.
        padding = re.compile(rf'(?<=[\n{separator}]) +(?=")')
        return _outside_quotes(text, lambda outside: padding.sub("", outside))
    return text


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n")


def _outside_quotes(text: str, change: Callable[[str], str]) -> str:
    parts = text.split('"')
    parts[::2] = change('"'.join(parts[::2])).split('"')
    return '"'.join(parts)
