"""A trained network's outputs for any rows, however far they are from its training rows.

The kernels work with logarithms of scaled inputs, so at zeros, at negative numbers and near
overflow they can part from the formula that users print and export. Those rows get the formula's
value, and all others get the kernels', which is the value that training scored.
"""

import numpy as np

from gaexp.engine import forward, plugin_activation
from gaexp.engine.program import Program
from gaexp.networks.expression import FUNCTIONS, evaluate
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


def outputs(network: Network, scaling: Scaling, x: np.ndarray) -> np.ndarray:
    """Rows × outputs in the targets' units, for a network whose weights are all fixed."""
    program = lower(network, scaling.features)
    inputs = read_inputs(program, scaling.features, x, float)
    values, is_ordinary = np.empty((len(x), network.outputs)), np.empty(len(x), bool)
    for rows, slots in forward.all_slots(program, inputs, len(x)):
        values[rows] = slots[program.output :][: network.outputs].T
        is_ordinary[rows] = _is_ordinary(network, program, slots)
    for column, output in zip(values.T, scaling.outputs, strict=True):
        column[:] = output.offset + output.scale * column
        if output.clip:
            np.clip(column, *output.clip, out=column)
    if not is_ordinary.all():
        functions = FUNCTIONS | _plugin_functions(network)
        roots = formulas(network, scaling)
        values[~is_ordinary] = evaluate(roots, x[~is_ordinary], functions=functions)
    return values


def _is_ordinary(network: Network, program: Program, slots: np.ndarray) -> np.ndarray:
    sizes = np.abs(slots)
    is_ordinary = sizes.max(axis=0) < LARGEST_VALUE  # which NaN is not
    products = (layer for layer in network.layers if layer.kind == "product")
    for layer, all_logs in zip(products, program.logs, strict=True):
        exponents = np.abs(layer.weights[:, 1:])
        connected = exponents.any(axis=0)
        logs = np.array(all_logs, int)[connected]
        floors = np.where(logs < len(program.reads), forward.ZERO_BELOW, SMALLEST_HIDDEN_LOG)
        is_ordinary &= (slots[logs] > floors[:, None]).all(axis=0)
        is_ordinary &= (exponents[:, connected] @ sizes[logs]).max(axis=0) < LARGEST_LOG_OF_PRODUCT
    return is_ordinary


def _plugin_functions(network: Network) -> dict[str, np.vectorize]:
    return {
        layer.activation.import_path: np.vectorize(
            plugin_activation.compiled(plugin_activation.load(layer.activation)).ctypes, [float]
        )
        for layer in network.layers
        if isinstance(layer.activation, Plugin)
    }
