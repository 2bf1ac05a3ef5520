"""Repeated rows, which a model can learn by heart and must therefore not be tested on."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gaexp.problems.arrays import read_weights
from gaexp.problems.rows import Rows, count, number_rows
from gaexp.tables.description import Column

FEW_COMBINATIONS = 8
FEW_LEVELS = 12  # of one numeric input in a designed experiment


def group_repeats(rows: Rows, inputs: Sequence[Column]) -> tuple[Rows, list[str]]:
    """Return the rows with each set of repeats in one group, and a note on what was done."""
    same_inputs = number_rows(rows.x)
    distinct = same_inputs.max(initial=-1) + 1
    if distinct == len(rows):
        return rows, []
    found = f"The inputs of {count(len(rows) - distinct)} repeat those of another row."
    if has_few_combinations(rows.x, inputs):
        return rows, [
            f"{found} With only {count(distinct, 'combination')} of inputs, repeats are in the "
            "table's nature and are split like other rows, so the test is on inputs that were seen."
        ]
    grouped = [f"{found} Repeats stay on one side of every split."]
    if rows.groups is None and rows.order is None:
        return replace(rows, groups=same_inputs), grouped

    # In another group or at a later time, the same inputs with a new target are a fair test.
    copies = number_rows(np.hstack([rows.x, rows.y]))
    if len(rows) - (copies.max() + 1) > 0.9 * (len(rows) - distinct):
        if rows.groups is None:
            return replace(rows, groups=copies), grouped
        joined = _joined(rows.groups, copies)
        if _largest(joined) <= max(2 * _largest(rows.groups), len(rows) / 5):
            return replace(rows, groups=joined), grouped
    return rows, [f"{found} In another group or at another time, they count as new measurements."]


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
    x: np.ndarray, y: np.ndarray, weights: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, ArrayLike | None]:
    """Return each distinct row once, in sorted order, with the summed weight of its copies.

    A row of weight 3 then trains exactly as three copies of it do, as scikit-learn expects. Rows
    are returned unchanged if they have neither weights nor copies, or if repeats are their nature.
    """
    numbers = number_rows(np.column_stack([x, y]))
    has_copies = numbers.max() + 1 < len(x)
    inputs = [Column("")] * x.shape[1]
    if (weights is None and not has_copies) or (has_copies and has_few_combinations(x, inputs)):
        return x, y, weights
    first = np.unique(numbers, return_index=True)[1]
    each = None if weights is None else read_weights(weights, len(x))
    return x[first], y[first], np.bincount(numbers, each)


def _joined(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Merge the groups that hold copies of one row."""
    from scipy.sparse import coo_array, csgraph  # slow to import

    _, groups = np.unique(groups, return_inverse=True)
    first_copy = np.unique(copies, return_index=True)[1][copies]
    links = coo_array((np.ones(len(groups)), (groups, groups[first_copy])), (len(groups),) * 2)
    return csgraph.connected_components(links, directed=False)[1][groups].astype(np.int64)


def _largest(groups: np.ndarray) -> int:
    return int(np.unique(groups, return_counts=True)[1].max())
