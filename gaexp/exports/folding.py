"""From a Model to expressions in the user's units, with the scaling folded into the weights."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import exp, floor, log, log10, prod

import numpy as np

from gaexp.exports.expression import (
    PI,
    Among,
    Call,
    Input,
    Node,
    Power,
    Product,
    Sum,
    call,
    evaluate,
    exactly,
    in_order,
    number,
    simple_fraction,
)
from gaexp.networks.model import Model
from gaexp.networks.scaling import Feature, Output
from gaexp.settings import Plugin

ZERO, ONE = exactly(0), exactly(1)
LARGEST_FOLD = log(1e100)  # beyond this, a coefficient and its term might overflow apart
FAR_OFF = 10_000  # a column this many spreads from zero would lose digits to cancellation
NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class Expressions:
    outputs: tuple[Node, ...]  # the targets; or class scores, before any softmax
    conditions: tuple[Node, ...]  # a row can be predicted if all of these hold


@dataclass(frozen=True)
class Blend:
    """constant + Σ coefficient · node. Blends of blends stay flat, which is what folds them."""

    constant: float = 0.0
    terms: dict[Node, float] = field(default_factory=dict)

    @classmethod
    def of(cls, constant: float, weighted: Iterable[tuple[float, "Blend"]]) -> "Blend":
        terms: dict[Node, float] = {}
        for weight, blend in weighted:
            constant += weight * blend.constant
            for node, coefficient in blend.terms.items():
                terms[node] = terms.get(node, 0.0) + weight * coefficient
        return cls(constant, {node: each for node, each in terms.items() if each})

    @cached_property
    def node(self) -> Node:
        parts: list[Node] = [
            node if weight == 1 and isinstance(node, Call) else Product((number(weight), node))
            for node, weight in self.terms.items()
        ]
        if self.constant or not parts:
            parts.append(number(self.constant))
        return Sum(tuple(parts)) if parts[1:] else parts[0]


def fold(model: Model) -> Expressions:
    """Zero weights are skipped, so nothing refers to a dead unit."""
    folder = _Folder(model.scaling.features)
    for layer in model.network.fixing(model.weights).layers:
        for bias, *weights in layer.weights.tolist():
            links = [(w, term) for w, term in zip(weights, layer.terms, strict=True) if w]
            net = {"sum": folder.weigh, "product": folder.multiply}[layer.kind](bias, links)
            folder.blends.append(folder.activate(layer.activation, net))
    last = zip(folder.blends[-model.network.outputs :], model.scaling.outputs, strict=True)
    unclipped = [_in_units(blend, output) for blend, output in last]
    outputs = (
        _clipped(node, output.clip)
        for node, output in zip(unclipped, model.scaling.outputs, strict=True)
    )
    finite = (call("isfinite", node) for node in unclipped)
    return Expressions(tuple(outputs), (*_input_conditions(model), *finite))


def _clipped(node: Node, bounds: tuple[float, float] | None) -> Node:
    return call("clip", node, *map(number, bounds)) if bounds else node


def _in_units(blend: Blend, output: Output) -> Node:
    blend = Blend.of(output.offset, [(output.scale, blend)])
    low, high = output.seen
    smallest = min(high - low, abs(low), abs(high)) if low * high > 0 else high - low
    # Where a law has no constant, undoing the centring leaves a rounding error in its place.
    return (Blend(0.0, blend.terms) if abs(blend.constant) < NEGLIGIBLE * smallest else blend).node


def _input_conditions(model: Model) -> Iterable[Node]:
    """What Model.outputs asks of a row."""
    for column in model.used_columns:
        if model.inputs[column].labels:
            yield Among((), column, labels_seen(model, column))
        else:
            yield call("isfinite", Input((), column))
    for column in never_negative(model):
        yield call("greater_equal", Input((), column), ZERO)


def needed_columns(model: Model) -> list[int]:
    """Even a constant model needs one, to know how many rows there are."""
    return model.used_columns or [0]


def labels_seen(model: Model, column: int) -> tuple[int, ...]:
    """A label that only held-out rows had is not among them."""
    labels = (each.label for each in model.scaling.features if each.column == column)
    return tuple(label for label in labels if label is not None)


def never_negative(model: Model) -> list[int]:
    """The columns whose logarithm the model takes."""
    products = (layer for layer in model.network.layers if layer.kind == "product")
    powered, used = {node for layer in products for (node,) in layer.terms}, model.used_columns
    return [
        feature.column
        for node, feature in enumerate(model.scaling.features)
        if node in powered and feature.role == "power" and not feature.clip
        if feature.column in used
    ]


Links = list[tuple[float, tuple[int, ...]]]  # a unit's weights, each with its term


class _Folder:
    """Holds a blend for each of the network's nodes so far."""

    def __init__(self, features: tuple[Feature, ...]) -> None:
        self.features = features
        self.cells = [
            _clipped(Input((), each.column), each.clip)
            if each.label is None
            else Among((), each.column, (each.label,))
            for each in features
        ]
        pairs = zip(features, self.cells, strict=True)
        self.plain = [call("log", cell) if each.logged else cell for each, cell in pairs]
        self.blends = list(map(_standardised, features, self.plain))
        self.interactions: dict[tuple[int, ...], Blend] = {}
        self.unsigned: set[Node] = set()  # never negative

    def weigh(self, bias: float, links: Links) -> Blend:
        return Blend.of(bias, [(weight, self._term(term)) for weight, term in links])

    def _term(self, term: tuple[int, ...]) -> Blend:
        if len(term) == 1:
            return self.blends[term[0]]
        if term not in self.interactions:
            scales, factors = zip(*map(self._factor, term), strict=True)
            node = Product(factors)
            self.interactions[term] = Blend(0.0, {node: prod(scales)})
        return self.interactions[term]

    def _factor(self, source: int) -> tuple[float, Node]:
        if source >= len(self.features):
            return 1.0, self.blends[source].node
        feature, cell = self.features[source], self.plain[source]
        return 1 / feature.spread, Sum((cell, number(-feature.center))) if feature.center else cell

    def multiply(self, bias: float, links: Links) -> Blend:
        """Π |x / size|^w · exp(Σ w · z) · cos(π · Σ w over the negative x)."""
        powers: list[tuple[Node, float, float, bool]] = []  # base, size, exponent, signed
        logarithms: list[tuple[float, Blend]] = []
        turns: list[Node] = []
        for weight, (source,) in links:
            blend = self.blends[source]
            if source >= len(self.features):
                powers.append((blend.node, 1.0, weight, not self._is_unsigned(blend)))
            elif (feature := self.features[source]).role == "exponential":
                logarithms.append((weight, blend))
            else:
                signed = feature.role == "signed"
                powers.append((self.cells[source], feature.size, weight * feature.gain, signed))

        inner = Blend.of(bias, logarithms)
        shifts = [inner.constant, *(-exponent * log(size) for _, size, exponent, _ in powers)]
        folds = sum(map(abs, shifts)) < LARGEST_FOLD
        factors: list[Node] = []
        for base, size, exponent, signed in powers:
            fraction = simple_fraction(exponent)
            degree = exactly(float(fraction)) if fraction else number(exponent)
            if signed and not (fraction and fraction.denominator == 1):
                turns.append(_turn(degree, base))
                base = call("abs", base)
            if not folds and size != 1:
                base = Product((base, Power((number(size),), exactly(-1))))
            factors.append(base if fraction == 1 else Power((base,), degree))
        if inner.terms or (inner.constant and not folds):
            factors.append(call("exp", (Blend(0.0, inner.terms) if folds else inner).node))
        if turns:
            angle = Sum(tuple(turns)) if turns[1:] else turns[0]
            factors.append(call("cos", Product((PI, angle))))

        coefficient = exp(sum(shifts)) if folds else 1.0
        if not factors:
            return Blend(coefficient)
        node = Product(tuple(factors)) if factors[1:] else factors[0]
        if not turns and not any(signed for *_, signed in powers):
            self.unsigned.add(node)
        return Blend(0.0, {node: coefficient})

    def activate(self, activation: str | Plugin, net: Blend) -> Blend:
        if isinstance(activation, Plugin):
            return Blend(0.0, {call(activation.import_path, net.node): 1.0})
        if activation == "linear":
            return net
        node: Node
        if activation == "tanh":
            node = call("tanh", net.node)
        elif activation == "sigmoid":
            decay = call("exp", Blend.of(0.0, [(-1.0, net)]).node)
            node = Power((Sum((ONE, decay)),), exactly(-1))
            self.unsigned.add(node)
        else:
            node = call({"relu": "maximum", "step": "heaviside"}[activation], net.node, ZERO)
            self.unsigned.add(node)
        if not net.terms:
            return Blend(float(evaluate(in_order([node]), np.empty((0, 0)))[node]))
        return Blend(0.0, {node: 1.0})

    def _is_unsigned(self, blend: Blend) -> bool:
        terms = blend.terms.items()
        return blend.constant >= 0 and all(w > 0 and node in self.unsigned for node, w in terms)


def _turn(exponent: Node, base: Node) -> Node:
    return Product((exponent, call("less", base, ZERO)))


def _standardised(feature: Feature, cell: Node) -> Blend:
    """(x - center) / spread. A column such as a timestamp is measured from a round origin."""
    origin = 0.0
    if abs(feature.center) > FAR_OFF * feature.spread:
        origin = round(feature.center, -floor(log10(feature.spread)) - 1)
        cell = Sum((cell, exactly(-origin)))
    return Blend((origin - feature.center) / feature.spread, {cell: 1 / feature.spread})
