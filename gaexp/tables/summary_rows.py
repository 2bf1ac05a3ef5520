"""Finds the rows that summarise other rows, such as totals, means and standard deviations.

Arithmetic reveals them in any language. A row counts as a summary if its numbers equal a statistic
of the other rows, and a row of data would be unlikely to do so by chance.
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache, reduce
from operator import add

import numpy as np

from gaexp.tables import cells, columns
from gaexp.tables.table import Table

_MOST_ROWS = 12  # in one block of summary rows
_MOST_COLUMNS = 20  # that are examined, of numbers and of text each
_ROWS_PER_BATCH = 20_000  # so that no copy of a large table is made
_LONGEST_GROUP = 5000  # rows above a subtotal
# The greatest chance of a coincidence that is accepted, with and without an unusual label.
_CHANCE_IF_LABELLED, _CHANCE = 0.005, 1e-4
_CHANCE_IN_PAIRS = 0.1  # for each of two labelled rows, such as a minimum and a maximum
_NEEDS_A_LABEL = 2 * _CHANCE  # for a row that fits the pattern of the data as well
_SUMMARY_WORD = r"(?i)((grand )?totals?|sum|mean|average):?"


@dataclass(frozen=True)
class _Moments:
    """Each column's running totals, so that a few more rows can be added cheaply."""

    count: np.ndarray
    total: np.ndarray
    squares: np.ndarray  # of the distances from the mean
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "_Moments":
        known = np.isfinite(values)
        count, total = known.sum(axis=0), values.sum(axis=0, where=known)
        squares = np.square(values - total / np.maximum(count, 1)).sum(axis=0, where=known)
        low = values.min(axis=0, where=known, initial=np.inf)
        return cls(count, total, squares, low, values.max(axis=0, where=known, initial=-np.inf))

    @property
    def mean(self) -> np.ndarray:
        return self.total / np.maximum(self.count, 1)

    def __add__(self, other: "_Moments") -> "_Moments":
        count = self.count + other.count
        between = (self.mean - other.mean) ** 2 * self.count * other.count / np.maximum(count, 1)
        return _Moments(
            count,
            self.total + other.total,
            self.squares + other.squares + between,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )


