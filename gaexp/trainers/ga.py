"""The genetic algorithm of both papers: evaluate, reproduce, breed, mutate."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator
from typing_extensions import override

from gaexp import plugins
from gaexp.engine.jit import kernel, part, slot
from gaexp.engine.scoring import OBJECTIVE, score
from gaexp.errors import UserError
from gaexp.genetics.compatibility import implied_options, require_compatible
from gaexp.genetics.crossover import AnyCrossover, cross
from gaexp.genetics.encoding import AnyEncoding, CompiledEncoding, decode, encode
from gaexp.genetics.mutation import AnyMutation, NoMutation, mutate
from gaexp.genetics.plugin_operators import (
    Lineage,
    PluginOperator,
    PluginSelection,
    PluginVariation,
)
from gaexp.genetics.ranking import rank
from gaexp.genetics.selection import AnySelection, select
from gaexp.objectives.objective import Objective
from gaexp.settings import Count, Plugin
from gaexp.trainers.progress import Progress, StopRules, diversity_of, record_generation
from gaexp.trainers.result import State
from gaexp.trainers.trainer import Context, PopulationTrainer, Search

# Below this relative spread of fitness, a proportional selection is close to drawing lots.
LEAST_FITNESS_SPREAD = 1e-3


class GA(PopulationTrainer):
    """The genetic algorithm. An operator is its settings, its name, or a function of your own."""

    kind: Literal["ga"] = "ga"
    elitism: Count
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
    def _refuse_contradictions(self) -> Self:
        require_compatible(self.encoding, crossover=self.crossover, mutation=self.mutation)
        if self.elitism >= self.population:
            raise ValueError(
                f"elitism={self.elitism} leaves no room for children in "
                f"population={self.population}. Lower elitism."
            )
        return self

    @override
    def search(self, context: Context) -> Search:
        return GeneticSearch(self, context)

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


class Population(NamedTuple):
    """The arrays of the GA loop."""

    genes: np.ndarray  # of two generations, which take turns: 2 × individuals × genes
    scores: np.ndarray  # 2 × 3 × individuals
    order: np.ndarray  # best first
    weights: np.ndarray
    parents: np.ndarray
    changed: np.ndarray  # the children that differ from their parents
    sums: np.ndarray  # scratch space for the diversity


class GeneticSearch(Search):
    """One run of the GA."""

    def __init__(self, trainer: GA, context: Context) -> None:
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
        self.lineage = Lineage(lambda: int(context.counters["points"]), size, trainer.elitism)
        self.slots = (*self._operators(), trainer.scorer(context))
        self.loop = evolve.py_func if any(map(callable, self.slots)) else evolve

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
        return (
            PluginSelection(selection, lineage)
            if isinstance(selection, Plugin)
            else selection.compiled(trainer.population),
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
            self.trainer.elitism,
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
        return [(i, each) for i, each in enumerate(self.slots) if isinstance(each, PluginOperator)]

    def ranked_weights(self) -> np.ndarray:
        """The last generation's finite individuals, best first. Solved outputs are left at zero."""
        population, turn = self.population, (self.context.counters["points"] - 1) % 2
        order = population.order[np.isfinite(population.scores[turn, OBJECTIVE, population.order])]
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
    selection: Any,
    lineage: Any,
    crossover: Any,
    mutation: Any,
    scorer: Any,
    elitism: int,
    progress: Progress,
    rules: StopRules,
    rng: np.random.Generator,
    generations: int,
) -> None:
    """The GA loop. It runs compiled unless a slot holds Python code, and then it runs as Python."""
    counters = progress.counters[0]
    for _ in range(generations):
        turn = counters["points"] % 2
        genes, scores = p.genes[turn], p.scores[turn]
        old_genes, old_scores = p.genes[1 - turn], p.scores[1 - turn]
        changed = len(genes)
        if counters["points"]:
            select(selection, old_scores[OBJECTIVE], p.order, p.parents, rng)
            _reproduce(old_genes, p.order, p.parents, elitism, genes)
            _inherit(lineage, p.parents, old_scores[OBJECTIVE])
            cross(crossover, genes[elitism:], rng)
            mutate(mutation, genes[elitism:], rng)
            changed = _inherit_scores(old_genes, old_scores, p.parents, genes, scores, p.changed)
        decode(encoding, genes, p.weights)
        score(scorer, p.weights, p.changed[:changed], scores)
        rank(scores[OBJECTIVE], p.order, p.parents)
        diversity = diversity_of(p.weights, encoding.ranges, p.sums)
        record_generation(progress, rules, p.weights, scores, p.order[0], diversity, len(genes))
        if counters["stop"]:
            return


@slot
def _inherit(lineage: None, parents: np.ndarray, errors: np.ndarray) -> None:
    """Only users' operators keep a lineage, so for the built-in ones there is nothing to do."""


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
