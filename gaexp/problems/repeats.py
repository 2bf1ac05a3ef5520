"""Repeated rows, which a model can learn by heart and must therefore not be tested on."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaexp.problems.rounding import rounded_pairs
from gaexp.problems.rows import Rows, count, number_rows
from gaexp.tables.description import Column

FEW_COMBINATIONS = 8
FEW_LEVELS = 12  # of one numeric input in a designed experiment
FEW_AGREEMENTS = 4  # so few repeats can have the same target by chance


def group_repeats(rows: Rows, inputs: Sequence[Column]) -> tuple[Rows, list[str]]:
    """Return the rows with each set of repeats in one group, and a note on what was done."""
    same_inputs, x = number_rows(rows.x), rows.x
    copies, difference = number_copies(rows, inputs)
    if difference:
        same_inputs, x = _joined(same_inputs, copies), x[_first_rows(copies)[copies]]
    distinct = same_inputs.max(initial=-1) + 1
    if distinct == len(rows):
        return rows, []
    found = f"The inputs of {count(len(rows) - distinct)} repeat those of another row{difference}."
    if has_few_combinations(x, inputs):
        return rows, [
            f"{found} With only {count(distinct, 'combination')} of inputs, repeats are in the "
            "table's nature and are split like other rows, so the test is on inputs that were seen."
        ]
    grouped = [f"{found} Repeats stay on one side of every split."]
    if rows.groups is None and rows.order is None:
        return replace(rows, groups=same_inputs), grouped

    # In another group or at a later time, the same inputs with a new target are a fair test.
    if len(rows) - (copies.max() + 1) > 0.9 * (len(rows) - distinct):
        if rows.groups is None:
            return replace(rows, groups=copies), grouped
        joined = _joined(rows.groups, copies)
        if _largest(joined) <= max(2 * _largest(rows.groups), len(rows) / 5):
            return replace(rows, groups=joined), grouped
    return rows, [f"{found} In another group or at another time, they count as new measurements."]


def number_copies(rows: Rows, inputs: Sequence[Column]) -> tuple[np.ndarray, str]:
    """Number the rows so that copies, in both inputs and targets, share a number.

    Copies may differ by rounding, or in a column such as a timestamp. If any do, a phrase such as
    ", apart from rounding" is returned too.
    """
    values = np.hstack([rows.x, rows.y])
    copies = number_rows(values)
    values = values[_first_rows(copies)]
    distinct = Rows(*np.hsplit(values, [len(inputs)]))
    # A column that differs in every row, as a timestamp does, would hide the copies.
    stamps = [i for i, x in enumerate(distinct.x.T) if _all_differ(x)]
    if 0 < len(stamps) < len(inputs):
        others = [i for i in range(len(inputs)) if i not in stamps]
        x = distinct.x[:, others]
        if _are_copied(x, distinct.y) and not has_few_combinations(x, [inputs[i] for i in others]):
            names = " and ".join(f"'{inputs[i].name}'" for i in stamps)
            return number_rows(np.hstack([x, distinct.y]))[copies], f", apart from {names}"
    values[~np.isfinite(values)] = 0
    pairs = rounded_pairs(values)
    if pairs.size:
        return _linked(pairs, len(values))[copies], ", apart from rounding"
    return copies, ""


def _all_differ(values: np.ndarray) -> bool:
    """Whether no value is repeated. If one is, the first few thousand usually show it."""
    return all(len(np.unique(part)) == len(part) for part in (values[:5000], values))


def _are_copied(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether rows repeat, with their targets, far more often than their values alone explain."""
    if not (repeats := _count_repeats(x)):
        return False
    values = np.hstack([x, y])
    copies = _count_repeats(values)
    # If targets were unrelated to the repeats, about this many of these would have a new target.
    differing = repeats * (1 - np.square(np.bincount(number_rows(y)) / len(y)).sum())
    if differing < FEW_AGREEMENTS or repeats - copies > differing / 10:
        return False
    return copies > 4 * _count_repeats(np.random.default_rng(0).permuted(values, axis=0))


def _count_repeats(values: np.ndarray) -> int:
    return len(values) - 1 - int(number_rows(values).max())


def _first_rows(numbers: np.ndarray) -> np.ndarray:
    return np.unique(numbers, return_index=True)[1]


def has_few_combinations(x: np.ndarray, inputs: Sequence[Column]) -> bool:
    """Return whether new rows would repeat these too, as in a truth table or a dose series.

    That is so if there are only a handful of distinct rows, or if each input has a few levels and
    the rows cover at least half of their combinations.
    """
    numbers, known = number_rows(x), np.isfinite(x)
    if numbers.max() < FEW_COMBINATIONS:
        return True
    levels = [len(np.unique(values[mask])) for values, mask in zip(x.T, known.T, strict=True)]
    discrete = all(
        column.labels or number <= FEW_LEVELS for column, number in zip(inputs, levels, strict=True)
    )
    return discrete and 2 * len(np.unique(numbers[known.all(axis=1)])) >= math.prod(levels)


def copies_as_weights(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return each distinct row once, in sorted order, with the summed weight of its copies.

    A row of weight 3 then trains exactly as three copies of it do, as scikit-learn expects. Rows
    are returned unchanged if they have neither weights nor copies, or have few combinations.
    """
    numbers = number_rows(np.column_stack([x, y]))
    has_copies = numbers.max() + 1 < len(x)
    inputs = [Column("")] * x.shape[1]
    if (weights is None and not has_copies) or (has_copies and has_few_combinations(x, inputs)):
        return x, y, weights
    first = _first_rows(numbers)
    return x[first], y[first], np.bincount(numbers, weights)


def _joined(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Merge the groups that hold copies of one row."""
    _, groups = np.unique(groups, return_inverse=True)
    return _linked(np.array([groups, groups[_first_rows(copies)[copies]]]), len(groups))[groups]


def _linked(pairs: np.ndarray, size: int) -> np.ndarray:
    """Number `size` items so that the two of each pair share a number."""
    from scipy.sparse import coo_array, csgraph  # slow to import

    links = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (size, size))
    return csgraph.connected_components(links, directed=False)[1].astype(np.int64)


def _largest(groups: np.ndarray) -> int:
    return int(np.unique(groups, return_counts=True)[1].max())
