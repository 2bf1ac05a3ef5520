"""From the layers declared in YAML to a Network."""

import re
from itertools import combinations
from math import comb

import numpy as np

from gaexp import limits
from gaexp.errors import UserError, suggest
from gaexp.networks.network import Layer, Network
from gaexp.networks.spec import LayerSpec, NetworkSpec
from gaexp.settings import Plugin
from gaexp.units import UNIT_KINDS, finite_bounds


def build(spec: NetworkSpec, inputs: int, outputs: int, bounded_output: bool = False) -> Network:
    """The network that a spec declares, for this many inputs and outputs.

    With `bounded_output`, an `auto` activation squashes as the layer before it does.
    """
    if spec.inputs not in (None, inputs):
        raise UserError(
            f"This network takes {spec.inputs} inputs, and the problem has {inputs}. "
            "Choose a generic one, such as network=mlp or network=product."
        )
    nodes = {"inputs": list(range(inputs))}
    layers: list[Layer] = []
    previous, count, weights = nodes["inputs"], inputs, 0
    for declared in spec.layers:
        if declared.name in nodes:
            raise UserError(f"The layer name '{declared.name}' is taken. Choose another.")
        sources = previous if declared.sources is None else _find(declared.sources, nodes)
        activation: str | Plugin = declared.activation
        if activation == "auto":
            before = layers[-1].activation if layers else "tanh"
            activation = before if bounded_output and finite_bounds(before) else "linear"
        sizes = [outputs] if isinstance(declared.units, str) else declared.units
        previous = []
        for depth, size in enumerate(sizes):  # several sizes make a stack
            name = declared.name if len(sizes) == 1 else f"{declared.name}{depth + 1}"
            units = size * declared.times
            weights += units * sum(comb(len(sources), n) for n in _orders(declared))
            limits.require_at_most(weights, limits.WEIGHTS, "weights", "Lower network.hidden.")
            owned = _find([declared.owns], nodes) if declared.owns and not depth else []
            layers.append(_layer(declared, name, units, sources, owned, activation))
            sources = previous = list(range(count, count + units))
            count += units
        nodes[declared.name] = previous
        previous = previous or sources  # a layer without sizes passes its sources on
    if not layers or layers[-1].units != outputs:
        raise UserError(
            f"The problem needs {outputs} outputs, and the network's last layer has "
            f"{layers[-1].units if layers else 0}. Give it `units: outputs`, or choose network=mlp."
        )
    network = Network(inputs, tuple(layers), spec.weight_range, spec.exponent_range)
    if not network.free_count:
        raise UserError("The network has no free weight to train. Leave some as null.")
    return network


def _find(names: list[str], nodes: dict[str, list[int]]) -> list[int]:
    """The nodes of sources such as `hidden` or `inputs[2]`, without repeats."""
    found = []
    for name in names:
        single = re.fullmatch(r"(.+)\[(\d+)\]", name)
        layer = single[1] if single else name
        if layer not in nodes:
            raise UserError(f"No earlier layer is named '{layer}'. {suggest(layer, nodes)}")
        if single and int(single[2]) >= len(nodes[layer]):
            raise UserError(f"There is no {name}: '{layer}' has {len(nodes[layer])}, from 0.")
        found += [nodes[layer][int(single[2])]] if single else nodes[layer]
    return list(dict.fromkeys(found))


def _orders(declared: LayerSpec) -> range:
    """How many sources a term of this layer may multiply."""
    return range(1, 1 + (declared.order if UNIT_KINDS[declared.kind].has_interactions else 1))


def _layer(
    declared: LayerSpec,
    name: str,
    units: int,
    sources: list[int],
    owned: list[int],
    activation: str | Plugin,
) -> Layer:
    kind = UNIT_KINDS[declared.kind].combines_by
    terms = tuple(term for n in _orders(declared) for term in combinations(sources, n))
    weights = np.full((units, 1 + len(terms)), np.nan)
    if kind == "product":
        weights[:, 0] = 0
    elif declared.bias is not True:
        weights[:, 0] = declared.bias
    if declared.weights is not None:
        try:
            weights[:, 1:] = np.array(declared.weights, float)
        except ValueError:
            raise UserError(
                f"Layer '{name}' needs {len(terms)} weights for each of its {units} units. "
                "Give one list for all, or one for each; null is a free weight."
            ) from None
    # Each unit owns an equal group of the owned nodes, which the other units do not read.
    for owner, group in enumerate(np.array_split(np.array(owned), units) if owned else []):
        theirs = 1 + np.flatnonzero([bool(set(term) & set(group)) for term in terms])
        weights[np.ix_(np.arange(units) != owner, theirs)] = 0
    return Layer(name, kind, terms, activation, weights)
