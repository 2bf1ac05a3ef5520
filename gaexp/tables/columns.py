"""Finds a table's columns by name, and decides what each is: numbers, labels, or no input."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaexp.errors import UserError, suggest
from gaexp.tables import cells
from gaexp.tables.description import Column
from gaexp.tables.reading import Table

MOST_LABELS = 50
# Values alone never mark a row number: a = 1, 2, 3 ... may be the input of a law.
NAMES_AN_ID = r"(?i:|#|id|idx|index|row[ _.]?(name|num|number|no|id)?s?|unnamed: \d+|.+[ _.]id)"
NAMES_AN_ID += r"|.*[a-z]I[dD]"
NAMES_A_COUNTER = r"(?i)(.+[ _.])?(no|nr|№)\.?|obs|observation|record|sample|case|serial"


@dataclass(frozen=True)
class Reading:
    """One column of a table, understood."""

    column: Column
    values: np.ndarray  # numbers or label indices; NaN where missing
    notes: tuple[str, ...] = ()

    @property
    def known(self) -> np.ndarray:
        return self.values[np.isfinite(self.values)]


def name_key(name: str) -> str:
    return re.sub(r"[\s_#]", "", unicodedata.normalize("NFKC", name).casefold())


def find(table: Table, name: str) -> int:
    """The position of a column. An exact name wins; else letter case and spacing are ignored."""
    found = [i for i, own in enumerate(table.names) if own == name] or [
        i for i, own in enumerate(table.names) if name_key(own) == name_key(name)
    ]
    if len(found) > 1:
        raise UserError(
            f"{table.path}: columns {found[0] + 1} and {found[1] + 1} are both named '{name}'. "
            "Rename one of them."
        )
    if not found:
        cure = f"Write several as [{name}]." if "," in name else suggest(name, table.names)
        raise UserError(f"{table.path} has no column '{name}'. {cure}{header_hint(table)}")
    return found[0]


def select(table: Table, choice: str | int) -> int:
    """The position of a column that is given by name, or by number: 1 the first, -1 the last."""
    if str(choice) in table.names or not re.fullmatch(r"-?\d+", str(choice)):
        return find(table, str(choice))
    number, count = int(choice), len(table.names)
    if not 1 <= abs(number) <= count:
        raise UserError(
            f"{table.path} has no column {number}. Give a name, a number from 1 to {count}, or -1 "
            f"for the last.{header_hint(table)}"
        )
    return number - 1 if number > 0 else count + number


def header_hint(table: Table) -> str:
    if table.header:
        return ""
    return f" No header was found; if there is one, set problem.header={table.row_numbers[0]}."


def texts(table: Table, position: int) -> pa.ChunkedArray:
    return cells.blank_out(table.columns[position], (*cells.MISSING, *table.missing))


def numbers(table: Table, position: int) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, with NaN for the other cells; and which of those hold a word."""
    grouped = table.decimal is not None  # 1,234 is safe to read only once the user has spoken
    values, words = cells.to_numbers(texts(table, position), table.decimal_mark, grouped)
    # If -999 marks a gap, so does -999.0.
    marks = [float(mark) for mark in table.missing if re.match(cells.PLAIN_NUMBER, mark)]
    return np.where(np.isin(values, marks), np.nan, values), words


def refuse_words(table: Table, position: int, words: np.ndarray) -> None:
    if not words.any():
        return
    first = int(words.argmax())
    word = table.columns[position][first].as_py().strip()
    if not re.match(cells.LIKE_A_NUMBER, word):
        cure = (
            "Correct it; or list it in problem.missing if it marks a gap; or list the column in "
            f"problem.categories if it holds labels.{header_hint(table)}"
        )
    elif re.search(r"[$€£¥₹%()]|-$", word):
        cure = "Save the column as plain numbers, like -12.5, or list it in problem.categories."
    else:
        cure = (
            "Use one decimal mark throughout, and name it with problem.decimal=point or "
            "problem.decimal=comma; the other mark may then group thousands."
        )
    others = f", the first of {words.sum()} such cells" if words.sum() > 1 else ""
    raise UserError(
        f"{table.path}: row {table.row_numbers[first]} has {word[:60]!r} where column "
        f"'{table.names[position]}' needs a number{others}. {cure}"
    )


def as_numbers(table: Table, position: int) -> Reading:
    values, words = numbers(table, position)
    refuse_words(table, position, words)
    return Reading(Column(table.names[position]), values)


def as_labels(table: Table, position: int, verbatim: bool = False) -> Reading:
    """With `verbatim`, NA is a label like any other, and so are both Aa and aa."""
    name = table.names[position]
    if verbatim:
        text = cells.blank_out(table.columns[position], ("", *table.missing))
        groups = [[label] for label in pc.unique(text.drop_null()).to_pylist()]
    else:
        text = texts(table, position)
        groups = cells.spellings(text)
    usual = [group[0] if verbatim else unicodedata.normalize("NFC", group[0]) for group in groups]
    labels = cells.in_order(usual)
    merged = [f"{other!r} as {first!r}" for first, *others in groups for other in others]
    note = (
        f"In column '{name}', read {', '.join(merged[:5])}{' and so on' * (len(merged) > 5)}; "
        "problem.categories keeps spellings apart."
    )
    return Reading(Column(name, labels), cells.to_indices(text, labels), (note,) if merged else ())


def is_numeric(table: Table, position: int) -> bool:
    """Whether at least half of a column is numbers, in which case any words are mistakes."""
    text = texts(table, position).drop_null()
    text = text.take(np.linspace(0, len(text) - 1, min(len(text), 2000), dtype=int))
    text = text.filter(pc.invert(cells.among(pc.utf8_lower(text), cells.GAPS)))
    return 2 * cells.matches(text, cells.LIKE_A_NUMBER).sum() >= len(text)


def is_free_text(table: Table, position: int) -> bool:
    """Whether a column has too many different texts, or too few repeats, to be categories."""
    text = texts(table, position).drop_null()
    different = len(pc.unique(text))
    return (
        different > MOST_LABELS or different == len(text) > 2 or different > max(5, len(text) / 2)
    )


def counts_up(values: np.ndarray) -> bool:
    return len(values) > 2 and bool((np.diff(values) == 1).all())


def is_row_number(name: str, values: np.ndarray) -> bool:
    if re.fullmatch(NAMES_AN_ID, name):
        return bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)
    return bool(re.fullmatch(NAMES_A_COUNTER, name)) and counts_up(values)


def is_constant(values: np.ndarray) -> bool:
    return bool((values == values[:1]).all())


def mostly_empty(table: Table, position: int) -> bool:
    return 2 * texts(table, position).null_count > len(table)


def only_rows(reading: Reading, rows: np.ndarray) -> Reading:
    """The reading for some of its rows, without the labels that only the others had."""
    column, values = reading.column, reading.values[rows]
    if column.labels:
        used, indices = np.unique(values, return_inverse=True)
        column = Column(column.name, tuple(column.labels[int(index)] for index in used))
        values = indices.astype(float)
    return Reading(column, values, reading.notes)


def quoted(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names[:12]) + ", ..." * (len(names) > 12)
