"""The model as versioned JSON. Loading one runs no code that came with it."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from gaexp import files
from gaexp.errors import UserError
from gaexp.networks.model import Model
from gaexp.networks.network import Layer, Network
from gaexp.networks.program import ACTIVATIONS
from gaexp.networks.scaling import Scaling
from gaexp.problems.problem import Column
from gaexp.settings import Plugin


def dumps(model: Model) -> str:
    network = model.network
    layers = [
        {
            "name": layer.name,
            "product": layer.product,
            "terms": layer.terms,
            "activation": {"_target_": layer.activation.import_path}
            if isinstance(layer.activation, Plugin)
            else layer.activation,
            "fixed": np.where(np.isnan(layer.weights), np.array(None), layer.weights).tolist(),
        }
        for layer in network.layers
    ]
    document = files.stamp("model") | {
        "inputs": [asdict(column) for column in model.inputs],
        "targets": [asdict(column) for column in model.targets],
        "scaling": asdict(model.scaling),
        "softmax": model.softmax,
        "weight_range": network.weight_range,
        "exponent_range": network.exponent_range,
        "layers": layers,
        "weights": model.weights.tolist(),
    }
    return json.dumps(document, allow_nan=False)


def loads(content: str | bytes, source: str = "The model", allow_code: bool = False) -> Model:
    """A user's own activation is imported by name, so it needs `allow_code`."""
    with files.opening("model", source):
        document = json.loads(content)
        files.check_stamp(document, "model", source)
        inputs, targets = (
            TypeAdapter(tuple[Column, ...]).validate_python(document[key])
            for key in ("inputs", "targets")
        )
        scaling = TypeAdapter(Scaling).validate_python(document["scaling"])
        layers = tuple(map(_layer, document["layers"]))
        ranges = float(document["weight_range"]), float(document["exponent_range"])
        network = Network(len(scaling.features), layers, *ranges)
        weights = np.array(document["weights"], float)
        model = Model(inputs, targets, network, weights, scaling, bool(document["softmax"]))
        _check_consistent(model)
    for layer in layers:
        if isinstance(layer.activation, Plugin) and not allow_code:
            raise UserError(
                f"{source} uses the activation '{layer.activation.import_path}', and importing it "
                "would run that code. If you trust it, add --allow-code."
            )
    return model


def _layer(stored: dict[str, Any]) -> Layer:
    activation = stored["activation"]
    if isinstance(activation, dict):
        activation = Plugin.model_validate(activation)
    elif activation not in ("linear", *ACTIVATIONS):
        raise ValueError(f"unknown activation {activation!r}")
    terms = TypeAdapter(tuple[tuple[int, ...], ...]).validate_python(stored["terms"])
    return Layer(
        str(stored["name"]),
        bool(stored["product"]),
        terms,
        activation,
        np.array(stored["fixed"], float),
    )


def _check_consistent(model: Model) -> None:
    """The kernels check no index, so nothing inconsistent may reach them."""
    network, classes = model.network, len(model.classes)
    for first, layer in network.numbered_layers():
        sizes = {len(term) for term in layer.terms}
        if (
            layer.weights.shape != (max(layer.units, 1), 1 + len(layer.terms))
            or not all(0 <= node < first for term in layer.terms for node in term)
            or 0 in sizes
            or (layer.product and sizes - {1})
        ):
            raise ValueError(f"layer {layer.name!r} is inconsistent")
    outputs = 1 if classes == 2 else classes or len(model.targets)
    if not network.outputs == len(model.scaling.outputs) == outputs:
        raise ValueError("the outputs do not match the targets")
    if model.weights.shape != (network.free_count,) or not np.isfinite(model.weights).all():
        raise ValueError("the weights do not match the layers")
    for feature in model.scaling.features:
        labels = model.inputs[feature.column].labels
        if feature.column < 0 or feature.label not in (range(len(labels)) or [None]):
            raise ValueError("the scaling does not match the inputs")
