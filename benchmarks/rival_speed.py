"""de, pso and es beside evosax's, on one core: milliseconds per run, with the final SSE.

python benchmarks/rival_speed.py [WORKLOAD ...]
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

from rival_settings import METHODS, our_setup
from timing import heading, on_one_core, row, with_native_blas
from workloads import MAIN, WORKLOADS

TIMED = "de, classic", "pso", "es"


def timed(run: Callable[[], list[float]]) -> tuple[float, float]:
    """The least processor time of as many runs as fit in half a second, after a first one."""
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < 0.5:
        began = time.process_time()
        errors = run()
        times.append(time.process_time() - began)
    return 1000 * min(times) / len(errors), median(errors)


def measure(method: str, name: str, dtype: str) -> list[tuple[float, float]]:
    from peers import evosax_ga, evosax_rivals

    setup = our_setup(method, name, f"precision={dtype}")
    theirs = evosax_ga.prepare(WORKLOADS[name], dtype, evosax_rivals.evolution_by(METHODS[method]))
    return [timed(lambda: [setup.train().metrics["train_sse"]]), timed(theirs)]


def main(*names: str) -> None:
    with_native_blas()
    on_one_core()
    heading("Method", "Workload", "Precision", "gaexp", "evosax", "Ratio")
    for dtype in ("float32", "float64"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # JAX fixes its precision
            for method in TIMED:
                for name in names or MAIN:
                    found = process.submit(measure, method, name, dtype).result()
                    cells = (f"{ms:.4g} ({error:.3g})" for ms, error in found)
                    row(method, name, dtype, *cells, found[1][0] / found[0][0])


if __name__ == "__main__":
    main(*sys.argv[1:])
