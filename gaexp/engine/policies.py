"""Running networks on inputs that are not known beforehand, such as a system's observations."""

from typing import NamedTuple

import numpy as np

from gaexp.engine.forward import Machine, forward, set_weights
from gaexp.engine.jit import kernel


class Policy(NamedTuple):
    """A machine whose inputs are one tile, with its scaling. Each thread needs its own."""

    machine: Machine
    sources: np.ndarray  # the input that each of the machine's first slots reads
    centers: np.ndarray  # a slot holds (input - center) · gain
    gains: np.ndarray
    offsets: np.ndarray  # an output is offset + scale · node
    scales: np.ndarray


@kernel
def respond(p: Policy, weights: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Fill individuals × rows × outputs. The inputs are each individual's, or one set for all."""
    m, tile, rows = p.machine, p.machine.values.shape[1], inputs.shape[1]
    for i in range(len(weights)):
        set_weights(m, weights[i])
        own = i if len(inputs) > 1 else 0
        for first in range(0, rows, tile):
            count = min(tile, rows - first)
            for slot in range(len(p.sources)):
                for lane in range(count):
                    value = inputs[own, first + lane, p.sources[slot]]
                    m.inputs[slot, lane] = (value - p.centers[slot]) * p.gains[slot]
            forward(m, 0, False)
            for lane in range(count):
                for k in range(m.outputs):
                    node = m.values[m.output + k, lane]
                    outputs[i, first + lane, k] = p.offsets[k] + p.scales[k] * node
