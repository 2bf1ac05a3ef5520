"""Dropping terms and snapping exponents to simple fractions, as far as the data allows."""

from dataclasses import replace

import numpy as np

from gaexp.model_selection.pruning import covariance_of, fixing
from gaexp.networks.scaling import Scaling
from gaexp.objectives.task import Task
from gaexp.settings import Settings
from gaexp.trainers.fitting import curve_fit

DENOMINATORS = (1, 2, 3, 4, 5)
EXACT = 2e-4  # a model this close to every row, relatively, has found the law


def misses(task: Task, weights: np.ndarray) -> np.ndarray:
    """Residuals as the loss sees them: rows × outputs."""
    return (task.outputs(task.scorer(), weights) - task.wanted) / _yardstick(task)


def _yardstick(task: Task) -> np.ndarray:
    return np.abs(task.wanted) if task.loss == "relative" else task.scales


def is_exact(task: Task, weights: np.ndarray) -> bool:
    wanted = task.wanted
    # Where the target reaches zero, or varies little, its own size is no measure.
    floor = 0.01 * np.median(np.abs(wanted), axis=0) * (np.ptp(np.sign(wanted), axis=0) > 0)
    sizes = np.minimum(np.maximum(np.abs(wanted), floor), np.ptp(wanted, axis=0))
    with np.errstate(all="ignore"):
        close = np.abs(task.outputs(task.scorer(), weights) - wanted) <= EXACT * sizes
    return len(wanted) > len(weights) + 1 and bool(close.all())


def simplify(task: Task, weights: np.ndarray, settings: Settings) -> tuple[Task, np.ndarray]:
    """Fix one weight after another at a simple value, refitting the rest each time."""
    state, refused = _uncentred(task, weights), set[tuple]()
    with np.errstate(all="ignore"):
        while simpler := _one_simpler(*state, settings, refused):
            state = simpler
    return state


def _uncentred(task: Task, weights: np.ndarray) -> tuple[Task, np.ndarray]:
    """Move the scaling's offsets into the biases, so that a zero bias means no constant term."""
    layers, units, columns = task.network.positions.T
    biases = (layers == len(task.network.layers) - 1) & (columns == 0)
    if biases.sum() < task.network.outputs:
        return task, weights
    outputs = tuple(replace(output, offset=0.0) for output in task.scaling.outputs)
    weights = weights.copy()
    weights[biases] += (task.offsets / task.scales)[units[biases]]
    features = task.scaling.features
    shifts = np.array([feature.center / feature.spread for feature in features])
    # A column far from zero, such as a timestamp, would lose its digits.
    if len(task.network.layers) == 1 and np.abs(shifts).max() < 1e4:
        weights[biases] -= task.network.fixing(weights).layers[0].weights[:, 1:] @ shifts
        features = tuple(replace(feature, center=0.0) for feature in features)
    return task.but(scaling=Scaling(features, outputs)), weights


def _one_simpler(
    task: Task, weights: np.ndarray, settings: Settings, refused: set[tuple]
) -> tuple[Task, np.ndarray] | None:
    covariance, before = covariance_of(task, weights), misses(task, weights)
    if covariance is None:
        return None
    was_exact = is_exact(task, weights)
    # The quadratic estimate of a cost is rough, so it only rules out the hopeless.
    hopeless = 100 * np.mean(before**2) + np.sum((EXACT * task.wanted / _yardstick(task)) ** 2)
    proposals = [
        (simplicity, (value - weights[j]) ** 2 / covariance[j, j], j, value)
        for j in range(len(weights))
        for simplicity, value in _simple_values(task, j, weights[j])
    ]
    for _, cost, j, value in sorted(proposals):
        if cost > hopeless or (key := (*task.network.positions[j], value)) in refused:
            continue
        network, kept = fixing(task.network, np.where(np.arange(len(weights)) == j, value, np.nan))
        if not kept.any():
            continue
        simpler = task.but(network=network)
        moved = weights + (value - weights[j]) * covariance[j] / covariance[j, j]
        refitted = curve_fit(
            simpler, settings, start=simpler.best_of([weights[kept], moved[kept]]), iterations=40
        )
        if is_exact(simpler, refitted):
            return simpler, refitted
        if not was_exact and _within_noise(
            before, misses(simpler, refitted), len(weights), len(refitted)
        ):
            return simpler, refitted
        refused.add(key)
    return None


def _simple_values(task: Task, j: int, weight: float) -> list[tuple[int, float]]:
    """Zero, and for a true power the nearest fractions; each after a rank of its simplicity."""
    layer, _, column = task.network.positions[j]
    node = task.network.layers[layer].terms[column - 1][0] if column else task.network.inputs
    features = task.scaling.features
    is_power = (
        task.network.is_exponent[j]
        and node < len(features)
        and features[node].role != "exponential"
    )
    fractions = [(d, round(weight * d) / d) for d in DENOMINATORS if is_power]
    return [(0, 0.0), *((d, value) for d, value in fractions if abs(value - weight) < 0.25)]


def _within_noise(before: np.ndarray, after: np.ndarray, had: int, has: int) -> bool:
    """Schwarz's criterion, with the noise also measured in the rows where the fit has changed."""
    n, change = before.size, (after - before) ** 2
    noise = max(np.mean(before**2), np.sum(before**2 * change) / (change.sum() + 1e-300))
    allowed = (had - has) * max(np.log(n) + 2, 4) * noise * n / max(n - had, 1)
    return bool(np.sum(after**2) - np.sum(before**2) <= allowed)
