"""de, pso and es beside the same methods in evosax and pymoo, at equal settings and evaluations.

Each cell has the median final error of gaexp and of the peer, and the p-value of a one-sided
Mann-Whitney test that gaexp's errors are larger.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from peers.evosax_rivals import evolution_by
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from rival_settings import METHODS, RANGE
from scipy.stats import mannwhitneyu
from timing import heading, row
from workloads import START_STD

import gaexp
from gaexp.trainers.catalogue import TRAINERS

SEEDS, POPULATION, GENERATIONS, SIZE = 30, 30, 100, 9
SOLVED = 1e-10  # smaller errors count as equal
MINIMUM = np.linspace(-1, 1.5, SIZE)


# Each takes NumPy or JAX's copy of it, and individuals × weights.
def ellipsoid(xp: Any, w: Any) -> Any:
    return (w - MINIMUM) ** 2 @ np.geomspace(1, 1e3, SIZE)


def rosenbrock(xp: Any, w: Any) -> Any:
    return (100 * (w[:, 1:] - w[:, :-1] ** 2) ** 2 + (1 - w[:, :-1]) ** 2).sum(axis=1)


def rastrigin(xp: Any, w: Any) -> Any:
    return ((w - MINIMUM) ** 2 + 10 * (1 - xp.cos(2 * np.pi * (w - MINIMUM)))).sum(axis=1)


def xor(xp: Any, w: Any) -> Any:
    """A 2-2-1 network of tanh units."""
    x = np.array([[-1.0, -1, 1, 1], [-1, 1, -1, 1], [1, 1, 1, 1]])
    outputs = w[:, 6:7] * xp.tanh(w[:, :3] @ x) + w[:, 7:8] * xp.tanh(w[:, 3:6] @ x) + w[:, 8:]
    return ((outputs + x[0] * x[1]) ** 2).sum(axis=1)


FUNCTIONS = ellipsoid, rosenbrock, rastrigin, xor


def by_gaexp(keys: dict[str, Any], function: Callable) -> list[float]:
    class Function(gaexp.Objective):
        size = SIZE

        def errors(self, weights: Any) -> np.ndarray:
            return function(np, weights)

    trainer = TRAINERS[keys["kind"]](
        population=POPULATION, generations=GENERATIONS, sigma=START_STD / RANGE, **keys
    )
    return [gaexp.minimise(Function(), trainer, seed=seed).error for seed in range(SEEDS)]


def by_evosax(keys: dict[str, Any]) -> np.ndarray:
    def run(which: Any, key: Any) -> Any:
        def errors_of(weights: Any) -> Any:  # so that one compilation serves all the functions
            return jnp.stack([function(jnp, weights) for function in FUNCTIONS])[which]

        return 1 / evolution_by(keys)(errors_of, SIZE, POPULATION, GENERATIONS)(key)[0][-1] - 1

    compiled = jax.jit(jax.vmap(run, (None, 0)))
    seeds = jax.random.split(jax.random.key(0), SEEDS)
    return np.array([compiled(which, seeds) for which in range(len(FUNCTIONS))])


def by_pymoo(keys: dict[str, Any], function: Callable) -> list[float]:
    class Function(Problem):
        def _evaluate(self, weights: np.ndarray, out: dict, *args: Any, **kwargs: Any) -> None:
            out["F"] = function(np, weights)

    def run(seed: int) -> float:
        swarm = PSO(
            POPULATION,
            sampling=np.random.default_rng(seed).normal(0, START_STD, (POPULATION, SIZE)),
            w=keys["inertia"],
            c1=keys["cognitive"],
            c2=keys["social"],
            max_velocity_rate=keys["max_speed"] / 2,  # of the distance between its bounds
            initial_velocity="zero",
            adaptive=False,
            pertube_best=False,
        )
        problem = Function(n_var=SIZE, xl=-RANGE, xu=RANGE)
        return minimize(problem, swarm, ("n_gen", GENERATIONS), seed=SEEDS + seed).F[0]

    return [run(seed) for seed in range(SEEDS)]


def compare(method: str, peer: str, keys: dict[str, Any], peers_errors: Any) -> None:
    cells = []
    for function, errors in zip(FUNCTIONS, peers_errors, strict=True):
        ours, theirs = np.maximum([by_gaexp(keys, function), errors], SOLVED)
        p = mannwhitneyu(ours, theirs, alternative="greater").pvalue
        cells.append(f"{np.median(ours):.2g} / {np.median(theirs):.2g} ({p:.2f})")
    row(method, peer, *cells)


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    heading("Method", "Peer", *(function.__name__ for function in FUNCTIONS))
    for name, settings in METHODS.items():
        compare(name, "evosax", settings, by_evosax(settings))
    defaults = gaexp.PSO().model_dump(include={"kind", *METHODS["pso"]})
    compare("pso", "pymoo", defaults, [by_pymoo(defaults, each) for each in FUNCTIONS])
