"""A user's own activation, compiled on its own and called by address from the kernels."""

import inspect
import pkgutil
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

_compiled: dict[str, Any] = {}  # keeps each function's code alive


def address_of(activation: Plugin) -> int:
    path = activation.import_path
    if path not in _compiled:
        plugins.load(activation)  # for its message, if the name is wrong
        function = pkgutil.resolve_name(path)
        cure = "It must be a function of one number, with no other keys, that uses math or NumPy."
        if activation.model_extra or not inspect.isfunction(function):
            raise UserError(f"Cannot use '{path}' as an activation. {cure}")
        try:
            compiled = numba.cfunc("float64(float64)", error_model="numpy")(function)
        except (NumbaError, TypeError) as error:
            raise UserError(f"Numba cannot compile the activation '{path}'. {cure}") from error
        _compiled.setdefault(path, compiled)
    return _compiled[path].address


def _call(typing: Any, address: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()]).as_pointer()
        return builder.call(builder.inttoptr(values[0], function), [values[1]])

    return types.float64(types.int64, types.float64), emit


call: Any = intrinsic(_call)


@part
def slope(address: int, x: float) -> float:
    """By central differences, so that users need not write a derivative."""
    step = 1e-6 * (1 + abs(x))
    return (call(address, x + step) - call(address, x - step)) / (2 * step)
