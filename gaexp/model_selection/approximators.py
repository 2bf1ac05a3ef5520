"""Candidates for tables that follow no short law: regularised networks of growing size."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gaexp.model_selection.auto import chooses_decay, with_decay
from gaexp.model_selection.pruning import prune
from gaexp.model_selection.trial import Trial
from gaexp.model_selection.validating import Candidate, Fit
from gaexp.objectives.task import Task
from gaexp.problems.problem import Rows
from gaexp.settings import NetworkSpec
from gaexp.trainers.fitting import curve_fit, global_fit

SIZES = (1, 2, 4, 8, 12, 18, 27)
DECAYS = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-7)
MOST_WEIGHTS = 280
PRUNING = 4  # in noise variances


def growing(trial: Trial, units: str, spec: NetworkSpec) -> Iterator[Candidate]:
    """Larger and larger networks until two in a row bring nothing; then the best ones, pruned."""
    decays: tuple[float, ...] = DECAYS
    winners: list[Candidate] = []
    setbacks = 0
    for hidden in trial.sizes(SIZES):
        task = trial.task(spec, hidden)
        count, alone = task.network.free_count, not (winners or trial.has_linear)
        too_large = (
            count > min(MOST_WEIGHTS, 0.75 * task.wanted.size)
            if winners
            else 2 * count > task.wanted.size
        )
        if setbacks == 2 or (too_large and not alone):
            break
        name = f"{'+'.join(map(str, hidden))} {units} unit{'' if hidden == [1] else 's'}"
        tried = []
        for candidate in regularised(trial, name, task, decays):
            tried.append(candidate)
            yield candidate
        place = min(range(len(tried)), key=lambda i: tried[i].loss)
        decays = DECAYS[max(0, DECAYS.index(decays[place]) - 2) :]  # a little above the best so far
        gained = all(tried[place].loss < 0.99 * each.loss for each in winners)
        setbacks = 0 if gained else setbacks + 1
        winners.append(tried[place])
    if trial.settings.trainer.kind == "hybrid":
        for winner in sorted(winners, key=lambda each: each.loss)[:2]:
            yield _pruned(trial, winner)


def regularised(
    trial: Trial, name: str, task: Task, decays: tuple[float, ...] = DECAYS
) -> Iterator[Candidate]:
    """Weaker and weaker decay, each fit starting from the last, while that helps."""
    if any(layer.kind == "product" for layer in task.network.layers):
        task = task.but(scaling=task.scaling.guarded(outputs=task.loss != "cross_entropy"))
    fits: list[Fit] = []
    best, setbacks = np.inf, 0
    for decay in decays if chooses_decay(trial.settings) else (0.0,):
        task = task.but(penalty=with_decay(trial.settings, decay).penalty)
        fits = trial.folds.each(partial(_refit, trial, task, fits))
        description = f"{name} with weight decay {decay:g}" if decay else name
        candidate = trial.folds.judge(description, task, fits, partial(_finish, trial, task, fits))
        yield candidate
        setbacks = 0 if candidate.loss < 0.995 * best else setbacks + 1
        if setbacks == 2 or candidate.loss > 1.02 * best:
            return
        best = min(best, candidate.loss)


def _refit(trial: Trial, task: Task, earlier: list[Fit], fold: int, rows: Rows) -> Fit:
    task, seed, start = task.but(rows=rows), (trial.seed, fold), None
    if any(layer.activation == "step" for layer in task.network.layers):
        return task, global_fit(task, trial.settings, seed)
    if earlier:  # stronger decay may have silenced units, which then have no slope
        start = np.random.default_rng(seed).normal(earlier[fold][1], 0.03)
    return task, curve_fit(task, trial.settings, seed, start, iterations=60)


def _finish(trial: Trial, task: Task, fits: list[Fit]) -> Fit:
    return task, curve_fit(
        task, trial.settings, start=task.best_of([weights for _, weights in fits])
    )


def _pruned(trial: Trial, whole: Candidate) -> Candidate:
    fits = trial.folds.each(lambda fold, _: prune(*whole.fits[fold], trial.settings, PRUNING))
    description = f"what pruning left of {whole.description}"
    return trial.folds.judge(
        description, whole.bare, fits, lambda: prune(*whole.finish(), trial.settings, PRUNING)
    )
