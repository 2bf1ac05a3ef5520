"""What ten times as much of anything costs in time and memory: reading, training and storing."""

import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from sample_tables import sample_table, save
from timing import best_of, heading, row

import gaexp

BASE = {
    "rows": 10_000,
    "columns": 10,
    "classes": 4,
    "population": 100,
    "generations": 30,
    "runs": 1,
}
FIXED = [
    "network=mlp",
    "network.hidden=[8]",
    "penalty=none",
    "trainer=ga",
    "solve_output=false",
    "stop.stall=null",
    "workers=1",
]
MILLION = [
    "problem.test_fraction=0",
    "problem.validation_fraction=0",
    "network.hidden=[32]",
    "population=200",
    "generations=2",
]


def overrides(
    path: str, rows: int, columns: int, classes: int, population: int, generations: int, runs: int
) -> list[str]:
    table = save(sample_table(rows, columns, classes), path)
    sizes = [f"population={population}", f"generations={generations}", f"repeats={runs}"]
    return [*table, *FIXED, *sizes]


def peak_megabytes() -> int:
    # The peak that getrusage gives would include the parent's memory.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def cost(warm_up: list[str], lines: list[str]) -> tuple[float, int, int]:
    """The seconds of `gaexp.run`, its peak megabytes, and how many a tiny run does not need."""
    gaexp.run(*warm_up)
    before = peak_megabytes()
    return best_of(1, partial(gaexp.run, *lines)), peak_megabytes(), peak_megabytes() - before


def main() -> None:
    tiny = overrides("tiny.csv", **BASE | {"rows": 100, "generations": 2})

    def measured(lines: list[str]) -> tuple[float, int, int]:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as new_process:
            return new_process.submit(cost, tiny, lines).result()

    print("From", ", ".join(f"{name}={size:,}" for name, size in BASE.items()), "on one core.")
    heading("Ten times the", "Seconds", "Factor", "Peak, MB", "Above a tiny run, MB")
    before, *memory = measured(overrides("rows.csv", **BASE))
    row("nothing", before, 1, *memory)
    for name, size in BASE.items():
        after, *memory = measured(overrides("rows.csv", **BASE | {name: 10 * size}))
        row(name, after, after / before, *memory)

    seconds, peak, _ = measured([*save(sample_table(1_000_000, 13), "rows.csv"), *FIXED, *MILLION])
    print(
        f"\nA CSV of a million rows and 13 inputs, with 32 hidden units and 2 generations of 200, "
        f"takes {seconds:.1f} s and peaks at {peak} MB."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
