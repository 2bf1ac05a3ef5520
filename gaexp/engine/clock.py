"""A clock that stands still while its thread waits for the compiler."""

import threading
import time
from typing import Any

from numba.core import event


class _Waiting(event.Listener, threading.local):
    depth, since, total = 0, 0.0, 0.0

    def on_start(self, _: Any) -> None:
        self.since = self.since if self.depth else time.perf_counter()
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        self.total += 0 if self.depth else time.perf_counter() - self.since


class _Compiling(event.Listener):
    depth = 0

    def on_start(self, _: Any) -> None:
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1


_waiting, _compiling = _Waiting(), _Compiling()
event.register("numba:compiler_lock", _waiting)
event.register("numba:compile", _compiling)


def now() -> float:
    """Seconds from an arbitrary start, less those that this thread has spent on compiling."""
    return time.perf_counter() - _waiting.total


def is_compiling() -> bool:
    """Whether any thread is compiling; loading from the cache does not count."""
    return _compiling.depth > 0
