"""NIST's nonlinear regression problems, given only their formulas.

    python benchmarks/nist.py FOLDER [--seeds 5] [NAME ...]

FOLDER holds the .dat files of NIST's Statistical Reference Datasets. Each is written as a CSV file,
and trained as `gaexp problem=csv network.formula=... problem.test_fraction=0` trains it.
"""

import argparse
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from gaexp.config.grid import variants_for


class Certified(NamedTuple):
    formula: str
    names: list[str]  # of the columns, the target first
    rows: np.ndarray
    standard_errors: np.ndarray
    sum_of_squares: float


def read(path):
    text = path.read_text()
    left, right = re.search(r"^\s+(y|log\[y\])\s+=(.*?)\+\s+e\s*$", text, re.M | re.S).groups()
    names, *lines = text.rpartition("Data:")[2].strip().splitlines()
    rows = np.loadtxt(lines)
    rows[:, 0] = rows[:, 0] if left == "y" else np.log(rows[:, 0])
    return Certified(
        " ".join(right.replace("[", "(").replace("]", ")").split()),
        names.split(),
        rows,
        np.array(re.findall(r"^\s+b\d+ =.*\s(\S+)\s*$", text, re.M), float),
        float(re.search(r"Residual Sum of Squares:\s+(\S+)", text)[1]),
    )


def measure(problem, table, seed):
    """Whether it reaches the certified sum, the digits of its standard errors, and its seconds."""
    began = time.perf_counter()
    (variant,) = variants_for(
        "problem=csv",
        f"problem.path={table}",
        "problem.target=y",
        "problem.test_fraction=0",
        f"network.formula={problem.formula}",
    )
    result = variant.setup().train(seed)
    seconds = time.perf_counter() - began
    # Lanczos1's residuals are so small that float64 gives their sum to only a few digits.
    rounding = 4 * np.finfo(float).eps * np.linalg.norm(problem.rows[:, 0])
    allowed = (np.sqrt(problem.sum_of_squares * (1 + 1e-8)) + rounding) ** 2
    # They are sorted, since terms of the same shape may have swapped places.
    errors = np.sort(np.array(list(result.model.standard_errors.values()), float))
    digits = -np.log10(np.abs(errors / np.sort(problem.standard_errors) - 1).max() + 1e-11)
    return result.metrics["train_sse"] <= allowed, digits, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    paths = [p for p in sorted(options.folder.glob("*.dat")) if p.stem in (options.names or p.stem)]
    print("| Problem | Seeds that reach it | Digits of the standard errors | Longest, in s |")
    print("|---|---|---|---|")
    every = []
    with TemporaryDirectory() as folder:
        for path in paths:
            problem, table = read(path), Path(folder, f"{path.stem}.csv")
            np.savetxt(
                table, problem.rows, "%.17g", ",", header=",".join(problem.names), comments=""
            )
            if not every:
                measure(problem, table, 0)  # loads the kernels
            every += (runs := [measure(problem, table, seed) for seed in range(options.seeds)])
            print(summary(path.stem, runs), flush=True)
    print(summary("all", every))


def summary(name, runs):
    reached, digits, seconds = np.array(runs).T
    share = f"{reached.sum():.0f} of {len(runs)}"
    return f"| {name} | {share} | {digits.min():.1f} | {seconds.max():.2f} |"


if __name__ == "__main__":
    main()