@dataclass(frozen=True)
class _Body:
    """Rows of data, against which a possible summary row is compared."""

    table: Table
    values: np.ndarray  # of the whole table's numeric columns
    rows: np.ndarray  # positions in the table, with those nearest to the possible summary last
    moments: _Moments

    @cached_property
    def _last_decimal(self) -> np.ndarray:
        """The place of each column's last decimal, or 0 if it has whole numbers."""
        places = np.min([_last_decimal_places(row) for row in self.values[self.rows[-20:]]], axis=0)
        return np.where(places < 1, places, 0)

    @property
    def _rounding(self) -> np.ndarray:
        """How far off a mean may be, if it was computed before the rows of data were rounded."""
        return self._last_decimal / np.sqrt(self.moments.count)

    def is_labelled(self, row: int, block: np.ndarray) -> bool:
        """Whether the row has a label, or lacks one, in a way that no row of data does."""
        nearest = self.rows[-200:]
        for column in self.table.columns[:_MOST_COLUMNS]:
            text, others = column[row].as_py().strip(), column.take(nearest).to_pylist()
            others = {other.strip() for other in others}
            # In a column of numbers, another number or a gap is ordinary; 25% is a quartile's name.
            ordinary = not cells.is_word(text) and not text.endswith("%")
            if text in others or (ordinary and not all(map(cells.is_word, others - {""}))):
                continue
            if text and [each.strip() for each in column.take(block).to_pylist()].count(text) > 1:
                continue  # The rows of a rare category share their label.
            if 2 * len(others) <= len(nearest) or _pattern(text) not in map(_pattern, others):
                return True
        return False

    def chances(self, row: int) -> tuple[float, float]:
        """How likely a row of data is to equal a statistic as closely as this row does.

        The first chance is for sums, means and spreads. The second also covers the minimum, the
        maximum, the median and the count, which a row of data often equals. A chance is infinite
        if the row equals none of its statistics.
        """
        m, values = self.moments, self.values[row]
        filled = np.isfinite(values) & (m.count > 1)
        if not filled.any():
            return np.inf, np.inf
        last_decimal, rounding = self._last_decimal, self._rounding
        tolerance = _last_decimal_places(values) / 2 + 1e-12 * np.abs(values)

        def chance(statistic: np.ndarray, rounding: np.ndarray | float = rounding) -> float:
            if not (np.abs(values - statistic) <= tolerance + rounding)[filled].all():
                return np.inf
            return self._chance_of(values, tolerance + rounding, filled)

        variance = m.squares / (m.count - 1)
        spreads = variance, np.sqrt(variance), np.sqrt(m.squares / m.count)
        strong = min(map(chance, (m.mean, *spreads, np.sqrt(variance / m.count))))
        # A row of totals often has other figures, such as averages, in some of its columns.
        summed = filled & (np.abs(values - m.total) <= tolerance + rounding * m.count)
        beyond = summed & ((values < m.low) | (values > m.high))
        if beyond.any():
            averaged = filled & ~summed & (np.abs(values - m.mean) <= tolerance + rounding)
            slack = tolerance + rounding * np.where(averaged, 1, m.count)
            total = self._chance_of(values, slack, beyond | averaged)
            explained = 2 * beyond.sum() >= filled.sum() or ((summed | averaged) == filled).all()
            # In a series of doublings or dilutions, each row is about the sum of the smaller ones.
            doubled = np.abs(values - 2 * self.values[self.rows[-1]]) <= tolerance + last_decimal
            sure = explained and not doubled[beyond].all()
            strong = min(strong, total if sure else max(total, _NEEDS_A_LABEL))
        weak = min(strong, *(chance(exact, 0) for exact in (m.low, m.high, m.count)))
        used = np.flatnonzero(filled).tolist()
        central = (self._may_be_median(i, values[i], tolerance[i]) for i in used)
        if weak == np.inf and all(central) and self.is_labelled(row, np.array([row])):
            weak = chance(np.ma.median(np.ma.masked_invalid(self.values[self.rows]), 0).filled(0))
        return strong, weak

    def _may_be_median(self, column: int, value: float, tolerance: float) -> bool:
        """Whether at most half of the column is on either side. This is quicker than sorting."""
        cells = self.values[self.rows, column]
        distances = cells[np.isfinite(cells)] - value
        reach = 2 * (tolerance + self._rounding[column])
        return 2 * max((distances > reach).sum(), (distances < -reach).sum()) <= len(distances)

    def _chance_of(self, values: np.ndarray, tolerance: np.ndarray, used: np.ndarray) -> float:
        """The chance that a row of data comes this close to the values in the `used` columns."""
        m = self.moments
        near = np.abs(self.values[self.rows] - values) <= tolerance
        if repeats := near[:, used].all(axis=1).mean():
            return max(repeats, _NEEDS_A_LABEL)
        span = np.maximum(m.high, values) - np.minimum(m.low, values)
        return float(np.clip(2 * tolerance / span, near.mean(axis=0), 1)[used].prod())

    def is_summarised_by(self, block: np.ndarray) -> bool:
        """Whether one of the rows is surely a summary, and none of them is an ordinary row."""
        certain = matched = False
        for row in block.tolist():
            strong, weak = self.chances(row)
            if weak == np.inf and row == block[0]:
                return False
            if self.is_labelled(row, block):
                # One row of data may tie for an extreme, but two with new labels hardly do.
                likely = strong <= _CHANCE_IF_LABELLED or weak <= _CHANCE
                certain |= len(self.rows) >= 3 and (
                    likely or (matched and weak <= _CHANCE_IN_PAIRS)
                )
                matched |= weak <= _CHANCE_IN_PAIRS
            elif weak <= _CHANCE:
                certain |= strong <= _CHANCE and len(self.rows) >= 5
            else:
                return False
        return certain


def without_summary_rows(table: Table) -> Table:
    """The table without its summary rows: at the bottom, at the top, or below each group."""
    values = _numeric_columns(table)
    rows = np.arange(len(table))
    with np.errstate(all="ignore"):
        rows = np.delete(rows, _subtotals(table, values))
        rows = _without_last_block(table, values, rows)
        rows = _without_last_block(table, values, rows[::-1])
    summaries = np.ones(len(table), bool)
    summaries[rows] = False
    return _without_named_total(table.without(summaries, "a summary of other rows"))


