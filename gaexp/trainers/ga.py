"""The genetic algorithm of both papers: evaluate, reproduce, breed, mutate."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator
from typing_extensions import override

from gaexp import plugins
from gaexp.engine.jit import kernel, part
from gaexp.engine.scoring import OBJECTIVE, score
from gaexp.errors import UserError
from gaexp.genetics.compatibility import implied_options, require_compatible
from gaexp.genetics.crossover import AnyCrossover, cross
from gaexp.genetics.encoding import AnyEncoding, CompiledEncoding, decode, encode
from gaexp.genetics.migration import CompiledIslands, Islands, choose_migrants
from gaexp.genetics.mutation import AnyMutation, NoMutation, mutate
from gaexp.genetics.plugin_operators import (
    Lineage,
    PluginOperator,
    PluginSelection,
    PluginVariation,
)
from gaexp.genetics.ranking import rank
from gaexp.genetics.reproduction import inherit_scores, replace_rows, reproduce
from gaexp.genetics.selection import AnySelection, select
from gaexp.genetics.survival import Pool, choose_survivors
from gaexp.genetics.switches import Switches, apply_switches, breed_switches
from gaexp.objectives.objective import Objective
from gaexp.settings import Count, Plugin
from gaexp.trainers.progress import Progress, StopRules, diversity_of, record_generation
from gaexp.trainers.result import State
from gaexp.trainers.trainer import Context, PopulationTrainer, Search

# Below this relative spread of fitness, a proportional selection is close to drawing lots.
LEAST_FITNESS_SPREAD = 1e-3


class GeneticTrainer(PopulationTrainer):
    """A method that runs the GA loop, with an encoding and three operators."""

    encoding: AnyEncoding
    selection: AnySelection
    crossover: AnyCrossover
    mutation: AnyMutation

    @classmethod
    @override
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        defaults = super().defaults(given)
        return defaults | implied_options(defaults | given, set(given))

    @model_validator(mode="after")
    def _refuse_incompatible_operators(self) -> Self:
        require_compatible(self.encoding, crossover=self.crossover, mutation=self.mutation)
        return self

    @override
    def memory(self, objective: Objective) -> int:
        return 8 * 7 * self.population * objective.size

    @override
    def check(self, objective: Objective, start: np.ndarray | None) -> None:
        super().check(objective, start)
        for operator in (self.selection, self.crossover, self.mutation):
            if isinstance(operator, Plugin):
                plugins.load(operator)
        if start is None or not self.stays_within_ranges:
            return
        ranges = objective.ranges[: objective.searched_size(self.solve_output)]
        excess = np.abs(start[: len(ranges)]) / ranges
        if excess.max() > 1 + 1e-9:
            raise UserError(
                f"The starting weight {start[excess.argmax()]:.4g} is outside the encoding's range "
                f"of ±{ranges[excess.argmax()]:g}. Raise network.weight_range or "
                "network.exponent_range, or use encoding=real."
            )

    @override
    def unused_keys(self) -> set[str]:
        return {"mutation.rate"} if isinstance(self.mutation, NoMutation) else set()

    @property
    @override
    def stays_within_ranges(self) -> bool:
        return self.encoding.bounded


class GA(GeneticTrainer):
    """The genetic algorithm. An operator is its settings, its name, or a function of your own."""

    kind: Literal["ga"] = "ga"
    elitism: Count
    islands: Islands

    @model_validator(mode="after")
    def _require_room_for_children(self) -> Self:
        if self.elitism >= self.population:
            raise ValueError(
                f"elitism={self.elitism} leaves no room for children in "
                f"population={self.population}. Lower elitism."
            )
        self.islands.require_room(self.population, self.elitism)
        return self

    @override
    def search(self, context: Context) -> Search:
        return GeneticSearch(self, context, self.elitism, self.islands)

    @override
    def unused_keys(self) -> set[str]:
        migration = {"islands.interval", "islands.migrants"} if self.islands.count == 1 else set()
        return GeneticTrainer.unused_keys(self) | migration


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


class GeneticSearch(Search):
    """One run of the GA."""

    pruning: Pruning | None = None

    def __init__(
        self, trainer: GeneticTrainer, context: Context, elitism: int, islands: Islands
    ) -> None:
        self.elitism, self.islands = elitism, islands.compiled(trainer.population)
        self.trainer, self.context, self.rules = trainer, context, context.rules
        objective, size = context.objective, trainer.population
        count = objective.searched_size(trainer.solve_output)
        self.encoding = trainer.encoding.compiled(
            objective.ranges[:count], objective.is_exponent[:count]
        )
        self.population = Population(
            genes=np.zeros((2, size, count)),
            scores=np.zeros((2, 3, size)),
            order=np.arange(size),
            weights=np.zeros((size, objective.size)),
            parents=np.arange(size),
            changed=np.arange(size),
            sums=np.empty((2, count)),
        )
        self._draw_first_genes(self.population.genes[0])
        self.lineage = Lineage(lambda: int(context.counters["points"]), size, elitism)
        self.slots = (*self._operators(), trainer.scorer(context))
        in_python = self._plugins() or callable(self.slots[-1])
        self.loop = evolve.py_func if in_python else evolve

    def _draw_first_genes(self, genes: np.ndarray) -> None:
        init, start, rng = self.trainer.init, self.context.start, self.context.rng
        genes[:] = self.trainer.encoding.random_genes(genes.shape, rng)
        if start is not None:  # one exact copy, and a cloud around it
            count = max(1, round(init.share * len(genes)))
            # At many distances, since no one distance suits both steep and gentle networks.
            spreads = init.spread * np.geomspace(1e-4, 1, count)[:, None]
            noise = rng.normal(0, spreads, (count, genes.shape[1])) * self.encoding.ranges
            noise[0] = 0
            genes[:count] = encode(self.encoding, start[: genes.shape[1]] + noise)

    def _operators(self) -> tuple[Any, ...]:
        """The slots for selecting, inheriting, crossing and mutating."""
        trainer, lineage, bits = self.trainer, self.lineage, self.encoding.bits
        selection, crossover, mutation = trainer.selection, trainer.crossover, trainer.mutation
        has_plugin = any(isinstance(each, Plugin) for each in (selection, crossover, mutation))
        smallest = int(self.islands.edges[1])
        return (
            # One for the smaller islands, and one for those that have an individual more.
            (PluginSelection(selection, lineage),) * 2
            if isinstance(selection, Plugin)
            else (selection.compiled(smallest), selection.compiled(smallest + 1)),
            lineage if has_plugin else None,
            PluginVariation(crossover, lineage, bits)
            if isinstance(crossover, Plugin)
            else crossover.compiled(bits),
            PluginVariation(mutation, lineage, bits)
            if isinstance(mutation, Plugin)
            else mutation.compiled(bits, self.population.genes[0].size),
        )

    @override
    def advance(self, steps: int) -> int:
        context = self.context
        self.loop(
            self.population,
            self.encoding,
            *self.slots,
            self.elitism,
            self.islands,
            self.pruning,
            context.progress,
            self.rules,
            context.rng,
            steps,
        )
        return steps

    @override
    def state(self) -> State:
        population, lineage = self.population, self.lineage
        return (
            {
                "genes": population.genes,
                "scores": population.scores,
                "order": population.order,
                "parent_errors": lineage.parent_errors,
            }
            | {f"inherited.{name}": rows for name, rows in lineage.state.items()}
            | {
                f"attribute.{place}.{name}": value
                for place, operator in self._plugins()
                for name, value in operator.attributes().items()
            }
        )

    @override
    def restore(self, state: State) -> None:
        super().restore(self.state() | state)
        self.lineage.state = _under("inherited.", state)
        for place, operator in self._plugins():
            operator.set_attributes(_under(f"attribute.{place}.", state))

    def _plugins(self) -> list[tuple[int, PluginOperator]]:
        (selection, _), *others = self.slots
        slots = enumerate([selection, *others])
        return [(i, each) for i, each in slots if isinstance(each, PluginOperator)]

    def ranked_weights(self) -> np.ndarray:
        """The last generation's finite individuals, best first. Solved outputs are left at zero."""
        population, turn = self.population, (self.context.counters["points"] - 1) % 2
        errors = population.scores[turn, OBJECTIVE]
        order = np.argsort(errors, kind="stable")[: np.isfinite(errors).sum()]
        weights = np.zeros((len(order), self.context.objective.size))
        decode(self.encoding, population.genes[turn, order], weights)
        return weights

    @override
    def notes(self) -> tuple[str, ...]:
        return (*self._note_on_bounds(), *self.note_on_selection())

    def _note_on_bounds(self) -> list[str]:
        ranges, best = self.encoding.ranges, self.context.progress.best_weights
        stuck = np.flatnonzero(np.abs(best[: len(ranges)]) > 0.999 * ranges)
        if not (self.encoding.bounded and len(stuck)):
            return []
        names = ", ".join(np.array(self.context.objective.weight_names())[stuck[:5]])
        return [
            f"Weights at the end of their range: {len(stuck)} ({names}{', ...' * (len(stuck) > 5)}"
            "). A wider network.weight_range or network.exponent_range may help."
        ]

    def note_on_selection(self) -> list[str]:
        """A note if the errors are so small that fitness, 1 / (1 + error), hardly varies."""
        selection = self.trainer.selection
        if isinstance(selection, Plugin) or not selection.is_proportional:
            return []
        history = self.context.progress.history[: self.context.counters["points"]]
        flat = history["avg_fitness"] > (1 - LEAST_FITNESS_SPREAD) * history["best_fitness"]
        differing = history["mean_error"] > (1 + 10 * LEAST_FITNESS_SPREAD) * history["best_error"]
        if 2 * (flat & differing).sum() <= len(history):
            return []
        return [
            "The errors are so far below 1 that fitness, 1 / (1 + error), cannot tell individuals "
            f"apart, and selection={selection.kind} goes by fitness. selection=rank and "
            "selection=tournament do not depend on the target's unit."
        ]


