"""The columns that say how a table's rows count: problem.group, .order and .weight."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gaexp.errors import UserError
from gaexp.problems.dates import are_dates, rank_dates
from gaexp.problems.rows import count, number_rows
from gaexp.tables import columns
from gaexp.tables.cells import GAPS
from gaexp.tables.columns import Reading, quoted
from gaexp.tables.description import Column
from gaexp.tables.reading import as_list
from gaexp.tables.roles import positions
from gaexp.tables.table import Table, once_per_column

_NAMES_A_GROUP_ID = r"(?i:(.+[ _.])?(id|no|nr|code|key)\.?)|.*[a-z]I[dD]"
_LETTER_OR_DIGIT = re.compile(r"\w")


@dataclass(frozen=True)
class RowKeys:
    """One file's group, order and weight columns, as numbers with NaN in their gaps.

    Each list is empty if its key is not set, or if a test file lacks the column.
    """

    group: list[Reading]
    order: list[Reading]
    weight: list[Reading]

    @property
    def readings(self) -> list[Reading]:
        """All the columns. A row needs a value in each."""
        return [*self.group, *self.order, *self.weight]

    def only_rows(self, rows: np.ndarray) -> "RowKeys":
        """Return the keys of the marked rows."""
        keys = self.group, self.order, self.weight
        return RowKeys(*([columns.only_rows(reading, rows) for reading in key] for key in keys))

    def arrays(self) -> tuple[np.ndarray | None, np.ndarray | None, np.ndarray | None]:
        """Return the weights, groups and order, as Rows takes them."""
        weights, order = (one[0].values if one else None for one in (self.weight, self.order))
        return weights, number_rows(stacked(self.group)) if self.group else None, order


def stacked(readings: Sequence[Reading]) -> np.ndarray:
    """Return the readings' values as rows × columns."""
    return np.column_stack([reading.values for reading in readings])


def read_keys(
    tables: Sequence[Table],
    group: Sequence[str | int] | str | int | None,
    order: str | int | None,
    weight: str | int | None,
    verbatim: Collection[int],
) -> list[RowKeys]:
    """Read the keys of the training table and of any test table, on scales that they share."""
    first = tables[0]
    keys = [RowKeys([], [], []) for _ in tables]
    for key, choice in ("group", group), ("order", order), ("weight", weight):
        chosen = positions(first, key, as_list(choice))
        names = [first.names[position] for position in chosen]
        having = [table for table in tables if all(map(table.positions_of, names))]
        for position, name in zip(chosen, names, strict=True):
            places = [(table, columns.find(table, name)) for table in having]
            if key == "weight":
                values = [_weights(*place) for place in places]
            elif key == "order":
                values = _times(places)
            else:
                values = _group_values(places, position in verbatim)
            for table_keys, each in zip(keys, values, strict=False):
                getattr(table_keys, key).append(Reading(Column(name), each))
    return keys


def not_inputs(
    table: Table, keys: RowKeys, named: Collection[int], targets: Collection[int]
) -> list[int]:
    """Return the positions of the keys that are no inputs: weights, dates, and ids of groups.

    A column that measures a group, such as a hull's length, stays. So does any `named` input.
    """
    group, order, weight = (
        [columns.find(table, reading.column.name) for reading in readings]
        for readings in (keys.group, keys.order, keys.weight)
    )
    dates = [position for position in order if _holds_dates(table, position)]
    if dates and dates[0] in named:
        raise UserError(
            f"'{table.names[dates[0]]}' holds dates, which cannot be an input. Take it out of "
            "problem.inputs, and add a column of numbers, such as the days since the start."
        )
    ids = [
        position
        for position, reading in zip(group, keys.group, strict=True)
        if position not in order and _is_id(table, position, reading, keys.group)
    ]
    if len({*ids, *dates, *weight, *targets}) == len(table.names):
        ids = []  # there is nothing else to learn from, so they must be measurements
    return [position for position in (*ids, *dates, *weight) if position not in named]


