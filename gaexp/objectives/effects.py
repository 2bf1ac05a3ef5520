"""Which inputs matter to a model and how, at a cost that every run of a sweep can bear."""

from typing import NamedTuple

import numpy as np

from gaexp.networks.connections import Connections
from gaexp.networks.model import Model
from gaexp.objectives.importances import MOST_PRODUCTS, importances
from gaexp.problems.rows import Rows

MOST_SHUFFLED = 40  # inputs
MOST_CELLS = 3e5  # over all shuffles; up to 12 inputs, this is no limit
MOST_EFFECTS = 6
POINTS, ROWS = 24, 100  # of a curve, and in each of its means
FEWEST_ROWS = 10  # in each mean, for a large network
POLE = 10  # a made-up row can lie at a pole, so outputs are held within so many target ranges
TAIL = 0.02  # the share of the rows that lies beyond each end of a curve


class Effect(NamedTuple):
    """A partial dependence: the mean outputs when one input is set to each value in turn."""

    column: int
    values: np.ndarray  # for a text column, the indices of its labels
    means: np.ndarray  # values × outputs; NaN where no row has a prediction


def main_importances(model: Model, rows: Rows) -> dict[int, float]:
    """The importances of the inputs that the model uses, by column, with the largest first.

    Of very many inputs, only those with the heaviest weights are measured.
    """
    columns = model.used_columns
    if len(columns) > MOST_SHUFFLED:
        strengths = _strengths(model)
        columns = sorted(columns, key=lambda column: -strengths[column])[:MOST_SHUFFLED]
    shares = list(importances(model, rows, columns, MOST_CELLS).values())
    return {column: shares[column] for column in sorted(columns, key=lambda c: -shares[c])}


def effects(model: Model, rows: Rows, columns: list[int]) -> list[Effect]:
    """The partial dependence on each of the first few of these columns."""
    affordable = MOST_PRODUCTS / (model.network.table.size * POINTS * MOST_EFFECTS)
    many, sample = rows.sample(100 * ROWS), rows.sample(int(np.clip(affordable, FEWEST_ROWS, ROWS)))
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    low, high = np.array([output.seen for output in model.scaling.outputs]).T
    reach = POLE * np.where(high > low, high - low, np.inf)
    found = []
    for column in columns[:MOST_EFFECTS]:
        values = _values(many.x[:, column], bool(model.inputs[column].labels))
        x = np.tile(sample.x, (len(values), 1))
        x[:, column] = values.repeat(len(sample))
        outputs = model.outputs(x).clip(low - reach, high + reach)
        outputs = outputs.reshape(len(values), len(sample), -1)
        known = ~np.isnan(outputs)
        with np.errstate(invalid="ignore"):
            means = weights @ np.where(known, outputs, 0) / (weights @ known)
        found.append(Effect(column, values, means))
    return found


def _values(cells: np.ndarray, are_labels: bool) -> np.ndarray:
    """The commonest labels, or the two values of a switch, or else evenly spaced numbers."""
    distinct, counts = np.unique(cells, return_counts=True)
    if are_labels or len(distinct) <= 2:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[: POINTS // 2]])
    low, high = np.quantile(cells, [TAIL, 1 - TAIL])
    if low == high:
        low, high = distinct[[0, -1]]
    return np.linspace(low, high, POINTS)


def _strengths(model: Model) -> np.ndarray:
    """For each input column, the products of the weights' sizes summed over all its paths."""
    influences = Connections.of(model).influences
    columns = [feature.column for feature in model.scaling.features]
    return np.bincount(columns, influences[: len(columns)], len(model.inputs))
