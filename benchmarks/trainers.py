"""Each trainer at its defaults on the shipped problems: median test error, and time."""

import numpy as np
import ours
from timing import heading, row

SEEDS = 15
PROBLEMS = "cmos", "continuous_xor", "diabetes", "iris", "breast_cancer", "spirals"
TRAINERS = {
    "ga": ["trainer=ga"],
    "bp, gd": ["trainer=bp"],
    "bp, adam": ["trainer=bp", "trainer.optimizer=adam"],
    "bp, lm": ["trainer=bp", "trainer.optimizer=lm"],
    "hybrid": ["trainer=hybrid"],
    "cmaes": ["trainer=cmaes"],
}


def cell(problem: str, lines: list[str]) -> str:
    ready = ours.plan(f"problem={problem}", *lines)
    metrics = [ready.train(seed).metrics for seed in range(SEEDS)]
    medians = {
        key: np.median([each[key] for each in metrics])
        for key in metrics[0]
        if key in ("test_rmse", "test_accuracy", "train_seconds")
    }
    error = (
        f"{medians['test_accuracy']:.0%}"
        if ready.problem.classes
        else f"{medians['test_rmse']:.2g}"
    )
    return f"{error} ({1000 * medians['train_seconds']:.0f} ms)"


if __name__ == "__main__":
    heading("Problem", *TRAINERS)
    for name in PROBLEMS:
        row(name, *(cell(name, lines) for lines in TRAINERS.values()))
