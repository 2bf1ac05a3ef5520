"""What solve_output and a user's own penalty cost, beside plain scoring, on one core."""

from functools import partial

import numpy as np
import ours
from timing import best_of, heading, on_one_core, row
from workloads import WORKLOADS

import gaexp


def seconds_per_evaluation(name: str, precision: str, solve: bool) -> float:
    """Of a whole GA run, in which solving leaves fewer genes to breed."""
    setup = ours.plan(*ours.overrides(name), f"precision={precision}", f"solve_output={solve}")
    evaluations = setup.train().metrics["evaluations"]
    return best_of(3, setup.train) / evaluations


def for_one(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    return 0.001 * np.abs(weights).sum()


def for_all(population_outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return 0.001 * np.abs(weights).sum(axis=1)


def main() -> None:
    on_one_core()
    heading("A run with `solve_output` over one without", *WORKLOADS)
    for precision in ("float64", "float32"):
        times = (
            [seconds_per_evaluation(name, precision, solve) for solve in (True, False)]
            for name in WORKLOADS
        )
        row(precision, *(solved / plain for solved, plain in times))

    heading("Penalty, 500 generations on iris", "ms", "Over the built-in")
    iris = ours.plan("problem=iris", "penalty=weight_decay", "stop.error=null", "stop.stall=null")
    penalties = {
        "built-in weight decay": iris.penalty,
        "your own, for the whole population": for_all,
        "your own, for one individual at a time": for_one,
    }
    built_in = None
    for name, penalty in penalties.items():
        run = partial(gaexp.train, iris.problem, iris.network, iris.trainer, penalty=penalty)
        seconds = best_of(8, run)
        built_in = built_in or seconds
        row(name, 1000 * seconds, seconds / built_in)


if __name__ == "__main__":
    main()
