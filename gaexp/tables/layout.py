"""Works out from a file's first rows what separates its cells, and where its header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from gaexp.tables.cells import GAPS, LIKE_A_NUMBER

# In order of preference: a comma may be a decimal mark, and a space part of a name.
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
SAMPLE_ROWS = 200

Row = list[str]
Sample = dict[int, Row]  # the first rows that are not empty, by number


@dataclass(frozen=True)
class Layout:
    names: Row | None  # None if there is no header
    first_row: int  # of the body
    doubt: str = ""  # why this cannot be relied on, and the cure


class Shape:
    """What the body's rows are like, judged by the later ones: titles and headers come first."""

    def __init__(self, rows: Sample) -> None:
        later = later_half(without_comments(rows)) or [[""]]
        self.width = Counter(map(len, reversed(later))).most_common(1)[0][0]
        columns = list(zip(*(row for row in later if len(row) == self.width), strict=True))
        self.used = [i for i, cells in enumerate(columns) if any(cells)]
        self.numeric = [i for i, cells in enumerate(columns) if mostly_numbers(cells)]

    def words(self, row: Row) -> int:
        """How many words the row has where the body has numbers."""
        return sum(is_word(row[i]) for i in self.numeric if i < len(row))

    def is_data(self, row: Row) -> bool:
        return len(row) == self.width and (
            sum(is_number(row[i]) for i in self.numeric) > self.words(row)
        )

    def is_spanned_by(self, row: Row) -> bool:
        """False of a title, even one that a spreadsheet has padded with separators."""
        as_wide = len(row) == self.width or reach(row) == self.used[-1] + 1
        return as_wide and 2 * filled(row) >= len(self.used)

    def headed_by(self, row: Row, number: int, doubt: str = "") -> Layout:
        names = row[: reach(row)]
        return Layout(names + [""] * (self.width - len(names)), number + 1, doubt)


def find_separator(text: str, header: int | None) -> str:
    """The separator under which the text looks most like a table."""
    merits = {}
    for separator in SEPARATORS.values():
        rows = sample(split_lines(text, separator), header)
        shape = Shape(rows)
        if shape.width > 1 and not (separator == " " and is_prose(rows, shape)):
            sound = not find_layout(rows, header).doubt
            merits[separator] = bool(shape.numeric), sound, len(shape.numeric) == shape.width
    return max(merits, key=merits.__getitem__, default="\t")


def is_prose(rows: Sample, shape: Shape) -> bool:
    """Whether the spaces are more likely inside the labels of a single column."""
    return not shape.numeric and any(
        len(row) != shape.width for row in without_comments(rows).values()
    )


