"""What the GA and NSGA-II share: their operators, their first population and their saved state."""

from functools import partial
from typing import Any, Self

import numpy as np
from pydantic import model_validator
from typing_extensions import override

from gaexp import plugins
from gaexp.engine.scoring import OBJECTIVE
from gaexp.errors import UserError
from gaexp.genetics.compatibility import implied_options, require_compatible
from gaexp.genetics.crossover import AnyCrossover
from gaexp.genetics.encoding import AnyEncoding, decode, encode
from gaexp.genetics.migration import Islands
from gaexp.genetics.mutation import AnyMutation, NoMutation
from gaexp.genetics.plugin_operators import (
    Lineage,
    PluginOperator,
    PluginSelection,
    PluginVariation,
)
from gaexp.genetics.selection import AnySelection
from gaexp.objectives.objective import Objective
from gaexp.settings import Plugin
from gaexp.trainers.evolution import Operators, Population, Pruning, breed, evolve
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
        self.operators, self.scorer = self._operators(), trainer.scorer(context)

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

    def _operators(self) -> Operators:
        trainer, lineage, bits = self.trainer, self.lineage, self.encoding.bits
        selection, crossover, mutation = trainer.selection, trainer.crossover, trainer.mutation
        smallest = int(self.islands.edges[1])
        return Operators(
            (PluginSelection(selection, lineage),) * 2
            if isinstance(selection, Plugin)
            else (selection.compiled(smallest), selection.compiled(smallest + 1)),
            PluginVariation(crossover, lineage, bits)
            if isinstance(crossover, Plugin)
            else crossover.compiled(bits),
            PluginVariation(mutation, lineage, bits)
            if isinstance(mutation, Plugin)
            else mutation.compiled(bits, self.population.genes[0].size),
        )

    @override
    def advance(self, steps: int) -> int:
        context, has_plugins = self.context, bool(self._plugins())
        loop = evolve.py_func if has_plugins or callable(self.scorer) else evolve
        loop(
            self.population,
            self.encoding,
            partial(breed.__wrapped__, self.operators) if has_plugins else self.operators,
            self.lineage if has_plugins else None,
            self.scorer,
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
        (selection, _), crossover, mutation = self.operators
        numbered = {0: selection, 2: crossover, 3: mutation}  # as in checkpoints
        return [(i, each) for i, each in numbered.items() if isinstance(each, PluginOperator)]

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
