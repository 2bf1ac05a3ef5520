"""DEAP, with the NumPy peer's batched fitness and a shallow clone."""

import random
from collections.abc import Callable

import numpy as np
from deap import algorithms, base, creator, tools
from workloads import CROSSOVER, MUTATION_RATE, MUTATION_STD, START_STD, Workload

from peers.numpy_ga import batched_errors

creator.create("Error", base.Fitness, weights=(-1.0,))
creator.create("Individual", list, fitness=creator.Error)


def prepare(work: Workload, dtype: str) -> Callable[[], list[float]]:
    errors_of, toolbox = batched_errors(work, dtype), base.Toolbox()
    toolbox.register("clone", creator.Individual)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=MUTATION_STD, indpb=MUTATION_RATE)

    def run() -> list[float]:
        random.seed(0)
        genes = np.random.default_rng(0).normal(0, START_STD, (work.population, work.weights))
        population = [creator.Individual(each) for each in genes.tolist()]
        for _ in range(work.generations):
            errors = errors_of(np.array(population, dtype))
            for individual, error in zip(population, errors.tolist(), strict=True):
                individual.fitness.values = (error,)
            parents = tools.selTournament(population, work.population - 1, 3)
            population = [
                population[errors.argmin()],
                *algorithms.varAnd(parents, toolbox, CROSSOVER, 1.0),
            ]
        return [float(errors.min())]

    return run
