"""The backward pass, which serves both gradients and Jacobians."""

from typing import Any

import numpy as np

from gaexp.engine import plugin_activation
from gaexp.engine import program as op
from gaexp.engine.dispatch import add_derivative
from gaexp.engine.elementary import times_plus
from gaexp.engine.forward import Machine, zero_tile
from gaexp.engine.jit import part
from gaexp.engine.program import OPCODE, OTHER, SOURCE, TARGET, TERMS, UNITS
from gaexp.engine.tiles import add_folded, load, repeat, store

SUMMED = -1


@part
def _add(gradients: np.ndarray, j: int, column: int, derivative: Any) -> None:
    if column == SUMMED:
        add_folded(gradients, j, derivative)
    else:
        store(gradients, j, column, load(gradients, j, column) + derivative)


@part
def backward(
    m: Machine, deltas: np.ndarray, free_of: np.ndarray, gradients: np.ndarray, column: int
) -> None:
    """Carry the outputs' deltas back through the tile that `forward` has just filled.

    Adds each row's derivative by free weight j to gradients[j, column:], or if the column is
    SUMMED, those of all rows to the vector gradients[j]. Leaves `deltas` zero. `free_of` gives
    the free weight at each place of the table, or -1.
    """
    steps, values = m.steps, m.values
    for s in range(len(steps) - 1, -1, -1):
        opcode, source, other = steps[s, OPCODE], steps[s, SOURCE], steps[s, OTHER]
        terms = steps[s, TERMS]
        if opcode == op.ZERO_POWERS:  # the deltas pass on unchanged to the WEIGH before it
            continue
        for u in range(steps[s, UNITS]):
            target = steps[s, TARGET] + u
            delta = load(deltas, target)
            store(deltas, target, zero_tile(m))
            if opcode == op.WEIGH:
                w = other + u * (terms + 1)
                if free_of[w] >= 0:
                    _add(gradients, free_of[w], column, delta)
                for i in range(terms):
                    link, j = m.links[source + i], free_of[w + 1 + i]
                    if j >= 0:
                        _add(gradients, j, column, delta * load(values, link))
                    if link > len(m.inputs):
                        weight = repeat(m.table, w + 1 + i)
                        store(deltas, link, times_plus(delta, weight, load(deltas, link)))
                continue
            x = load(values, source + u)
            if opcode == op.MULTIPLY:
                store(deltas, other + u, times_plus(delta, x, load(deltas, other + u)))
                total = times_plus(delta, load(values, other + u), load(deltas, source + u))
            elif opcode == op.PLUGIN:
                for lane in range(values.shape[1]):  # the first slot's deltas are never read
                    deltas[0, lane] = plugin_activation.derivative(other, values[source + u, lane])
                total = times_plus(delta, load(deltas, 0), load(deltas, source + u))
            else:
                y = load(values, target)
                total = add_derivative(opcode, x, y, delta, load(deltas, source + u))
            store(deltas, source + u, total)
