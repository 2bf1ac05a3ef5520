"""Finds a table's columns by name, and decides what each is: numbers, labels, or no input."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaexp.errors import UserError, suggest
from gaexp.tables import cells
from gaexp.tables.description import Column
from gaexp.tables.table import Table, once_per_column

MOST_LABELS = 50  # a column with more is free text, unless the user names it
_FEW_LABELS = 5  # so few different texts are categories even if they seldom repeat
_FEW_CELLS = 10  # too few to test whether the target depends on a column
_MOST_UNITS = 3  # in one column of measurements, such as g, kg and t
_SAMPLE_CELLS = 2000  # from all over a column, to decide whether it holds numbers
# Values alone never mark a row number: a = 1, 2, 3 ... may be the input of a law.
_NAMES_AN_ID = r"(?i:|#|id|idx|index|row[ _.]?(name|num|number|no|id)?s?|unnamed: \d+|.+[ _.]id)"
_NAMES_AN_ID += r"|.*[a-z]I[dD]"
_NAMES_A_COUNTER = r"(?i)(.+[ _.])?(no|nr|№)\.?|obs|observation|record|sample|case|serial"
_CODE = r"^[A-Za-z#]*\d[\w/-]*$"
# Such as 33.8 kg, 9.8 m/s2, <0.5 or USD 12.50. A word before a whole number is more often a name.
_NUMBER_WITH_UNIT = (
    r"^([<>≤≥~≈]=?\s?[+−-]?\d[\d.,]*|[A-Z]{3} [+−-]?\d[\d.,]*[.,]\d+"
    r"|[+−-]?\d[\d.,]*\s?[^\d\s.,:/+-][^\d\s]{0,11}\d?)$"
)


@dataclass(frozen=True)
class Reading:
    """One column of a table, as numbers or as indices into its labels."""

    column: Column
    values: np.ndarray  # numbers or label indices; NaN where missing
    notes: tuple[str, ...] = ()

    @property
    def known(self) -> np.ndarray:
        """The values that are neither missing nor infinite."""
        return self.values[np.isfinite(self.values)]


def find(table: Table, name: str) -> int:
    """The position of a column. An exact name wins; else letter case and spacing are ignored."""
    found = table.positions_of(name)
    if len(found) > 1:
        raise UserError(
            f"{table.path}: columns {found[0] + 1} and {found[1] + 1} are both named '{name}'. "
            "Rename one of them."
        )
    if not found:
        cure = f"Write several as [{name}]." if "," in name else suggest(name, table.names)
        raise UserError(f"{table.path} has no column '{name}'. {cure}{_header_hint(table)}")
    return found[0]


def select(table: Table, choice: str | int) -> int:
    """The position of a column that is given by name, or by number: 1 the first, -1 the last."""
    if not re.fullmatch(r"-?\d+", str(choice)) or str(choice) in table.names:
        return find(table, str(choice))
    number, count = int(choice), len(table.names)
    if not 1 <= abs(number) <= count:
        raise UserError(
            f"{table.path} has no column {number}. Give a name, a number from 1 to {count}, or -1 "
            f"for the last.{_header_hint(table)}"
        )
    return number - 1 if number > 0 else count + number


def _header_hint(table: Table) -> str:
    if table.header:
        return ""
    return f" No header was found; if there is one, set problem.header={table.row_numbers[0]}."


@once_per_column
def texts(table: Table, position: int) -> pa.ChunkedArray:
    """A column's cells without their padding, and null where they are missing."""
    column = table.columns[position]
    text = cells.blank_out(column, (*cells.MISSING, *table.missing))
    if text.null_count and cells.are_two_letter_codes(text):  # NA is North America or Namibia
        marks = [mark for mark in cells.MISSING if mark != "NA"]
        return cells.blank_out(column, (*marks, *table.missing))
    return text


