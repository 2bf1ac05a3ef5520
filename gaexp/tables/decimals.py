"""Decides whether a table's decimal mark is the point or the comma."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gaexp.errors import UserError
from gaexp.tables.cells import GROUP_MARKS, matches
from gaexp.tables.description import TableFormat

# The decimal mark that usually goes with a separator. "=" stands for NAME=VALUE in a command.
_USUAL_MARKS: dict[str | None, str] = {",": ".", "=": ".", ";": ","}
_SAMPLE_ROWS = 10_000


class Notation(NamedTuple):
    """How a table writes its numbers."""

    decimal: str | None = None  # None if no cell has a point or a comma
    thousands: bool = False  # whether digits may be grouped, as in 1,234.5


class _Evidence(NamedTuple):
    certain: int  # cells in which the mark can only be a decimal mark, such as 1.25
    ambiguous: str  # a cell in which it could also group thousands, such as 1.250


def find_notation(
    columns: Sequence[pa.ChunkedArray],
    separator: str | None,
    given: str | None,
    training: TableFormat,
) -> Notation:
    """The notation that the user gave, or else the cells show, or else the training table had.

    Raises a UserError if a cell such as 1.013 could still be about one or about a thousand.
    """
    if given:
        return Notation(given, thousands=True)
    commas = _evidence(columns, ",")
    points = _evidence([column[:_SAMPLE_ROWS] for column in columns], ".")
    if commas.certain or not points.certain:
        points = _evidence(columns, ".")
    remembered = Notation(training.decimal, training.thousands)

    if commas.certain or points.certain:
        shown = "," if commas.certain > points.certain else "."
        if shown == training.decimal:
            return remembered
        if training.thousands and (cell := (commas if shown == "," else points).ambiguous):
            raise _ambiguous(cell, training)
        return Notation(shown)

    usual = _USUAL_MARKS.get(separator)
    if training.decimal and (separator == training.separator or usual in (None, training.decimal)):
        return remembered
    if points.ambiguous and (usual != "." or training.thousands):
        raise _ambiguous(points.ambiguous, training)
    return Notation("." if points.ambiguous else None)


def _evidence(columns: Sequence[pa.ChunkedArray], mark: str) -> _Evidence:
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    cells = pc.utf8_trim_whitespace(cells.filter(pc.match_substring(cells, mark)))
    whole_part = rf"\d*|\d{{1,3}}([{GROUP_MARKS.replace(mark, '')}]\d{{3}})+"
    cells = cells.filter(matches(cells, rf"(?i)^[+−-]?({whole_part})[{mark}]\d+(e[+-]?\d+)?$"))
    in_threes = matches(cells, rf"^[+−-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$")
    example = cells[int(in_threes.argmax())].as_py() if in_threes.any() else ""
    return _Evidence(int((~in_threes).sum()), example)


def _ambiguous(cell: str, training: TableFormat) -> UserError:
    mark, name, other = (".", "point", "comma") if "." in cell else (",", "comma", "point")
    otherwise = "; or save this file in the form of the training file" if training.names else ""
    return UserError(
        f"A number such as {cell} could have decimals, or could mean {cell.replace(mark, '')}. "
        f"Set problem.decimal={name} for the first reading, or problem.decimal={other} for the "
        f"second{otherwise}."
    )
