"""Judging candidates on rows that they were not fitted to."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from gaexp.problems.problem import Problem, Rows
from gaexp.problems.splits import dealing_order
from gaexp.trainers.task import Task

MOST_ROWS = 4000  # a choice among small networks needs no more
MOST_FOLDS = 5
ENOUGH_HELD_OUT = 1500


@dataclass(frozen=True, eq=False)
class Candidate:
    description: str
    task: Task
    weights: np.ndarray
    whole: Task  # the same before it was simplified
    outputs: np.ndarray  # on the held-out rows
    losses: np.ndarray  # of each of them

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    @property
    def size(self) -> int:
        return self.task.network.free_count


class Folds:
    """The validation rows, then other stretches of the same size in turn, while rows are few."""

    def __init__(self, problem: Problem, workers: int) -> None:
        train, validation = problem.train, problem.validation
        keep = min(1.0, MOST_ROWS / (len(train) + len(validation)))
        train, validation = (
            _sample(rows, keep, bool(problem.classes)) for rows in (train, validation)
        )
        self.rows, self.workers = train + validation, workers
        order = dealing_order(train, bool(problem.classes), 0)
        others = min(
            len(train), max(1, round(len(train) / (len(validation) or len(train) / MOST_FOLDS)))
        )
        parts = [np.arange(len(train), len(self.rows))] if len(validation) else []
        parts += [np.sort(order[i::others]) for i in range(others)]
        count = min(MOST_FOLDS, -(-ENOUGH_HELD_OUT // len(parts[0])))
        self.parts = parts[:count]
        self.held_out = self.rows[np.concatenate(self.parts)]

    def fit(self, task: Task, fit: Callable[[int, Task], np.ndarray]) -> list[np.ndarray]:
        """The weights from `fit(fold, task)` with each part left out."""
        tasks = [
            task.but(rows=self.rows[np.delete(np.arange(len(self.rows)), part)])
            for part in self.parts
        ]
        with ThreadPoolExecutor(self.workers) as pool:
            return list(pool.map(fit, range(len(tasks)), tasks))

    def judge(
        self, description: str, task: Task, fitted: list[np.ndarray], whole: Task | None = None
    ) -> Candidate:
        outputs = np.vstack(
            [
                task.model(w).outputs(self.rows.x[part])
                for w, part in zip(fitted, self.parts, strict=True)
            ]
        )
        losses = _losses(replace(task, rows=self.held_out), outputs)
        best = fitted[task.scores_of(np.array(fitted))[0].argmin()]
        return Candidate(description, task, best, whole or task, outputs, losses)


def _sample(rows: Rows, share: float, stratify: bool) -> Rows:
    if share == 1 or not len(rows):
        return rows
    return rows[np.sort(dealing_order(rows, stratify, 0)[-round(share * len(rows)) :])]


def _losses(task: Task, outputs: np.ndarray) -> np.ndarray:
    wanted = task.wanted
    with np.errstate(all="ignore"):
        if task.loss == "cross_entropy":
            right = (
                1 - np.abs(outputs - wanted)[:, 0]
                if wanted.shape[1] == 1
                else (outputs * wanted).sum(axis=1)
            )
            losses = -np.log(np.maximum(right, 1e-6))
        else:
            losses = (
                ((outputs - wanted) / (wanted if task.loss == "relative" else task.scales)) ** 2
            ).sum(axis=1)
    return np.nan_to_num(losses, nan=1e100, posinf=1e100).clip(max=1e100)


def simplest_good(candidates: list[Candidate]) -> Candidate:
    """The smallest that is within a standard error of the best, row for row."""
    best = min(candidates, key=lambda each: each.loss)

    def is_good(candidate: Candidate) -> bool:
        excess = candidate.losses - best.losses
        # One wild row makes its own standard error large, so that alone must not excuse it.
        doubt = min(excess.std(), best.losses.std()) / np.sqrt(len(excess))
        return bool(excess.mean() <= doubt)

    return min(filter(is_good, candidates), key=lambda each: (each.size, each.loss))
