"""Turning a Network into the Program that the engine runs."""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from gaexp.engine import plugin_activation
from gaexp.engine import program as op
from gaexp.engine.forward import padded
from gaexp.engine.program import OPCODE, Program
from gaexp.networks.network import Layer, Network
from gaexp.networks.scaling import Feature
from gaexp.settings import Plugin

# What each kind of layer reads of an input. Feature.view explains the names; a base is exp(log).
VIEWS = {"sum": ("plain",), "product": ("log", "negative"), "fraction": ("base",)}


def lower(network: Network, features: tuple[Feature, ...], zero_bases: bool = True) -> Program:
    """The program for this network. Users' activations are loaded and compiled on the way.

    Without `zero_bases`, the caller must discard the rows in which a product has a base of zero.
    """
    writer = _Writer(network, features, zero_bases)
    first_weight = result = 0
    for first, layer in network.numbered_layers():
        combine = {"sum": writer.sums, "product": writer.products, "fraction": writer.fraction}
        result = writer.activate(layer, combine[writer.kind_of(layer)](layer, first_weight))
        for unit in range(layer.units):
            writer.slot_of[first + unit, "plain"] = result + unit
        first_weight += layer.weights.size
    return Program(
        steps=np.array(writer.steps, np.int64),
        links=np.array(writer.links, np.int64),
        table=network.table,
        plugins=tuple(writer.plugins),
        reads=writer.reads,
        slots=writer.slots,
        output=result,
        outputs=network.outputs,
        weighed_logs=tuple(writer.weighed_logs),
    )


def read_inputs(
    program: Program, features: tuple[Feature, ...], x: np.ndarray, dtype: Any
) -> np.ndarray:
    """The scaled rows that the program's first slots hold, padded to whole tiles."""
    views = [partial(_input_view, features[i], x, view) for i, view in program.reads]
    return padded(views, len(x), dtype)


def _input_view(feature: Feature, x: np.ndarray, view: str) -> np.ndarray:
    return np.exp(feature.view(x, "log")) if view == "base" else feature.view(x, view)


def _is_fraction(layer: Layer, features: tuple[Feature, ...]) -> bool:
    """Whether it is one product whose exponents are all fixed at ±1, and so needs no logarithms."""
    if layer.kind != "product" or layer.units != 1 or len(layer.terms) < 2:
        return False
    roles = {features[node].role for (node,) in layer.terms if node < len(features)}
    bias, exponents = layer.weights[0, 0], layer.weights[0, 1:]
    return bool(bias == 0 and roles <= {"power"} and (np.abs(exponents) == 1).all())


def _nonzero_nodes(network: Network, features: tuple[Feature, ...]) -> set[int]:
    """The nodes that are zero in no training row, unless free weights happen to cancel exactly."""
    nonzero = {i for i, each in enumerate(features) if not each.seen[0] <= 0 <= each.seen[1]}
    for first, layer in network.numbered_layers():
        if layer.activation != "linear":
            continue
        is_nonzero = np.array([True, *(nonzero.issuperset(term) for term in layer.terms)])
        if layer.kind == "product":
            units = ~layer.weights[:, ~is_nonzero].any(axis=1)
        else:
            units = np.isnan(layer.weights[:, is_nonzero]).any(axis=1)
        nonzero.update((first + np.flatnonzero(units)).tolist())
    return nonzero


