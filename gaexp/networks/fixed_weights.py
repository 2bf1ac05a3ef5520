"""Making fixed weights, and fixed or missing biases, hold in the user's units.

Training sees scaled values. Where the user fixes nothing, the free weights make up for any
scaling. Elsewhere centring would add a constant that the user ruled out, so it is undone, and
each fixed weight is converted to the scales of the two nodes that it joins. A node's scale is the
number that turns its value in training into its value in the user's units.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from math import hypot, prod
from typing import NamedTuple

import numpy as np

from gaexp.errors import UserError
from gaexp.networks.network import Layer, Network
from gaexp.networks.scaling import Feature, Output, Scaling, root_mean_square
from gaexp.networks.spec import NetworkSpec


class _Need(IntEnum):
    """What the later units require of a node's scale."""

    NOTHING = 0
    KNOWN = 1  # it must not depend on a free exponent
    ONE = 2


class _Link(NamedTuple):
    column: int
    term: tuple[int, ...]
    weight: float

    @property
    def is_fixed(self) -> bool:
        return not np.isnan(self.weight)


@dataclass(frozen=True)
class _Unit:
    node: int
    layer: Layer
    weights: np.ndarray
    links: list[_Link]  # a zero weight is no link
    has_declared_weights: bool  # as opposed to the zeros that `owns` makes

    @property
    def is_product(self) -> bool:
        return self.layer.kind == "product"

    @property
    def is_linear(self) -> bool:
        return self.layer.activation == "linear"

    @property
    def has_fixed_bias(self) -> bool:
        return not np.isnan(self.weights[0])

    @property
    def has_fixed_number(self) -> bool:
        """Whether it has a fixed value other than zero, which is the same in any units."""
        return bool(np.nan_to_num(self.weights).any())


def in_users_units(
    network: Network, scaling: Scaling, spec: NetworkSpec, targets: np.ndarray | None
) -> tuple[Network, Scaling]:
    """The network and scaling with which the fixed weights mean what the user wrote.

    `targets` are the training rows' targets, or None for classes, whose scores have no units.
    """
    converter = _Converter(network, scaling.features, spec)
    outputs = list(scaling.outputs)
    last = converter.units[-network.outputs :]
    if targets is not None:
        converter.needs.update({unit.node: _Need.KNOWN for unit in last if unit.is_product})
        if spec.scale_targets:
            outputs = list(map(_output_for, last, outputs, targets.T))
    for unit in reversed(converter.units):
        (converter.constrain_product if unit.is_product else converter.constrain_sum)(unit)

    for unit, output in zip(last, outputs, strict=True):
        if not unit.is_product:
            converter.scales[unit.node] = output.scale if targets is not None else 1.0
    with np.errstate(all="ignore"):
        table = np.concatenate([converter.converted(unit) for unit in converter.units])
    for index, unit in enumerate(last):
        if unit.is_product and targets is not None and unit.node not in converter.elastic:
            outputs[index] = replace(outputs[index], scale=converter.scales[unit.node])

    scales = tuple(converter.scales[unit.node] for unit in converter.units)
    if not np.isfinite([*table[~np.isnan(network.table)], *scales]).all() or not all(scales):
        raise UserError(
            "The network's fixed weights give numbers too large or too small to compute with. "
            "Use smaller exponents, or give the table's columns in other units."
        )
    scaling = Scaling(
        tuple(converter.features), tuple(outputs), may_guard=False, unit_scales=scales
    )
    return network.with_table(table), scaling


def _output_for(unit: _Unit, output: Output, cells: np.ndarray) -> Output:
    if not unit.is_linear and (unit.has_fixed_number or unit.is_product):
        return replace(output, offset=0.0, scale=1.0)
    if not unit.has_fixed_bias:
        return output
    # A bounded activation has to reach the largest target.
    size = root_mean_square(cells) if unit.is_linear else float(np.abs(cells).max()) or 1.0
    return replace(output, offset=0.0, scale=size)


def _units(network: Network, spec: NetworkSpec) -> Iterator[_Unit]:
    # A declared layer with several sizes is a stack of layers.
    declared = (
        each for each in spec.layers for _ in ([0] if isinstance(each.units, str) else each.units)
    )
    for (first, layer), each in zip(network.numbered_layers(), declared, strict=True):
        for node, weights in enumerate(layer.weights, first):
            columns = np.flatnonzero(weights[1:]).tolist()
            links = [_Link(i + 1, layer.terms[i], weights[i + 1]) for i in columns]
            yield _Unit(node, layer, weights, links, each.weights is not None)


