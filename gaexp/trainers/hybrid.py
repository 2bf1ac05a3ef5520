"""Janson & Frenzel's closing proposal: the GA finds the region, and gradients polish it."""

from collections.abc import Iterator

import numpy as np

from gaexp.trainers import logbook
from gaexp.trainers.bp import iteration_limit, refine
from gaexp.trainers.ga import code_of, ga, ranked_weights
from gaexp.trainers.linear_outputs import solve_outputs
from gaexp.trainers.search import Search

GA_SHARE = 0.75  # of an evaluation or time budget
DISTINCT = 0.01  # two individuals are alike if no weight differs by this share of its range


def hybrid(search: Search) -> Iterator[None]:
    tally, trainer = search.tally, search.settings.trainer
    if not tally["handover"]:
        yield from ga(search, GA_SHARE)
        search.arrays = {"chosen": _best_distinct(search, trainer.polish)}
        tally["handover"], tally["stop"] = tally["points"], logbook.RUNNING
    chosen, each = search.arrays["chosen"], iteration_limit(search)
    # Fresh starts are spent only on a target that polishing has missed.
    starts = len(chosen) + (0 if search.settings.stop.error is None else trainer.restarts)
    yield from refine(search, chosen, starts, each, each * starts)


def _best_distinct(search: Search, count: int) -> np.ndarray:
    task, ranges = search.task, code_of(search.task, search.settings).ranges
    chosen, rest = [search.log.best_weights.copy()], ranked_weights(search)
    while len(chosen) < count:
        gaps = np.abs(rest - chosen[-1])[:, : len(ranges)] / ranges
        rest = rest[gaps.max(axis=1) > DISTINCT]
        if not len(rest):
            break
        chosen.append(rest[0])
    weights = np.array(chosen)
    if len(ranges) < task.network.free_count:
        solve_outputs(task, task.scorer(), weights, np.arange(1, len(weights)))
    return weights
