"""Fitting candidates to folds, and judging them on the rows that each fold held out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from gaexp.model_selection.auto import with_decay, with_hidden
from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.networks.scaling import wanted_outputs
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.objectives.losses import huber_thresholds, row_losses, without_excess
from gaexp.objectives.table import TableObjective
from gaexp.problems.folds import Folds
from gaexp.problems.problem import Problem, Rows
from gaexp.settings import ROBUST_LOSSES

MOST_TRUTH_TABLE_ROWS = 256


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """What all candidates for one table share."""

    problem: Problem  # with every row that the final fit may see, so that the scaling covers them
    folds: Folds
    spec: NetworkSpec
    loss: str  # one that has a gradient
    penalty: Any
    fitter: Fitter
    seed: int
    workers: int
    error_sizes: ErrorSizes | None = None  # for a relative loss that was chosen, not asked for

    @property
    def tries_linear(self) -> bool:
        """Whether a linear model is among the candidates."""
        return self.spec.any_family and self.spec.hidden == "auto"

    def sizes(self, automatic: tuple[int, ...]) -> list[list[int]]:
        """The hidden layers to try: the user's, or else one of each of these sizes."""
        hidden = self.spec.hidden
        if hidden == "auto" and all(layer.units != "auto" for layer in self.spec.layers):
            return [[]]  # no layer has a size to choose
        return [[size] for size in automatic] if hidden == "auto" else [hidden]

    def objective(self, spec: NetworkSpec, hidden: list[int]) -> TableObjective:
        """The objective of such a network on all the folds' rows, without a chosen weight decay."""
        spec, penalty = with_hidden(spec, hidden), with_decay(self.penalty, 0)
        loss = "squared" if self.error_sizes else self.loss  # the target may then be zero
        objective = TableObjective.of(self.problem, spec, loss, penalty, "float64")
        return objective.but(rows=self.folds.rows, loss=self.loss, error_sizes=self.error_sizes)

    def on_each_fold(self, fit: Callable[[Fitter, int, Rows], Fit]) -> list[Fit]:
        """Call `fit(fitter, fold, its training rows)` for all folds, each with an equal budget."""
        count = len(self.folds.parts)
        self.fitter.spend(count)  # for the predictions by which they will be judged
        rounds = -(-count // self.workers)
        fitters = [
            self.fitter.share(1 / count, (fold // self.workers + 1) / rounds, for_thread=True)
            for fold in range(count)
        ]
        try:
            with ThreadPoolExecutor(self.workers) as pool:
                # Unlike pool.map, this cancels nothing, so what is spent never depends on timing.
                started = [
                    pool.submit(fit, fitters[fold], fold, rows)
                    for fold, rows in enumerate(self.folds.training)
                ]
            return [each.result() for each in started]
        finally:
            self.fitter.spent += sum(fitter.spent for fitter in fitters)

    def judge(
        self,
        description: str,
        whole: TableObjective,
        fits: list[Fit],
        fit_to_all_rows: Callable[[Fitter], Fit],
    ) -> Candidate:
        """Make a candidate of these fits, one for each fold, by predicting the held-out rows."""
        pairs = zip(fits, self.folds.parts, strict=True)
        outputs = np.vstack([fit.model.outputs(self.folds.rows.x[part]) for fit, part in pairs])
        losses = self.losses(outputs, whole.scales)
        return Candidate(description, whole, fits, fit_to_all_rows, outputs, losses, self.groups)

    @cached_property
    def groups(self) -> np.ndarray | None:
        """The user's groups of the held-out rows, numbered from 0, if there are several."""
        groups = self.folds.held_out.groups
        if groups is None or not self.problem.is_grouped or not np.ptp(groups):
            return None
        return np.unique(groups, return_inverse=True)[1]

    @cached_property
    def _thresholds(self) -> np.ndarray:
        return huber_thresholds(self.problem)

    def losses(
        self, outputs: np.ndarray, scales: np.ndarray | float, with_outliers: bool = False
    ) -> np.ndarray:
        """Each held-out row's loss under these outputs, times the row's weight.

        Larger networks are tried while the loss falls by some share, and outliers would hide that
        fall. So under a robust loss they are cut down, unless `with_outliers` is set.
        """
        rows, loss = self.folds.held_out, self.loss
        if self.error_sizes:
            loss, scales = "squared", self.error_sizes.of(rows)
        wanted = wanted_outputs(self.problem.targets, rows.y)
        thresholds = self._thresholds if loss == "huber" else 1.0
        if loss in ROBUST_LOSSES and not with_outliers:
            outputs = wanted + without_excess(outputs - wanted)
        losses = row_losses(loss, outputs, wanted, scales, thresholds)
        return losses if rows.weights is None else losses * rows.weights


class WholeTable(Folds):
    """A single fold that trains on every row and is judged on every row."""

    def __init__(self, problem: Problem) -> None:
        self.rows = self.held_out = problem.merged().train
        self.parts, self.training = [np.arange(len(self.rows))], [self.rows]


def folds_for(problem: Problem) -> Folds:
    """The folds on which to judge candidates for this problem."""
    return WholeTable(problem) if is_truth_table(problem) else Folds(problem)


def is_truth_table(problem: Problem) -> bool:
    """Whether every combination of the inputs has a row, and only one value of the target.

    No row is then left to generalise to, and a row that is held out cannot be inferred.
    """
    rows = problem.merged().train
    cases = prod(len(column.labels) or 2 for column in problem.inputs)
    if not cases <= min(len(rows), MOST_TRUTH_TABLE_ROWS) or len(problem.inputs) < 2:
        return False
    levels = [len(np.unique(cells)) for cells in rows.x.T]
    return (
        levels == [len(column.labels) or 2 for column in problem.inputs]
        and len(np.unique(rows.x, axis=0)) == cases == len(np.unique(np.c_[rows.x, rows.y], axis=0))
        and bool(problem.classes or np.isin(rows.y, (-1, 0, 1)).all())
    )
