"""A variant's final metrics over its seeds, and what the metrics' names mean."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from gaexp.tracking.upgrading import SPLITS

ZERO_IF_MISSING = ("unpredictable", "choice_seconds", "choice_evaluations")
RANKED_BY = "ranked_by_"  # followed by a kind such as `mae`, it marks a run to be ranked by that
HIGHER_IS_BETTER = ("accuracy", "auc", "fitness", "reward", "solved")


@dataclass(frozen=True, eq=False)
class Scores:
    """One variant's final metrics, with a dictionary for each seed."""

    label: str
    metrics: list[dict[str, float]]
    failed: int = field(default=0, kw_only=True)  # further seeds, whose runs failed

    def has(self, metric: str) -> bool:
        """Whether any of the runs measured this metric."""
        return bool(self.measured(metric).metrics)

    def measured(self, metric: str) -> "Scores":
        """Only the runs that measured this metric. Those of an older release may not have."""
        return Scores(self.label, [run for run in self.metrics if _value(run, metric) is not None])

    def values(self, metric: str) -> np.ndarray:
        """Each seed's value. One that is missing or unknown counts as the worst."""
        values = np.array([_value(run, metric) for run in self.metrics], float)
        return np.where(np.isnan(values), sign_of(metric) * np.inf, values)

    def median(self, metric: str) -> float:
        """The median over seeds."""
        return float(np.median(self.values(metric)))

    @property
    def share_solved(self) -> float:
        """The share of seeds that solved the task. A failed run did not."""
        solved = sum(run.get("solved", 0) for run in self.metrics)
        return solved / (len(self.metrics) + self.failed)

    @property
    def seconds(self) -> float:
        """The median time of a run, model selection included."""
        return float(np.median(self.values("train_seconds") + self.values("choice_seconds")))

    def sort_keys(self, metric: str) -> np.ndarray:
        """A row of keys for each seed. Lower is better, and earlier columns count first.

        Rows without a prediction make an error infinite. Such runs are ordered by how many rows
        they miss, and then by their error on the other rows.
        """
        whole, sign = metric.replace("_partial", ""), sign_of(metric)
        losses = sign * self.values(whole)
        missed = self.values(f"{split_of(metric)}_unpredictable")
        on_the_rest = sign * self.values(partial_of(metric))
        return np.column_stack([losses, *np.where(losses == np.inf, [missed, on_the_rest], 0)])


def known_metrics(variants: Sequence[Scores]) -> set[str]:
    """The metrics that at least one run has."""
    return {metric for each in variants for run in each.metrics for metric in run}


def sign_of(metric: str) -> int:
    """The factor that makes lower values the better ones."""
    return -1 if metric.endswith(HIGHER_IS_BETTER) else 1


def split_of(metric: str) -> str:
    """The split that a metric is measured on; `train` for one that names none."""
    return next((split for split in SPLITS if metric.startswith(f"{split}_")), "train")


def partial_of(metric: str) -> str:
    """The metric that scores only the rows that have a prediction, in place of this one."""
    return f"{split_of(metric)}_partial_{'accuracy' if metric.endswith('accuracy') else 'rmse'}"


def baseline_of(metric: str) -> str:
    """The same metric of the baseline that has learnt nothing: the mean, or random weights."""
    return f"{'random' if metric.endswith('reward') else 'mean'}_{metric}"


def error_kinds(known: Collection[str]) -> tuple[str, str]:
    """The kind of error that runs with these metrics are judged by, and the one shown beside it."""
    if "train_reward" in known:
        return "reward", "reward"
    classes = any(metric.endswith("accuracy") for metric in known)
    return ("accuracy", "log_loss") if classes else ("rmse", "percent_error")


def default_metric(known: Collection[str]) -> str:
    """Accuracy for classes, RMSE for numbers, or the reward; from the test if there is one."""
    kind = error_kinds(known)[0]
    return f"test_{kind}" if f"test_{kind}" in known else f"train_{kind}"


def chosen_kind(variants: Sequence[Scores]) -> str | None:
    """The kind of metric, such as `mae`, that measures the loss, if all runs have one such loss."""
    marks = {
        next(((key, run[key]) for key in run if key.startswith(RANKED_BY)), None)
        for each in variants
        for run in each.metrics
    }
    mark = marks.pop() if len(marks) == 1 else None
    return mark[0].removeprefix(RANKED_BY) if mark else None


def ranking_metric(variants: Sequence[Scores]) -> str:
    """What ranks these variants by default: their loss if they share it, else the usual metric."""
    known = known_metrics(variants)
    kind = chosen_kind(variants)
    measured = (f"{split}_{kind}" for split in ("test", "train") if f"{split}_{kind}" in known)
    return next(measured, default_metric(known))


def _value(run: dict[str, float], metric: str) -> float | None:
    if metric in run:
        return run[metric]
    if metric.endswith(ZERO_IF_MISSING):
        return 0.0
    whole = run.get(metric.replace("_partial", ""))  # if every row has a prediction, it is the same
    return whole if whole is None or math.isfinite(whole) else math.nan
