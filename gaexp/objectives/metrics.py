"""Errors in the target's own units, always in float64, and the baselines beside them."""

import numpy as np

from gaexp.networks.model import Model, decide
from gaexp.networks.scaling import Feature, wanted_outputs
from gaexp.problems.problem import Problem, Rows


def errors(problem: Problem, name: str, rows: Rows, outputs: np.ndarray) -> dict[str, float]:
    """Rows that cannot be predicted are counted, and left out of the errors."""
    known = ~np.isnan(outputs[:, 0])
    found = {f"{name}_unpredictable": float((~known).sum())} if not known.all() else {}
    if known.any():
        with np.errstate(over="ignore"):
            squares = (outputs - wanted_outputs(problem.targets, rows.y))[known] ** 2
            found |= {
                f"{name}_sse": float(squares.sum()),
                f"{name}_rmse": float(np.sqrt(squares.mean())),
            }
        if problem.classes:
            found[f"{name}_accuracy"] = float((decide(outputs) == rows.y)[known].mean())
    return found


def splits(problem: Problem) -> dict[str, Rows]:
    named = {"train": problem.train, "validation": problem.validation, "test": problem.test}
    return {name: rows for name, rows in named.items() if len(rows)}


def model_errors(problem: Problem, model: Model) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, rows in splits(problem).items():
        found |= errors(problem, name, rows, model.outputs(rows.x))
    return found


def baseline_errors(problem: Problem, features: tuple[Feature, ...]) -> dict[str, dict[str, float]]:
    """The errors of predicting the training mean, and of linear regression."""

    def design(rows: Rows) -> np.ndarray:
        columns = [feature.values(rows.x, clipped=False) for feature in features]
        scaled = [(cells - f.center) / f.spread for cells, f in zip(columns, features, strict=True)]
        return np.array([np.ones(len(rows)), *scaled]).T

    wanted = wanted_outputs(problem.targets, problem.train.y)
    weights = np.linalg.lstsq(design(problem.train), wanted)[0]
    found: dict[str, dict[str, float]] = {"mean": {}, "linear": {}}
    for name, rows in splits(problem).items():
        found["mean"] |= errors(problem, name, rows, np.tile(wanted.mean(axis=0), (len(rows), 1)))
        found["linear"] |= errors(problem, name, rows, design(rows) @ weights)
    return found