def _numeric_columns(table: Table) -> np.ndarray:
    """The first numeric columns, as rows × columns, without a leading column of row numbers."""
    values: list[np.ndarray] = []
    for position in range(len(table.columns)):
        if len(values) < _MOST_COLUMNS and columns.is_numeric(table, position):
            numbers, _ = columns.numbers(table, position)
            if position > 0 or not columns.counts_up(numbers[np.isfinite(numbers)][:1000]):
                values.append(numbers)
    return np.array(values).reshape(len(values), len(table)).T


def _without_last_block(table: Table, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The rows without the longest block at their end that summarises the rest."""
    first = max(len(rows) - _MOST_ROWS, (len(rows) + 1) // 2)
    batches = np.array_split(rows[:first], 1 + first // _ROWS_PER_BATCH)
    moments = reduce(add, (_Moments.of(np.asfortranarray(values[batch])) for batch in batches))
    for end in range(first, len(rows)):
        if _Body(table, values, rows[:end], moments).is_summarised_by(rows[end:]):
            return rows[:end]
        moments += _Moments.of(values[rows[end : end + 1]])
    return rows


def _subtotals(table: Table, values: np.ndarray) -> list[int]:
    """The rows that summarise the group above them, if at least two groups have such rows."""
    blocks: list[range] = []
    start = 0
    while block := _next_subtotal(table, values, start):
        blocks.append(block)
        start = block.stop
    return [row for block in blocks for row in block] if len(blocks) > 1 else []


def _next_subtotal(table: Table, values: np.ndarray, start: int) -> range:
    """The first rows that summarise all those from `start` up to them, or an empty range."""
    # Running sums pick out the few rows that are worth the full test.
    window = values[start : start + _LONGEST_GROUP]
    known = np.isfinite(window)
    sums = np.nancumsum(window, axis=0)[:-1]
    means = sums / np.cumsum(known, axis=0)[:-1]
    near_sum = np.isclose(window[1:], sums, rtol=0.02, atol=0)
    near_mean = np.isclose(window[1:], means, rtol=0.02, atol=0)
    filled = np.maximum(known[1:].sum(axis=1), 1)
    ends = start + 1 + np.flatnonzero(2 * (near_sum | near_mean).sum(axis=1) >= filled)
    for end in ends[ends > start + 1][:30].tolist():
        body = _Body(table, values, np.arange(start, end), _Moments.of(values[start:end]))
        if body.is_summarised_by(np.array([end])):
            stop = end + 1
            while stop < len(values) and body.chances(stop)[0] <= _CHANCE_IF_LABELLED:
                stop += 1
            return range(end, stop)
    return range(0)


def _without_named_total(table: Table) -> Table:
    """A last row that says Total is one even if it does not add up, as after an edit."""
    last = [column[-1].as_py().strip() for column in table.columns]
    position = next((i for i, text in enumerate(last) if text), 0)
    if len(table) == 1 or not re.fullmatch(_SUMMARY_WORD, last[position]):
        return table
    above = cells.among(columns.texts(table, position)[:-1], [last[position]])
    if cells.to_mask(above).any():  # Then it is a label like any other.
        return table
    is_last = np.arange(len(table)) == len(table) - 1
    return _without_named_total(table.without(is_last, f"'{last[position]}' marks a summary row"))


def _last_decimal_places(values: np.ndarray) -> np.ndarray:
    """The place of each number's last decimal, such as 0.01 for 5.86, and 1 for a whole number."""
    return 10.0 ** np.array([_last_exponent(value) for value in values.tolist()])


@lru_cache(maxsize=1024)  # The same few rows are compared with each possible summary.
def _last_exponent(value: float) -> int:
    exponent = Decimal(repr(value)).normalize().as_tuple().exponent
    return min(exponent, 0) if isinstance(exponent, int) else 0


def _pattern(text: str) -> str:
    """Equal for labels that are built alike, such as S7 and W119."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text))
