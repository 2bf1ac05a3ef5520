"""Dividing rows into training, validation and test rows."""

import numpy as np

from gaexp.errors import UserError
from gaexp.problems.problem import Column, Problem, Rows


def dealing_order(rows: Rows, stratify: bool, seed: int) -> np.ndarray:
    """A shuffle of the rows. If stratified, any stretch of it has the classes in proportion."""
    order = np.random.default_rng(seed).permutation(len(rows))
    if not stratify:
        return order
    classes = rows.y[order, 0]
    place = np.empty(len(rows))
    for label in np.unique(classes):
        members = classes == label
        # Each class ends at 1, and training takes the end, so no class is held out whole.
        place[members] = np.arange(1, members.sum() + 1) / members.sum()
    return order[np.argsort(place, kind="stable")]


def split(
    inputs: tuple[Column, ...],
    targets: tuple[Column, ...],
    rows: Rows,
    test_fraction: float = 0.0,
    validation_fraction: float = 0.0,
    split_seed: int = 0,
) -> Problem:
    """Hold out a share of the rows for testing, then a share of the rest for validation.

    Each split keeps the rows' order, on which the adjacent penalty depends.
    """
    order = dealing_order(rows, bool(targets[0].labels), split_seed)
    tested = round(test_fraction * len(rows))
    held_out = tested + round(validation_fraction * (len(rows) - tested))
    if len(rows) - held_out < 2:
        raise UserError(
            f"Only {len(rows) - held_out} of {len(rows)} rows would be left to train on. Add rows, "
            "or lower problem.test_fraction and problem.validation_fraction."
        )
    test, validation, train = (rows[np.sort(part)] for part in np.split(order, [tested, held_out]))
    return Problem(inputs, targets, train, validation, test)
