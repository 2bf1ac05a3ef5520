"""evosax's SimpleGA: jitted, scanned over generations and vmapped over seeds."""

import timeit
from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from evosax.algorithms import SimpleGA
from workloads import MUTATION_STD, START_STD, Workload


def evolution(
    errors_of: Callable, weights: int, population: int, generations: int, std: float = MUTATION_STD
) -> Callable:
    """From a key to each generation's best and mean fitness."""
    ga = SimpleGA(
        population, jnp.zeros(weights), optax.constant_schedule(std), metrics_fn=lambda *_: {}
    )
    params = ga.default_params.replace(crossover_rate=0.5)

    def step(state, key):
        genes, state = ga.ask(key, state, params)
        errors = errors_of(genes)
        fitness = 1 / (1 + errors)
        return ga.tell(key, genes, errors, state, params)[0], (fitness.max(), fitness.mean())

    def run(key):
        genes = START_STD * jax.random.normal(key, (population, weights))
        state = ga.init(key, genes, jnp.zeros(population), params)
        state = state.replace(best_fitness=jnp.array(jnp.inf, genes.dtype))
        return jax.lax.scan(step, state, jax.random.split(key, generations))[1]

    return run


def error_of(work: Workload, dtype: str) -> Callable:
    """From one individual's genes to its sum of squared errors."""
    jax.config.update("jax_enable_x64", dtype == "float64")
    x, y = (jnp.asarray(each.T, dtype) for each in work.data())
    x = jnp.log(x) if work.product else x

    def error(genes):
        values, spans = x, work.spans()
        for depth, (start, end, units, inputs) in enumerate(spans):
            w = genes[start:end].reshape(units, inputs)
            if work.product and not depth:
                values = jnp.exp(w @ values)
            else:
                values = w[:, :-1] @ values + w[:, -1:]
                values = values if depth == len(spans) - 1 else jnp.tanh(values)
        return jnp.sum((values - y) ** 2)

    return error


def prepare(
    work: Workload, dtype: str, evolution: Callable = evolution
) -> Callable[[], list[float]]:
    """Which batching is fastest depends on the shape, so each is tried."""
    error = error_of(work, dtype)

    def contender(errors_of: Callable, seeds: int) -> Callable[[], list[float]]:
        run, keys = (
            evolution(errors_of, work.weights, work.population, work.generations),
            jax.random.split(jax.random.key(0), seeds),
        )
        compiled = (
            jax.jit(jax.vmap(run) if seeds > 1 else lambda keys: run(keys[0])).lower(keys).compile()
        )
        return lambda: (1 / compiled(keys)[0].reshape(seeds, -1).max(axis=1) - 1).tolist()

    small = work.rows * work.population * work.weights < 2e6
    contenders = [contender(jax.vmap(error), 1)]
    contenders += [
        contender(jax.vmap(error), 30)
        if small
        else contender(lambda genes: jax.lax.map(error, genes), 1)
    ]

    def seconds_per_seed(run: Callable[[], list[float]]) -> float:
        seeds = len(run())
        return timeit.timeit(run, number=1) / seeds

    return min(contenders, key=seconds_per_seed)
