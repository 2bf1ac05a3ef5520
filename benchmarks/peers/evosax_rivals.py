"""evosax's DE, PSO and SNES, jitted and scanned over generations like its GA."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from evosax.algorithms import PSO, SNES, DifferentialEvolution
from workloads import START_STD


def configured(keys: dict[str, Any], population: int, weights: int) -> tuple[Any, Any]:
    """The algorithm and its parameters, from gaexp's keys."""
    kind = {"de": DifferentialEvolution, "pso": PSO, "es": SNES}[keys["kind"]]
    algorithm = kind(population, jnp.zeros(weights), metrics_fn=lambda *_: {})
    if kind is DifferentialEvolution:
        changes = {key: keys[key] for key in ("differential_weight", "crossover_rate")}
        changes["elitism"] = keys["variant"] == "best"
    elif kind is PSO:
        changes = {f"{key}_coeff": keys[key] for key in ("inertia", "cognitive", "social")}
    else:
        changes = {"std_init": START_STD}
    return algorithm, algorithm.default_params.replace(**changes)


def evolution_by(keys: dict[str, Any]) -> Callable:
    """What `evosax_ga.evolution` is for the GA."""

    def evolution(errors_of: Callable, weights: int, population: int, generations: int) -> Callable:
        algorithm, params = configured(keys, population, weights)

        def step(state, key):
            genes, state = algorithm.ask(key, state, params)
            errors = errors_of(genes)
            fitness = jnp.nan_to_num(1 / (1 + errors))
            state = algorithm.tell(key, genes, errors, state, params)[0]
            return state, (fitness.max(), fitness.mean())

        def run(key):
            first, later = jax.random.split(key)
            if keys["kind"] == "es":
                state, steps = algorithm.init(first, jnp.zeros(weights), params), generations
            else:  # the first population counts as a generation, as it does in gaexp
                genes = START_STD * jax.random.normal(first, (population, weights))
                state = algorithm.init(first, genes, errors_of(genes), params)
                steps = generations - 1
            state = state.replace(best_fitness=jnp.asarray(state.best_fitness, float))
            state, (best, mean) = jax.lax.scan(step, state, jax.random.split(later, steps))
            return best.at[-1].set(1 / (1 + state.best_fitness)), mean

        return run

    return evolution
