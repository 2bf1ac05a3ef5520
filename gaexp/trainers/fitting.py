"""Short fits that serve other work: seeding a population, and trying candidate networks."""

import numpy as np

from gaexp.objectives.task import Task
from gaexp.settings import Blend, Gaussian, Hybrid, Init, Real, Settings, Stop, Tournament
from gaexp.trainers.bp import bp
from gaexp.trainers.hybrid import hybrid
from gaexp.trainers.search import Search, generator

MARQUARDT = Hybrid(
    kind="hybrid",
    polish=3,
    optimizer="lm",
    iterations=100,
    learning_rate=1,
    momentum=0,
    rate_decay=0,
    patience=5,
    jog=0,
    jogs=0,
    restarts=0,
    start="small",
)
SCOUT = {
    "population": 64,
    "generations": 30,
    "elitism": 1,
    "solve_output": "auto",
    "encoding": Real(kind="real", mean=0, std=1.2, exponent_scale=1, bounded=False),
    "selection": Tournament(kind="tournament", size=3),
    "crossover": Blend(kind="blend", probability=0.7, alpha=0.3),
    "mutation": Gaussian(kind="gaussian", rate=0.15, mean=0, std=0.7),
}
NO_STOP = Stop(error=None, stall=None, tolerance=0, evaluations=None, seconds=None)
NO_INIT = Init(weights=None, run=None, fit=False, share=1, spread=0)


def _search(
    task: Task,
    settings: Settings,
    seed: tuple[int, ...],
    start: np.ndarray | None,
    **trainer: object,
) -> Search:
    quick = settings.but(trainer=MARQUARDT.but(**trainer), stop=NO_STOP, init=NO_INIT)
    return Search(task.exact(), quick, generator(*seed), start=start)


def curve_fit(
    task: Task,
    settings: Settings,
    seed: tuple[int, ...] = (0,),
    start: np.ndarray | None = None,
    bounds: np.ndarray | None = None,
    **trainer: object,
) -> np.ndarray:
    """Levenberg-Marquardt, from `start` or from small random weights."""
    search = _search(task, settings, seed, start, **trainer)
    for _ in bp(search, bounds):
        pass
    return search.log.best_weights


def global_fit(task: Task, settings: Settings, seed: tuple[int, ...]) -> np.ndarray:
    """A short hybrid run with operators of its own, whatever the user's are."""
    search = _search(task, settings.but(**SCOUT), seed, None)
    for _ in hybrid(search):
        pass
    return search.log.best_weights
