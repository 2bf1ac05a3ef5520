"""A trained network's outputs for any rows, however far they are from its training rows.

The kernels work with logarithms of scaled inputs, so at zeros, at negative numbers and near
overflow they can part from the formula that users print and export. Those rows get the formula's
value, and all others get the kernels', which is the value that training scored.
"""

from functools import cached_property
from math import ceil

import numpy as np

from gaexp.engine import forward, plugin_activation
from gaexp.engine.jit import kernel
from gaexp.engine.program import Program
from gaexp.networks.calculation import Calculation
from gaexp.networks.expression import FUNCTIONS
from gaexp.networks.lowering import lower, read_inputs
from gaexp.networks.network import Network
from gaexp.networks.scaling import Scaling
from gaexp.networks.simplification import formulas
from gaexp.settings import Plugin

# Within these limits nothing overflows or underflows, in whichever order it is multiplied.
LARGEST_VALUE = 1e35
LARGEST_LOG_OF_PRODUCT = 200
# A hidden unit may have lost its digits below this logarithm; an input only if it is zero.
SMALLEST_HIDDEN_LOG = -20
FORMULA_ROWS = 4096  # evaluated at a time, since a formula holds whole layers' values for each


class Evaluator:
    """A network whose weights are all fixed, lowered once for many calls. Threads can share it."""

    def __init__(self, network: Network, scaling: Scaling) -> None:
        self.network, self.scaling = network, scaling
        self.program = lower(network, scaling.features, zero_bases=False)
        activations = (layer.activation for layer in network.layers)
        self.plugins = [each for each in activations if isinstance(each, Plugin)]

    def outputs(self, x: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
        """Outputs × rows, in the targets' units. Those of unwanted rows mean nothing."""
        # A user may have defined an activation again since the last call.
        program = self.program._replace(plugins=tuple(map(plugin_activation.load, self.plugins)))
        inputs = read_inputs(program, self.scaling.features, x, float)
        values = np.empty((program.outputs, inputs.shape[1]))
        is_ordinary = np.ones(inputs.shape[1], bool)
        for rows, slots in forward.all_slots(program, np.empty(0), inputs):
            values[:, rows] = slots[program.output : program.output + program.outputs]
            _check_values(slots, is_ordinary[rows])
            for step in program.weighed_logs:
                _, _, units, first_link, terms, first = program.steps[step].tolist()
                weights = program.table[first : first + units * (terms + 1)].reshape(units, -1)
                logs, sums = program.links[first_link : first_link + terms], np.zeros(len(slots.T))
                _check_products(slots, logs, weights, len(inputs), sums, is_ordinary[rows])
        values = values[:, : len(x)]  # without the padding
        for line, output in zip(values, self.scaling.outputs, strict=True):
            line[:] = output.offset + output.scale * line
            if output.clip:
                line.clip(*output.clip, out=line)
        if (is_far := is_wanted & ~is_ordinary[: len(x)]).any():
            values[:, is_far] = self._by_formula(program, x[is_far]).T
        return values

    @cached_property
    def _formulas(self) -> Calculation:
        return Calculation(formulas(self.network, self.scaling))

    def _by_formula(self, program: Program, x: np.ndarray) -> np.ndarray:
        plugins = {
            plugin.import_path: np.vectorize(plugin_activation.compiled(function).ctypes, [float])
            for plugin, function in zip(self.plugins, program.plugins, strict=True)
        }
        blocks = np.array_split(x, ceil(len(x) / FORMULA_ROWS))
        return np.vstack(
            [self._formulas.on(each, functions=FUNCTIONS | plugins) for each in blocks]
        )


@kernel
def _check_values(slots: np.ndarray, is_ordinary: np.ndarray) -> None:
    """Clear the flag of each row in which a slot is too large, or NaN."""
    for slot in range(len(slots)):
        for row in range(slots.shape[1]):
            is_ordinary[row] &= abs(slots[slot, row]) < LARGEST_VALUE


@kernel
def _check_products(
    slots: np.ndarray,
    logs: np.ndarray,
    weights: np.ndarray,
    input_slots: int,
    sums: np.ndarray,
    is_ordinary: np.ndarray,
) -> None:
    """Clear the flag of each row in which a layer's product has a base near 0, or could overflow.

    `logs` are the slots of the bases' logarithms. `sums` is working memory, and holds zeros.
    """
    for unit in range(len(weights)):
        for term in range(len(logs)):
            slot, exponent = logs[term], abs(weights[unit, 1 + term])
            floor = forward.ZERO_BELOW if slot < input_slots else SMALLEST_HIDDEN_LOG
            for row in range(len(sums) if exponent else 0):
                is_ordinary[row] &= slots[slot, row] > floor
                sums[row] += exponent * abs(slots[slot, row])
        for row in range(len(sums)):
            is_ordinary[row] &= sums[row] < LARGEST_LOG_OF_PRODUCT
            sums[row] = 0
