"""A trained network, with all that it needs to turn the user's columns into predictions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property, reduce
from itertools import compress
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gaexp.errors import UserError
from gaexp.networks import simplification
from gaexp.networks.calculation import Calculation
from gaexp.networks.expression import Among, Input, Node, in_order
from gaexp.networks.form import Form
from gaexp.networks.given_rows import as_matrix
from gaexp.networks.network import Network
from gaexp.networks.scaling import Scaling
from gaexp.networks.uncertainty import FormChange, Noise, Uncertainty
from gaexp.tables.description import Column, TableFormat

if TYPE_CHECKING:
    from gaexp.networks.evaluation import Evaluator

ROWS_PER_PASS = 32_768


@dataclass(frozen=True, eq=False)
class Model:
    """A trained network. Its methods take rows × inputs, with each label as its index."""

    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]
    network: Network
    weights: np.ndarray  # the network's free weights
    scaling: Scaling
    softmax: bool  # the outputs are log-odds
    table_format: TableFormat | None = None  # how the training table was read
    uncertainty: Uncertainty | None = None
    is_policy: bool = False  # it was trained for a reward, and its targets are actions

    def __getstate__(self) -> dict[str, object]:
        """The fields alone, since what is cached suits only this release, and may not pickle."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def classes(self) -> tuple[str, ...]:
        """The target's labels; empty if it is a number."""
        return self.targets[0].labels

    @property
    def form(self) -> Form | None:
        """The formula with names for its numbers, if the model was typed or found as one."""
        return self.network.form

    @property
    def numbers(self) -> dict[str, float]:
        """The value of each fitted number in the form. It is empty without a form."""
        if not self.form:
            return {}
        return dict(zip(self.form.names, self.form.values(self.weights).tolist(), strict=True))

    @property
    def standard_errors(self) -> dict[str, float]:
        """Each fitted number's standard error: NaN at a bound, or if the rows leave it open."""
        stored = self.uncertainty.standard_errors if self.uncertainty else ()
        errors = (np.nan if isinstance(each, str) else each for each in stored)
        return {name: next(errors, np.nan) for name in self.numbers}

    @cached_property
    def used_columns(self) -> list[int]:
        """The inputs that are connected to anything."""
        if self.form:
            leaves = in_order(self.form.expressions(self.inputs))
            return sorted({leaf.column for leaf in leaves if isinstance(leaf, Input | Among)})
        nodes = {
            node
            for layer in self.network.layers
            for term in compress(layer.terms, np.count_nonzero(layer.weights[:, 1:], axis=0))
            for node in term
            if node < self.network.inputs
        }
        return sorted({self.scaling.features[node].column for node in nodes})

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The numbers that marked a gap in the training table. They mark one in new rows too."""
        if not (self.table_format and self.table_format.missing):
            return []
        from gaexp.tables.cells import PLAIN_NUMBER  # Arrow is slow to import

        return [float(mark) for mark in self.table_format.missing if re.match(PLAIN_NUMBER, mark)]

    def labels_seen(self, column: int) -> tuple[int, ...]:
        """The indices of the column's labels that were in the training rows."""
        return tuple(self._labels_seen.get(column, ()))

    @cached_property
    def _labels_seen(self) -> dict[int, list[int]]:
        seen: dict[int, list[int]] = {}
        for feature in self.scaling.features:
            if feature.label is not None:
                seen.setdefault(feature.column, []).append(feature.label)
        return seen

    @property
    def formulas(self) -> tuple[Node, ...]:
        """An expression for each target, or for each class score before any softmax."""
        if self.form:
            return self.form.formulas(self.inputs, self.form.values(self.weights))
        return simplification.formulas(self.network.fixing(self.weights), self.scaling)

    def outputs(self, x: ArrayLike) -> np.ndarray:
        """Values in the targets' units, or class scores. NaN in rows that cannot be predicted."""
        x = as_matrix(x, self.inputs, self.used_columns)
        outputs = np.empty((len(x), self.network.outputs))
        with np.errstate(all="ignore"):
            for rows in _blocks(x):
                outputs[rows] = self._outputs(x[rows])
            return probabilities(outputs) if self.softmax else outputs

    @cached_property
    def _evaluator(self) -> "Evaluator":
        from gaexp.networks.evaluation import Evaluator  # Numba is slow to import

        return Evaluator(self.network.fixing(self.weights), self.scaling)

    @cached_property
    def _form_calculation(self) -> Calculation:
        return Calculation(self.formulas)

    def _outputs(self, x: np.ndarray) -> np.ndarray:
        used, marks = self.used_columns, self.missing_numbers
        if len(used) == len(self.inputs):
            columns = np.ascontiguousarray(x.T)
        else:
            columns = np.ones((len(self.inputs), len(x)))  # an unused cell must not spread a NaN
            columns[used] = x.T[used]
        valid = np.isfinite(columns).all(axis=0)
        for column in used:
            if self.inputs[column].labels:
                valid &= np.isin(columns[column], self.labels_seen(column))
            elif marks:
                valid &= ~np.isin(columns[column], marks)
        if self.form:
            outputs = self._form_calculation.on(columns.T).T
        else:
            outputs = self._evaluator.outputs(columns.T, is_wanted=valid)
        return np.where(valid & np.isfinite(outputs).all(axis=0), outputs, np.nan).T

    def predict(self, x: ArrayLike) -> np.ndarray:
        """Rows × targets; a class is its index. NaN in rows that cannot be predicted."""
        outputs = self.outputs(x)
        return decide(outputs) if self.classes else outputs

    def act(self, observation: Any) -> Any:
        """A policy's action for one observation: a whole number, or a vector of float32."""
        if not self.is_policy:
            raise UserError("This model was trained on a table, and is no policy. Use predict.")
        row: Any = observation if np.iterable(observation) else [observation]
        (action,) = self.predict([row])
        if np.isnan(action).any():
            raise UserError("The policy has no action for this observation. Give finite numbers.")
        return int(self.classes[int(action[0])]) if self.classes else action.astype(np.float32)

    def predict_interval(self, x: ArrayLike, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper limits that hold this share of new rows, each as rows × targets."""
        if not (isinstance(level, Real) and 0 < level < 1):
            raise UserError(f"An interval's level is between 0 and 1, such as 0.95, not {level}.")
        if not (uncertainty := self.uncertainty):
            raise UserError(self._why_no_intervals)
        x = as_matrix(x, self.inputs, self.used_columns)
        predicted, noises = self.outputs(x), uncertainty.noises
        multiples = [noise.multiple(level, uncertainty.degrees) for noise in noises]
        reach = np.empty_like(predicted)
        with np.errstate(all="ignore"):
            for rows in _blocks(x):
                own = np.array(list(map(Noise.deviations, noises, predicted[rows].T))).T
                changes = (change.on(x[rows]) for change in self._changes)
                reach[rows] = reduce(np.hypot, changes, own) * multiples
        return predicted - reach, predicted + reach

    @cached_property
    def _changes(self) -> list[FormChange]:
        """How the outputs change in each of the ways in which the fitted numbers may be wrong."""
        if not (self.form and self.uncertainty):
            return []
        values, directions = self.form.values(self.weights), self.uncertainty.directions
        return [FormChange(self.form, self.inputs, values, np.array(each)) for each in directions]

    @property
    def _why_no_intervals(self) -> str:
        if self.is_policy:
            return "Intervals are for models of a table, and this is a policy. Leave them out."
        if self.classes:
            return "Intervals are for numbers, and this model predicts classes. Leave them out."
        if self.form:
            return (
                "This formula has no intervals: its loss is not squared or relative, it has as "
                "many numbers as rows, or its training had not finished. Train it to the end with "
                "such a loss, on more rows than it has numbers."
            )
        return (
            "This model has no errors on held-out rows to make intervals from. If you picked it "
            "among candidates, take a formula or the chosen one. Otherwise train it again with "
            "validation rows (problem.validation_fraction), five at least. Models from an earlier "
            "release have none either, nor have those refined on a loss without a gradient."
        )

    def outside(self, x: np.ndarray) -> np.ndarray:
        """Which rows have an input beyond the training range."""
        beyond, used = np.zeros(len(x), bool), set(self.used_columns)
        for feature in self.scaling.features:
            if feature.label is None and feature.column in used:
                cells = x[:, feature.column]
                beyond |= (cells < feature.seen[0]) | (cells > feature.seen[1])
        return beyond


def _blocks(x: np.ndarray) -> Iterator[slice]:
    """The rows in blocks, so that the values between inputs and outputs take little memory."""
    return (slice(start, start + ROWS_PER_PASS) for start in range(0, len(x), ROWS_PER_PASS))


def probabilities(log_odds: np.ndarray) -> np.ndarray:
    """The softmax over the last axis, or the sigmoid if there is only one output."""
    if log_odds.shape[-1] == 1:
        return 1 / (1 + np.exp(-log_odds))
    odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def decide(scores: np.ndarray) -> np.ndarray:
    """The class with the highest score; a lone score is that of the second class."""
    chosen = scores > 0.5 if scores.shape[1] == 1 else scores.argmax(axis=1, keepdims=True)
    return np.where(np.isnan(scores[:, :1]), np.nan, chosen)
