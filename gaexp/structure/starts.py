"""Random starts for a genome's unknown numbers and functions."""

from math import exp, isnan, pi
from random import Random

import numpy as np

from gaexp.engine.snapping import EXPONENT, PHASE
from gaexp.structure.lowering import Lowered

# Many cheap starts beat a few careful ones, and each may as well try another function or power.
STARTS, STARTS_FOR_A_POWER, STARTS_FOR_A_FUNCTION = 4, 8, 10
FUNCTIONS = (
    *("exp", "exp", "exp", "sin", "sin", "cos", "cos", "log", "log"),
    *("tanh", "cosh", "sinh", "arcsin", "arctan"),
)
POWERS_OF_BRACKETS = (-2, -1, -1, -1, -0.5, -0.5, 0.5, 0.5, 1, 2)
POWERS_OF_VARIABLES = (0, 0, 0, 0, 0, 1, 1, -1, -1, 2, -2)
PLAIN_COEFFICIENTS = (1, -1, 1, -1, 1, -1, 1, -1, 2, -2, 0.5, -0.5)


def draw_starts(
    lowered: Lowered, weights: np.ndarray, owners: np.ndarray, rng: Random
) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """Copies of the weights with random values in place of NaN, and each copy's functions."""
    given = weights.tolist()
    drawn = [j for j, weight in enumerate(given) if isnan(weight) and owners[j] != j]
    count = STARTS_FOR_A_POWER if lowered.open_exponents else STARTS if drawn else 1
    count = STARTS_FOR_A_FUNCTION if lowered.open_steps else count
    starts = [[1.0 if isnan(weight) else weight for weight in given] for _ in range(count)]
    for j in drawn:
        _, _, role, lowest, _, _ = lowered.facts[j]
        values: list[float]
        if j in lowered.open_exponents:
            values = rng.sample(POWERS_OF_BRACKETS, count)
        elif role == EXPONENT:
            values = [max(lowest, e + 0.01) for e in rng.choices(POWERS_OF_VARIABLES, k=count)]
        elif role == PHASE:
            values = [rng.uniform(-pi, pi) for _ in starts]
        else:
            values = [(1 - 2 * rng.getrandbits(1)) * exp(rng.gauss(-0.3, 1.3)) for _ in starts]
        for start, value in zip(starts, values, strict=True):
            start[j] = value
    # In the user's own units many coefficients are plain, such as that of an angle or a ratio.
    for start in starts[::3]:
        for j in drawn:
            if j in lowered.inner_terms and abs(unit := lowered.log_unit(j, start)) < 5:
                start[j] = exp(unit) * rng.choice(PLAIN_COEFFICIENTS)
    functions = [rng.sample(FUNCTIONS, count) for _ in lowered.open_steps]
    return np.array(starts), list(zip(*functions, strict=True)) or [()] * count
