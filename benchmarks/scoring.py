"""What solve_output and a user's own penalty cost, beside plain scoring, on one core."""

from functools import partial

import numpy as np
import ours
from timing import best_of, heading, on_one_core, row
from workloads import START_STD, WORKLOADS

import gaexp
from gaexp.engine.scoring import score


def solving_over_scoring(name: str, precision: str) -> float:
    """The time for scoring a population with solved outputs, over that without."""
    setup = ours.plan(*ours.overrides(name), f"precision={precision}")
    count, objective = setup.trainer.population, setup.objective
    weights = np.random.default_rng(0).normal(0, START_STD, (count, objective.size))
    arguments = weights, np.arange(count), np.empty((3, count))
    solved, plain = (
        best_of(20, partial(score, objective.buffers.scorer(solve), *arguments))
        for solve in (True, False)
    )
    return solved / plain


def for_one(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    return 0.001 * np.abs(weights).sum()


def for_all(population_outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return 0.001 * np.abs(weights).sum(axis=1)


def main() -> None:
    on_one_core()
    heading("`solve_output` over plain scoring", *WORKLOADS)
    for precision in ("float64", "float32"):
        row(precision, *(solving_over_scoring(name, precision) for name in WORKLOADS))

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
