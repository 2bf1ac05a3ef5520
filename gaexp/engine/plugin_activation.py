"""A user's activation, compiled separately and called by its address from the kernels."""

import inspect
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import types
from numba.core.errors import NumbaError
from numba.extending import intrinsic

from gaexp import plugins
from gaexp.engine.jit import part
from gaexp.errors import UserError
from gaexp.settings import Plugin

_CURE = "It must be a function of one number, with no other keys, that uses math or NumPy."
# Entries are never replaced or removed, so an address stays valid until the process ends.
_compiled: dict[Callable, Any] = {}


def load(activation: Plugin) -> Callable:
    """The function that the plug-in names now, once it is known to compile."""
    plugins.load(activation)  # for its message, if the name is wrong
    path = activation.import_path
    function = plugins.resolve(path)
    if activation.model_extra or not inspect.isfunction(function):
        raise UserError(f"Cannot use '{path}' as an activation. {_CURE}")
    try:
        compiled(function)
    except (NumbaError, TypeError) as error:
        raise UserError(f"Numba cannot compile the activation '{path}'. {_CURE}") from error
    return function


def compiled(function: Callable) -> Any:
    """The function as a Numba cfunc. Its address means nothing to any other process."""
    if function not in _compiled:
        code = numba.cfunc("float64(float64)", error_model="numpy")(function)
        _compiled.setdefault(function, code)
    return _compiled[function]


def _call(typing: Any, address: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()]).as_pointer()
        return builder.call(builder.inttoptr(values[0], function), [values[1]])

    return types.float64(types.int64, types.float64), emit


call: Any = intrinsic(_call)


@part
def derivative(address: int, x: float) -> float:
    """The derivative by central differences, so that users need not write one."""
    step = 1e-6 * (1 + abs(x))
    return (call(address, x + step) - call(address, x - step)) / (2 * step)
