"""What there is to learn: named columns, and their rows in three splits."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from gaexp.errors import UserError
from gaexp.problems import arrays
from gaexp.problems.leaks import find_leaks
from gaexp.problems.repeats import group_repeats
from gaexp.problems.rows import Rows, count
from gaexp.problems.splits import HeldOutFold, Split, split
from gaexp.tables.description import Column, TableFormat

__all__ = ["Column", "Problem", "Rows"]


@dataclass(frozen=True)
class Problem:
    """Either numeric targets, or one target with labels. Validation and test may be empty."""

    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]
    train: Rows
    validation: Rows
    test: Rows
    notes: tuple[str, ...] = ()  # what was left out or retyped, and why
    table_format: TableFormat | None = None  # for a problem that was read from a file
    fold: HeldOutFold | None = None  # for one fold of a cross-validation
    is_grouped: bool = False  # by the user; rows may also have groups just to keep repeats together

    @classmethod
    def from_arrays(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        *,
        input_names: Sequence[str] | None = None,
        target_names: Sequence[str] | None = None,
        classes: bool = False,
        weights: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        order: ArrayLike | None = None,
        test_fraction: float = 0.2,
        validation_fraction: float = 0.0,
        split_seed: int = 0,
    ) -> "Problem":
        """Check arrays, lists, DataFrames or Series, and split their rows.

        Args:
            x: the inputs, as rows × columns of numbers, or one column.
            y: the targets. Text is taken as classes, which are numbered in sorted order.
            input_names: by default those of a DataFrame or Series, or else x1, x2 and so on.
            target_names: likewise, or else y, or y1, y2 and so on.
            classes: whether to take numbers in `y` as classes.
            weights: each row's weight in the loss. Rows of weight 0 are left out.
            groups: one column or several. Rows that agree in them stay on one side of every split.
            order: numbers, dates or times. Held-out rows come later than training rows.
            test_fraction: the share of all rows that is held out for the test.
            validation_fraction: the share of the other rows that is held out for validation.
            split_seed: fixes the splits.

        Raises:
            UserError: if a value is missing, the lengths differ, or the rows cannot be split.
        """
        inputs, x = arrays.read_inputs(x, input_names)
        targets, y = arrays.read_targets(y, target_names, classes, len(x))
        rows = Rows(
            x,
            y,
            None if weights is None else arrays.read_weights(weights, len(x)),
            None if groups is None else arrays.read_groups(groups, len(x)),
            None if order is None else arrays.read_order(order, len(x)),
        )
        notes = []
        if rows.weights is not None and not rows.weights.all():
            notes.append(f"Left out {count(np.sum(rows.weights == 0))} of weight 0.")
            rows = rows[rows.weights > 0]
        problem = cls.from_rows(
            inputs, targets, rows, test_fraction, validation_fraction, split_seed
        )
        return replace(problem.with_first_notes(notes), is_grouped=groups is not None)

    @classmethod
    def from_rows(
        cls,
        inputs: tuple[Column, ...],
        targets: tuple[Column, ...],
        rows: Rows,
        test_fraction: float,
        validation_fraction: float,
        split_seed: int,
    ) -> "Problem":
        """Split rows that are already checked, and keep repeated rows together."""
        rows, notes = group_repeats(rows, inputs)
        parts = split(rows, bool(targets[0].labels), test_fraction, validation_fraction, split_seed)
        return cls.from_split(inputs, targets, rows, parts).with_first_notes(notes)

    @classmethod
    def from_split(
        cls,
        inputs: tuple[Column, ...],
        targets: tuple[Column, ...],
        rows: Rows,
        parts: Split,
        fold: HeldOutFold | None = None,
    ) -> "Problem":
        """Divide rows by their positions, and note what would make the test error misleading.

        The weights get a mean of 1 in the test rows, and in the other rows taken together.
        """
        train, validation, test = parts
        seen = rows[np.r_[train, validation]].normalised()
        notes = [*_absent_classes(targets[0].labels, seen), *find_leaks(seen, inputs, targets)]
        if fold and rows.order is not None:
            others = "" if rows.groups is None else " and of other groups"
            notes.append(f"Each fold trains only on rows that are before its test rows{others}.")
        elif unused := len(rows) - len(seen) - len(test):
            notes.append(
                f"Left out {unused:,} of {count(len(rows))}, as groups overlap in time: the late "
                "rows of groups that train, and the early rows of groups that are held out."
            )
        splits = seen[: len(train)], seen[len(train) :], rows[test].normalised()
        return cls(inputs, targets, *splits, tuple(notes), fold=fold)

    def with_first_notes(self, notes: Sequence[str]) -> "Problem":
        """Return the problem with these notes before those that it has."""
        return replace(self, notes=(*notes, *self.notes))

    @property
    def classes(self) -> tuple[str, ...]:
        """The target's labels, or nothing if the targets are numbers."""
        return self.targets[0].labels

    def merged(self) -> "Problem":
        """Return the problem with its validation rows among the training rows."""
        return replace(self, train=self.train + self.validation, validation=self.validation[:0])

    def digest(self) -> str:
        """Return a hash that changes whenever a name, a value or a split does."""
        digest = hashlib.sha256(repr((self.inputs, self.targets)).encode())
        if self.fold:  # a single split can have the same rows, and must not be resumed as a fold
            digest.update(repr(tuple(self.fold)).encode())
        for rows in (self.train, self.validation, self.test):
            digest.update(repr(len(rows)).encode())
            for name, values in rows.arrays().items():
                if name not in ("x", "y"):  # stored runs have digests without these two names
                    digest.update(name.encode())
                digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()


def _absent_classes(labels: tuple[str, ...], seen: Rows) -> list[str]:
    present = {labels[int(index)] for index in np.unique(seen.y)} if labels else set()
    if len(present) == 1:
        raise UserError(
            f"The training rows have only one class, '{present.pop()}', so there is nothing "
            "to learn. Add rows of another class, or check the weights, groups and order."
        )
    return [
        f"Class '{label}' has no training row, so it cannot be learned."
        for label in labels
        if label not in present
    ]
