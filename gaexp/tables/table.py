"""A user's table as cells of text, whichever kind of file it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from gaexp.tables.cells import name_key
from gaexp.tables.decimals import Notation
from gaexp.tables.declarations import Declared
from gaexp.tables.description import TableFormat

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    """A file's cells as written, without its titles, comments and empty rows."""

    header: tuple[str, ...] | None  # as written, so a name may be empty
    columns: tuple[pa.ChunkedArray, ...]  # of strings
    row_numbers: np.ndarray  # as an editor or a spreadsheet shows them
    notes: tuple[str, ...] = ()
    path: str = "The command line"  # what messages call the table
    declared: Declared = field(default_factory=Declared)
    notation: Notation = field(default_factory=Notation)
    missing: tuple[str, ...] = ()  # the user's own marks for a missing cell
    separator: str | None = None
    encoding: str | None = None  # None for UTF-8
    header_option: int | None = None  # problem.header, if the user gave it
    # Where a spreadsheet shows the first cell below the header, counted from 1.
    first_row: int = 2
    first_column: int = 1
    # The results of `once_per_column` functions. A copy of the table starts without any.
    known: dict[tuple[Callable, int], Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        """The number of rows below the header."""
        return len(self.row_numbers)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The columns' names. One without a name is called column_1, column_2 and so on."""
        header = self.header or [""] * len(self.columns)
        return tuple(name or f"column_{number}" for number, name in enumerate(header, 1))

    @cached_property
    def _positions_by_key(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(name_key(name), []).append(position)
        return positions

    def positions_of(self, name: str) -> list[int]:
        """The columns with exactly this name, or else those that differ only in case or spacing."""
        alike = self._positions_by_key.get(name_key(name), [])
        return [position for position in alike if self.names[position] == name] or alike

    @property
    def format(self) -> TableFormat:
        """How this table was read, for a model to remember."""
        return TableFormat(
            decimal=self.notation.decimal,
            missing=self.missing,
            thousands=self.notation.thousands,
            separator=self.separator,
            encoding=self.encoding,
            header=self.header_option,
            names=self.names,
            first_row=self.first_row,
            first_column=self.first_column,
        )

    def keep(self, rows: np.ndarray) -> "Table":
        """The table with only the rows for which the mask is true."""
        if rows.all():
            return self
        count = int(rows.sum())
        if rows[:count].all():  # As with empty lines at the end of a file, nothing need be copied.
            columns = tuple(column[:count] for column in self.columns)
        else:
            mask = pa.array(rows)
            columns = tuple(column.filter(mask) for column in self.columns)
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    def noting(self, note: str) -> "Table":
        """The table with one more note for the user."""
        return replace(self, notes=(*self.notes, note))

    def without(self, rows: np.ndarray, reason: str) -> "Table":
        """The table without the rows for which the mask is true, and with a note that says why."""
        if not rows.any():
            return self
        return self.keep(~rows).noting(f"Left out {name_rows(self.row_numbers[rows])}: {reason}.")


def once_per_column(function: Callable[[Table, int], T]) -> Callable[[Table, int], T]:
    """Make a function of a table and a column's position keep its results in the table."""

    @wraps(function)
    def cached(table: Table, position: int) -> T:
        if (function, position) not in table.known:
            table.known[function, position] = function(table, position)
        return table.known[function, position]

    return cached


def name_rows(numbers: Sequence[int] | np.ndarray) -> str:
    """Rows named for a message, such as 'row 5', 'rows 5, 9' or 'rows 5, 9, ... (40 in all)'."""
    listed = ", ".join(map(str, numbers[:12]))
    more = f", ... ({len(numbers)} in all)" if len(numbers) > 12 else ""
    return f"row{'s' * (len(numbers) > 1)} {listed}{more}"
