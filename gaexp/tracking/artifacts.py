"""The formats of a run's history and of its sample of predictions."""

from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from gaexp import files
from gaexp.trainers.result import SERIES

CONFIG, MODEL, HISTORY, PREDICTIONS, FORMULA = (
    "config.yaml",
    "model.json",
    "history.json",
    "predictions.json",
    "formula.txt",
)


def _dumps(kind: str, content: dict[str, Any]) -> bytes:
    return to_json(files.stamp(kind) | content, inf_nan_mode="null")


def dump_history(history: np.ndarray) -> bytes:
    return _dumps("history", {"series": dict(zip(SERIES, history.T.tolist(), strict=True))})


def load_history(content: bytes, source: str) -> dict[str, np.ndarray]:
    """Each of SERIES. What was not finite is NaN."""
    with files.opening("history", source):
        document = from_json(content)
        files.check_stamp(document, "history", source)
        columns = np.array([document["series"][name] for name in SERIES], float)
        return dict(zip(SERIES, columns, strict=True))


def dump_predictions(
    splits: dict[str, tuple[np.ndarray, np.ndarray]], targets: list[str], classes: tuple[str, ...]
) -> bytes:
    rows = {
        name: {"expected": a.tolist(), "calculated": b.tolist()} for name, (a, b) in splits.items()
    }
    return _dumps("predictions", {"targets": targets, "classes": classes, "splits": rows})


def load_predictions(content: bytes, source: str) -> dict[str, Any]:
    """`targets`, `classes`, and `splits`: by name, expected and calculated as rows × targets."""
    with files.opening("predictions", source):
        document = from_json(content)
        files.check_stamp(document, "predictions", source)
        splits = {
            name: tuple(np.array(rows[key], float) for key in ("expected", "calculated"))
            for name, rows in document["splits"].items()
        }
        return {"targets": document["targets"], "classes": document["classes"], "splits": splits}
