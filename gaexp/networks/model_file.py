"""The model as versioned JSON. Loading one runs no code that came with it."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import from_json, to_json, to_jsonable_python

from gaexp import files
from gaexp.errors import UserError
from gaexp.networks.form import Form
from gaexp.networks.form_layers import form_network
from gaexp.networks.model import Model
from gaexp.networks.network import Layer, Network
from gaexp.networks.parsing import unknowns
from gaexp.networks.scaling import Scaling
from gaexp.networks.spec import ActivationName
from gaexp.networks.uncertainty import Uncertainty
from gaexp.settings import Plugin
from gaexp.tables.description import Column, TableFormat
from gaexp.units import LayerKind


def dumps(model: Model) -> str:
    """The model as the text of a model.json."""
    network = model.network
    description = files.stamp("model") | {
        "inputs": model.inputs,
        "targets": model.targets,
        "table_format": model.table_format,
        "scaling": model.scaling,
        "softmax": model.softmax,
        "weight_range": network.weight_range,
        "exponent_range": network.exponent_range,
        "form": model.form,
        "uncertainty": model.uncertainty,
        "is_policy": model.is_policy,
    }
    if not np.isfinite(network.fixing(model.weights).table).all():
        raise ValueError("A model with a weight that is not finite cannot be saved.")
    layers = [
        {
            "name": layer.name,
            "kind": layer.kind,
            "terms": layer.terms,
            "activation": {"_target_": layer.activation.import_path}
            if isinstance(layer.activation, Plugin)
            else layer.activation,
            "fixed": map(np.ndarray.tolist, layer.weights),  # a free weight's NaN becomes null
        }
        for layer in network.layers
    ]
    # Python's writer refuses a number that is not finite. Pydantic's is many times faster.
    first = json.dumps(description, allow_nan=False, default=to_jsonable_python)
    numbers = {"layers": layers, "weights": map(float, model.weights)}  # lists would take memory
    rest = to_json(numbers, inf_nan_mode="null").decode()
    return f"{first.removesuffix('}')}, {rest.removeprefix('{')}"


def loads(content: str | bytes, source: str = "The model", allow_code: bool = False) -> Model:
    """The model in a model.json of any version. `source` names the file in messages.

    A user's activation is imported by name when the model is used, so it needs `allow_code`.
    """
    with files.opening("model", source):
        if isinstance(content, bytes):  # an editor may have saved it with a byte order mark
            content = content.decode(json.detect_encoding(content))
        document = from_json(content)
        files.check_stamp(document, "model", source)
        if document["version"] == 1:
            content = json.dumps(_from_version_1(document))
        del document  # that of a large network takes much memory
        # Only in JSON does strict validation take lists for tuples, and objects for dataclasses.
        model = _StoredModel.model_validate_json(content).model()
    for layer in model.network.layers:
        if isinstance(layer.activation, Plugin) and not allow_code:
            raise UserError(
                f"{source} uses the activation '{layer.activation.import_path}', and importing it "
                "would run that code. If you trust it, add --allow-code."
            )
    return model


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    for layer in document["layers"]:
        is_product = layer.pop("product")
        _require(isinstance(is_product, bool), "a layer's `product` must be true or false")
        layer["kind"] = "product" if is_product else "sum"
    return document | {"table_format": None}


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


class _Schema(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class _StoredPlugin(_Schema):
    import_path: str = Field(alias="_target_", pattern=r"^[\w.:]+$")


class _StoredLayer(_Schema):
    name: str
    kind: LayerKind
    terms: tuple[Annotated[tuple[int, ...], Field(min_length=1)], ...]
    activation: ActivationName | _StoredPlugin
    fixed: list[list[float | None]] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        fault = f"layer {self.name!r} is inconsistent"
        _require(all(len(unit) == 1 + len(self.terms) for unit in self.fixed), fault)
        if self.kind == "product":
            _require(all(len(term) == 1 for term in self.terms), fault)
            _require(all(unit[0] == 0 for unit in self.fixed), fault)
        return self

    def layer(self) -> Layer:
        activation: str | Plugin = (
            Plugin.model_validate({"_target_": self.activation.import_path})
            if isinstance(self.activation, _StoredPlugin)
            else self.activation
        )
        return Layer(self.name, self.kind, self.terms, activation, np.array(self.fixed, float))


class _StoredModel(_Schema):
    format: Literal["gaexp-model"]
    version: int
    inputs: tuple[Column, ...] = Field(min_length=1)
    targets: tuple[Column, ...] = Field(min_length=1)
    table_format: TableFormat | None
    scaling: Scaling
    softmax: bool
    weight_range: float = Field(gt=0)
    exponent_range: float = Field(gt=0)
    layers: list[_StoredLayer] = Field(min_length=1)
    weights: list[float]
    # Files of earlier versions lack these three.
    form: Form | None = None
    uncertainty: Uncertainty | None = None
    is_policy: bool = False

    def model(self) -> Model:
        layers = tuple(stored.layer() for stored in self.layers)
        network = Network(
            len(self.scaling.features), layers, self.weight_range, self.exponent_range, self.form
        )
        model = Model(
            self.inputs,
            self.targets,
            network,
            np.array(self.weights, float),
            self.scaling,
            self.softmax,
            self.table_format,
            self.uncertainty,
            self.is_policy,
        )
        _check_columns(model)
        _check_scaling(model)
        model = _rebuilt_from_form(model)
        _check_network(model)
        _check_uncertainty(model)
        return model


def _check_columns(model: Model) -> None:
    for columns in (model.inputs, model.targets):
        names = {column.name for column in columns}
        _require(len(names) == len(columns), "two columns have the same name")
        for column in columns:
            labels = column.labels
            _require(len(set(labels)) == len(labels), f"{column.name!r} has a label twice")
    if any(target.labels for target in model.targets):
        _require(len(model.targets) == 1, "a target with labels must be the only target")
        _require(len(model.classes) > 1, "a target with labels needs at least two")
    is_numbered = all(label.removeprefix("-").isdecimal() for label in model.classes)
    _require(is_numbered or not model.is_policy, "a policy's actions must be whole numbers")
    _require(model.classes or not model.softmax, "softmax needs a target with labels")
    table = model.table_format or TableFormat()
    _require(min(table.first_row, table.first_column) >= 1, "the table starts before cell A1")


def _check_scaling(model: Model) -> None:
    features, outputs = model.scaling.features, model.scaling.outputs
    fault = "the scaling does not match the inputs"
    for feature in features:
        _require(0 <= feature.column < len(model.inputs), fault)
        labels = model.inputs[feature.column].labels
        _require(feature.label in (range(len(labels)) or [None]), fault)
        _require(not labels or (feature.role == "exponential" and not feature.clip), fault)
        is_positive = feature.role == "power" and feature.seen[0] > 0
        _require(is_positive or not feature.logged, "only a positive input can be logged")
        sizes = feature.spread, feature.size, feature.gain
        _require(min(sizes) > 0, "an input's spread, size and gain must be positive")
    _require(all(output.scale > 0 for output in outputs), "an output's scale must be positive")
    ranges = [each.seen for each in features] + [each.seen for each in outputs]
    ranges += filter(None, [each.clip for each in features] + [each.clip for each in outputs])
    _require(all(low <= high for low, high in ranges), "a range ends before it starts")


def _check_network(model: Model) -> None:
    """The kernels check no index, so nothing inconsistent may reach them."""
    network, classes = model.network, len(model.classes)
    for first, layer in network.numbered_layers():
        reads_earlier = all(0 <= node < first for term in layer.terms for node in term)
        _require(reads_earlier, f"layer {layer.name!r} is inconsistent")
    outputs = 1 if classes == 2 else classes or len(model.targets)
    _require(
        network.outputs == len(model.scaling.outputs) == outputs,
        "the outputs do not match the targets",
    )
    scales, units = model.scaling.unit_scales, network.node_count - network.inputs
    _require(
        len(scales) in (0, units) and min(scales, default=1) > 0,
        "the units' scales do not match the layers",
    )
    _require(len(model.weights) == network.free_count, "the weights do not match the layers")


def _rebuilt_from_form(model: Model) -> Model:
    """A form gives the predictions, so its layers are built from it anew and cannot disagree."""
    if not (form := model.form):
        return model
    try:
        _check_form(model, form)
        return replace(model, network=form_network(form, model.inputs, model.scaling))
    except UserError as error:
        raise ValueError(str(error)) from None


def _check_form(model: Model, form: Form) -> None:
    names = unknowns(form.expressions(model.inputs))
    fits_targets = len(form.texts) == len(model.targets) and not model.classes
    _require(fits_targets, "the form does not match the targets")
    _require(
        sorted(names) == sorted(form.names) and len(names) == len(model.weights),
        "the form does not match the weights",
    )
    lower, upper = form.bounds
    _require((lower <= upper).all() and (form.scales > 0).all(), "a fitted number is inconsistent")


def _check_uncertainty(model: Model) -> None:
    if not (uncertainty := model.uncertainty):
        return
    lengths = {len(each) for each in (uncertainty.standard_errors, *uncertainty.directions)}
    _require(
        lengths == {len(model.numbers)}
        and (model.form or not uncertainty.directions)
        and len(uncertainty.noises) == len(model.targets)
        and not model.classes
        and uncertainty.degrees > 0,
        "the uncertainty does not match the model",
    )
