"""What there is to learn: named columns, and their rows in three splits."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from gaexp.tables.description import Column, TableFormat


@dataclass(frozen=True)
class Rows:
    """Inputs (rows × input columns) and targets (rows × target columns), in float64."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None = None  # each row's weight in the loss; None is 1 for all

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, which: np.ndarray | slice) -> "Rows":
        return Rows(
            self.x[which], self.y[which], None if self.weights is None else self.weights[which]
        )

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(
            np.vstack([self.x, other.x]),
            np.vstack([self.y, other.y]),
            None
            if self.weights is None or other.weights is None
            else np.r_[self.weights, other.weights],
        )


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

    @property
    def classes(self) -> tuple[str, ...]:
        return self.targets[0].labels

    def merged(self) -> "Problem":
        """With the validation rows among the training rows."""
        return replace(self, train=self.train + self.validation, validation=self.validation[:0])

    def digest(self) -> str:
        """Changes whenever a name, a value or a split does."""
        digest = hashlib.sha256(repr((self.inputs, self.targets)).encode())
        for rows in (self.train, self.validation, self.test):
            digest.update(repr(len(rows)).encode())
            digest.update(np.ascontiguousarray(rows.x).data)
            digest.update(np.ascontiguousarray(rows.y).data)
        return digest.hexdigest()
