"""Where a model has a value, and how it behaves outside its training range."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from gaexp.errors import UserError
from gaexp.exports.faults import NO_VALUE, faults, faults_with_value
from gaexp.networks.expression import Among, Input, Node, Number, call, exactly, in_order
from gaexp.networks.model import Model
from gaexp.networks.network import Layer
from gaexp.settings import Plugin
from gaexp.units import finite_bounds

VALUES_PER_PASS = 10_000_000  # finding the faults keeps every node's value in each row


def conditions(model: Model, outputs: tuple[Node, ...]) -> list[Node]:
    """The tests that a row must pass to have a value: readable cells, and finite `outputs`."""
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
    rows = np.flatnonzero(failed)
    reasons = dict.fromkeys(rows.tolist(), NO_VALUE)
    formulas = model.formulas if reasons and not own_activations(model) else ()
    passes = min(len(rows), ceil(len(rows) * len(in_order(formulas)) / VALUES_PER_PASS))
    for some in np.array_split(rows, passes) if passes else ():
        for faulty, reason in faults(formulas, x[some], model.inputs):
            reasons |= dict.fromkeys(some[faulty].tolist(), reason)
    for column in model.used_columns:
        name, seen = model.inputs[column].name, model.labels_seen(column)
        if seen:
            unseen = np.flatnonzero(failed & ~np.isin(x[:, column], seen)).tolist()
            reasons |= dict.fromkeys(unseen, f"'{name}' has a label not seen in training")
    return reasons


def passing_faults(model: Model, outputs: Sequence[Node]) -> list[str]:
    """The steps that have no finite value in the training range, in rows where the model has one.

    A model keeps no rows, so we try where poles lie: at 0, at a typed number, and at either end.
    """
    ranges = np.zeros((len(model.inputs), 2))
    for feature in model.scaling.features:
        ranges[feature.column] = feature.seen if feature.label is None else feature.label
    nodes = in_order(outputs) if model.form else []
    typed = {node.value for node in nodes if isinstance(node, Number) and node.exact}
    tried = sorted({0.0, *typed, *(-value for value in typed), -np.inf, np.inf}, key=abs)
    # Each value is tried in one column at a time, and then in all of them at once.
    changed = np.vstack([np.eye(len(ranges))[model.used_columns], np.ones(len(ranges))])
    rows = [np.where(changed, np.clip(value, *ranges.T), ranges.mean(axis=1)) for value in tried]
    return faults_with_value(outputs, np.vstack(rows), model.inputs)


def own_activations(model: Model) -> list[str]:
    """The import paths of the activations that are the user's own code."""
    activations = (layer.activation for layer in model.network.layers)
    return [each.import_path for each in activations if isinstance(each, Plugin)]


def require_no_own_code(model: Model, export: str, cure: str) -> None:
    """Refuse a model that only gaexp can run, because one of its activations is the user's."""
    if paths := own_activations(model):
        raise UserError(
            f"The activation '{paths[0]}' is your own code, which {export} cannot hold. {cure}"
        )


def levels_off(model: Model) -> bool:
    """Whether every output stays bounded, however far the inputs leave their training range."""
    network, scaling = model.network.fixing(model.weights), model.scaling
    # For each node, whether it reads only labels and clipped inputs; and whether it is bounded.
    held = [bool(each.clip) or each.label is not None for each in scaling.features]
    bounded = held.copy()
    for layer in network.layers:
        has_pole = (layer.weights < 0).any(axis=1) & (layer.kind == "product")
        has_pole |= layer.activation in ("reciprocal", "log")
        is_held = _reads_only(layer, held)
        inherits = ~has_pole & _reads_only(layer, bounded)
        held += is_held.tolist()
        bounded += (is_held | inherits | bool(finite_bounds(layer.activation))).tolist()
    outputs = zip(bounded[-network.outputs :], scaling.outputs, strict=True)
    return all(is_bounded or output.clip for is_bounded, output in outputs)


def _reads_only(layer: Layer, flags: list[bool]) -> np.ndarray:
    """For each unit, whether every node that it is connected to has its flag set."""
    is_flagged = np.array([all(flags[node] for node in term) for term in layer.terms], bool)
    return np.count_nonzero(layer.weights[:, 1:][:, ~is_flagged], axis=1) == 0
