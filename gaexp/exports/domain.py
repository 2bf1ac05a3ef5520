"""Where a model has a value, and how it behaves outside its training range."""

import numpy as np

from gaexp.networks.expression import Among, Input, Node, Power, call, exactly, in_order
from gaexp.networks.model import Model
from gaexp.units import finite_bounds


def conditions(model: Model, outputs: tuple[Node, ...]) -> list[Node]:
    """What Model.outputs asks of a row: cells that it can read, and finite `outputs`."""
    cells: list[Node] = []
    marks = [mark for mark in model.missing_numbers if np.isfinite(mark)]
    for column in model.used_columns:
        if model.inputs[column].labels:
            cells.append(Among((), column, model.labels_seen(column)))
        else:
            cell = Input((), column)
            cells.append(call("isfinite", cell))
            cells += [call("not_equal", cell, exactly(mark)) for mark in marks]
    return [*cells, *(call("isfinite", output) for output in outputs)]


def needed_columns(model: Model) -> list[int]:
    """The columns that an export takes. A constant model takes one, to count the rows."""
    return model.used_columns or [0]


def why_unpredictable(model: Model, x: np.ndarray, failed: np.ndarray) -> dict[int, str]:
    """By row index, why the model has no value for failed rows whose cells were all readable."""

    def blame(faulty: np.ndarray, reason: str) -> dict[int, str]:
        return dict.fromkeys(np.flatnonzero(failed & faulty).tolist(), reason)

    reasons = blame(failed, "the formula has no finite value there")
    for column in _under_fractional_powers(model) if reasons else ():
        name = model.inputs[column].name
        reasons |= blame(x[:, column] < 0, f"'{name}' is negative, which it never was in training")
    for column in model.used_columns:
        name, seen = model.inputs[column].name, model.labels_seen(column)
        if seen:
            unseen = ~np.isin(x[:, column], seen)
            reasons |= blame(unseen, f"'{name}' has a label not seen in training")
    return reasons


def _under_fractional_powers(model: Model) -> set[int]:
    powers = (node for node in in_order(model.formulas) if isinstance(node, Power))
    bases = (node.parts[0] for node in powers if not node.exponent.value.is_integer())
    return {base.column for base in bases if isinstance(base, Input)}


def levels_off(model: Model) -> bool:
    """Whether the model stays bounded outside its training range."""
    features, outputs = model.scaling.features, model.scaling.outputs
    clips = any(each.clip for each in features) or any(each.clip for each in outputs)
    return clips or any(finite_bounds(layer.activation) for layer in model.network.layers)
