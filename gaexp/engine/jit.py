"""How gaexp's hot loops are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.extending import overload, register_jitable

# Kernels never allocate, so reference counting is off. There is no fastmath: NaN and infinity
# must survive, and a sum must not depend on where it was inlined.
OPTIONS: Any = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
NUMBA_CONFIG: Any = numba.config


@cache
def cache_folder() -> str:
    """Numba misses edits to a kernel's callees, so the folder is named after all their source."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.parent.glob("*/*.py")):
        if b"gaexp.engine" in (source := path.read_bytes()) or path.parent.name == "engine":
            digest.update(source)
    root = NUMBA_CONFIG.CACHE_DIR or platformdirs.user_cache_dir("gaexp")
    return str(Path(root, digest.hexdigest()[:16]))


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls: cached on disk, and run without the GIL."""
    compiled = numba.njit(nogil=True, **OPTIONS)(function)
    usual, NUMBA_CONFIG.CACHE_DIR = NUMBA_CONFIG.CACHE_DIR, cache_folder()
    try:
        compiled.enable_caching()
    except RuntimeError:  # nowhere to write: compile in every process
        pass
    finally:
        NUMBA_CONFIG.CACHE_DIR = usual
    return compiled


def part(function: Callable) -> Any:
    """Compile a function into each kernel that calls it. From Python, it runs as Python."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def slot(function: Callable) -> Any:
    """A step of a loop, whose first argument either sets up a built-in or is a Python callable.

    A loop whose slots all hold built-ins runs compiled. Otherwise its `py_func` runs, so users'
    own code goes through the very same loop.
    """
    built_in = kernel(function)

    @wraps(function)
    def step(chosen: Any, *arguments: Any) -> Any:
        return chosen(*arguments) if callable(chosen) else built_in(chosen, *arguments)

    overload(step, jit_options=OPTIONS, strict=False)(lambda *types: function)
    return step
