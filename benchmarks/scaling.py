"""What ten times as much of anything costs, and the memory of a million rows."""

import os
import resource
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import ours
from timing import best_of, heading, row

import gaexp

BASE = (
    "problem=continuous_xor",
    "stop.error=null",
    "stop.stall=null",
    "problem.rows=2000",
    "population=200",
    "generations=50",
)
MILLION = (
    "problem=csv problem.path=rows.csv problem.target=y problem.test_fraction=0"
    " problem.validation_fraction=0 network=mlp network.hidden=[32] penalty=none"
    " trainer=ga solve_output=false population=200 generations=2"
)


def main() -> None:
    heading("Ten times the", "Before, s", "After, s", "Factor")
    before = best_of(3, ours.plan(*BASE).train)
    for name, line in {
        "rows": "problem.rows=20000",
        "population": "population=2000",
        "generations": "generations=500",
    }.items():
        after = best_of(3, ours.plan(*BASE, line).train)
        row(name, before, after, after / before)
    before, after = (
        best_of(2, partial(gaexp.run, *BASE, f"repeats={count}")) for count in (10, 100)
    )
    row("seeds, logged to MLflow", before, after, after / before)

    table = np.random.default_rng(0).normal(size=(1_000_000, 14))
    np.savetxt("rows.csv", table, "%.6g", ",", header=",".join("abcdefghijklmy"), comments="")
    subprocess.run(
        [sys.executable, "-m", "gaexp", *MILLION.split()], check=True, stdout=subprocess.DEVNULL
    )
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print(f"\nA CSV of a million rows and 13 inputs, at population 200, peaks at {peak:.2f} GB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
