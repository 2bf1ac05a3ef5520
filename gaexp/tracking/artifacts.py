"""The names of a run's artifacts, and the formats of its history and its predictions."""

from typing import TypedDict

import numpy as np
from pydantic_core import from_json

from gaexp import files
from gaexp.trainers.format_1 import objective_of
from gaexp.trainers.result import SERIES

CONFIG = "config.yaml"
MODEL = "model.json"
CANDIDATES = "candidates.json"
HISTORY = "history.json"
PREDICTIONS = "predictions.json"
EXPLANATION = "explanation.json"
FORMULA = "formula.txt"

SAMPLE_ROWS = 300  # the most rows of a split whose predictions are stored


class Predictions(TypedDict):
    """A model's predictions for a sample of each split, and for classes their counts."""

    targets: list[str]
    classes: list[str]
    splits: dict[str, tuple[np.ndarray, ...]]  # expected and calculated, as rows × targets
    confusion: np.ndarray  # see `confusion_of`; for the test rows, or else the training rows
    counts_all_rows: bool  # in format 1 the confusion may be that of a sample


def dump_history(history: np.ndarray) -> bytes:
    """The content of history.json, for a Result's history."""
    return files.stamped_json(
        "history", {"series": {name: history[name].tolist() for name in SERIES}}
    )


def load_history(
    content: bytes, source: str, first_gradient_point: int | None = None
) -> dict[str, np.ndarray]:
    """Each of SERIES by name. A value that was not finite is NaN.

    Format 1 does not say which points are gradient steps, so it needs `first_gradient_point`.
    """
    with files.opening("history", source):
        document = from_json(content)
        files.check_stamp(document, "history", source)
        stored = document["series"]
        series = dict(zip(stored, np.array(list(stored.values()), float), strict=True))
        if not np.isfinite(series["evaluations"]).all() or not len(series["evaluations"]):
            raise ValueError("its counts of evaluations are missing")
        if document["version"] == 1:
            series["best_objective"] = objective_of(series["best_fitness"], series["best_error"])
            if first_gradient_point is not None:
                series["diversity"][first_gradient_point:] = np.nan
        return {name: series[name] for name in SERIES}


def confusion_of(expected: np.ndarray, calculated: np.ndarray) -> np.ndarray:
    """A row (expected class, calculated class, count) for each pair that occurs.

    The calculated class is -1 for rows without a prediction.
    """
    pairs = np.column_stack([expected, np.nan_to_num(calculated, nan=-1)]).astype(int)
    return np.column_stack(np.unique(pairs, axis=0, return_counts=True))


def dump_predictions(
    splits: dict[str, tuple[np.ndarray, np.ndarray]],
    targets: list[str],
    classes: tuple[str, ...],
    confusion: np.ndarray | None,
) -> bytes:
    """The content of predictions.json. The arguments are those of `Predictions`."""
    rows = {
        name: {"expected": a.tolist(), "calculated": b.tolist()} for name, (a, b) in splits.items()
    }
    counts = [] if confusion is None else confusion.tolist()
    content = {"targets": targets, "classes": classes, "splits": rows, "confusion": counts}
    return files.stamped_json("predictions", content)


def load_predictions(content: bytes, source: str) -> Predictions:
    """Read predictions.json. `source` names it in the message if it is damaged."""
    with files.opening("predictions", source):
        document = from_json(content)
        files.check_stamp(document, "predictions", source)
        splits = {
            name: tuple(np.array(rows[key], float) for key in ("expected", "calculated"))
            for name, rows in document["splits"].items()
        }
        if document["version"] == 1:
            sample = splits.get("test", splits["train"])
            confusion = confusion_of(*sample) if document["classes"] else np.empty(0)
            # A sample takes every second row or fewer, and keeps over half of SAMPLE_ROWS.
            counts_all_rows = len(sample[0]) <= SAMPLE_ROWS // 2
        else:
            confusion, counts_all_rows = document["confusion"], True
        return Predictions(
            targets=document["targets"],
            classes=document["classes"],
            splits=splits,
            confusion=np.array(confusion, int).reshape(-1, 3),
            counts_all_rows=counts_all_rows,
        )


def fitted_validation_rows(metrics: dict[str, float]) -> bool:
    """Whether a run went on from a chosen model, and so trained on the validation rows too."""
    # Release 0.1.0 stored no such flag, and always trained on them after choosing.
    return bool(metrics.get("from_chosen_weights", "choice_seconds" in metrics))


def as_fitted(found: Predictions, metrics: dict[str, float]) -> Predictions:
    """A run's predictions, with every row that its final fit used among the training rows."""
    splits = dict(found["splits"])
    # A truth table is tested on the rows that it was trained on.
    is_same = metrics.get("test_sse") == metrics.get("train_sse")
    if is_same and np.array_equal(splits.get("test", ()), splits["train"], equal_nan=True):
        del splits["test"]
    if "validation" in splits and fitted_validation_rows(metrics):
        pairs = zip(splits["train"], splits.pop("validation"), strict=True)
        splits["train"] = tuple(map(np.vstack, pairs))
    return {**found, "splits": splits}
