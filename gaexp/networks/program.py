"""A network lowered to a few kinds of step, which the kernels interpret.

Shapes are thus data, and a new network compiles nothing. Each node has a slot: a row of
`values` that holds one tile. A product unit is exp(Σ w·ln|x|) · cos(π · Σ w over negative x).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gaexp.engine.own_activation import address_of
from gaexp.networks.network import Layer, Network
from gaexp.networks.scaling import Feature
from gaexp.settings import Plugin

WEIGH, MULTIPLY, SIGMOID, TANH, RELU, STEP, EXP, LOG, NEGATIVE, COS_PI, OWN = range(11)
ACTIVATIONS = {"sigmoid": SIGMOID, "tanh": TANH, "relu": RELU, "step": STEP}
# A step's columns. For WEIGH, SOURCE indexes `links`, and OTHER is the first weight in the table.
# For MULTIPLY, OTHER is the second factor's slot. For OWN, it is the function's address.
KIND, TARGET, UNITS, SOURCE, TERMS, OTHER = range(6)


class Program(NamedTuple):
    steps: np.ndarray
    links: np.ndarray  # the slots that WEIGH steps read
    reads: tuple[tuple[int, str], ...]  # the (feature, view) in each of the first slots
    slots: int
    output: int  # the first output's slot


def lower(network: Network, features: tuple[Feature, ...]) -> Program:
    signed = {i for i, feature in enumerate(features) if feature.role == "signed"}
    reads = sorted(
        {
            (node, view)
            for layer in network.layers
            for node in _nodes(layer)
            if node < network.inputs
            for view in (("log", "negative") if layer.product else ("plain",))
            if view != "negative" or node in signed
        }
    )
    slot_of = {read: slot for slot, read in enumerate(reads)}
    zero = len(reads)  # a slot that is never written
    steps: list[tuple[int, ...]] = []
    links: list[int] = []
    slots = zero + 1

    def add(kind: int, units: int, source: int, terms: int = 0, other: int = 0) -> int:
        nonlocal slots
        # These functions' slopes follow from their results, so they can overwrite a sum.
        overwrites = kind in (SIGMOID, TANH, RELU, STEP, EXP) and steps[-1][KIND] == WEIGH
        target = source if overwrites else slots
        slots = max(slots, target + units)
        steps.append((kind, target, units, source, terms, other))
        return target

    def weigh(layer: Layer, sources: list[int], first_weight: int) -> int:
        links.extend(sources)
        return add(WEIGH, layer.units, len(links) - len(sources), len(sources), first_weight)

    @cache
    def view(node: int, name: str) -> int:
        if node < network.inputs or name == "plain":
            return slot_of.get((node, name), zero)
        return add(LOG if name == "log" else NEGATIVE, 1, view(node, "plain"))

    @cache
    def term(nodes: tuple[int, ...]) -> int:
        last = view(nodes[-1], "plain")
        return add(MULTIPLY, 1, term(nodes[:-1]), other=last) if nodes[1:] else last

    first_weight = result = 0
    for first, layer in network.numbered_layers():
        units = layer.units
        if layer.product:
            logs = [view(node, "log") for (node,) in layer.terms]
            signs = [view(node, "negative") for (node,) in layer.terms]
            result = add(EXP, units, weigh(layer, logs, first_weight))
            if any(slot != zero for slot in signs):
                cosines = add(COS_PI, units, weigh(layer, signs, first_weight))
                result = add(MULTIPLY, units, result, other=cosines)
        else:
            result = weigh(layer, [term(nodes) for nodes in layer.terms], first_weight)
        if isinstance(layer.activation, Plugin):
            result = add(OWN, units, result, other=address_of(layer.activation))
        elif layer.activation != "linear":
            result = add(ACTIVATIONS[layer.activation], units, result)
        slot_of.update({(first + unit, "plain"): result + unit for unit in range(units)})
        first_weight += layer.weights.size
    return Program(
        np.array(steps, np.int64), np.array(links, np.int64), tuple(reads), slots, result
    )


def _nodes(layer: Layer) -> set[int]:
    return {node for term in layer.terms for node in term}
