"""What fills the `score` slot: the bare kernel, or Python around it for threads and extras."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from gaexp.engine.scoring import Scorer
from gaexp.engine.tiles import vector_length
from gaexp.objectives.task import Task
from gaexp.settings import Plugin
from gaexp.trainers.linear_outputs import solve_outputs

WORK_PER_THREAD = 1e7  # less than this does not repay waking a thread


@contextmanager
def evaluator(task: Task, population: int, workers: int, solve: bool) -> Iterator[Any]:
    threads = max(1, min(workers, int(population * task.work / WORK_PER_THREAD)))
    scorers = [task.scorer() for _ in range(threads)]
    if threads == 1 and not solve and not isinstance(task.penalty, Plugin):
        yield scorers[0]
        return
    lanes = vector_length(task.precision)
    group = lanes if scorers[0].fewest_across <= lanes else 1

    def share(scorer: Scorer, weights: np.ndarray, which: np.ndarray, scores: np.ndarray) -> None:
        if solve:
            solve_outputs(task, scorer, weights, which)
        task.score(scorer, weights, which, scores)

    def evaluate(weights: np.ndarray, which: np.ndarray, scores: np.ndarray) -> None:
        size = -(-len(which) // (threads * group)) * group
        others = [
            pool.submit(share, scorers[i], weights, which[i * size : (i + 1) * size], scores)
            for i in range(1, threads)
        ]
        share(scorers[0], weights, which[:size], scores)
        for other in others:
            other.result()

    with ThreadPoolExecutor(threads) as pool:
        yield evaluate
