"""The GA engine beside its peers, on one core: milliseconds per run, with the final SSE.

python benchmarks/engine.py [WORKLOAD ...]
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from statistics import geometric_mean, median

from timing import heading, on_one_core, row, with_native_blas
from workloads import WORKLOADS

CONTENDERS = os.environ.get("CONTENDERS", "gaexp evosax numpy pygad deap").split()


def measure(contender: str, name: str, dtype: str) -> tuple[float, float]:
    """The best of as many runs as fit in a second and a half. Compiling is left out."""
    if contender == "gaexp":
        run = import_module("ours").prepare(name, dtype)
    else:
        run = import_module(f"peers.{contender}_ga").prepare(WORKLOADS[name], dtype)
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < 1.5:
        began = time.perf_counter()
        errors = run()
        times.append(time.perf_counter() - began)
    return 1000 * min(times) / len(errors), median(errors)


def main(*names: str) -> None:
    with_native_blas()
    on_one_core()
    heading("Workload", "Precision", *CONTENDERS, "Over the fastest peer")
    for dtype in ("float32", "float64"):
        ratios = {}
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # JAX fixes its precision
            for name in names or WORKLOADS:
                found = [process.submit(measure, each, name, dtype).result() for each in CONTENDERS]
                ratios[name] = min((ms for ms, _ in found[1:]), default=found[0][0]) / found[0][0]
                cells = (f"{ms:.4g} ({error:.3g})" for ms, error in found)
                row(name, dtype, *cells, ratios[name])
        row("**geometric mean**", dtype, *[""] * len(CONTENDERS), geometric_mean(ratios.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
