"""Judging candidates on rows that they were not fitted to."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from gaexp.objectives.task import Task
from gaexp.problems import folds
from gaexp.problems.problem import Problem, Rows

FEW_ROWS = 16  # below this, one candidate can halve the error of another by luck
Fit = tuple[Task, np.ndarray]


@dataclass(frozen=True, eq=False)
class Candidate:
    description: str
    bare: Task  # its network before anything was pruned or snapped
    finish: Callable[[], Fit]  # fits it to all the rows
    size: float
    fits: list[Fit]  # one for each fold
    outputs: np.ndarray  # on the held-out rows
    losses: np.ndarray  # of each of them
    law: bool = False  # a short formula, which extrapolates
    exact: bool = False  # it reproduces every row

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


class Folds(folds.Folds):
    def __init__(self, problem: Problem, workers: int) -> None:
        super().__init__(problem)
        self.workers = workers

    def each(self, fit: Callable[[int, Rows], Fit]) -> list[Fit]:
        """`fit(fold, its training rows)`, for all folds at once."""
        with ThreadPoolExecutor(self.workers) as pool:
            return list(pool.map(fit, range(len(self.parts)), self.training))

    def judge(
        self, description: str, bare: Task, fits: list[Fit], finish: Callable[[], Fit]
    ) -> Candidate:
        pairs = zip(fits, self.parts, strict=True)
        outputs = np.vstack(
            [task.model(weights).outputs(self.rows.x[part]) for (task, weights), part in pairs]
        )
        size = float(np.mean([task.network.weight_count for task, _ in fits]))
        return Candidate(
            description,
            bare,
            finish,
            size,
            fits,
            outputs,
            _losses(bare.but(rows=self.held_out), outputs),
        )


def _losses(task: Task, outputs: np.ndarray) -> np.ndarray:
    wanted = task.wanted
    with np.errstate(all="ignore"):
        if task.loss != "cross_entropy":
            yardstick = wanted if task.loss == "relative" else task.scales
            losses = (((outputs - wanted) / yardstick) ** 2).sum(axis=1)
        elif wanted.shape[1] == 1:
            losses = -np.log(np.maximum(1 - np.abs(outputs - wanted)[:, 0], 1e-6))
        else:
            losses = -np.log(np.maximum((outputs * wanted).sum(axis=1), 1e-6))
    return np.fmin(losses, 1e100)


def simplest_good(candidates: list[Candidate]) -> Candidate:
    """The smallest that is nearly the best, and a law if one is.

    A law may cost two standard errors. Otherwise, half the size may cost half of one.
    """
    best = min(candidates, key=lambda each: each.loss)

    def is_good(candidate: Candidate) -> bool:
        excess = candidate.losses - best.losses
        allowed = 2 if candidate.law else 1 - candidate.size / max(best.size, candidate.size, 1)
        # A few wild rows make the standard error large, and that must not excuse a poor model.
        most = best.loss * max(0.1, (FEW_ROWS / len(excess)) ** 2)
        return bool(excess.mean() <= min(allowed * excess.std() / np.sqrt(len(excess)), most))

    return min(filter(is_good, candidates), key=lambda each: (not each.law, each.size, each.loss))
