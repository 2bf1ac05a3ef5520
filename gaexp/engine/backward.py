"""The backward pass, which serves both gradients and Jacobians."""

from typing import Any

import numpy as np

from gaexp.engine import own_activation
from gaexp.engine.elementary import above, cos_pi, times_plus
from gaexp.engine.forward import Machine, zero_tile
from gaexp.engine.jit import part
from gaexp.engine.tiles import add_folded, load, repeat, store
from gaexp.networks import program as op
from gaexp.networks.program import KIND, OTHER, SOURCE, TARGET, TERMS, UNITS

SUMMED = -1


@part
def _add(slopes: np.ndarray, j: int, column: int, slope: Any) -> None:
    if column == SUMMED:
        add_folded(slopes, j, slope)
    else:
        store(slopes, j, column, load(slopes, j, column) + slope)


@part
def backward(
    m: Machine, deltas: np.ndarray, free_of: np.ndarray, slopes: np.ndarray, column: int
) -> None:
    """Carry the outputs' deltas back through the tile that `forward` has just filled.

    Adds each row's slope by free weight j to slopes[j, column:], or if the column is SUMMED, all
    rows' to the vector slopes[j]. Leaves `deltas` zero. `free_of` gives the free weight at each
    place of the table, or -1.
    """
    steps, values = m.steps, m.values
    for s in range(len(steps) - 1, -1, -1):
        kind, source, other = steps[s, KIND], steps[s, SOURCE], steps[s, OTHER]
        terms = steps[s, TERMS]
        for u in range(steps[s, UNITS]):
            target = steps[s, TARGET] + u
            delta = load(deltas, target)
            store(deltas, target, zero_tile(m))
            if kind == op.WEIGH:
                w = other + u * (terms + 1)
                if free_of[w] >= 0:
                    _add(slopes, free_of[w], column, delta)
                for i in range(terms):
                    link, j = m.links[source + i], free_of[w + 1 + i]
                    if j >= 0:
                        _add(slopes, j, column, delta * load(values, link))
                    if link > len(m.inputs):
                        weight = repeat(m.table, w + 1 + i)
                        store(deltas, link, times_plus(delta, weight, load(deltas, link)))
                continue
            x, y = load(values, source + u), load(values, target)
            if kind == op.TANH:
                slope = times_plus(y, y * -1.0, 1.0)
            elif kind == op.SIGMOID:
                slope = y - y * y
            elif kind == op.EXP:
                slope = y
            elif kind == op.RELU:
                slope = above(y, 0.0)
            elif kind == op.LOG:
                slope = x / times_plus(x, x, 1e-36)  # 1/x, and 0 at 0
            elif kind == op.COS_PI:
                slope = cos_pi(x + 0.5) * np.pi
            elif kind == op.MULTIPLY:
                store(deltas, other + u, times_plus(delta, x, load(deltas, other + u)))
                slope = load(values, other + u)
            elif kind == op.OWN:
                for lane in range(values.shape[1]):  # the first slot's deltas are never read
                    deltas[0, lane] = own_activation.slope(other, values[source + u, lane])
                slope = load(deltas, 0)
            else:  # STEP and NEGATIVE are flat
                continue
            store(deltas, source + u, times_plus(delta, slope, load(deltas, source + u)))
