"""A network as a list of steps, which the kernels interpret. A new shape thus compiles nothing.

Every intermediate value has a slot: a row of the machine's `values` that holds one tile. The
first slots hold the inputs, and the one after them is always zero.
"""

from collections.abc import Callable
from math import pi
from typing import NamedTuple

import numpy as np

from gaexp.units import ACTIVATIONS, Activation

# The columns of a step. Each step fills UNITS slots, from TARGET on.
OPCODE, TARGET, UNITS, SOURCE, TERMS, OTHER = range(6)

# WEIGH: weighted sums of the TERMS slots listed in `links` from SOURCE on. OTHER is the place of
#     the first bias in the table.
# ZERO_POWERS: follows a WEIGH of logarithms, and has the same columns. Where a base is zero it
#     makes the sum -inf, inf or NaN, so that the product is 0, has a pole, or is 0/0.
# MULTIPLY: the slots from SOURCE on, times those from OTHER on.
# PLUGIN: a user's activation of the slots from SOURCE on. OTHER is its index in `plugins`.
WEIGH, ZERO_POWERS, MULTIPLY, PLUGIN = range(4)

# Stands for ln 0. It is finite so that a zero exponent, or a zero delta, still gives zero.
LOG_OF_ZERO = -1e18

# Each other opcode applies a function to the slots from SOURCE on. Product units need the first
# three, as they compute exp(Σ w·ln|x|) · cos(π · Σ w over the negative x).
_FOR_PRODUCTS = (
    Activation(
        lambda f, x: x.where("==", 0, LOG_OF_ZERO, f.log_abs(x)),
        lambda f, x: x / f.multiply_add(x, x, 1e-36),  # 1/x, and 0 at 0
        derivative_takes="input",
    ),
    Activation(lambda f, x: x.where("<", 0, 1, 0), None),
    Activation(
        lambda f, x: f.cos_pi(x), lambda f, x: f.cos_pi(x + 0.5) * pi, derivative_takes="input"
    ),
)
FUNCTIONS = dict(enumerate((*_FOR_PRODUCTS, *ACTIVATIONS.values()), PLUGIN + 1))
LOG, IS_NEGATIVE, COS_PI, *_ACTIVATION_OPCODES = FUNCTIONS
OPCODES = dict(zip(ACTIVATIONS, _ACTIVATION_OPCODES, strict=True))
EXP = OPCODES["exp"]


class Program(NamedTuple):
    """All that the engine knows of a network. It is read-only, so threads can share it."""

    steps: np.ndarray
    links: np.ndarray  # the slots that WEIGH steps read
    table: np.ndarray  # all the weights; NaN where one is free
    plugins: tuple[Callable, ...]  # the users' activations
    reads: tuple[tuple[int, str], ...]  # the (feature, view) in each of the first slots
    slots: int
    output: int  # the first output's slot
    outputs: int
    weighed_logs: tuple[int, ...]  # for each product layer, the step that weighs its logarithms
