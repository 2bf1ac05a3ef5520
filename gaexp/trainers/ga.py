"""The genetic algorithm of both papers: evaluate, reproduce, breed, mutate."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.jit import kernel, part
from gaexp.engine.scoring import OBJECTIVE, score
from gaexp.errors import UserError
from gaexp.genetics.crossover import cross, crossover_for
from gaexp.genetics.encoding import Code, code_for, decode, encode, random_genes
from gaexp.genetics.mutation import mutate, mutation_for
from gaexp.genetics.own import own_selection, own_variation
from gaexp.genetics.ranking import rank
from gaexp.genetics.selection import select, selection_for
from gaexp.objectives.task import Task
from gaexp.settings import Plugin, Settings
from gaexp.trainers.evaluation import evaluator
from gaexp.trainers.linear_outputs import evolving_count
from gaexp.trainers.logbook import Logbook, Rules, close_generation, diversity_of
from gaexp.trainers.search import Search


class Population(NamedTuple):
    genes: np.ndarray  # two generations, which take turns: 2 × individuals × genes
    scores: np.ndarray  # 2 × 3 × individuals
    order: np.ndarray  # best first
    weights: np.ndarray
    parents: np.ndarray
    changed: np.ndarray
    sums: np.ndarray


@kernel
def evolve(
    p: Population,
    code: Code,
    selection: Any,
    crossover: Any,
    mutation: Any,
    scorer: Any,
    elitism: int,
    log: Logbook,
    rules: Rules,
    rng: np.random.Generator,
    generations: int,
) -> None:
    tally = log.tally[0]
    for _ in range(generations):
        turn = tally["points"] % 2
        genes, scores = p.genes[turn], p.scores[turn]
        old_genes, old_scores = p.genes[1 - turn], p.scores[1 - turn]
        changed = len(genes)
        if tally["points"]:
            select(selection, old_scores[OBJECTIVE], p.order, p.parents, rng)
            _reproduce(old_genes, p.order, p.parents, elitism, genes)
            cross(crossover, genes[elitism:], rng)
            mutate(mutation, genes[elitism:], rng)
            changed = _inherit_scores(old_genes, old_scores, p.parents, genes, scores, p.changed)
        decode(code, genes, p.weights)
        score(scorer, p.weights, p.changed[:changed], scores)
        rank(scores[OBJECTIVE], p.order, p.parents)
        diversity = diversity_of(p.weights, code.ranges, p.sums)
        close_generation(log, rules, p.weights, scores, p.order[0], diversity)
        if tally["stop"]:
            return


@kernel
def _reproduce(
    old: np.ndarray, order: np.ndarray, parents: np.ndarray, elitism: int, new: np.ndarray
) -> None:
    for i in range(len(new)):
        if i < elitism:
            parents[i] = order[i]
        parent, child = old[parents[i]], new[i]
        for j in range(len(child)):
            child[j] = parent[j]


@kernel
def _inherit_scores(
    old: np.ndarray,
    old_scores: np.ndarray,
    parents: np.ndarray,
    new: np.ndarray,
    scores: np.ndarray,
    changed: np.ndarray,
) -> int:
    """A child equal to its parent has its parent's scores. List and count the others."""
    count = 0
    for i in range(len(new)):
        for k in range(3):
            scores[k, i] = old_scores[k, parents[i]]
        changed[count] = i
        count += _differ(old[parents[i]], new[i])
    return count


@part
def _differ(a: np.ndarray, b: np.ndarray) -> bool:
    for start in range(0, len(a), 32):
        some_a, some_b, differences = a[start : start + 32], b[start : start + 32], 0
        for j in range(len(some_a)):
            differences += some_a[j] != some_b[j]
        if differences:
            return True
    return False


def code_of(task: Task, settings: Settings) -> Code:
    count = evolving_count(task, settings.solve_output)
    return code_for(
        settings.encoding, task.network.ranges[:count], task.network.is_exponent[:count]
    )


def check_start(code: Code, start: np.ndarray) -> None:
    excess = np.abs(start[: len(code.ranges)]) / code.ranges
    if code.bounded and excess.max() > 1 + 1e-9:
        raise UserError(
            f"The starting weight {start[excess.argmax()]:.4g} is outside the encoding's range of "
            f"±{code.ranges[excess.argmax()]:g}. Raise network.weight_range or "
            "network.exponent_range, or use encoding=real."
        )


def _first_genes(search: Search, code: Code) -> np.ndarray:
    settings, shape = search.settings, (search.settings.population, len(code.ranges))
    genes = np.zeros((2, *shape))
    genes[0] = random_genes(settings.encoding, shape, search.rng)
    if search.start is not None:  # one exact copy, and a cloud around it
        count = max(1, round(settings.init.share * settings.population))
        # At many distances, since no one distance suits both steep and gentle networks.
        spreads = settings.init.spread * np.geomspace(1e-4, 1, count)[:, None]
        noise = search.rng.normal(0, spreads, (count, shape[1])) * code.ranges
        noise[0] = 0
        genes[0, :count] = encode(code, search.start[: shape[1]] + noise)
    return genes


def _operators(settings: Settings, code: Code) -> tuple[Any, Any, Any]:
    selection, crossover, mutation = settings.selection, settings.crossover, settings.mutation
    size, bits = settings.population, code.bits
    return (
        own_selection(selection)
        if isinstance(selection, Plugin)
        else selection_for(selection, size),
        own_variation(crossover, bits)
        if isinstance(crossover, Plugin)
        else crossover_for(crossover, bits),
        own_variation(mutation, bits)
        if isinstance(mutation, Plugin)
        else mutation_for(mutation, bits, size * len(code.ranges)),
    )


def ga(search: Search, share: float = 1.0) -> Iterator[None]:
    """Evolve, within this share of the budgets."""
    task, settings, size = search.task, search.settings, search.settings.population
    code = code_of(task, settings)
    population = Population(
        genes=search.keep("genes", lambda: _first_genes(search, code)),
        scores=search.keep("scores", lambda: np.zeros((2, 3, size))),
        order=search.keep("order", lambda: np.arange(size)),
        weights=np.zeros((size, task.network.free_count)),
        parents=np.arange(size),
        changed=np.arange(size),
        sums=np.empty((2, len(code.ranges))),
    )
    search.make_room(settings.generations)
    solve = len(code.ranges) < task.network.free_count
    with evaluator(task, size, search.workers, solve) as scorer:
        slots = (*_operators(settings, code), scorer)
        loop = evolve.py_func if any(map(callable, slots)) else evolve
        fixed = (
            population,
            code,
            *slots,
            settings.elitism,
            search.log,
            search.rules(share),
            search.rng,
        )
        yield from search.slices(lambda generations: loop(*fixed, generations), share)


def ranked_weights(search: Search) -> np.ndarray:
    """The last generation's finite individuals, best first. Solved outputs are left at zero."""
    turn = (search.tally["points"] - 1) % 2
    order = search.arrays["order"]
    order = order[np.isfinite(search.arrays["scores"][turn, OBJECTIVE, order])]
    weights = np.zeros((len(order), search.task.network.free_count))
    decode(code_of(search.task, search.settings), search.arrays["genes"][turn, order], weights)
    return weights
