"""The decorators that compile gaexp's hot loops."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic, overload, register_jitable

from gaexp.engine.cache import KernelCache, cache_folder

# Kernels never allocate, so reference counting is off. There is no fastmath: NaN and infinity
# must survive, and a sum must not depend on where it was inlined.
OPTIONS: Any = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls: cached on disk, and run without the GIL."""
    compiled = numba.njit(nogil=True, **OPTIONS)(function)
    compiled._cache = KernelCache(function, cache_folder())
    return compiled


def part(function: Callable) -> Any:
    """Compile a function into each kernel that calls it. From Python, it runs as Python."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def inlined(function: Callable) -> Any:
    """A `part` that is never compiled alone. That saves time where it wraps a large one."""
    return numba.njit(inline="always", **OPTIONS)(function)


def slot(function: Callable) -> Any:
    """A step of a loop, whose first argument either sets up a built-in or is a Python callable.

    A loop whose slots all hold built-ins runs compiled. Otherwise its `py_func` runs, so that
    plug-ins go through the very same loop.
    """
    built_in = kernel(function)

    @wraps(function)
    def step(chosen: Any, *arguments: Any) -> Any:
        return chosen(*arguments) if callable(chosen) else built_in(chosen, *arguments)

    overload(step, jit_options=OPTIONS, strict=False)(lambda *types: function)
    return step


def _stack_memory(typing: Any, count: Any) -> Any:
    """A pointer to room for a constant number of integers, which lasts until the kernel returns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(types.intp), count.literal_value)

    return types.CPointer(types.intp)(count), emit


stack_memory: Any = intrinsic(prefer_literal=True)(_stack_memory)
