"""The errors that a run reports, in float64 and in the target's own units, and their baselines."""

from zlib import crc32

import numpy as np

from gaexp.networks.model import Model, decide
from gaexp.networks.scaling import Feature, wanted_outputs
from gaexp.objectives.auc import auc
from gaexp.objectives.losses import LEAST_PROBABILITY, huber, huber_thresholds, row_losses
from gaexp.objectives.plugin_loss import PluginLoss
from gaexp.problems.problem import Problem, Rows
from gaexp.settings import ChosenLoss, Plugin

# The kind of metric that ranks the runs of each loss, if it is neither the RMSE nor the accuracy.
RANKING_KINDS = {"absolute": "mae", "huber": "huber", "worst": "worst_error", "auc": "auc"}


def ranking_kind(loss: ChosenLoss) -> str | None:
    """The kind of metric, such as `mae`, that measures this loss, unless the usual one does."""
    return "own_loss" if isinstance(loss, Plugin) else RANKING_KINDS.get(loss)


def errors(
    problem: Problem, name: str, rows: Rows, outputs: np.ndarray, loss: ChosenLoss = "squared"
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
            if not np.isnan(area := auc_of(outputs, wanted, weights)):
                found["auc"] = area
        else:
            found["mae"] = np.average(misses.mean(axis=1), weights=weights)
            found["worst_error"] = misses.max()
        if isinstance(loss, Plugin):
            given = [as_probabilities(outputs) if problem.classes else outputs.copy()]
            own = PluginLoss(loss)(given, wanted, rows.weights)[0] if known.all() else np.inf
            found["own_loss"] = own
        elif loss == "huber":
            losses = huber(misses, huber_thresholds(problem)).mean(axis=1)
            found["huber"] = np.average(losses, weights=weights)
        elif loss == "relative" and (nonzero := wanted.all(axis=1)).any():
            shares = (misses[nonzero] / np.abs(wanted[nonzero])).mean(axis=1)
            found["percent_error"] = 100 * np.average(shares, weights=weights[nonzero])
        if not known.all():
            found["unpredictable"] = (~known).sum()
            if known.any():
                found["partial_rmse"] = _rms(misses[known], weights[known])
    return {f"{name}_{kind}": float(value) for kind, value in found.items()}


def auc_of(scores: np.ndarray, wanted: np.ndarray, weights: np.ndarray | None) -> float:
    """The AUC of one model. A row without a prediction loses against every other."""
    scores = np.where(np.isnan(scores), np.where(wanted, -np.inf, np.inf), scores)
    return float(auc(scores.T[None], wanted, weights)[0])


def splits(problem: Problem) -> dict[str, Rows]:
    """The problem's training, validation and test rows by name, without the empty ones."""
    named = {"train": problem.train, "validation": problem.validation, "test": problem.test}
    return {name: rows for name, rows in named.items() if len(rows)}


def model_errors(problem: Problem, model: Model, loss: ChosenLoss = "squared") -> dict[str, float]:
    """The model's metrics on every split. `loss` is the loss that it was trained on."""
    found: dict[str, float] = {}
    for name, rows in splits(problem).items():
        found |= errors(problem, name, rows, model.outputs(rows.x), loss)
    if kind := ranking_kind(loss):  # two losses of the user's own cannot be compared
        found[f"ranked_by_{kind}"] = (
            float(crc32(repr(loss).encode())) if kind == "own_loss" else 1.0
        )
    return found


def baseline_errors(
    problem: Problem, features: tuple[Feature, ...], loss: ChosenLoss = "squared"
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
    # Each metric takes time to log, so those of other losses get no baselines.
    spare = tuple(set(RANKING_KINDS.values()) - {ranking_kind(loss)})
    return {
        baseline: {key: value for key, value in metrics.items() if not key.endswith(spare)}
        for baseline, metrics in found.items()
    }


def _rms(misses: np.ndarray, weights: np.ndarray) -> float:
    # Scaling by a power of two changes no digit, and keeps the squares within float64's range.
    exponent = np.frexp(misses.max())[1]
    squares = weights[:, None] * np.ldexp(misses, -exponent) ** 2
    return np.ldexp(np.sqrt(squares.mean() / weights.mean()), exponent)


def as_probabilities(scores: np.ndarray) -> np.ndarray:
    """Scores that were trained on the squared loss can leave [0, 1], and need not add up to 1."""
    shares = scores.clip(np.finfo(float).tiny, 1)
    if shares.shape[1] > 1:
        shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _log_losses(scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    losses = row_losses("cross_entropy", as_probabilities(scores), wanted, 1.0)
    return np.minimum(losses, -np.log(LEAST_PROBABILITY))