class _Writer:
    """Collects a program's steps. Each method adds some, and returns their result's first slot."""

    def __init__(self, network: Network, features: tuple[Feature, ...], zero_bases: bool) -> None:
        self.network, self.features, self.zero_bases = network, features, zero_bases
        reads = {
            (node, view)
            for layer in network.layers
            for term in layer.terms
            for node in term
            if node < len(features)
            for view in VIEWS[self.kind_of(layer)]
            if view != "negative" or features[node].role == "signed"
        }
        self.reads = tuple(sorted(reads))
        self.slot_of = {read: slot for slot, read in enumerate(self.reads)}
        self.zero = len(reads)  # a slot that is never written
        self.slots = self.zero + 1
        self.steps: list[tuple[int, ...]] = []
        self.links: list[int] = []
        self.plugins: list[Callable] = []
        self.weighed_logs: list[int] = []
        self.interactions: dict[tuple[int, ...], int] = {}

    def kind_of(self, layer: Layer) -> str:
        return "fraction" if _is_fraction(layer, self.features) else layer.kind

    def fraction(self, layer: Layer, first_weight: int) -> int:
        factors = []
        for (node,), exponent in zip(layer.terms, layer.weights[0, 1:], strict=True):
            base = self.slot_of[node, "base" if node < len(self.features) else "plain"]
            factors.append(base if exponent > 0 else self._add(op.OPCODES["reciprocal"], 1, base))
        return reduce(lambda a, b: self._add(op.MULTIPLY, 1, a, other=b), factors)

    def sums(self, layer: Layer, first_weight: int) -> int:
        return self._weigh(layer, list(map(self._term, layer.terms)), first_weight)

    def products(self, layer: Layer, first_weight: int) -> int:
        nodes = [node for (node,) in layer.terms]
        logs = [self._view(node, "log") for node in nodes]
        signs = [self._view(node, "negative") for node in nodes]
        self.weighed_logs.append(len(self.steps))
        sums = self._weigh(layer, logs, first_weight)
        if self.zero_bases and any(self._base_may_be_zero(node) for node in nodes):
            self.steps.append((op.ZERO_POWERS, *self.steps[-1][1:]))
        result = self._apply(op.EXP, layer.units, sums)
        if all(slot == self.zero for slot in signs):
            return result
        cosines = self._apply(op.COS_PI, layer.units, self._weigh(layer, signs, first_weight))
        return self._add(op.MULTIPLY, layer.units, result, other=cosines)

    def activate(self, layer: Layer, source: int) -> int:
        if isinstance(layer.activation, Plugin):
            self.plugins.append(plugin_activation.load(layer.activation))
            return self._add(op.PLUGIN, layer.units, source, other=len(self.plugins) - 1)
        if layer.activation == "linear":
            return source
        return self._apply(op.OPCODES[layer.activation], layer.units, source)

    @cached_property
    def nonzero(self) -> set[int]:
        return _nonzero_nodes(self.network, self.features)

    def _base_may_be_zero(self, node: int) -> bool:
        is_exponential = node < len(self.features) and self.features[node].role == "exponential"
        return node not in self.nonzero and not is_exponential

    def _add(self, opcode: int, units: int, source: int, terms: int = 0, other: int = 0) -> int:
        self.steps.append((opcode, self.slots, units, source, terms, other))
        self.slots += units
        return self.slots - units

    def _apply(self, opcode: int, units: int, source: int) -> int:
        # A function may overwrite the sums before it, unless its derivative needs them.
        if op.FUNCTIONS[opcode].derivative_takes == "output" and self._follows_sums():
            self.steps.append((opcode, source, units, source, 0, 0))
            return source
        return self._add(opcode, units, source)

    def _follows_sums(self) -> bool:
        return self.steps[-1][OPCODE] in (op.WEIGH, op.ZERO_POWERS)

    def _weigh(self, layer: Layer, sources: list[int], first_weight: int) -> int:
        first_link = len(self.links)
        self.links += sources
        return self._add(op.WEIGH, layer.units, first_link, len(sources), first_weight)

    def _view(self, node: int, view: str) -> int:
        if node >= len(self.features) and (node, view) not in self.slot_of:
            opcode = {"log": op.LOG, "negative": op.IS_NEGATIVE}[view]
            self.slot_of[node, view] = self._add(opcode, 1, self.slot_of[node, "plain"])
        return self.slot_of.get((node, view), self.zero)

    def _term(self, nodes: tuple[int, ...]) -> int:
        last = self._view(nodes[-1], "plain")
        if len(nodes) == 1:
            return last
        if nodes not in self.interactions:
            rest = self._term(nodes[:-1])
            self.interactions[nodes] = self._add(op.MULTIPLY, 1, rest, other=last)
        return self.interactions[nodes]
