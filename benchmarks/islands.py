"""The runs of experiment=islands: diversity and final error, with Mann-Whitney tests."""

import numpy as np
import ours
from scipy.stats import mannwhitneyu
from timing import heading, row

SEEDS = 30
GENERATIONS = 50, 499
ISLANDS = {
    "1": [],
    "5": ["islands.count=5"],
    "5, interval 100": ["islands.count=5", "islands.interval=100"],
}


def measured(population: int, lines: list[str]) -> np.ndarray:
    """A row for each seed: the diversity at each of GENERATIONS, and the test RMSE."""
    ready = ours.plan("problem=cmos", "penalty=adjacent", f"population={population}", *lines)
    results = map(ready.train, range(SEEDS))
    return np.array(
        [[*each.series("diversity")[[*GENERATIONS]], each.metrics["test_rmse"]] for each in results]
    )


def cell(values: np.ndarray, alone: np.ndarray) -> str:
    is_alone = np.array_equal(values, alone)
    test = "" if is_alone else f" (p = {mannwhitneyu(values, alone).pvalue:.1g})"
    return f"{np.median(values):.3g}{test}"


if __name__ == "__main__":
    heading("Population", "Islands", *(f"Diversity at {each}" for each in GENERATIONS), "Test RMSE")
    for population in (30, 100):
        found = {name: measured(population, lines).T for name, lines in ISLANDS.items()}
        for name, columns in found.items():
            row(population, name, *map(cell, columns, found["1"]))
