"""A trained network as formulas in the user's units, with the scaling merged into the weights.

These formulas, evaluated in float64, define where a model has a value. A zero weight is no
connection, 0/0 is NaN, and so is a fractional power of an input that was never negative.
"""

from collections.abc import Iterator
from math import exp, floor, log, log10, prod
from typing import NamedTuple

import numpy as np

from gaexp.networks.algebra import ELEMENTARY, ZERO, Linear, Terms, reciprocal
from gaexp.networks.calculation import evaluate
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
    exactly,
    number,
    simple_fraction,
)
from gaexp.networks.network import Layer, Network
from gaexp.networks.scaling import Feature, Output, Scaling
from gaexp.settings import Plugin
from gaexp.units import ACTIVATIONS

LARGEST_MERGED = log(1e100)  # beyond this, a coefficient and its term might overflow separately
LARGEST_POWERS = log(1e200)  # beyond this, powers might overflow although their product does not
FAR_FROM_ZERO = 10_000  # a column this many spreads from zero would lose digits to cancellation
NEGLIGIBLE = 1e-10  # of the target's smallest size or its range, for a constant term


class _Power(NamedTuple):
    """(base / size) ** exponent."""

    base: Node
    size: float
    exponent: float
    is_signed: bool  # the base may be negative


def formulas(network: Network, scaling: Scaling) -> tuple[Node, ...]:
    """An expression for each output of a network whose weights are all fixed."""
    builder = _Builder(scaling)
    for layer in network.layers:
        nets = builder.sums(layer) if layer.kind == "sum" else builder.products(layer)
        builder.values += [builder.activate(layer.activation, net) for net in nets]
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
    """Holds the value of each node so far, from which it computes those of the next layer."""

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
        self.unsigned: set[Node] = set()  # the nodes that are never negative

    def sums(self, layer: Layer) -> Iterator[Linear]:
        return map(Terms(list(map(self._term, layer.terms))).weighed, layer.weights)

    def products(self, layer: Layer) -> Iterator[Linear]:
        for bias, *weights in layer.weights.tolist():
            links = [(w, node) for w, (node,) in zip(weights, layer.terms, strict=True) if w]
            yield self._product(bias, links)

    def _term(self, term: tuple[int, ...]) -> Linear:
        if len(term) == 1:
            return self.values[term[0]]
        if term not in self.interactions:
            scales, factors = zip(*map(self._factor, term), strict=True)
            self.interactions[term] = Linear(0.0, {Product(factors): prod(scales)})
        return self.interactions[term]

    def _factor(self, source: int) -> tuple[float, Node]:
        """A node's value as a coefficient and an expression, for use in an interaction."""
        if source >= len(self.features):
            return 1.0, self.values[source].node
        feature, cell = self.features[source], self.plain[source]
        return 1 / feature.spread, Sum((cell, number(-feature.center))) if feature.center else cell

    def _product(self, bias: float, links: list[tuple[float, int]]) -> Linear:
        """Π |x / size|^w · exp(Σ w · z) · cos(π · Σ w over the negative x).

        Each link is a weight w with the node that it reads.
        """
        powers: list[_Power] = []
        logarithms: list[tuple[float, Linear]] = []
        for weight, source in links:
            value = self.values[source]
            if source >= len(self.features):
                scale = self.scales.get(source, 1.0)  # so that its fixed weights print as given
                base = (value if scale == 1 else value * scale).node
                powers.append(_Power(base, scale, weight, not self._is_unsigned(value)))
            elif (feature := self.features[source]).role == "exponential":
                logarithms.append((weight, value))
            else:
                exponent, is_signed = weight * feature.gain, feature.role == "signed"
                powers.append(_Power(self.cells[source], feature.size, exponent, is_signed))

        inner, coefficient = Linear.sum(bias, logarithms), 1.0
        # The sizes and the exponential's constant merge into one coefficient, if that is safe.
        shifts = [inner.constant, *(-each.exponent * log(each.size) for each in powers)]
        if sum(map(abs, shifts)) < LARGEST_MERGED:
            inner, coefficient = Linear(0.0, inner.terms), exp(sum(shifts))
            powers = [each._replace(size=1.0) for each in powers]
        if self._might_overflow(powers):
            inner, powers = self._as_logarithms(inner, powers)
        if not (factors := _factors(powers, inner)):
            return Linear(coefficient)
        node = Product(tuple(factors)) if factors[1:] else factors[0]
        if not any(each.is_signed for each in powers):
            self.unsigned.add(node)
        return Linear(0.0, {node: coefficient})

    def _might_overflow(self, powers: list[_Power]) -> bool:
        """Whether multiplying these powers one by one is unsafe inside the training range."""
        logarithms = (
            abs(exponent) * max(abs(log(end) - log(size)) for end in self.positive_ranges[base])
            for base, size, exponent, _ in powers
            if base in self.positive_ranges
        )
        return sum(logarithms) > LARGEST_POWERS

    def _as_logarithms(self, inner: Linear, powers: list[_Power]) -> tuple[Linear, list[_Power]]:
        """Move the powers of positive inputs into the exponential, where the kernels have them."""
        moved = (
            (exponent, Linear.of(call("log", base)) - log(size))
            for base, size, exponent, _ in powers
            if base in self.positive_ranges
        )
        kept = [each for each in powers if each.base not in self.positive_ranges]
        return Linear.sum(0.0, [(1.0, inner), *moved]), kept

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


def _factors(powers: list[_Power], inner: Linear) -> list[Node]:
    """The powers, then exp(inner), then the cosine that gives the sign for negative bases."""
    factors: list[Node] = []
    half_turns: list[Node] = []
    for base, size, exponent, is_signed in powers:
        fraction = simple_fraction(exponent)
        degree = exactly(float(fraction)) if fraction else number(exponent)
        if is_signed and not (fraction and fraction.denominator == 1):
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
    return factors


def _standardised(feature: Feature, cell: Node) -> Linear:
    """(x - center) / spread. A column such as a timestamp is measured from a round origin."""
    origin = 0.0
    if abs(feature.center) > FAR_FROM_ZERO * feature.spread:
        origin = round(feature.center, -floor(log10(feature.spread)) - 1)
        cell = Sum((cell, exactly(-origin)))
    return Linear((origin - feature.center) / feature.spread, {cell: 1 / feature.spread})