def _under(prefix: str, state: State) -> State:
    named = ((name, array) for name, array in state.items() if name.startswith(prefix))
    return {name.removeprefix(prefix): array.copy() for name, array in named}


@kernel
def evolve(
    p: Population,
    encoding: CompiledEncoding,
    selections: Any,
    lineage: Lineage | None,
    crossover: Any,
    mutation: Any,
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
        for island in range(len(edges) - 1 if counters["points"] else 0):
            start, end = edges[island], edges[island + 1]
            order, parents = p.order[start:end], p.parents[start:end]
            errors = old_scores[OBJECTIVE][start:end]
            if lineage is not None:
                lineage.island = slice(start, end)
            merits = errors if pruning is None else pruning.pool.standings[len(genes) :]
            select(selections[end - start - edges[1]], merits, order, parents, rng)
            reproduce(old_genes[start:end], order, parents, elitism, genes[start:end])
            if lineage is not None:
                lineage.inherit(parents, errors)
            cross(crossover, genes[start + elitism : end], rng)
            if pruning is not None:
                breed_switches(pruning.switches, turn, p.genes, parents, rng)
            mutate(mutation, genes[start + elitism : end], rng)
            for i in range(len(parents)):
                parents[i] += start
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
        best = np.argmin(scores[OBJECTIVE])
        diversity = diversity_of(p.weights, encoding.ranges, p.sums)
        record_generation(progress, rules, p.weights, scores, best, diversity, len(genes))
        if counters["stop"]:
            return
        if islands.migrants and counters["points"] % islands.interval == 0:
            choose_migrants(islands, p.order, p.parents)
            _move(p, turn, p.parents, lineage)
            _rank_islands(p, scores[OBJECTIVE], edges)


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
