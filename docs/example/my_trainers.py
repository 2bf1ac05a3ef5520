"""Two trainers: one written by hand, and one that wraps another library's optimiser."""

import numpy as np


class DifferentialEvolution:
    """Storn & Price's DE/rand/1/bin."""

    def __init__(self, size, population, rng, scale, crossover):
        self.rng, self.scale, self.crossover = rng, scale, crossover
        self.members = rng.normal(size=(population, size))
        self.errors = None

    def ask(self):
        if self.errors is None:
            return self.members
        count, size = self.members.shape
        # For each member, three different others.
        steps = 1 + self.rng.random((count, count - 1)).argsort(axis=1)[:, :3]
        a, b, c = self.members[(np.arange(count) + steps.T) % count]
        crossed = self.rng.random((count, size)) < self.crossover
        crossed[np.arange(count), self.rng.integers(size, size=count)] = True
        return np.where(crossed, a + self.scale * (b - c), self.members)

    def tell(self, weights, errors):
        if self.errors is None:
            self.errors = errors
        better = errors <= self.errors
        self.members[better], self.errors[better] = weights[better], errors[better]


class SeparableCMA:
    """CMA-ES with a diagonal covariance, from the cmaes library."""

    def __init__(self, size, population, rng, sigma, start):
        from cmaes import SepCMA

        mean = np.zeros(size) if start is None else start
        seed = int(rng.integers(2**31))  # seeding the library from rng makes the run resumable
        self.library = SepCMA(mean, sigma, seed=seed, population_size=population)

    def ask(self):
        return [self.library.ask() for _ in range(self.library.population_size)]

    def tell(self, weights, errors):
        self.library.tell(list(zip(weights, errors, strict=True)))
