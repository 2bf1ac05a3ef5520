"""Reading a run's final metrics as today's, whichever release stored them."""

import math

SPLITS = ("train", "validation", "test")


def final_metrics(stored: dict[str, float]) -> dict[str, float]:
    """A run's metrics from MLflow, which holds only the finite ones, made whole again.

    Afterwards a metric is missing only if the run never measured it. NaN means unknown.
    """
    metrics = dict(stored)
    for split in SPLITS:
        if f"{split}_unpredictable" in metrics:
            _count_missing_predictions(metrics, split)
        if f"mean_{split}_rmse" in metrics:  # the baseline shows that the split was scored
            metrics.setdefault(f"{split}_rmse", math.inf)
            metrics.setdefault(f"{split}_sse", math.inf)
    if "choice_seconds" in metrics:  # release 0.1.0 did not count model selection's evaluations
        metrics.setdefault("choice_evaluations", math.nan)
    return metrics


def first_gradient_point(params: dict[str, str], metrics: dict[str, float]) -> int | None:
    """Where gradient steps begin in a history of release 0.1.0; None if they never do."""
    if params.get("trainer.kind") == "bp":
        return 0
    return int(metrics["handover"]) if "handover" in metrics else None


def _count_missing_predictions(metrics: dict[str, float], split: str) -> None:
    rmse, accuracy = f"{split}_rmse", f"{split}_accuracy"
    if rmse in metrics:  # release 0.1.0 scored only the rows that had a prediction
        metrics[f"{split}_partial_rmse"] = metrics[rmse]
        if accuracy in metrics:
            metrics[f"{split}_partial_accuracy"] = metrics.pop(accuracy)
    metrics[rmse] = metrics[f"{split}_sse"] = math.inf
    if "train_accuracy" in metrics:
        metrics.setdefault(accuracy, math.nan)
    if "train_percent_error" in metrics:
        metrics[f"{split}_percent_error"] = math.inf
