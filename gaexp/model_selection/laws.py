"""Candidates that are compact formulas: linear models, and sums of a few power laws.

They have no weight decay and no guard, so a true law comes out exactly and extrapolates.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gaexp.model_selection.pruning import fixing
from gaexp.model_selection.simplifying import is_exact, misses, simplify
from gaexp.model_selection.trial import Trial
from gaexp.model_selection.validating import Candidate, Fit
from gaexp.objectives.task import Task
from gaexp.problems.problem import Rows
from gaexp.settings import NetworkSpec
from gaexp.trainers.fitting import curve_fit, global_fit

TERMS = (1, 2, 3, 4)
SEARCH_ROWS = 300  # enough to find the exponents
MOST_WEIGHTS = 60
UNEXPLAINED = 0.01  # several unguarded terms are trusted only if they explain the rest
ATTEMPTS = 4


def linear_law(trial: Trial, spec: NetworkSpec) -> Iterator[Candidate]:
    task = trial.task(spec, [])
    if task.network.free_count <= min(MOST_WEIGHTS, len(task.rows)):
        yield _candidate(trial, "a linear model", task, curve_fit(task, trial.settings))


def power_laws(trial: Trial) -> Iterator[Candidate]:
    spec, problem = trial.settings.network, trial.problem
    numbers = problem.train.x[:, [not column.labels for column in problem.inputs]]
    policies = [
        spec.powers,
        *(["signed"] if spec.powers == "positive" and (numbers <= 0).any() else []),
    ]
    for hidden in trial.sizes(TERMS):
        for powers in policies:
            task = trial.task(spec.but(powers=powers), hidden)
            if task.network.free_count > min(MOST_WEIGHTS, len(task.rows) - 1):
                return
            # A power of zero jumps as its exponent passes 0, which would blind the search.
            powered = [each.column for each in task.scaling.features if each.role != "exponential"]
            smooth = task.but(rows=task.rows[np.flatnonzero(task.rows.x[:, powered].all(axis=1))])
            if len(smooth.rows) < len(task.rows) / 3:
                continue
            weights = _search(trial, smooth)
            if _unexplained(smooth, weights) < (0.1 if hidden == [1] else UNEXPLAINED):
                yield _candidate(trial, "a power law", smooth, weights)


def _unexplained(task: Task, weights: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(np.mean(misses(task, weights) ** 2))


def _relative(task: Task) -> Task:
    """Relative errors let the small rows speak, when the target spans decades."""
    one_sign = not np.ptp(np.sign(task.wanted), axis=0).any() and task.wanted.all()
    return task.but(loss="relative") if one_sign else task


def _search(trial: Trial, task: Task) -> np.ndarray:
    """Further attempts go only to fits that are close enough to be laws."""
    sample = task.but(rows=task.rows[:: -(-len(task.rows) // SEARCH_ROWS)])
    views = [sample, _relative(sample)]
    found = []
    for attempt in range(ATTEMPTS):
        start = global_fit(views[attempt % 2], trial.settings, (trial.seed, attempt))
        if is_exact(task, start):
            return start
        found.append(curve_fit(task, trial.settings, start=start))
        best = task.best_of(found)
        if is_exact(task, best) or (attempt and _unexplained(task, best) > 5 * UNEXPLAINED):
            break
    return best


def _candidate(trial: Trial, description: str, bare: Task, weights: np.ndarray) -> Candidate:
    # The only noise in an exact table is rounding, which is usually to significant digits.
    view = _relative(bare) if is_exact(bare, weights) else bare
    simple, start = simplify(view, curve_fit(view, trial.settings, start=weights), trial.settings)
    simple = simple.but(rows=trial.folds.rows, loss=bare.loss)
    # Snapped exponents have seen the held-out rows, so each fold fits them afresh.
    values = simple.network.fixing(start).table[bare.network.places]
    dropped = simple.network.table[bare.network.places] == 0
    network, kept = fixing(bare.network, np.where(dropped, 0, np.nan))

    def refit(_: int, rows: Rows) -> Fit:
        task = simple.but(network=network, rows=rows)
        return task, curve_fit(task, trial.settings, start=values[kept])

    candidate = trial.folds.judge(
        description, bare, trial.folds.each(refit), lambda: (simple, start)
    )
    return replace(candidate, law=True, exact=is_exact(simple, start))