@once_per_column
def numbers(table: Table, position: int) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, with NaN for the other cells; and which of those hold a word."""
    decimal, thousands = table.notation
    values, words = cells.to_numbers(texts(table, position), decimal or ".", thousands)
    # If -999 marks a missing cell, so does -999.0.
    marks = [float(mark) for mark in table.missing if re.match(cells.PLAIN_NUMBER, mark)]
    return np.where(np.isin(values, marks), np.nan, values), words


def _refuse_words(table: Table, position: int, words: np.ndarray) -> None:
    if not words.any():
        return
    first = int(words.argmax())
    word = table.columns[position][first].as_py().strip()
    # Labels that hardly repeat would leave the model unable to predict any other row.
    otherwise = (
        "leave the column out by naming the others in problem.inputs"
        if is_free_text(table, position) and len(table) > _FEW_LABELS
        else "list the column in problem.categories if it holds labels"
    )
    shown = repr(word[:60])
    if word == cells.UNCALCULATED:
        shown = "a formula without a saved result"
        cure = "Open the workbook in a spreadsheet program and save it, which stores the results."
    elif re.match(_NUMBER_WITH_UNIT, word) or (
        cells.is_number(word) and re.search(r"[$€£¥₹%()]|-$", word)
    ):
        cure = f"Save the column as plain numbers, like -12.5, in one unit; or {otherwise}."
    elif cells.is_number(word):
        cure = (
            "Use one decimal mark throughout, and name it with problem.decimal=point or "
            "problem.decimal=comma; the other mark may then group thousands."
        )
    else:
        cure = (
            f"Correct it; or list it in problem.missing if it marks a gap; or {otherwise}."
            f"{_header_hint(table)}"
        )
        if first == 0 and table.header:
            cure += " If that row gives the units, put # before it."
    others = f", the first of {words.sum()} such cells" if words.sum() > 1 else ""
    raise UserError(
        f"{table.path}: row {table.row_numbers[first]} has {shown} where column "
        f"'{table.names[position]}' needs a number{others}. {cure}"
    )


def as_numbers(table: Table, position: int) -> Reading:
    """The column as numbers. Raises a UserError that names the first cell with a word."""
    values, words = numbers(table, position)
    _refuse_words(table, position, words)
    return Reading(Column(table.names[position]), values)


def as_labels(table: Table, position: int, verbatim: bool = False) -> Reading:
    """The column as labels. With `verbatim`, NA is one, and no two spellings are merged."""
    name = table.names[position]
    if verbatim:
        text = cells.blank_out(table.columns[position], ("", *table.missing))
        groups = [[label] for label in pc.unique(text.drop_null()).to_pylist()]
    else:
        text = texts(table, position)
        groups = cells.spellings(text)
    usual = [group[0] if verbatim else unicodedata.normalize("NFC", group[0]) for group in groups]
    labels = cells.in_order(usual)
    index = {label: float(number) for number, label in enumerate(labels)}
    indices = {
        each: index[label] for label, group in zip(usual, groups, strict=True) for each in group
    }

    notes = []
    if merged := [f"{other!r} as {first!r}" for first, *others in groups for other in others]:
        notes.append(
            f"In column '{name}', read {', '.join(merged[:5])}{' and so on' * (len(merged) > 5)}; "
            "problem.categories keeps spellings apart."
        )
    if not verbatim and "NA" in labels:
        notes.append(f"In column '{name}', NA is a code; problem.missing=NA makes it a gap.")
    if not verbatim and (apart := _differing_in_case(labels)):
        notes.append(f"In column '{name}', letter case tells {quoted(apart)} apart.")
    return Reading(Column(name, labels), cells.look_up(text, indices), tuple(notes))


def _differing_in_case(labels: Sequence[str]) -> list[str]:
    keys = list(map(cells.label_key, labels))
    counts = Counter(keys)
    return [label for label, key in zip(labels, keys, strict=True) if counts[key] > 1]


@once_per_column
def is_numeric(table: Table, position: int) -> bool:
    """Whether a column is meant to hold numbers, in which case any words in it are mistakes.

    At least half of its cells are numbers, or measurements such as 33.8 kg.
    """
    text = texts(table, position).drop_null()
    if len(text) > _SAMPLE_CELLS:
        text = text.take(np.linspace(0, len(text) - 1, _SAMPLE_CELLS, dtype=int))
    if cells.are_plain_numbers(text):
        return True
    text = text.filter(pc.invert(cells.among(pc.utf8_lower(text), cells.GAPS)))
    plain = cells.matches(text, f"{cells.LIKE_A_NUMBER}|^{cells.UNCALCULATED}$")
    if 2 * plain.sum() >= len(text):
        return True
    measured = text.filter(cells.matches(text, _NUMBER_WITH_UNIT) & ~plain).to_pylist()
    if 2 * (plain.sum() + len(measured)) < len(text) or not is_free_text(table, position):
        return False
    # Ids such as 12A have many endings, or else are whole numbers that never repeat.
    units = {re.sub(r"[\d\s.,+−-]", "", cell) for cell in measured}
    fractions = any(re.search(r"\d[.,]\d|\d\s", cell) for cell in measured)
    return len(units) <= _MOST_UNITS and (fractions or len(set(measured)) < len(measured))


def is_mixed_id(table: Table, position: int) -> bool:
    """Whether the column holds ids of which only some are numbers, such as 7, 8A and 9."""
    text = texts(table, position).drop_null()
    words = numbers(table, position)[1].sum()
    if not words or len(pc.unique(text)) < len(text):
        return False
    if re.fullmatch(_NAMES_AN_ID, table.names[position]):
        return True
    # One or two such cells are more likely typing mistakes in a column of measurements.
    return words >= max(3, len(text) / 20) and bool(cells.matches(text, _CODE).all())


def is_free_text(table: Table, position: int) -> bool:
    """Whether a column has too many different texts, or too few repeats, to be categories."""
    text = texts(table, position).drop_null()
    different = len(pc.unique(text))
    return (
        different > MOST_LABELS
        or different == len(text) > 2
        or different > max(_FEW_LABELS, len(text) / 2)
    )


def counts_up(values: np.ndarray) -> bool:
    """Whether each value is one more than the one before."""
    return len(values) > 2 and bool((np.diff(values) == 1).all())


def is_row_number(name: str, values: np.ndarray) -> bool:
    """Whether both the name and the values are those of a row number or an id."""
    if re.fullmatch(_NAMES_AN_ID, name):
        return bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)
    return bool(re.fullmatch(_NAMES_A_COUNTER, name)) and counts_up(values)


def is_constant(values: np.ndarray) -> bool:
    """Whether all the values are the same."""
    return bool((values == values[:1]).all())


def is_too_empty(table: Table, position: int) -> bool:
    """Whether a column is mostly missing, and the rest is too little or too untidy to test."""
    filled, untidy = len(table) - texts(table, position).null_count, False
    if is_numeric(table, position):  # then a cell such as "-" is a gap too
        values, words = numbers(table, position)
        filled, untidy = (np.isfinite(values) | words).sum(), bool(words.any())
    return 2 * filled < len(table) and (filled < _FEW_CELLS or untidy)


def only_rows(reading: Reading, rows: np.ndarray) -> Reading:
    """The reading for the rows of a mask, without the labels that only the others had."""
    column, values = reading.column, reading.values if rows.all() else reading.values[rows]
    if column.labels:
        used, indices = np.unique(values, return_inverse=True)
        column = Column(column.name, tuple(column.labels[int(index)] for index in used))
        values = indices.astype(float)
    return Reading(column, values, reading.notes)


def quoted(names: Sequence[str]) -> str:
    """The first few names, in quotes, for a message."""
    return ", ".join(f"'{name}'" for name in names[:12]) + ", ..." * (len(names) > 12)
