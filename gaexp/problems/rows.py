"""The rows of a problem: inputs, targets, and what a split must know about each row."""

from dataclasses import dataclass, fields, replace

import numpy as np


@dataclass(frozen=True)
class Rows:
    """Inputs (rows × input columns) and targets (rows × target columns), in float64.

    Indexing selects rows, and `+` stacks two sets of rows.
    """

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None = None  # each row's weight in the loss; None is 1 for all
    groups: np.ndarray | None = None  # rows with the same number stay on one side of a split
    order: np.ndarray | None = None  # held-out rows have higher numbers than training rows

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, which: np.ndarray | slice) -> "Rows":
        return replace(self, **{name: values[which] for name, values in self.arrays().items()})

    def __add__(self, other: "Rows") -> "Rows":
        if not len(self) or not len(other):
            return self if len(self) else other
        ours, theirs = self.arrays(), other.arrays()
        if "weights" in ours | theirs:
            ours.setdefault("weights", np.ones(len(self)))
            theirs.setdefault("weights", np.ones(len(other)))
        return Rows(
            **{name: np.concatenate([ours[name], theirs[name]]) for name in ours if name in theirs}
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the fields that are not None, by name."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in values.items() if array is not None}

    def sample(self, most: int) -> "Rows":
        """Return at most so many of the rows, in their order. They are always the same ones."""
        if len(self) <= most:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))]

    def normalised(self) -> "Rows":
        """Return these rows with weights of mean 1, or with none if all weigh the same."""
        if self.weights is None or (self.weights == self.weights[:1]).all():
            return replace(self, weights=None)
        weights = self.weights / self.weights.max()  # so that their sum cannot overflow
        return replace(self, weights=weights / weights.mean())


def number_rows(values: np.ndarray) -> np.ndarray:
    """Number the distinct rows of a matrix from 0, in sorted order. NaN counts as a value."""
    numbers = np.zeros(len(values), np.int64)
    for column in values.T:
        levels, indices = np.unique(column, return_inverse=True)
        if numbers.any():
            levels, indices = np.unique(numbers * len(levels) + indices, return_inverse=True)
        numbers = indices
        if len(levels) == len(values):
            break
    return numbers


def count(number: int, noun: str = "row") -> str:
    """Return a phrase such as '1 row' or '1,200 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
