"""Switches: beside each gene, whether its weight exists. They evolve along with the genes."""

from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import kernel, part
from gaexp.genetics.selection import below
from gaexp.networks.wiring import FIXED, NO_NODE, Wiring, cut_dead_ends

NODE_SHARE = 0.2  # of the rewirings drop a whole unit or input


class Switches(NamedTuple):
    """A population's switches, and how they mutate."""

    on: np.ndarray  # of two generations, which take turns: 2 × individuals × genes
    wiring: Wiring
    rewiring: float  # the probability that a child is rewired
    new_genes: np.ndarray  # rows of genes for small random weights, to draw an added weight from


@kernel
def breed_switches(
    switches: Switches, turn: int, genes: np.ndarray, parents: np.ndarray, rng: np.random.Generator
) -> None:
    """Make the switches of this turn's children, whose genes are crossed and not yet mutated."""
    on = switches.on[turn]
    _inherit(switches.on[1 - turn], genes[1 - turn], parents, genes[turn], on)
    for i in range(len(on)):
        if rng.random() >= switches.rewiring:
            continue
        if rng.random() < NODE_SHARE:
            _drop_node(switches.wiring.links, on[i], rng)
            continue
        j = _one_of(on[i], rng.random() < 0.5, rng)
        if j >= 0:
            on[i, j] = not on[i, j]
            # The gene's last value would be far too large for a network that has done without it.
            genes[turn, i, j] = switches.new_genes[below(len(switches.new_genes), rng), j]


@part
def _inherit(
    old_on: np.ndarray, old: np.ndarray, parents: np.ndarray, crossed: np.ndarray, on: np.ndarray
) -> None:
    """Give each crossed gene the switch of the parent whose gene is nearer to it.

    So a switch goes where its weight goes, under any crossover that mates neighbouring rows.
    """
    for i in range(len(crossed)):
        parent, mate = parents[i], parents[min(i ^ 1, len(crossed) - 1)]
        for j in range(crossed.shape[1]):
            gene = crossed[i, j]
            is_mates = abs(gene - old[mate, j]) < abs(gene - old[parent, j])
            on[i, j] = old_on[mate, j] if is_mates else old_on[parent, j]


@part
def _drop_node(links: np.ndarray, on: np.ndarray, rng: np.random.Generator) -> None:
    """Switch off all that reads one node. Its own weights stay, so one link can bring it back."""
    node = links[below(len(links), rng), 1]
    for i in range(len(links) if node != NO_NODE else 0):
        if links[i, 1] == node and links[i, 2] != FIXED:
            on[links[i, 2]] = False


@part
def _one_of(on: np.ndarray, state: bool, rng: np.random.Generator) -> int:
    """A random one of the switches that are in this state, or -1 if there is none."""
    count = 0
    for j in range(len(on)):
        count += on[j] == state
    skipped = below(count, rng)
    for j in range(len(on)):
        if on[j] == state:
            if not skipped:
                return j
            skipped -= 1
    return -1


@kernel
def apply_switches(switches: Switches, turn: int, weights: np.ndarray, sizes: np.ndarray) -> None:
    """Zero the weights that are off or reach no output, and count each individual's others."""
    on = switches.on[turn]
    for i in range(len(weights)):
        for j in range(weights.shape[1]):
            weights[i, j] = weights[i, j] if on[i, j] else 0.0
        sizes[i] = cut_dead_ends(switches.wiring, weights[i])