class _Converter:
    """Units are constrained from the last to the first, and then converted from the first."""

    def __init__(self, network: Network, features: tuple[Feature, ...], spec: NetworkSpec) -> None:
        self.features, self.spec = list(features), spec
        self.units = list(_units(network, spec))
        self.needs: dict[int, _Need] = defaultdict(lambda: _Need.NOTHING)
        self.scales: dict[int, float] = {}  # of hidden and output nodes
        # The nodes whose own free weights can supply any factor that their one reader needs.
        self.elastic: set[int] = set()
        readers = Counter(node for unit in self.units for link in unit.links for node in link.term)
        for unit in self.units:
            if unit.is_linear and readers[unit.node] <= 1 and self._has_free_factor(unit):
                self.elastic.add(unit.node)

    def _has_free_factor(self, unit: _Unit) -> bool:
        if unit.is_product:
            return any(link.is_fixed and link.term[0] in self.elastic for link in unit.links)
        return not unit.has_fixed_number and bool(np.isnan(unit.weights).any())

    def _is_input(self, node: int) -> bool:
        return node < len(self.features)

    def _require(self, node: int, need: _Need) -> None:
        self.needs[node] = max(self.needs[node], need)

    def _uncentre(self, node: int) -> None:
        feature = self.features[node]
        spread = hypot(feature.center, feature.spread)
        self.features[node] = replace(feature, center=0.0, spread=spread)

    def constrain_sum(self, unit: _Unit) -> None:
        # A product of centred inputs adds to the weight of each, so even a zero would not hold.
        leaks = unit.has_declared_weights and any(len(term) > 1 for term in unit.layer.terms)
        for link in unit.links:
            for node in link.term:
                if self._is_input(node) and (unit.has_fixed_bias or leaks):
                    self._uncentre(node)
                elif link.is_fixed and not self._is_elastic(link):
                    self._require(node, _Need.KNOWN)

    def _is_elastic(self, link: _Link) -> bool:
        return not self.elastic.isdisjoint(link.term)

    def constrain_product(self, unit: _Unit) -> None:
        need = self.needs[unit.node]
        if self._has_free_factor(unit):
            need = _Need.NOTHING
        elif not unit.is_linear and (need or unit.has_fixed_number):
            need = _Need.ONE
        for link in unit.links:
            (node,) = link.term
            passed_on = need if link.is_fixed or not need else _Need.ONE
            if not self._is_input(node):
                self._require(node, passed_on)
                continue
            if link.is_fixed and self.spec.powers != "none":
                self.features[node] = self.features[node].as_power()
            if passed_on == _Need.ONE:
                self.features[node] = replace(self.features[node], size=1.0)
            if need and self.features[node].role == "exponential":
                self._uncentre(node)

    def converted(self, unit: _Unit) -> np.ndarray:
        """The unit's weights for training. This also settles its scale."""
        weights, fixed = unit.weights.copy(), [link for link in unit.links if link.is_fixed]
        if unit.is_product:
            self.scales[unit.node] = self._scale_of_product(unit, fixed)
            for column, (node,), _ in fixed:
                if self._is_input(node) and self.features[node].role == "exponential":
                    weights[column] *= self.features[node].spread
            return weights
        fixed = [link for link in fixed if not self._is_elastic(link)]
        columns = [link.column for link in fixed]
        weights[columns] *= [prod(map(self._scale_in_sum, link.term)) for link in fixed]
        self.scales.setdefault(unit.node, self._scale_of_sum(unit, weights))
        if unit.is_linear:
            weights[[0, *columns]] /= self.scales[unit.node]
        return weights

    def _scale_in_sum(self, node: int) -> float:
        return self.features[node].spread if self._is_input(node) else self.scales[node]

    def _scale_of_sum(self, unit: _Unit, weights: np.ndarray) -> float:
        """That of its largest fixed part, so that its free weights will be near 1."""
        is_scaled = any(self._scale_in_sum(node) != 1 for link in unit.links for node in link.term)
        if unit.is_linear and is_scaled and self.needs[unit.node] != _Need.ONE:
            return float(np.nan_to_num(np.abs(weights)).max()) or 1.0
        return 1.0

    def _scale_of_product(self, unit: _Unit, fixed: list[_Link]) -> float:
        if not self.needs[unit.node] or not unit.is_linear or self._has_free_factor(unit):
            return 1.0
        bases = [
            self.scales[node] if not self._is_input(node) else self._size(self.features[node])
            for _, (node,), _ in fixed
        ]
        return float(np.prod(np.power(bases, [link.weight for link in fixed])))

    @staticmethod
    def _size(feature: Feature) -> float:
        return 1.0 if feature.role == "exponential" else feature.size
