"""A trained network as a graph: the connections that carry something to an output."""

from typing import NamedTuple

import numpy as np

from gaexp.networks.model import Model


class Connections(NamedTuple):
    """The nodes at each connection's ends, and its weight. Nodes are numbered as in a Network."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    influences: np.ndarray  # for each node: the sizes of its paths to the outputs, added up

    @classmethod
    def of(cls, model: Model) -> "Connections":
        """The model's connections, layer by layer. Each factor of a term counts as one."""
        network = model.network.fixing(model.weights)
        influences = np.zeros(network.node_count)
        influences[-network.outputs :] = 1
        found: list[tuple[np.ndarray, ...]] = []
        for first, layer in reversed(list(network.numbered_layers())):
            factors = [(node, place) for place, term in enumerate(layer.terms, 1) for node in term]
            nodes, places = np.array(factors, int).reshape(-1, 2).T
            weights = layer.weights[:, places]
            paths = np.abs(weights) * influences[first : first + layer.units, None]
            np.add.at(influences, nodes, paths.sum(axis=0))
            units, links = np.nonzero(paths)
            found.insert(0, (nodes[links], first + units, weights[units, links]))
        sources, targets, weights = map(np.concatenate, zip(*found, strict=True))
        return cls(sources, targets, weights, influences)
