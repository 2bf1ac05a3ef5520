"""Works out from a file's first rows what separates its cells, and where its header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

from gaexp.tables.cells import SPREADSHEET_ERROR, is_number, is_word, name_key

# In order of preference: a comma may be a decimal mark, and a space part of a name.
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_SAMPLE_ROWS = 200

Row = list[str]
Sample = dict[int, Row]  # the first rows that are not empty, by number


@dataclass(frozen=True)
class Layout:
    """A table's header, and the number of the row at which its body starts."""

    names: tuple[str, ...] | None  # None if there is no header
    first_row: int
    doubt: str = ""  # why this cannot be relied on, and the cure


class Shape:
    """What the body's rows are like, judged by the later ones: titles and headers come first."""

    def __init__(self, rows: Sample, separator: str | None = None) -> None:
        """Measure these rows. The separator is None if they come from a workbook."""
        self._spaced = separator == " "
        later = _later_half(self._without_likely_comments(rows)) or [[""]]
        self.width = Counter(map(len, reversed(later))).most_common(1)[0][0]
        columns = list(zip(*(row for row in later if len(row) == self.width), strict=True))
        self.used = [i for i, cells in enumerate(columns) if any(cells)] or [0]
        self.numeric = [i for i, cells in enumerate(columns) if _mostly_numbers(cells)]

    def _without_likely_comments(self, rows: Sample) -> Sample:
        if all(re.match(r"#\w", row[0]) for row in _later_half(rows)):
            return rows  # Here # begins a value, such as a colour.
        plain = {number: row for number, row in rows.items() if not _has_hash(row)}
        widths = set(map(len, _later_half(plain)))
        return {
            number: row
            for number, row in rows.items()
            if number in plain
            or (len(row) in widths and not self._spaced and any(map(is_number, row[1:])))
        }

    def words(self, row: Row) -> int:
        """How many words the row has where the body has numbers."""
        return sum(is_word(row[i]) for i in self.numeric if i < len(row))

    def numbers(self, row: Row) -> int:
        """How many numbers the row has where the body has numbers."""
        return sum(is_number(row[i]) for i in self.numeric if i < len(row))

    def is_data(self, row: Row) -> bool:
        """Whether the row is as wide as the body, and mostly has numbers where the body has."""
        return len(row) == self.width and self.numbers(row) > self.words(row)

    def is_comment(self, row: Row) -> bool:
        """Whether the row begins with # and is not shaped like the body's rows."""
        if not _has_hash(row):
            return False
        if len(row) != self.width or 0 in self.numeric or (self._spaced and row[0] == "#"):
            return True
        if re.match(r"#+\s+\D", row[0]):  # A sentence may hold one number by chance.
            return self.numbers(row) < 2
        return self.words(row) > 0 and self.numbers(row) == 0

    def is_spanned_by(self, row: Row) -> bool:
        """Whether the row fills the table's width. A title does not, even if it is padded."""
        as_wide = len(row) == self.width or _reach(row) == self.used[-1] + 1
        return as_wide and 2 * _filled(row) >= len(self.used)

    def headed_by(self, row: Row, number: int, doubt: str = "") -> Layout:
        """The layout in which this row, of this number, is the header."""
        names = tuple(" ".join(name.split()) for name in row[: _reach(row)])
        return Layout(names + ("",) * (self.width - len(names)), number + 1, doubt)


def find_separator(text: str, header: int | None, preferred: str | None, one_column: bool) -> str:
    """The separator under which the text looks most like a table.

    `preferred` wins a tie. With `one_column`, it may also leave the rows whole, as 1,5 needs.
    """
    merits = {}
    for separator in separators(preferred):
        rows = sample(split_lines(text, separator), header)
        shape = Shape(rows, separator)
        splits = shape.width > 1 and not (separator == " " and _is_prose(rows, shape))
        if splits or (one_column and separator == preferred and shape.numeric):
            sound = not find_layout(rows, shape, header).doubt
            merits[separator] = bool(shape.numeric), sound, len(shape.numeric) == shape.width
    return max(merits, key=merits.__getitem__, default="\t")


def separators(preferred: str | None) -> list[str]:
    """All separators, in order of preference."""
    return sorted(SEPARATORS.values(), key=lambda separator: separator != preferred)


def _is_prose(rows: Sample, shape: Shape) -> bool:
    """Whether the spaces are more likely inside the labels of a single column."""
    return not shape.numeric and any(
        len(row) != shape.width for row in rows.values() if not _has_hash(row)
    )


