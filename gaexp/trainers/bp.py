"""Backpropagation with Seiffert's remedies for local minima: jogging, restarts and save-best."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gaexp.objectives.task import Task
from gaexp.trainers import logbook
from gaexp.trainers.first_order import Descent, descend
from gaexp.trainers.marquardt import marquardt
from gaexp.trainers.search import NEVER, Search
from gaexp.trainers.slopes import GRADIENT_COST, Slopes
from gaexp.trainers.walk import PACE, Walk

PATIENCE = {"gd": 200, "adam": 200, "lm": 10}


def iteration_cost(optimizer: str, outputs: int) -> int:
    """In evaluations. Levenberg-Marquardt adds a Jacobian and a trial step to the gradient."""
    return GRADIENT_COST + (2 + 2 * outputs if optimizer == "lm" else 0)


def iteration_limit(search: Search) -> int:
    """By default, as much work as the GA may do; for Levenberg-Marquardt, one per generation."""
    settings, trainer = search.settings, search.settings.trainer
    each = 1 if trainer.optimizer == "lm" else max(1, settings.population // GRADIENT_COST)
    return trainer.iterations or each * settings.generations


def random_start(task: Task, kind: str, rng: np.random.Generator) -> np.ndarray:
    network = task.network
    if kind == "range":
        return rng.uniform(-network.ranges, network.ranges)
    fan_in = np.array([layer.weights.shape[1] for layer in network.layers])[network.positions[:, 0]]
    return rng.normal(0, np.where(network.is_exponent, 0.5, 1.0) / np.sqrt(fan_in))


def bp(search: Search, bounds: np.ndarray | None = None) -> Iterator[None]:
    given = np.empty((0, 0)) if search.start is None else search.start[None]
    starts = 1 + search.settings.trainer.restarts
    yield from refine(search, given, starts, NEVER, iteration_limit(search), bounds)


def refine(
    search: Search,
    given: np.ndarray,
    starts: int,
    per_start: int,
    iterations: int,
    bounds: np.ndarray | None = None,
) -> Iterator[None]:
    """Walk downhill from `starts` points in turn: the given ones, then random ones."""
    trainer, tally, rng = search.settings.trainer, search.tally, search.rng
    optimizer = trainer.optimizer
    task = search.task.exact() if optimizer == "lm" else search.task
    count = task.network.free_count
    stride = 1 if optimizer == "lm" else -(-iterations // search.settings.generations)
    walk = Walk(
        weights=search.keep("weights", lambda: np.zeros(count)),
        moments=search.keep("moments", lambda: np.zeros((2, count))),
        pace=search.keep("pace", lambda: np.zeros(1, PACE)),
        gradient=np.empty(count),
        scores=search.keep("present", lambda: np.full((3, 1), np.inf)),
        ridge=task.decay(search.settings.ridge),
        cost=iteration_cost(optimizer, task.network.outputs),
        stride=stride,
        patience=PATIENCE[optimizer] if trainer.patience == "auto" else trainer.patience,
        per_start=per_start,
        iterations=iterations,
    )
    pace, go_downhill = walk.pace[0], _optimiser(search, task, walk, bounds)

    def set_out() -> None:
        """Jog a stuck walk; when that has not helped, start afresh."""
        if pace["starts"] and pace["jogs"] < trainer.jogs and pace["since_start"] < per_start:
            walk.weights[:] = rng.normal(walk.weights, trainer.jog)
            pace["jogs"] += 1
        elif pace["starts"] < starts:
            turn = pace["starts"]
            walk.weights[:] = (
                given[turn] if turn < len(given) else random_start(task, trainer.start, rng)
            )
            pace["starts"], pace["jogs"], pace["since_start"] = turn + 1, 0, 0
        else:
            tally["stop"] = logbook.CONVERGED
        walk.moments[:] = 0
        pace["age"], pace["idle"], pace["mark"], pace["damping"] = 0, 0, np.inf, 0

    def advance(steps: int) -> None:
        end = tally["iterations"] + steps
        if not pace["starts"]:
            set_out()
        while tally["iterations"] < end and not tally["stop"]:
            search.make_room((end - tally["iterations"]) // stride + 2)
            if go_downhill(search.log, rules, end - tally["iterations"]) and not tally["stop"]:
                set_out()

    rules = search.rules()
    if tally["evaluations"] + walk.cost > rules.evaluations:
        tally["stop"] = tally["stop"] or logbook.EVALUATIONS
    yield from search.slices(advance)
    if tally["iterations"] % stride and tally["evaluations"] not in search.history[-1:, -1]:
        search.make_room(1)  # it stopped between two points, and the history must end on the best
        logbook.add_point(search.log, search.log.best_scores, 0, walk.scores, 0.0)


def _optimiser(search: Search, task: Task, walk: Walk, bounds: np.ndarray | None) -> Callable:
    trainer, slopes = search.settings.trainer, Slopes(task)
    if trainer.optimizer == "lm":
        return partial(marquardt, walk, slopes, bounds)
    per_row = 1 / (task.unit * len(task.rows))
    how = Descent(
        trainer.optimizer == "adam",
        float(trainer.learning_rate),
        float(trainer.rate_decay),
        float(trainer.momentum),
        per_row,
    )
    return partial(descend.py_func if callable(slopes.slot) else descend, walk, how, slopes.slot)
