"""What the benchmarks share."""

import os
import sys
import time
from collections.abc import Callable


def best_of(count: int, function: Callable[[], object]) -> float:
    """In seconds."""
    times = []
    for _ in range(count):
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
    return min(times)


def with_native_blas() -> None:
    """Start again without settings that would hold the peers' BLAS to older instructions."""
    if forced := {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} & os.environ.keys():
        environment = {key: value for key, value in os.environ.items() if key not in forced}
        os.execve(sys.executable, [sys.executable, *sys.argv], environment)


def on_one_core() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells: object) -> None:
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
