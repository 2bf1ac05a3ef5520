"""The GA loop of both papers: breed, score, rank and record. Islands and NSGA-II run in it too."""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.jit import kernel, part, slot
from gaexp.engine.scoring import OBJECTIVE, score
from gaexp.genetics.crossover import cross
from gaexp.genetics.encoding import CompiledEncoding, decode
from gaexp.genetics.migration import CompiledIslands, choose_migrants
from gaexp.genetics.mutation import mutate
from gaexp.genetics.plugin_operators import (
    Lineage,
)
from gaexp.genetics.ranking import rank
from gaexp.genetics.reproduction import inherit_scores, replace_rows, reproduce
from gaexp.genetics.selection import select
from gaexp.genetics.survival import Pool, choose_survivors
from gaexp.genetics.switches import Switches, apply_switches, breed_switches
from gaexp.trainers.progress import Progress, StopRules, record_generation


class Population(NamedTuple):
    """The arrays of the GA loop."""

    genes: np.ndarray  # of two generations, which take turns: 2 × individuals × genes
    scores: np.ndarray  # 2 × 3 × individuals
    order: np.ndarray  # each island's rows best first, counted from its edge
    weights: np.ndarray
    parents: np.ndarray
    changed: np.ndarray  # the children that differ from their parents
    sums: np.ndarray  # scratch space for the diversity


class Pruning(NamedTuple):
    """What NSGA-II adds to those arrays."""

    switches: Switches
    pool: Pool


class Operators(NamedTuple):
    """Each is a built-in's compiled settings, or a user's function."""

    selections: tuple[Any, Any]  # for the smaller islands, and for those with one individual more
    crossover: Any
    mutation: Any


@kernel
def evolve(
    p: Population,
    encoding: CompiledEncoding,
    operators: Any,
    lineage: Lineage | None,
    scorer: Any,
    elitism: int,
    islands: CompiledIslands,
    pruning: Pruning | None,
    progress: Progress,
    rules: StopRules,
    rng: np.random.Generator,
    generations: int,
) -> None:
    """The GA loop. It runs compiled unless a slot holds Python code, and then it runs as Python.

    Without `pruning`, the children replace their parents. With it, the loop is NSGA-II.
    """
    counters, edges = progress.counters[0], islands.edges
    for _ in range(generations):
        turn = counters["points"] % 2
        genes, scores = p.genes[turn], p.scores[turn]
        old_genes, old_scores = p.genes[1 - turn], p.scores[1 - turn]
        changed = len(genes)
        if counters["points"]:
            breed(operators, lineage, p, turn, elitism, edges, pruning, rng)
        decode(encoding, genes, p.weights)
        if pruning is not None:
            apply_switches(pruning.switches, turn, p.weights, pruning.pool.sizes)
        elif counters["points"]:
            changed = inherit_scores(old_genes, old_scores, p.parents, genes, scores, p.changed)
        score(scorer, p.weights, p.changed[:changed], scores)
        if pruning is not None:
            _survive(p, turn, encoding, pruning, lineage)
        else:
            _rank_islands(p, scores[OBJECTIVE], edges)
        record_generation(progress, rules, p.weights, scores, encoding.ranges, p.sums, len(genes))
        if counters["stop"]:
            return
        if islands.migrants and counters["points"] % islands.interval == 0:
            choose_migrants(islands, p.order, p.parents)
            _move(p, turn, p.parents, lineage)
            _rank_islands(p, scores[OBJECTIVE], edges)


@slot
def breed(
    operators: Operators,
    lineage: Lineage | None,
    p: Population,
    turn: int,
    elitism: int,
    edges: np.ndarray,
    pruning: Pruning | None,
    rng: np.random.Generator,
) -> None:
    """Make this turn's genes from the last turn's, on each island: select, copy, cross, mutate."""
    for island in range(len(edges) - 1):
        start, end = edges[island], edges[island + 1]
        order, parents = p.order[start:end], p.parents[start:end]
        errors, children = p.scores[1 - turn, OBJECTIVE][start:end], p.genes[turn][start:end]
        if lineage is not None:
            lineage.island = slice(start, end)
        merits = errors if pruning is None else pruning.pool.standings[len(p.order) :]
        select(operators.selections[end - start - edges[1]], merits, order, parents, rng)
        reproduce(p.genes[1 - turn][start:end], order, parents, elitism, children)
        if lineage is not None:
            lineage.inherit(parents, errors)
        cross(operators.crossover, children[elitism:], rng)
        if pruning is not None:
            breed_switches(pruning.switches, turn, p.genes, parents, rng)
        mutate(operators.mutation, children[elitism:], rng)
        for i in range(len(parents)):
            parents[i] += start


@kernel
def _rank_islands(p: Population, errors: np.ndarray, edges: np.ndarray) -> None:
    for island in range(len(edges) - 1):
        start, end = edges[island], edges[island + 1]
        rank(errors[start:end], p.order[start:end], p.parents[start:end])


@part
def _survive(
    p: Population, turn: int, encoding: CompiledEncoding, pruning: Pruning, lineage: Lineage | None
) -> None:
    """Put the best of the parents in the places of the children that they beat."""
    (switches, pool), origins = pruning, p.parents
    choose_survivors(pool, p.scores[turn, OBJECTIVE], origins)
    _move(p, turn, origins, lineage)
    replace_rows(switches.on[turn], origins, switches.on[1 - turn])
    decode(encoding, p.genes[turn], p.weights)
    apply_switches(switches, turn, p.weights, pool.sizes)
    rank(pool.standings[len(origins) :], p.order, p.parents)


@part
def _move(p: Population, turn: int, origins: np.ndarray, lineage: Lineage | None) -> None:
    """Replace individuals by their origins, which count through this generation and the last."""
    replace_rows(p.genes[turn], origins, p.genes[1 - turn])
    replace_rows(p.scores[turn].T, origins, p.scores[1 - turn].T)
    if lineage is not None:
        lineage.follow(origins)
