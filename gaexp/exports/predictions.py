"""A model's predictions for a user's table, with an account of the rows that have none."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gaexp.errors import UserError
from gaexp.exports.domain import levels_off, why_unpredictable
from gaexp.exports.names import prediction_names, unused_name
from gaexp.networks.model import Model, decide
from gaexp.tables.matching import encode
from gaexp.tables.table import Table, name_rows


@dataclass(frozen=True)
class Predictions:
    """A table with its predictions added, and what to tell the user about them."""

    names: list[str]  # of the table's columns, and then of the predictions
    columns: list[pa.ChunkedArray]  # of strings
    failures: dict[int, str]  # by row number, why it has no prediction
    notes: list[str]


def predict_table(
    model: Model, table: Table, level: float | None = None, probabilities: bool = False
) -> Predictions:
    """Predict every row of the table. A row that cannot be predicted gets an empty cell.

    With a `level`, each prediction is followed by the limits of its interval. With
    `probabilities`, a class is followed by the probability of every class.
    """
    x, reasons = _inputs(model, table)
    outputs = model.outputs(x)
    predicted = decide(outputs) if model.classes else outputs
    failed = np.isnan(predicted[:, 0])
    unexplained = failed.copy()
    unexplained[list(reasons)] = False
    reasons = dict(sorted((why_unpredictable(model, x, unexplained) | reasons).items()))
    failures = {int(table.row_numbers[row]): reason for row, reason in reasons.items()}

    names, notes = list(table.header or table.names), list(table.notes)
    added = dict(zip(prediction_names(model), predicted.T, strict=True))
    if level is not None:
        lower, upper = model.predict_interval(x, level)
        added = {
            f"{name}{suffix}": values[:, k]
            for k, name in enumerate(added)
            for suffix, values in (("", predicted), ("_lower", lower), ("_upper", upper))
        }
    cells = [_as_text(values, model.classes) for values in added.values()]
    if probabilities:
        shares = _probabilities(model, outputs).T
        cells += [_as_text(each, ()) for each in shares]
        added |= {f"p_{label}": each for label, each in zip(model.classes, shares, strict=True)}
    for name in added:
        names.append(unused_name(name, names))
        if names[-1] != name:
            notes.append(f"The table has a column '{name}', so the new one is '{names[-1]}'.")
    if (outside := model.outside(x) & ~failed).any():
        notes.append(_outside_note(model, table.row_numbers[outside], len(table)))
    return Predictions(names, [*table.columns, *cells], failures, notes)


def _probabilities(model: Model, outputs: np.ndarray) -> np.ndarray:
    if not model.classes or model.is_policy:
        raise UserError("--probabilities is for a model of classes. Leave it out.")
    from gaexp.objectives.metrics import as_probabilities  # it imports Numba, which is slow

    shares = as_probabilities(outputs)
    return np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares


def _inputs(model: Model, table: Table) -> tuple[np.ndarray, dict[int, str]]:
    used = model.used_columns
    x = np.zeros((len(table), len(model.inputs)))
    x[:, used], reasons = encode(table, tuple(model.inputs[column] for column in used))
    return x, reasons


def _outside_note(model: Model, row_numbers: np.ndarray, rows: int) -> str:
    effect = (
        "This model levels off there." if levels_off(model) else "There the model extrapolates."
    )
    count = f"{len(row_numbers):,} of {rows:,}"
    return f"Rows outside the training range: {count} ({name_rows(row_numbers)}). {effect}"


def _as_text(values: np.ndarray, classes: tuple[str, ...]) -> pa.ChunkedArray:
    known = pa.array(values, mask=np.isnan(values))
    cells = pa.array(classes).take(known.cast(pa.int64())) if classes else known.cast(pa.string())
    return pa.chunked_array([cells.fill_null("")])
