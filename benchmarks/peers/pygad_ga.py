"""PyGAD, with the NumPy peer's batched fitness."""

from collections.abc import Callable

import numpy as np
import pygad
from workloads import CROSSOVER, MUTATION_RATE, MUTATION_STD, START_STD, Workload

from peers.numpy_ga import batched_errors


def prepare(work: Workload, dtype: str) -> Callable[[], list[float]]:
    errors_of = batched_errors(work, dtype)

    def run() -> list[float]:
        rng = np.random.default_rng(0)

        def mutate(genes, _):  # its own mutation loops over genes in Python
            mutated = rng.integers(genes.size, size=int(MUTATION_RATE * genes.size))
            genes.ravel()[mutated] += MUTATION_STD * rng.standard_normal(len(mutated))
            return genes

        ga = pygad.GA(
            num_generations=work.generations - 1,
            num_parents_mating=work.population // 2,
            initial_population=rng.normal(0, START_STD, (work.population, work.weights)),
            fitness_func=lambda _, genes, __: 1 / (1 + errors_of(genes).astype(float)),
            fitness_batch_size=work.population,
            parent_selection_type="sss",
            crossover_type="two_points",
            crossover_probability=CROSSOVER,
            mutation_type=mutate,
            keep_elitism=1,
            random_seed=0,
            suppress_warnings=True,
        )
        ga.run()
        return [1 / max(ga.best_solutions_fitness) - 1]

    return run
