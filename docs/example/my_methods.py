"""Plain Python that the YAML files beside it name by `_target_`."""

import math

import numpy as np


def cauchy(genes, rng, rate, scale):
    """A mutation: mostly small steps, and now and then a leap."""
    chosen = rng.random(genes.shape) < rate
    return genes + chosen * scale * rng.standard_cauchy(genes.shape)


def self_adaptive(genes, rng, state, first_step):
    """A mutation whose step size is inherited, and evolves with the genes."""
    steps = state.get("step", np.full(len(genes), first_step))
    state["step"] = steps * np.exp(rng.normal(size=len(genes)) / math.sqrt(genes.shape[1]))
    return genes + state["step"][:, None] * rng.normal(size=genes.shape)


def better_half(errors, rng):
    """A selection: every parent comes from the better half."""
    return rng.choice(np.argsort(errors)[: len(errors) // 2], len(errors))


def lasso(outputs, targets, weights, strength):
    """A penalty."""
    return strength * np.abs(weights).sum()


def softsign(x):
    """An activation: a function of one number."""
    return x / (1 + math.fabs(x))


def wave(rows):
    """A problem: inputs and targets."""
    x = np.linspace(-3, 3, rows)
    return x, np.sin(x)
