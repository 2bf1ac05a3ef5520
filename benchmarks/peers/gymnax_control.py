"""evosax's SNES on gymnax's environments: one jitted scan over generations, vmapped throughout."""

import timeit
from collections.abc import Callable

import gymnax
import jax
import jax.numpy as jnp
from evosax.algorithms import SNES

NAMES = {"cartpole": "CartPole-v1", "pendulum": "Pendulum-v1", "acrobot": "Acrobot-v1"}
OUTPUTS = {"cartpole": 1, "pendulum": 1, "acrobot": 3}


def prepare(
    task: str, spreads: list[float], hidden: int, population: int, episodes: int, generations: int
) -> Callable[[], float]:
    """A compiled run, which gives its best reward."""
    environment, params = gymnax.make(NAMES[task])
    inputs, outputs = len(spreads), OUTPUTS[task]
    first = hidden * (inputs + 1)

    def act(genes, observation):
        inner, outer = genes[:first].reshape(hidden, -1), genes[first:].reshape(outputs, -1)
        units = jnp.tanh(inner[:, 1:] @ (observation / jnp.array(spreads)) + inner[:, 0])
        nodes = outer[:, 1:] @ units + outer[:, 0]
        if task == "pendulum":
            return 2 * jnp.tanh(nodes[0])
        return nodes.argmax() if outputs > 1 else (nodes[0] > 0).astype(int)

    def total(genes, key):
        # step_env leaves out the automatic reset of `step`, which would double the work.
        def step(carried):
            observation, state, reward, ended = carried
            observation, state, gain, *ends, _ = environment.step_env(
                key, state, act(genes, observation), params
            )
            is_late = state.time >= params.max_steps_in_episode
            return observation, state, reward + gain, ended | jnp.any(jnp.array([*ends, is_late]))

        start = (*environment.reset_env(key, params), jnp.float32(0), False)
        return jax.lax.while_loop(lambda carried: ~carried[3], step, start)[2]

    def masked_total(genes, key):
        def step(carried, _):
            observation, state, reward, ended = carried
            observation, state, gain, *ends, _ = environment.step_env(
                key, state, act(genes, observation), params
            )
            ends = ended | jnp.any(jnp.array(ends))
            return (observation, state, reward + gain * ~ended, ends), None

        start = (*environment.reset_env(key, params), jnp.float32(0), False)
        return jax.lax.scan(step, start, length=params.max_steps_in_episode)[0][2]

    starts = jax.random.split(jax.random.key(1), episodes)
    mean = jnp.zeros(first + outputs * (hidden + 1))
    strategy = SNES(population, mean, metrics_fn=lambda *_: {})
    settings = strategy.default_params.replace(std_init=0.8)

    def compiled(play: Callable) -> Callable[[], float]:
        def generation(state, key):
            genes, state = strategy.ask(key, state, settings)
            rewards = jax.vmap(lambda one: jax.vmap(play, (None, 0))(one, starts).mean())(genes)
            return strategy.tell(key, genes, -rewards, state, settings)[0], rewards.max()

        def run(key):
            state = strategy.init(key, mean, settings)
            return jax.lax.scan(generation, state, jax.random.split(key, generations))[1].max()

        function = jax.jit(run).lower(jax.random.key(0)).compile()
        return lambda: float(function(jax.random.key(0)))

    # The loop ends with the longest episode, and the scan takes every step. Either may be quicker.
    return min(map(compiled, (total, masked_total)), key=lambda run: timeit.timeit(run, number=1))
