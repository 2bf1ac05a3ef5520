"""Which weights of a network reach an output, and the smaller network that only those make."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import kernel
from gaexp.networks.model import Model
from gaexp.networks.network import Network

FIXED = NO_NODE = -1


class Wiring(NamedTuple):
    """A network as a graph, with scratch space. Each thread needs its own."""

    # A row for each link, from the outputs backwards: its unit, the node that it reads or NO_NODE
    # for a bias, and the number of its free weight or FIXED.
    links: np.ndarray
    first_output: int
    is_used: np.ndarray  # for each node, whether it reached an output in the last `cut_dead_ends`

    @classmethod
    def of(cls, network: Network) -> "Wiring":
        """The wiring of this network."""
        links, first_free = [], 0
        for first, layer in network.numbered_layers():
            terms = (NO_NODE,), *layer.terms
            factors = [(column, node) for column, term in enumerate(terms) for node in term]
            columns, nodes = np.array(factors).T
            is_free = np.isnan(layer.weights)
            numbers = np.full(is_free.shape, FIXED)
            numbers[is_free] = first_free + np.arange(is_free.sum())
            first_free += int(is_free.sum())
            units, places = np.nonzero(layer.weights[:, columns])
            links.append(np.c_[first + units, nodes[places], numbers[units, columns[places]]])
        backwards = np.ascontiguousarray(np.vstack(links)[::-1], np.int64)
        count = network.node_count
        return cls(backwards, count - network.outputs, np.zeros(count, bool))

    @classmethod
    def flat(cls, size: int) -> "Wiring":
        """The wiring of weights that belong to no network, and so all count."""
        links = np.array([(0, NO_NODE, weight) for weight in range(size)], np.int64)
        return cls(links, 0, np.zeros(1, bool))


@kernel
def cut_dead_ends(wiring: Wiring, weights: np.ndarray) -> int:
    """Zero the free weights of units that reach no output, and count the non-zero ones left."""
    links, is_used = wiring.links, wiring.is_used
    for node in range(len(is_used)):
        is_used[node] = node >= wiring.first_output
    for i in range(len(links)):
        unit, node, weight = links[i, 0], links[i, 1], links[i, 2]
        if not is_used[unit]:
            if weight != FIXED:
                weights[weight] = 0.0
        elif node != NO_NODE and (weight == FIXED or weights[weight] != 0):
            is_used[node] = True
    count = 0
    for j in range(len(weights)):
        count += weights[j] != 0
    return count


def pruned(model: Model) -> Model:
    """The same function, with its weights of 0 and those of dead units fixed at 0."""
    network, weights = model.network, model.weights.copy()
    cut_dead_ends(wiring := Wiring.of(network), weights)
    network = network.fixing(np.where(weights == 0, 0, np.nan))
    rows = [
        np.where(wiring.is_used[first : first + layer.units, None], layer.weights, 0).ravel()
        for first, layer in network.numbered_layers()
    ]
    network = network.with_table(np.concatenate(rows))
    return replace(model, network=network, weights=weights[weights != 0], uncertainty=None)


def weights_within(network: Network, model: Model) -> np.ndarray | None:
    """The model's weights as free weights of this network.

    It gives None unless the model's network is this one, or this one after pruning.
    """
    theirs, ours = model.network.table, network.table
    if theirs.shape != ours.shape:
        return None
    is_alike = np.where(np.isnan(ours), np.isnan(theirs) | (theirs == 0), theirs == ours)
    return model.network.fixing(model.weights).table[network.places] if is_alike.all() else None


def size_metrics(network: Network) -> dict[str, float]:
    """A pruned network's `connections`, which leave out the biases, and its `hidden_units`."""
    wiring = Wiring.of(network)
    units, nodes, _ = wiring.links.T
    hidden = np.intersect1d(units[nodes != NO_NODE], nodes)
    connections = sum(np.count_nonzero(layer.weights[:, 1:]) for layer in network.layers)
    return {"connections": float(connections), "hidden_units": float(len(hidden))}
