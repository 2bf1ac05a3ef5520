"""How many digits a formula needs, so that it still gives the model's predictions."""

from collections import defaultdict
from functools import partial

import numpy as np

from gaexp.networks.calculation import Calculation
from gaexp.networks.expression import ALL_DIGITS, FUNCTIONS, Node
from gaexp.networks.model import Model

TOLERANCE = 1e-7  # of the target's range
FEWEST = 7  # fewer could pass only by luck, and trailing zeros are not printed anyway
PROBES = 200
# The trials take tanh for a step, which would hide an error until it flips, and for a user's
# activation, whose code is not run just to print it.
SMOOTH = defaultdict(lambda: np.tanh, FUNCTIONS | {"heaviside": lambda x, _: np.tanh(x)})


def digits_needed(model: Model, outputs: tuple[Node, ...]) -> int:
    """The fewest significant digits, found by trial, as terms that nearly cancel need many."""
    predictions = partial(Calculation(outputs).on, _probes(model), functions=SMOOTH)
    exact = predictions(ALL_DIGITS)
    low, high = np.array([output.seen for output in model.scaling.outputs]).T
    span = np.where(high > low, high - low, np.abs(high))
    with np.errstate(all="ignore"):
        # Probes far from any real row may be near a pole, where errors grow as the value squared.
        beyond = np.abs(exact - exact.clip(low, high)) / span
        allowed = TOLERANCE * span * np.fmax(1, beyond) ** 2
        for digits in range(FEWEST, ALL_DIGITS):
            # Rounding must not push the argument of a root or an arcsin out of its domain either.
            if (np.abs(predictions(digits) - exact) <= allowed)[np.isfinite(exact)].all():
                return digits
    return ALL_DIGITS


def _probes(model: Model) -> np.ndarray:
    """Rows across the training range, which is all that a model remembers of its data."""
    shares = np.random.default_rng(0).uniform(-0.2, 1.2, (PROBES, len(model.inputs)))
    # Columns that rise together lie along the diagonal, and through their means.
    shares[:20] = shares[:20, :1]
    x = np.zeros_like(shares)
    for feature in model.scaling.features:
        share, (low, high) = shares[:, feature.column], feature.seen
        cells = x[:, feature.column]
        if feature.label is not None:
            cells[:] = np.floor(share % 1 * len(model.inputs[feature.column].labels))
            continue
        share = share if feature.clip else share.clip(0, 1)
        cells[:] = low + share * (high - low)
        if low > 0:
            cells[::2] = np.exp(np.log(low) + share[::2] * (np.log(high) - np.log(low)))
        cells[-2:] = np.clip([feature.center, feature.size], low, high)
    return x