def split_lines(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    lines: Iterable[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").rstrip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = 1
    with suppress(csv.Error):  # A quote ran on and on. The full parse will say where.
        for row in reader:
            yield number, row
            number = reader.line_num + 1


def sample(numbered_rows: Iterable[tuple[int, Row]], header: int | None) -> Sample:
    rows: Sample = {}
    count = 0
    for number, row in numbered_rows:
        if number >= (header or 0) and any(cells := [cell.strip() for cell in row]):
            rows[number] = cells
            count += not is_comment(cells)
        if count == SAMPLE_ROWS:
            break
    return rows


def find_layout(rows: Sample, header: int | None) -> Layout:
    """`header` is the number of the row that names the columns, 0 for none, or None to find it."""
    shape, plain = Shape(rows), without_comments(rows)
    if header and header not in rows:
        return Layout(None, 0, f"problem.header is {header}, but that row is empty.")
    if not plain:
        return Layout(None, 0, "The table is empty. Add rows to it.")
    if header:
        names = uncommented(rows[header], shape.width)
        doubt = "" if len(names) > shape.used[-1] else mismatch(header, names, shape)
        return shape.headed_by(names, header, doubt)
    if header == 0:
        return Layout(None, next(n for n, row in plain.items() if len(row) == shape.width))
    if not shape.numeric:  # Nothing tells names from labels, so go by custom.
        first = next((n for n, row in plain.items() if shape.is_spanned_by(row)), min(plain))
        return shape.headed_by(plain[first], first)

    data = [n for n, row in plain.items() if shape.is_data(row)] or [max(plain)]
    start = next((n for n in data if shape.is_spanned_by(plain[n])), data[0])
    above = {n: row for n, row in plain.items() if n < start}
    return best_header(above, shape) or without_plain_header(rows, data[0], shape)


def best_header(above: Sample, shape: Shape) -> Layout | None:
    """Of the rows above the data, the one with most words where the body has numbers."""
    merits = {
        number: (shape.words(row), filled(row))
        for number, row in above.items()
        if shape.is_spanned_by(row) and shape.words(row)
    }
    if not merits:
        return None
    *rivals, best = (number for number, merit in merits.items() if merit == max(merits.values()))
    # An empty row sets a title apart from the table.
    rivals = [n for n in rivals if all(between in above for between in range(n, best))]
    if not rivals:
        return shape.headed_by(above[best], best)
    doubt = (
        f"Rows {rivals[0]} and {best} could each be the header. Set problem.header to the number "
        "of the right one, and put # before any row of units below it."
    )
    return Layout(None, best, doubt)


def without_plain_header(rows: Sample, start: int, shape: Shape) -> Layout:
    """The headers that programs write in their own ways, or else none."""
    above = [number for number in rows if number < start]
    if above and is_comment(row := rows[above[-1]]):  # from NumPy or gnuplot
        names = uncommented(row, shape.width)
        if len(names) == shape.width and shape.words(names):
            return shape.headed_by(names, above[-1])
    elif above and len(row) == shape.width - 1 > 1 and rows[start][0] == "1":  # from R
        return shape.headed_by(["", *row], above[-1])
    if titles := [number for number in above if not is_comment(rows[number])]:
        return Layout(None, start, mismatch(titles[-1], rows[titles[-1]], shape))
    counting = [str(number) for number in range(shape.width)]
    if shape.width > 2 and rows[start] in (counting, ["", *counting[:-1]]):
        doubt = (
            f"Row {start} could be data, or column numbers as pandas writes them. Set "
            f"problem.header=0 if it is data, or problem.header={start} if not."
        )
        return Layout(None, start, doubt)
    return Layout(None, start)


def mismatch(number: int, row: Row, shape: Shape) -> str:
    if len(row) == shape.width:
        return (
            f"Row {number} may or may not be the header. Set problem.header={number} if it is, or "
            "problem.header=0 if there is none."
        )
    return (
        f"Row {number} has {filled(row)} cell(s), but the rows below it have {shape.width}. If it "
        "is a title and there is no header, set problem.header=0. Otherwise give each column one "
        "name, or set problem.separator (to semicolon for a single column)."
    )


def is_comment(row: Row) -> bool:
    return row[0].startswith("#") and row[0] != "#N/A"


def without_comments(rows: Sample) -> Sample:
    if all(re.match(r"#\w", row[0]) for row in later_half(rows)):
        return rows  # here # begins a value, such as a colour
    return {number: row for number, row in rows.items() if not is_comment(row)}


def uncommented(row: Row, width: int) -> Row:
    if row[0] == "#":  # it may be the name of a column of row numbers
        return row if len(row) == width else row[1:]
    return [row[0].lstrip("# "), *row[1:]]


def later_half(rows: Sample) -> list[Row]:
    return list(rows.values())[len(rows) // 2 :]


def filled(row: Row) -> int:
    return sum(map(bool, row))


def reach(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    return max((number for number, cell in enumerate(row, 1) if cell), default=0)


def is_number(cell: str) -> bool:
    return bool(re.match(LIKE_A_NUMBER, cell))


def is_word(cell: str) -> bool:
    return cell.lower() not in GAPS and not is_number(cell)


def mostly_numbers(cells: tuple[str, ...]) -> bool:
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))
