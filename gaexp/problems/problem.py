"""What there is to learn: named columns, and their rows in three splits."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Column:
    """A column as the user knows it. With `labels`, its cells are indices into them."""

    name: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rows:
    """Inputs (rows × input columns) and targets (rows × target columns), in float64."""

    x: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, which: np.ndarray | slice) -> "Rows":
        return Rows(self.x[which], self.y[which])

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(np.vstack([self.x, other.x]), np.vstack([self.y, other.y]))


@dataclass(frozen=True)
class Problem:
    """Either numeric targets, or one target with labels. Validation and test may be empty."""

    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]
    train: Rows
    validation: Rows
    test: Rows
    notes: tuple[str, ...] = ()  # what was left out or retyped, and why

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
