"""The table as structure search sees it: variables and a target, each scaled to be near 1."""

from dataclasses import dataclass
from functools import cached_property
from math import floor, log, log10
from typing import Literal

import numpy as np

from gaexp.engine.forward import padded
from gaexp.engine.program import LOG_OF_ZERO
from gaexp.networks.scaling import root_mean_square
from gaexp.problems.problem import Column, Rows
from gaexp.structure.groups import Groups

MOST_ROWS = 1000
MOST_VARIABLES = 24
NEIGHBOURS = 6
FAR_FROM_ZERO = 30  # a column this many ranges from zero is also measured from a round origin


@dataclass(frozen=True)
class Variable:
    """(column - origin) / size, or 1 where a text column has `label`.

    Its kind says which exponents it may have: any if it is `positive`, positive ones if it is
    `nonnegative`, whole ones if it is `signed`, and only 1 if it is `binary`.
    """

    column: int
    kind: Literal["positive", "nonnegative", "signed", "binary"]
    size: float = 1.0
    origin: float = 0.0
    label: int | None = None

    @cached_property
    def takes_real_powers(self) -> bool:
        """Whether the kernels read its logarithm, and so can fit its exponent."""
        return self.kind in ("positive", "nonnegative")

    def values(self, x: np.ndarray) -> np.ndarray:
        """Its value in each row."""
        cells = x[:, self.column]
        return (
            (cells - self.origin) / self.size if self.label is None else 1.0 * (cells == self.label)
        )

    def view(self, x: np.ndarray) -> np.ndarray:
        """What the kernels read."""
        with np.errstate(divide="ignore"):
            values = self.values(x)
            return np.log(values).clip(LOG_OF_ZERO) if self.takes_real_powers else values


class ScaledTable:
    """One target and the variables that may explain it, with the rows in a random order."""

    def __init__(
        self, inputs: tuple[Column, ...], rows: Rows, target: int, is_grouped: bool = False
    ) -> None:
        variables = [each for i, _ in enumerate(inputs) for each in _variables(inputs, i, rows.x)]
        self.rows = rows[np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]]
        self.all_rows = len(rows)  # of which the search may see only a sample
        self.evidence = evidence_in(self.rows)
        self.groups = _groups_of(self.rows) if is_grouped else None
        self.size = root_mean_square(self.rows.y[:, target])
        self.y = self.rows.y[:, target] / self.size
        self.weights = np.ones(len(self.y)) if self.rows.weights is None else self.rows.weights
        self.variables = _most_telling(variables, self.rows.x, self.y)
        self.has_all_variables = len(self.variables) == len(variables)
        self.variable_price = 2 + log(max(len(self.variables), 1))
        self.log_sizes = [log(each.size) for each in self.variables]
        self.inputs = self.read(self.rows.x)

    def __len__(self) -> int:
        return len(self.y)

    def first(self, rows: int) -> int:
        """So many rows, or all if there are fewer."""
        return min(rows, len(self))

    @cached_property
    def neighbours(self) -> np.ndarray:
        """The few nearest rows to each row, with distances measured in the variables' ranks."""
        columns = [each.values(self.rows.x) for each in self.variables]
        ranks = np.array([np.searchsorted(np.sort(cells), cells) for cells in columns], float)
        squares = (ranks**2).sum(axis=0)
        distances = squares[:, None] + squares - 2 * ranks.T @ ranks
        np.fill_diagonal(distances, np.inf)
        # The distances are whole numbers, so a row's number can ride along and break their ties.
        keys, count = distances * len(self) + np.arange(len(self)), min(NEIGHBOURS, len(self) - 1)
        nearest = np.sort(np.partition(keys, count, axis=1)[:, :count], axis=1)
        return nearest.astype(int) % len(self)

    def read(self, x: np.ndarray) -> np.ndarray:
        """These rows as the inputs of a machine."""
        return padded([each.view(x) for each in self.variables], len(x), float)

    @cached_property
    def has_one_sign(self) -> bool:
        """Whether the target has a logarithm, if need be after changing its sign."""
        return bool((self.y > 0).all() or (self.y < 0).all())


def evidence_in(rows: Rows) -> float:
    """How many independent rows these are worth. A group with one value of the target is one."""
    if rows.groups is None:
        return len(rows)
    _, groups, counts = np.unique(rows.groups, return_inverse=True, return_counts=True)
    ranks = np.searchsorted(np.sort(rows.y[:, 0]), rows.y[:, 0]).astype(float)
    within = ranks - (np.bincount(groups, ranks) / counts)[groups]
    return len(counts) + (len(rows) - len(counts)) * float(within.var() / (ranks.var() or 1))


def _groups_of(rows: Rows) -> Groups | None:
    """The rows' groups, unless they are too small to tell their offsets from the noise."""
    groups = None if rows.groups is None else Groups(rows.groups)
    return groups if groups and groups.sizes.mean() >= 2 else None


def _variables(inputs: tuple[Column, ...], column: int, x: np.ndarray) -> list[Variable]:
    cells = x[:, column]
    low, high = float(cells.min()), float(cells.max())
    if low == high:
        return []
    if inputs[column].labels:
        return [Variable(column, "binary", label=int(label)) for label in np.unique(cells)]
    if np.isin(cells, (0, 1)).all():
        return [Variable(column, "binary")]
    shifted = []
    if min(abs(low), abs(high)) > FAR_FROM_ZERO * (high - low):
        origin = round(low, -floor(log10(high - low)))
        shifted = [Variable(column, "signed", root_mean_square(cells - origin), origin)]
    if low < 0:
        return [Variable(column, "signed", root_mean_square(cells)), *shifted]
    size = float(np.exp(np.log(cells[cells > 0]).mean()))
    return [Variable(column, "positive" if low else "nonnegative", size), *shifted]


def _most_telling(variables: list[Variable], x: np.ndarray, y: np.ndarray) -> list[Variable]:
    """At most MOST_VARIABLES, chosen by forward selection for a quadratic in their ranks."""
    if len(variables) <= MOST_VARIABLES:
        return variables
    from scipy.stats import rankdata  # slow to import

    ranks = rankdata([each.values(x) for each in variables], axis=1) / len(y) - 0.5
    columns, left = np.vstack([ranks, ranks**2]), rankdata(y) - (len(y) + 1) / 2
    columns -= columns.mean(axis=1, keepdims=True)
    chosen: set[int] = set()
    while len(chosen) < MOST_VARIABLES:
        norms = np.linalg.norm(columns, axis=1) + 1e-9
        gains = np.abs(columns @ left / norms).reshape(2, -1)
        gains[:, list(chosen)] = -1
        best = int(gains.argmax())
        direction = columns[best] / norms[best]
        columns -= np.outer(columns @ direction, direction)
        chosen.add(best % len(variables))
    return [variables[i] for i in sorted(chosen)]
