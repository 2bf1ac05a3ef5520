"""A trained network as formulas in the user's units, with the scaling merged into the weights.

These formulas, evaluated in float64, define where a model has a value. A zero weight is no
connection, 0/0 is NaN, and so is a fractional power of an input that was never negative.
"""

from math import exp, floor, log, log10, prod

import numpy as np

from gaexp.networks.algebra import ELEMENTARY, ZERO, Linear, reciprocal
from gaexp.networks.expression import (
    PI,
    Among,
    Input,
    Node,
    Power,
    Product,
    Sum,
    as_quotients,
    call,
    evaluate,
    exactly,
    number,
    simple_fraction,
)
from gaexp.networks.network import Network
from gaexp.networks.scaling import Feature, Output, Scaling
from gaexp.settings import Plugin
from gaexp.units import ACTIVATIONS

LARGEST_MERGED = log(1e100)  # beyond this, a coefficient and its term might overflow separately
LARGEST_POWERS = log(1e200)  # beyond this, powers might overflow although their product does not
FAR_FROM_ZERO = 10_000  # a column this many spreads from zero would lose digits to cancellation
NEGLIGIBLE = 1e-10

Links = list[tuple[float, tuple[int, ...]]]  # a unit's weights, each with its term
Powers = list[tuple[Node, float, float, bool]]  # base, size, exponent, and whether it is signed


def formulas(network: Network, scaling: Scaling) -> tuple[Node, ...]:
    """An expression for each output of a network whose weights are all fixed."""
    builder = _Builder(scaling)
    for layer in network.layers:
        combine = {"sum": builder.weigh, "product": builder.multiply}[layer.kind]
        for bias, *weights in layer.weights.tolist():
            links = [(w, term) for w, term in zip(weights, layer.terms, strict=True) if w]
            builder.values.append(builder.activate(layer.activation, combine(bias, links)))
    last = builder.values[-network.outputs :]
    return as_quotients(list(map(_in_target_units, last, scaling.outputs)))


def _clipped(node: Node, bounds: tuple[float, float] | None) -> Node:
    return call("clip", node, *map(number, bounds)) if bounds else node


def _in_target_units(value: Linear, output: Output) -> Node:
    value = Linear.sum(output.offset, [(output.scale, value)])
    low, high = output.seen
    smallest = min(high - low, abs(low), abs(high)) if low * high > 0 else high - low
    # Where a law has no constant, undoing the centring leaves a rounding error in its place.
    if abs(value.constant) < NEGLIGIBLE * smallest:
        value = Linear(0.0, value.terms)
    return _clipped(value.node, output.clip)


