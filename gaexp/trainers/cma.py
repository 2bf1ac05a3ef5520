"""CMA-ES from the cmaes library, as a modern yardstick."""

from collections.abc import Iterator

import numpy as np

from gaexp.engine.scoring import OBJECTIVE, score
from gaexp.trainers import logbook
from gaexp.trainers.evaluation import evaluator
from gaexp.trainers.linear_outputs import evolving_count
from gaexp.trainers.logbook import close_generation, diversity_of
from gaexp.trainers.search import Search


def cma(search: Search) -> Iterator[None]:
    from cmaes import CMA  # slow to import

    task, settings, tally = search.task, search.settings, search.tally
    size, count = settings.population, evolving_count(task, settings.solve_output)
    ranges = task.network.ranges[:count]  # it searches in shares of each weight's range
    mean = np.zeros(count) if search.start is None else search.start[:count] / ranges
    seed = search.keep("seed", lambda: search.rng.integers(2**31, size=1)).item()
    # The library needs two dimensions, so a lone weight gets an idle companion.
    optimiser = CMA(
        np.resize(mean, max(count, 2)), settings.trainer.sigma, seed=seed, population_size=size
    )

    def ask() -> np.ndarray:
        return np.array([optimiser.ask() for _ in range(size)])

    # The library's own state can only be pickled, so a resumed run replays what it was told.
    told = list(search.keep("told", lambda: np.empty((0, size))))
    for objectives in told:
        optimiser.tell(list(zip(ask(), objectives, strict=True)))
        yield

    weights, scores = np.zeros((size, task.network.free_count)), np.empty((3, size))
    everyone, sums, rules = np.arange(size), np.empty((2, count)), search.rules()
    search.make_room(settings.generations)

    def advance(generations: int) -> None:
        for _ in range(generations):
            points = ask()
            weights[:, :count] = points[:, :count] * ranges
            score(scorer, weights, everyone, scores)
            told.append(np.minimum(scores[OBJECTIVE], 1e300))
            optimiser.tell(list(zip(points, told[-1], strict=True)))
            best, diversity = scores[OBJECTIVE].argmin(), diversity_of(weights, ranges, sums)
            close_generation(search.log, rules, weights, scores, best, diversity)
            if not tally["stop"] and optimiser.should_stop():
                tally["stop"] = logbook.CONVERGED
            if tally["stop"]:
                break
        search.arrays["told"] = np.array(told)

    with evaluator(task, size, search.workers, count < task.network.free_count) as scorer:
        yield from search.slices(advance)
