"""Where a model has a value, and how it behaves outside its training range."""

import numpy as np

from gaexp.exports.folding import labels_seen, never_negative
from gaexp.networks.model import Model
from gaexp.units import finite_bounds


def why_unpredictable(model: Model, x: np.ndarray, failed: np.ndarray) -> dict[int, str]:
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


def levels_off(model: Model) -> bool:
    """Whether the model stays bounded outside its training range."""
    features, outputs = model.scaling.features, model.scaling.outputs
    held = any(each.clip for each in features) or any(each.clip for each in outputs)
    bounded = any(finite_bounds(layer.activation) for layer in model.network.layers)
    return held or bounded