class _Builder:
    """Holds the value of each of the network's nodes so far."""

    def __init__(self, scaling: Scaling) -> None:
        self.features = features = scaling.features
        self.scales = dict(enumerate(scaling.unit_scales, len(features)))
        self.cells = [
            _clipped(Input((), each.column), each.clip)
            if each.label is None
            else Among((), each.column, (each.label,))
            for each in features
        ]
        pairs = zip(features, self.cells, strict=True)
        self.plain = [call("log", cell) if each.logged else cell for each, cell in pairs]
        self.values = list(map(_standardised, features, self.plain))
        self.positive_ranges = {
            cell: feature.seen
            for feature, cell in zip(features, self.cells, strict=True)
            if feature.role == "power" and feature.seen[0] > 0
        }
        self.interactions: dict[tuple[int, ...], Linear] = {}
        self.unsigned: set[Node] = set()  # never negative

    def weigh(self, bias: float, links: Links) -> Linear:
        return Linear.sum(bias, [(weight, self._term(term)) for weight, term in links])

    def _term(self, term: tuple[int, ...]) -> Linear:
        if len(term) == 1:
            return self.values[term[0]]
        if term not in self.interactions:
            scales, factors = zip(*map(self._factor, term), strict=True)
            self.interactions[term] = Linear(0.0, {Product(factors): prod(scales)})
        return self.interactions[term]

    def _factor(self, source: int) -> tuple[float, Node]:
        if source >= len(self.features):
            return 1.0, self.values[source].node
        feature, cell = self.features[source], self.plain[source]
        return 1 / feature.spread, Sum((cell, number(-feature.center))) if feature.center else cell

    def multiply(self, bias: float, links: Links) -> Linear:
        """Π |x / size|^w · exp(Σ w · z) · cos(π · Σ w over the negative x)."""
        powers: Powers = []
        logarithms: list[tuple[float, Linear]] = []
        for weight, (source,) in links:
            value = self.values[source]
            if source >= len(self.features):
                scale = self.scales.get(source, 1.0)  # so that its fixed weights print as given
                base = (value if scale == 1 else value * scale).node
                powers.append((base, scale, weight, not self._is_unsigned(value)))
            elif (feature := self.features[source]).role == "exponential":
                logarithms.append((weight, value))
            else:
                signed = feature.role == "signed"
                powers.append((self.cells[source], feature.size, weight * feature.gain, signed))

        inner = Linear.sum(bias, logarithms)
        shifts = [inner.constant, *(-exponent * log(size) for _, size, exponent, _ in powers)]
        merges = sum(map(abs, shifts)) < LARGEST_MERGED
        if merges:
            inner = Linear(0.0, inner.terms)
            powers = [(base, 1.0, exponent, signed) for base, _, exponent, signed in powers]
        if self._might_overflow(powers):
            inner, powers = self._as_logarithms(inner, powers)
        factors: list[Node] = []
        half_turns: list[Node] = []
        for base, size, exponent, signed in powers:
            fraction = simple_fraction(exponent)
            degree = exactly(float(fraction)) if fraction else number(exponent)
            if signed and not (fraction and fraction.denominator == 1):
                half_turns.append(Product((degree, call("less", base, ZERO))))
                base = call("abs", base)
            if size != 1:
                base = Product((base, reciprocal(number(size))))
            factors.append(base if fraction == 1 else Power((base,), degree))
        if inner.terms or inner.constant:
            factors.append(call("exp", inner.node))
        if half_turns:
            angle = Sum(tuple(half_turns)) if half_turns[1:] else half_turns[0]
            factors.append(call("cos", Product((PI, angle))))

        coefficient = exp(sum(shifts)) if merges else 1.0
        if not factors:
            return Linear(coefficient)
        node = Product(tuple(factors)) if factors[1:] else factors[0]
        if not any(signed for *_, signed in powers):
            self.unsigned.add(node)
        return Linear(0.0, {node: coefficient})

    def _might_overflow(self, powers: Powers) -> bool:
        """Whether multiplying these powers one by one is unsafe inside the training range."""
        logarithms = (
            abs(exponent) * max(abs(log(end) - log(size)) for end in self.positive_ranges[base])
            for base, size, exponent, _ in powers
            if base in self.positive_ranges
        )
        return sum(logarithms) > LARGEST_POWERS

    def _as_logarithms(self, inner: Linear, powers: Powers) -> tuple[Linear, Powers]:
        """Move the powers of positive inputs into the exponential, where the kernels have them."""
        for base, size, exponent, _ in powers:
            if base in self.positive_ranges:
                inner += (Linear.of(call("log", base)) - log(size)) * exponent
        return inner, [power for power in powers if power[0] not in self.positive_ranges]

    def activate(self, activation: str | Plugin, net: Linear) -> Linear:
        if isinstance(activation, Plugin):
            return Linear.of(call(activation.import_path, net.node))
        value = ACTIVATIONS[activation].value(ELEMENTARY, net)
        if not net.terms:
            return Linear(evaluate([value.node], np.empty((1, 0))).item())
        is_one_node = not value.constant and list(value.terms.values()) == [1]
        if ACTIVATIONS[activation].bounds[0] >= 0 and is_one_node:
            self.unsigned.update(value.terms)
        return value

    def _is_unsigned(self, value: Linear) -> bool:
        terms = value.terms.items()
        return value.constant >= 0 and all(w > 0 and node in self.unsigned for node, w in terms)


def _standardised(feature: Feature, cell: Node) -> Linear:
    """(x - center) / spread. A column such as a timestamp is measured from a round origin."""
    origin = 0.0
    if abs(feature.center) > FAR_FROM_ZERO * feature.spread:
        origin = round(feature.center, -floor(log10(feature.spread)) - 1)
        cell = Sum((cell, exactly(-origin)))
    return Linear((origin - feature.center) / feature.spread, {cell: 1 / feature.spread})
