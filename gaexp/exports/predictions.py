"""A model's predictions for a user's table, with an account of the rows that have none."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from gaexp.exports.folding import labels_seen, never_negative
from gaexp.networks.building import BOUNDS
from gaexp.networks.model import Model
from gaexp.problems.reading import Table, name_rows
from gaexp.problems.table import encode


@dataclass(frozen=True)
class Predictions:
    names: list[str]  # of the table's columns, and then of the predictions
    columns: list[pa.ChunkedArray]  # of strings
    failures: dict[int, str]  # by row number, why it has no prediction
    notes: list[str]


def predict_table(model: Model, table: Table) -> Predictions:
    x, reasons = _inputs(model, table)
    predicted = model.predict(x)
    failed = np.isnan(predicted[:, 0])
    reasons = _reasons(model, x, failed) | reasons
    failures = {int(table.row_numbers[row]): reason for row, reason in reasons.items()}

    names, notes = list(table.header or table.names), list(table.notes)
    for name in prediction_names(model):
        names.append(unused_name(name, names))
        if names[-1] != name:
            notes.append(f"The table has a column '{name}', so the new one is '{names[-1]}'.")
    if table.decimal is None and table.decimal_mark == ",":
        notes.append("Read commas in numbers as decimal marks.")
    if (outside := model.outside(x) & ~failed).any():
        notes.append(_outside_note(model, table.row_numbers[outside], len(table)))
    cells = [_as_text(values, model.classes) for values in predicted.T]
    return Predictions(names, [*table.columns, *cells], failures, notes)


def prediction_names(model: Model) -> list[str]:
    several = len(model.targets) > 1
    return [f"prediction_{target.name}" if several else "prediction" for target in model.targets]


def unused_name(name: str, taken: list[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (name, *numbered) if each not in taken)


def _inputs(model: Model, table: Table) -> tuple[np.ndarray, dict[int, str]]:
    names, used = tuple(column.name for column in model.inputs), model.used_columns
    in_order = len(names) == len(table.names) and not set(names) & set(table.names)
    if table.header is None and in_order:
        table = replace(table, header=names)
    x = np.zeros((len(table), len(names)))
    x[:, used], reasons = encode(table, tuple(model.inputs[column] for column in used))
    return x, reasons


def _reasons(model: Model, x: np.ndarray, failed: np.ndarray) -> dict[int, str]:
    """Why the model refused rows whose cells were all readable."""

    def blame(faulty: np.ndarray, reason: str) -> dict[int, str]:
        return dict.fromkeys(np.flatnonzero(failed & faulty).tolist(), reason)

    reasons = blame(failed, "the formula has no finite value there")
    for column in never_negative(model):
        name = model.inputs[column].name
        reasons |= blame(x[:, column] < 0, f"'{name}' is negative, which it never was in training")
    for column in model.used_columns:
        name, seen = model.inputs[column].name, labels_seen(model, column)
        if seen:
            unseen = ~np.isin(x[:, column], seen)
            reasons |= blame(unseen, f"'{name}' has a label not seen in training")
    return reasons


def _outside_note(model: Model, row_numbers: np.ndarray, rows: int) -> str:
    features, outputs = model.scaling.features, model.scaling.outputs
    held = any(each.clip for each in features) or any(each.clip for each in outputs)
    bounded = any(str(layer.activation) in BOUNDS for layer in model.network.layers)
    effect = "This model levels off there." if held or bounded else "There the model extrapolates."
    count = f"{len(row_numbers):,} of {rows:,}"
    return f"Rows outside the training range: {count} ({name_rows(row_numbers)}). {effect}"


def _as_text(values: np.ndarray, classes: tuple[str, ...]) -> pa.ChunkedArray:
    known = pa.array(values, mask=np.isnan(values))
    cells = pa.array(classes).take(known.cast(pa.int64())) if classes else known.cast(pa.string())
    return pa.chunked_array([cells.fill_null("")])