def split_lines(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    """Each row's cells, with the number of the line on which the row starts."""
    lines: Iterable[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").rstrip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = 1
    with suppress(csv.Error):  # A quote was not closed. The full parse will say where.
        for row in reader:
            yield number, row
            number = reader.line_num + 1


def sample(numbered_rows: Iterable[tuple[int, Row]], header: int | None) -> Sample:
    """The first rows that are not empty, from the header on if its number is known."""
    rows: Sample = {}
    count = 0
    for number, row in numbered_rows:
        if number >= (header or 0) and any(cells := [cell.strip() for cell in row]):
            rows[number] = cells
            count += not _has_hash(cells)
        if count == _SAMPLE_ROWS:
            break
    return rows


def find_named_header(rows: Sample, shape: Shape, names: Sequence[str]) -> int | None:
    """The number of the row that has all these names, and is not below the first row of data."""
    wanted, found = set(map(name_key, names)), None
    for number, row in rows.items() if wanted else ():
        if wanted <= set(map(name_key, row)) and not find_layout(rows, shape, number).doubt:
            found = number
            if shape.is_spanned_by(row) and not _has_hash(row):
                break  # A title or a comment could mention the names above the real header.
        elif shape.is_data(row) and shape.is_spanned_by(row) and not _has_hash(row):
            break
    return found


def find_layout(rows: Sample, shape: Shape, header: int | None) -> Layout:
    """Where the header and the body are.

    `header` is the number of the row that names the columns, 0 for none, or None to find it.
    """
    if header and header not in rows:
        return Layout(None, 0, f"problem.header is {header}, but that row is empty.")
    plain = {number: row for number, row in rows.items() if not shape.is_comment(row)}
    if not plain:
        return Layout(None, 0, "The table is empty. Add rows to it.")
    if header:
        names = _uncommented(rows[header], shape.width)
        doubt = "" if len(names) > shape.used[-1] else _mismatch(header, names, shape)
        return shape.headed_by(names, header, doubt)
    if header == 0:
        return Layout(
            None, next((n for n, r in plain.items() if len(r) == shape.width), min(plain))
        )

    # Above a title or a header, a row that begins with # is a comment whatever its shape.
    top = next((n for n, row in plain.items() if not _has_hash(row)), None)
    if top and not shape.is_data(plain[top]):
        plain = {number: row for number, row in plain.items() if number >= top}
    if not shape.numeric:  # Nothing tells names from labels, so assume a header.
        first = next((n for n, row in plain.items() if shape.is_spanned_by(row)), min(plain))
        return _guessed_header(plain, first, shape)

    first = next((n for n, row in plain.items() if shape.is_data(row)), max(plain))
    full = (n for n, row in plain.items() if shape.is_data(row) and shape.is_spanned_by(row))
    start = next(full, first)
    return _best_header(plain, start, shape) or _without_plain_header(rows, first, shape)


def _best_header(rows: Sample, start: int, shape: Shape) -> Layout | None:
    """Of the rows above the data, the one with most words where the body has numbers."""
    above = {number: row for number, row in rows.items() if number < start}
    merits = {
        number: (shape.words(row), _filled(row))
        for number, row in above.items()
        if shape.is_spanned_by(row) and shape.words(row)
    }
    if not merits:
        return None
    *rivals, best = (number for number, merit in merits.items() if merit == max(merits.values()))
    # An empty row sets a title apart from the table.
    rivals = [n for n in rivals if all(between in above for between in range(n, best))]
    if not rivals:
        return _guessed_header(rows, best, shape)
    doubt = (
        f"Rows {rivals[0]} and {best} could each be the header. Set problem.header to the number "
        "of the right one, and put # before any row of units below it."
    )
    return Layout(None, best, doubt)


def _guessed_header(rows: Sample, number: int, shape: Shape) -> Layout:
    """The layout with this header, which is in doubt if half of its cells are like those below."""
    header = rows[number]
    below = [row for n, row in rows.items() if n > number and row != header]
    columns = zip_longest(*below, fillvalue="")
    alike = sum(map(_is_like_one_of, header, columns))
    doubtful = len(header) == shape.width and 2 * alike >= _filled(header)
    return shape.headed_by(header, number, _mismatch(number, header, shape) if doubtful else "")


def _is_like_one_of(cell: str, others: Sequence[str]) -> bool:
    return _form(cell) in map(_form, others) if is_number(cell) else bool(cell) and cell in others


def _form(cell: str) -> str:
    """Equal for equal labels, for numbers with decimals, and for whole numbers of one length."""
    return re.sub(r"\d", "0", re.sub(r".*[.,].*", "0.0", cell)) if is_number(cell) else cell


def _without_plain_header(rows: Sample, start: int, shape: Shape) -> Layout:
    """The headers that programs write in their own ways, or else none."""
    above = [number for number in rows if number < start]
    if above and _has_hash(row := rows[above[-1]]):  # from NumPy or gnuplot
        names = _uncommented(row, shape.width)
        if len(names) == shape.width and shape.words(names):
            return shape.headed_by(names, above[-1])
    elif above and len(row) == shape.width - 1 > 1 and rows[start][0] == "1":  # from R
        return shape.headed_by(["", *row], above[-1])
    if titles := [number for number in above if not _has_hash(rows[number])]:
        return Layout(None, start, _mismatch(titles[-1], rows[titles[-1]], shape))
    counting = [str(number) for number in range(shape.width)]
    if shape.width > 2 and rows[start] in (counting, ["", *counting[:-1]]):
        doubt = (
            f"Row {start} could be data, or column numbers as pandas writes them. Set "
            f"problem.header=0 if it is data, or problem.header={start} if not."
        )
        return Layout(None, start, doubt)
    return Layout(None, start)


def _mismatch(number: int, row: Row, shape: Shape) -> str:
    if len(row) == shape.width:
        return (
            f"Row {number} may or may not be the header. Set problem.header={number} if it is, or "
            "problem.header=0 if there is none."
        )
    return (
        f"Row {number} has {_filled(row)} cell(s), but the rows below it have {shape.width}. If it "
        "is a title and there is no header, set problem.header=0. Otherwise give each column one "
        "name, or set problem.separator (to semicolon for a single column)."
    )


def _has_hash(row: Row) -> bool:
    return row[0].startswith("#") and not re.match(SPREADSHEET_ERROR, row[0])


def _uncommented(row: Row, width: int) -> Row:
    if row[0] == "#":  # It may be the name of a column of row numbers.
        return row if len(row) == width else row[1:]
    return [row[0].lstrip("# "), *row[1:]]


def _later_half(rows: Sample) -> list[Row]:
    return list(rows.values())[len(rows) // 2 :]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _reach(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    return max((number for number, cell in enumerate(row, 1) if cell), default=0)


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    others = [cell for cell in cells if not is_number(cell)]
    return len(cells) - len(others) >= max(1, sum(map(is_word, others)))
