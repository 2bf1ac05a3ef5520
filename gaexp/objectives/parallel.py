"""Scoring a generation from Python: on several threads, and in batches that can be given up."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

# Takes the weights of a population, the indices of those to score, and the scores to fill in.
Score = Callable[[np.ndarray, np.ndarray, np.ndarray], None]


def on_threads(scorers: Sequence[Score], multiple: int) -> Score:
    """Give each scorer a thread and a share of the individuals, cut at multiples of `multiple`."""
    if len(scorers) == 1:
        return scorers[0]
    pool = ThreadPoolExecutor(len(scorers))  # its threads end when it is garbage collected

    def score(weights: np.ndarray, which: np.ndarray, scores: np.ndarray) -> None:
        size = -(-len(which) // (len(scorers) * multiple)) * multiple
        others = [
            pool.submit(scorer, weights, which[i * size : (i + 1) * size], scores)
            for i, scorer in enumerate(scorers[1:], 1)
        ]
        scorers[0](weights, which[:size], scores)
        for other in others:
            other.result()

    return score


def until(out_of_time: Callable[[], bool], scorer: Score, batch: int) -> Score:
    """Score a batch at a time. Once the time has run out, the rest get an infinite error."""

    def score(weights: np.ndarray, which: np.ndarray, scores: np.ndarray) -> None:
        for first in range(0, len(which), batch):
            if first and out_of_time():
                scores[:, which[first:]] = np.inf
                return
            scorer(weights, which[first : first + batch], scores)

    return score
