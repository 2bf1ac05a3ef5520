"""The errors that a run reports, in float64 and in the target's own units, and their baselines."""

import numpy as np

from gaexp.networks.model import Model, decide
from gaexp.networks.scaling import Feature, wanted_outputs
from gaexp.problems.problem import Problem, Rows

LEAST_PROBABILITY = 1e-6  # so that one confident mistake does not make the log loss infinite
WORST_LOSS = 1e100  # finite, so that losses can be averaged and subtracted


def row_losses(
    loss: str, outputs: np.ndarray, wanted: np.ndarray, scales: np.ndarray | float
) -> np.ndarray:
    """Each row's loss, before any row weights. A row without a prediction gets WORST_LOSS.

    `outputs` and `wanted` are rows × outputs. The squared loss measures each output in its own
    one of `scales`, and cross-entropy takes the outputs as probabilities.
    """
    with np.errstate(all="ignore"):
        if loss != "cross_entropy":
            yardstick = wanted if loss == "relative" else scales
            losses = (((outputs - wanted) / yardstick) ** 2).sum(axis=1)
        elif wanted.shape[1] == 1:
            losses = -np.log(np.maximum(1 - np.abs(outputs - wanted)[:, 0], LEAST_PROBABILITY))
        else:
            losses = -np.log(np.maximum((outputs * wanted).sum(axis=1), LEAST_PROBABILITY))
    return np.fmin(losses, WORST_LOSS)


def errors(
    problem: Problem, name: str, rows: Rows, outputs: np.ndarray, loss: str = "squared"
) -> dict[str, float]:
    """The metrics of `outputs` on `rows`, each named after the split, as in `test_rmse`.

    A row without a prediction gets the worst score that there is, so failing on a row never pays:
    its class is wrong, and its numeric error is infinite. Such rows are then counted in
    `unpredictable`, and `partial_rmse` is the RMSE of the other rows.
    """
    if rows.weights is not None:
        counted = rows.weights > 0
        rows, outputs = rows[counted], outputs[counted]
    if not len(rows):
        return {}
    wanted = wanted_outputs(problem.targets, rows.y)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    known = ~np.isnan(outputs).any(axis=1)
    with np.errstate(over="ignore"):
        misses = np.where(known[:, None], np.abs(outputs - wanted), np.inf)
        found = {"sse": (weights[:, None] * misses**2).sum(), "rmse": _rms(misses, weights)}
        if problem.classes:
            found["accuracy"] = np.average((decide(outputs) == rows.y)[:, 0], weights=weights)
            found["log_loss"] = np.average(_log_losses(outputs, wanted), weights=weights)
        elif loss == "relative" and (nonzero := wanted.all(axis=1)).any():
            shares = (misses[nonzero] / np.abs(wanted[nonzero])).mean(axis=1)
            found["percent_error"] = 100 * np.average(shares, weights=weights[nonzero])
        if not known.all():
            found["unpredictable"] = (~known).sum()
            if known.any():
                found["partial_rmse"] = _rms(misses[known], weights[known])
    return {f"{name}_{kind}": float(value) for kind, value in found.items()}


def splits(problem: Problem) -> dict[str, Rows]:
    """The problem's training, validation and test rows by name, without the empty ones."""
    named = {"train": problem.train, "validation": problem.validation, "test": problem.test}
    return {name: rows for name, rows in named.items() if len(rows)}


def model_errors(problem: Problem, model: Model, loss: str = "squared") -> dict[str, float]:
    """The model's metrics on every split. `loss` is the loss that it was trained on."""
    found: dict[str, float] = {}
    for name, rows in splits(problem).items():
        found |= errors(problem, name, rows, model.outputs(rows.x), loss)
    return found


def baseline_errors(
    problem: Problem, features: tuple[Feature, ...], loss: str = "squared"
) -> dict[str, dict[str, float]]:
    """The metrics of always predicting the training mean, and of linear regression."""

    def design(rows: Rows) -> np.ndarray:
        columns = [feature.values(rows.x, clipped=False) for feature in features]
        scaled = [(cells - f.center) / f.spread for cells, f in zip(columns, features, strict=True)]
        return np.array([np.ones(len(rows)), *scaled]).T

    train = problem.train
    wanted = wanted_outputs(problem.targets, train.y)
    roots = 1.0 if train.weights is None else np.sqrt(train.weights)[:, None]
    coefficients = np.linalg.lstsq(roots * design(train), roots * wanted)[0]
    mean = np.average(wanted, axis=0, weights=train.weights)
    found: dict[str, dict[str, float]] = {"mean": {}, "linear": {}}
    for name, rows in splits(problem).items():
        found["mean"] |= errors(problem, name, rows, np.tile(mean, (len(rows), 1)), loss)
        found["linear"] |= errors(problem, name, rows, design(rows) @ coefficients, loss)
    return found


def _rms(misses: np.ndarray, weights: np.ndarray) -> float:
    # Scaling by a power of two changes no digit, and keeps the squares within float64's range.
    exponent = np.frexp(misses.max())[1]
    squares = weights[:, None] * np.ldexp(misses, -exponent) ** 2
    return np.ldexp(np.sqrt(squares.mean() / weights.mean()), exponent)


def _log_losses(scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    # Scores that were trained on the squared loss can leave [0, 1], and need not add up to 1.
    shares = scores.clip(np.finfo(float).tiny, 1)
    if shares.shape[1] > 1:
        shares /= shares.sum(axis=1, keepdims=True)
    return np.minimum(row_losses("cross_entropy", shares, wanted, 1.0), -np.log(LEAST_PROBABILITY))