def describe_keys(keys: RowKeys, inputs: Collection[str]) -> list[str]:
    """Return a note on each key that is set: what it does, and whether it is an input too."""
    groups = number_rows(stacked(keys.group)).max() + 1 if keys.group else 0
    effects = (
        (
            keys.group,
            f"Rows are grouped by {{}}, and no split divides any of the {count(groups, 'group')}.",
        ),
        (keys.order, "Held-out rows come later in {} than training rows."),
        (keys.weight, "Rows are weighted by {}."),
    )
    notes = []
    for readings, effect in effects:
        if not (names := [reading.column.name for reading in readings]):
            continue
        used = [name for name in names if name in inputs]
        if len(names) == 1:
            role = "It is an input too." if used else "It is not an input."
        elif len(used) in (0, len(names)):
            role = "They are inputs too." if used else "They are not inputs."
        else:
            role = f"Of these, the inputs include only {quoted(used)}."
        notes.append(f"{effect.format(quoted(names))} {role}")
    return notes


def _weights(table: Table, position: int) -> np.ndarray:
    values = columns.as_numbers(table, position).values
    if (values < 0).any():
        row = (values < 0).argmax()
        raise UserError(
            f"{table.path}: row {table.row_numbers[row]} has the weight {values[row]:g} in "
            f"'{table.names[position]}'. A weight cannot be negative. Correct it, or list it in "
            "problem.missing if it marks a gap."
        )
    return values


@once_per_column
def _holds_dates(table: Table, position: int) -> bool:
    texts = (text.as_py() for text in columns.texts(table, position).drop_null())
    filled = (text for text in texts if text.lower() not in GAPS)
    name = f"problem.order: '{table.names[position]}'"
    return not columns.is_numeric(table, position) or are_dates(filled, name)


def _times(places: list[tuple[Table, int]]) -> list[np.ndarray]:
    """Return the order column of each table as numbers. Dates become their ranks in all tables."""
    table, position = places[0]
    if not _holds_dates(table, position):
        return [columns.as_numbers(*place).values for place in places]
    texts = [columns.texts(*place).to_pylist() for place in places]
    # A cell such as "-" is a gap.
    dates = [text for part in texts for text in part if text and _LETTER_OR_DIGIT.search(text)]
    ranks = rank_dates(dates, f"problem.order: '{table.names[position]}'")
    rank = dict(zip(dates, ranks, strict=True))
    return [np.array([rank.get(text, np.nan) for text in part], float) for part in texts]


def _group_values(places: list[tuple[Table, int]], verbatim: bool) -> list[np.ndarray]:
    """Return a group column of each table as numbers, which are equal for equal labels."""
    numbers = [columns.numbers(*place) for place in places]
    if not verbatim and not any(words.any() for _, words in numbers):
        return [values for values, _ in numbers]
    code: dict[str, int] = {}
    coded = []
    for table, position in places:
        reading = columns.as_labels(table, position, verbatim)
        labels = [label if verbatim else label.casefold() for label in reading.column.labels]
        codes = np.array([*(code.setdefault(label, len(code)) for label in labels), np.nan])
        coded.append(codes[np.nan_to_num(reading.values, nan=-1).astype(int)])
    return coded


def _is_id(table: Table, position: int, reading: Reading, group: list[Reading]) -> bool:
    """Whether a column of the group only names it, and so says nothing about a new group."""
    levels = np.unique(reading.known)
    keys = stacked(group)
    names_each_group = (
        len(levels) == number_rows(keys[np.isfinite(keys).all(axis=1)]).max(initial=-1) + 1
    )
    if re.fullmatch(_NAMES_A_GROUP_ID, table.names[position]):
        return True
    if columns.numbers(table, position)[1].any():
        return names_each_group
    # Measurements have fractions, or are round as in 300, 350, 400.
    if (levels % 1).any() or np.gcd.reduce(np.diff(levels).clip(max=2**53).astype(np.int64)) != 1:
        return False
    return names_each_group and (len(group) == 1 or columns.counts_up(levels))
