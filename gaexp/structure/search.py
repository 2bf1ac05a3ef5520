"""The GA over structures, for one target."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from functools import cached_property, partial
from math import inf
from random import Random
from threading import local
from typing import Any

import numpy as np

from gaexp.structure.breeding import FitTask, founders, offspring
from gaexp.structure.development import polish, scored
from gaexp.structure.fitting import Fitting, Workspace
from gaexp.structure.genome import Sum, choices_in, from_lists
from gaexp.structure.population import Individual, Population
from gaexp.structure.residuals import (
    MOST_OUTLIERS,
    MOST_OUTLIERS_IF_ROBUST,
    Noise,
    first_noise,
    has_pattern,
    is_close_to_every_row,
    likeliest_noise,
)
from gaexp.structure.safety import Probes
from gaexp.structure.stopping import HARDLY_A_LAW, Standing, generations_left
from gaexp.structure.variables import ScaledTable

PASSES_PER_CHILD = 1500  # at most
ONLY_ROUNDING = 100  # an error within this many times the least possible one is only rounding
GAIN = 3  # in nats of description; less does not count as progress


class StructureSearch:
    """One search. Its results depend on the seed alone, and not on the workers or on pauses."""

    def __init__(
        self,
        table: ScaledTable,
        is_relative: bool,
        seed: int,
        workers: int = 1,
        is_robust: bool = False,
    ) -> None:
        self.most_outliers = MOST_OUTLIERS_IF_ROBUST if is_robust else MOST_OUTLIERS
        self.table, self.is_relative, self.seed, self.workers = table, is_relative, seed, workers
        self.population = self._empty_population()
        self.generations = self.stalled = self.passes = 0
        self.most_passes: float = inf
        self.deadline = inf  # by time.perf_counter
        self.share_done = 0.0  # for a progress display
        self.polished: set[str] = set()  # signatures
        with np.errstate(all="ignore"):
            self._use(Noise(np.abs(table.y)) if is_relative else first_noise(table))

    def _empty_population(self) -> Population:
        table = self.table  # with groups, the errors already allow for rows that miss together
        return Population(len(table) if table.groups else table.evidence, self._is_safe)

    def _use(self, noise: Noise) -> None:
        self.noise, self._spaces = noise, local()

    @property
    def space(self) -> Workspace:
        """The calling thread's workspace."""
        if not hasattr(self._spaces, "space"):
            self._spaces.space = Workspace(self.table, self.noise)
        return self._spaces.space

    @np.errstate(all="ignore")
    def advance(self, seconds: float = inf) -> None:
        """Breed and judge one generation, or as much of it as the budget covers."""
        rng, population = Random(f"{self.seed} {self.generations}"), self.population
        before = population.best if population.front else None
        tasks = offspring(population, self.space, rng) if before else founders(self.table, rng)
        self.deadline = inf
        if not before:  # a constant is always fitted, and compiles the kernels on this thread
            self._admit([tasks.pop(0)])
        self.deadline = time.perf_counter() + seconds
        self._admit(tasks)
        self.generations += 1
        if population.front:
            self._polish_the_best()
            length = population.description_length
            has_gained = not before or length(before) - length(population.best) > GAIN
            self.stalled = 0 if has_gained else self.stalled + 1
            self._update_the_noise()
            self.passes += 2  # for judging the best one's noise and its standing

    def finalists(self) -> list[Sum]:
        """The best genome, and then again and again the best of those with fewer numbers.

        The last is the constant.
        """
        found: list[Individual] = []
        front = self.population.front
        for each in sorted(front, key=self.population.description_length):
            if not found or each.numbers < found[-1].numbers:
                found.append(each)
        return [each.genome for each in dict.fromkeys([*found, front[0]])]

    @property
    def standing(self) -> Standing:
        """What the best formula so far is like."""
        return self._standing_of(self.population.best)

    @np.errstate(all="ignore")
    def _standing_of(self, individual: Individual) -> Standing:
        table, misses = self.table, self.noise.misses(self.table, self._predictions(individual))
        is_rounding = individual.error < ONLY_ROUNDING * self.space.least_error
        has_more = not is_rounding and has_pattern(table, misses / self.noise.sizes)
        is_close = is_rounding or (not has_more and is_close_to_every_row(misses, table.y))
        unexplained = float(
            np.mean(misses**2) / (np.delete(table.y, list(self.noise.outliers)).var() or 1)
        )
        is_exact = is_close and table.evidence > individual.numbers + 1
        return Standing(individual, unexplained, has_more, is_exact)

    @property
    @np.errstate(all="ignore")
    def is_law_within_groups(self) -> bool:
        """Whether the best formula explains most of what varies in a group, up to noise."""
        table, factors = self.table, self.space.factors
        if not table.groups:
            return False
        predictions = self._predictions(self.population.best)
        left = table.groups.within(predictions - table.y, predictions, factors)
        whole = table.groups.within(table.y, np.ones(len(table)), factors)  # a constant's misses
        varies = whole @ whole > ONLY_ROUNDING * self.space.least_error
        explains = varies and left @ left < HARDLY_A_LAW * (whole @ whole)
        return bool(explains) and not has_pattern(table, left)

    @property
    def has_ended(self) -> bool:
        """Whether more generations are unlikely to find anything better."""
        if not (self.population.front and self.table.variables):
            return self.generations > 0
        left = generations_left(self.standing, self.table, self.generations, self.stalled)
        self.share_done = max(self.share_done, self.generations / (self.generations + max(left, 0)))
        return left <= 0

    def _admit(self, tasks: list[FitTask]) -> None:
        self.population.admit(filter(None, self._do_all(tasks)))

    def _do_all(self, tasks: list[FitTask]) -> list[Individual | None]:
        """Do the tasks on all workers, or in turn if the budget might run out."""
        has_budget = self.passes + PASSES_PER_CHILD * len(tasks) < self.most_passes
        if self.workers > 1 and has_budget and len(tasks) > 1:
            with ThreadPoolExecutor(self.workers) as pool:
                done = list(pool.map(self._do, tasks))
            self.passes += sum(passes for _, passes in done)
        else:
            done = []
            for task in tasks:
                done.append(self._do(task))
                self.passes += done[-1][1]
        return [individual for individual, _ in done]

    def _do(self, task: FitTask) -> tuple[Individual | None, int]:
        allowed = min(PASSES_PER_CHILD, self.most_passes - self.passes) - 1  # one is for scoring
        if allowed <= 0 or time.perf_counter() > self.deadline:
            return None, 0
        self.space.passes[:] = 0, allowed
        with np.errstate(all="ignore"):
            return task(self.space), int(self.space.passes[0])

    def _polish_the_best(self) -> None:
        population = self.population
        leaders = sorted(population.front, key=population.description_length)[:3]
        new = [each for each in leaders if each.signature not in self.polished]
        self.polished.update(each.signature for each in new)
        polished = self._do_all([partial(polish, genome=each.genome) for each in new])
        for old, better in zip(new, polished, strict=True):
            if better:
                population.revise(old, better)

    def _update_the_noise(self) -> None:
        """If the errors are of another kind than was thought, fit everyone again."""
        old = self.population
        is_rounding = old.best.error < ONLY_ROUNDING * self.space.least_error
        may_change_sizes = not (self.is_relative or is_rounding)
        noise = likeliest_noise(
            self.table,
            self._predictions(old.best),
            self.noise,
            may_change_sizes,
            self.most_outliers,
        )
        if noise is self.noise:
            return
        tasks: list[FitTask] = [
            partial(scored, genome=each.genome, steps=20) for each in old.everyone
        ]
        has_budget = self.passes + 100 * len(tasks) < self.most_passes
        if has_budget and time.perf_counter() < self.deadline:
            self.deadline = inf  # or the population would be lost
            self._use(noise)
            self.population, self.polished = self._empty_population(), set()
            self._admit(tasks)

    def _predictions(self, individual: Individual) -> np.ndarray:
        return Fitting(self.space, individual.genome).predictions()

    @cached_property
    def _probes(self) -> Probes:
        return Probes(self.table)

    def _is_safe(self, individual: Individual) -> bool:
        if not choices_in(individual.genome):  # a constant
            return True
        self.passes += 2
        fitting = Fitting(self.space, individual.genome)
        return self._probes.approve(fitting, self._standing_of(individual))

    def state(self) -> dict[str, Any]:
        """All that `restore` needs, as plain data."""
        population, everyone = self.population, self.population.everyone
        return {
            "counts": [self.generations, self.stalled, self.passes],
            "noise": [self.noise.sizes.tolist(), *self.noise[1:]],
            "polished": sorted(self.polished),
            "individuals": list(map(astuple, everyone)),
            "front": list(map(everyone.index, population.front)),
            "parents": list(map(everyone.index, population.parents)),
            "retired": dict(population.retired),
            "revised": sorted(population.revised),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Continue from a saved state."""
        self.generations, self.stalled, self.passes = state["counts"]
        sizes, floor, outliers = state["noise"]
        self._use(Noise(np.array(sizes), floor, tuple(outliers)))
        self.polished, population = set(state["polished"]), self.population
        everyone = [Individual(from_lists(genome), *rest) for genome, *rest in state["individuals"]]
        population.front = [everyone[i] for i in state["front"]]
        population.parents = [everyone[i] for i in state["parents"]]
        population.retired, population.revised = state["retired"], set(state["revised"])
