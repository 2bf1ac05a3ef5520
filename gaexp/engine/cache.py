"""Compiled kernels on disk.

Numba's own cache misses edits to a kernel's callees, and its index can name the wrong code when
processes race. Here each kernel and signature has a file of its own, named after all that its
code depends on. The file appears whole or not at all and carries a checksum, so processes need no
index and no lock, and whatever is missing or damaged is compiled again.
"""

import hashlib
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from gaexp.files import write_atomically

NUMBA_CONFIG: Any = numba.config
PACKAGE = Path(__file__).parent.parent
# All the source that compiled code can see.
SOURCES = (
    "units.py",
    *(f"{name}/**/*.py" for name in ("engine", "networks", "objectives", "genetics", "trainers")),
)
FOLDERS_KEPT = 20  # the most recently used, as several installations may share the cache
_DIGEST_LENGTH = 32


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def source_digest(package: Path = PACKAGE) -> str:
    """A digest that changes with any edit to the source of compiled code."""
    paths = sorted(path for pattern in SOURCES for path in package.glob(pattern))
    sources = [(path.relative_to(package).as_posix(), path.read_bytes()) for path in paths]
    return _digest(repr(sources).encode())


@cache
def cache_folder() -> Path:
    """The folder for this source and these versions of Python and the compiler."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    root = NUMBA_CONFIG.CACHE_DIR or platformdirs.user_cache_dir("gaexp")
    return Path(root, f"gaexp-kernels-{_digest(repr((source_digest(), versions)).encode())}")


class KernelCache(NullCache):
    """One kernel's cache, with the interface that Numba's dispatcher calls."""

    def __init__(self, function: Callable, folder: Path) -> None:
        self.function, self.folder = function, folder

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The compiled code for these argument types, or None if there is no sound copy."""
        target_context.refresh()
        try:
            content = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_DIGEST_LENGTH], content[_DIGEST_LENGTH:]
        if checksum != _digest(payload).encode():
            return None
        with suppress(OSError):
            os.utime(self.folder)  # it is in use, so it is not old
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Store newly compiled code. A full or read-only disk only means compiling again."""
        if cres.library.has_dynamic_globals:  # it holds addresses of this process
            return
        payload = serialize.dumps(cres._reduce())
        with suppress(OSError):
            write_atomically(self._path(sig, cres.codegen), _digest(payload).encode() + payload)
            self._remove_old_folders()

    def _path(self, signature: Any, codegen: Any) -> Path:
        function, processor = self.function, codegen.magic_tuple()
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        place = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        key = repr((place, list(map(str, signature)), processor)).encode()
        return self.folder / f"{function.__name__}-{_digest(key + serialize.dumps(closure))}"

    def _remove_old_folders(self) -> None:
        folders = self.folder.parent.glob("gaexp-kernels-" + "[0-9a-f]" * _DIGEST_LENGTH)
        for folder in sorted(folders, key=lambda each: each.stat().st_mtime)[:-FOLDERS_KEPT]:
            shutil.rmtree(folder, ignore_errors=True)
