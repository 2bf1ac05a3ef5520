"""The share of targets that a method has reached, against evaluations, as COCO draws it."""

import numpy as np

from gaexp.reports.comparisons import Run, Sample
from gaexp.reports.findings import Findings
from gaexp.reports.overall import MeanRanks, by_data_set

TARGETS = 20  # for each problem
DECADES = 8  # the most that a problem's targets span
POINTS = 200


def shares_reached(ranking: MeanRanks) -> tuple[np.ndarray, np.ndarray]:
    """Numbers of evaluations, and methods × evaluations of the share of targets reached by then.

    Each run has all its problem's targets, and each data set has the same weight.
    """
    spent = [
        run.series("evaluations")
        for problem in ranking.problems
        for name in ranking.methods
        for run in problem.standings[name].scores.runs
    ]
    first, last = min(each[0] for each in spent), max(each[-1] for each in spent)
    budgets = np.geomspace(max(first, 1), max(last, first + 1), POINTS)

    def shares_on(problem: Findings) -> list[np.ndarray]:
        samples = [problem.standings[name].scores for name in ranking.methods]
        goals = targets(problem)
        return [share_reached(each, goals, budgets) for each in samples]

    return budgets, by_data_set(ranking.problems, shares_on).mean(axis=0)


def targets(problem: Findings) -> np.ndarray:
    """Training errors from where the median run starts to the best that any run reached.

    They are evenly spaced on a log scale, or for rewards on a linear one.
    """
    curves = [each[np.isfinite(each)] for each in map(_best_so_far, problem.comparison.runs)]
    if not (curves := [each for each in curves if len(each)]):
        return np.zeros(1)
    start, best = np.median([each[0] for each in curves]), min(each[-1] for each in curves)
    if problem.comparison.samples[0].has_rewards or start <= 0:
        return np.linspace(start, best, TARGETS)
    # A run that has met its stop.error ends, so no target may lie beyond that.
    stop = problem.target.error if problem.target.is_fixed else 0
    return np.geomspace(start, min(start, max(best, stop, start / 10**DECADES)), TARGETS)


def share_reached(sample: Sample, goals: np.ndarray, budgets: np.ndarray) -> np.ndarray:
    """For each budget, the share of (run, target) pairs that are met. A failed run meets none."""
    met = np.zeros(len(budgets))
    for run in sample.runs:
        counts = (_best_so_far(run)[:, None] <= goals).sum(axis=1)
        met += np.r_[0, counts][np.searchsorted(run.series("evaluations"), budgets, side="right")]
    return met / (len(goals) * (len(sample.runs) + sample.failed))


def _best_so_far(run: Run) -> np.ndarray:
    """The normalised error, which does not depend on the loss; or else minus the reward."""
    series = "kept_error" if "train_reward" in run.metrics else "kept_normalised_error"
    return np.fmin.accumulate(run.series(series))
