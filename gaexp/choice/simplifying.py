"""Pruning terms and snapping exponents to simple fractions, as far as the data allows."""

from dataclasses import replace

import numpy as np

from gaexp.networks.network import Network
from gaexp.settings import Settings
from gaexp.trainers.fitting import curve_fit
from gaexp.trainers.slopes import Slopes
from gaexp.trainers.task import Task

DENOMINATORS = (1, 2, 3, 4, 5)
EXACT = 2e-4  # a model this close to every row, relatively, has found the law


def misses(task: Task, weights: np.ndarray) -> np.ndarray:
    """Residuals as the loss sees them: rows × outputs."""
    residuals = task.outputs(task.scorer(), weights) - task.wanted
    return residuals / (np.abs(task.wanted) if task.loss == "relative" else task.scales)


def is_exact(task: Task, weights: np.ndarray) -> bool:
    sizes = np.abs(task.wanted)
    # Where the target passes through zero, or varies little, its own size is no yardstick.
    floor = (
        np.median(sizes, axis=0) * 0.01 * (task.wanted.min(axis=0) * task.wanted.max(axis=0) <= 0)
    )
    sizes = np.minimum(np.maximum(sizes, floor), 10 * np.ptp(task.wanted, axis=0))
    spare_rows = len(task.rows) > len(weights) + 1
    return spare_rows and bool(
        (np.abs(task.outputs(task.scorer(), weights) - task.wanted) <= EXACT * sizes).all()
    )


def simplify(task: Task, weights: np.ndarray, settings: Settings) -> tuple[Task, np.ndarray]:
    """Fix one weight after another at a simple value, refitting the rest each time."""
    task, weights = _uncentred(task, weights)
    refused: set[tuple] = set()
    with np.errstate(all="ignore"):
        while True:
            before = misses(task, weights)
            for j, value, start in _proposals(task, weights, before):
                if (key := (*task.network.positions[j], value)) in refused:
                    continue
                network, kept = _fixing(task.network, j, value)
                if not kept.any():
                    continue
                simpler = task.but(network=network)
                refitted = curve_fit(simpler, settings, start=start[kept], iterations=40)
                freed = len(weights) - len(refitted)
                if is_exact(simpler, refitted) or _within_noise(
                    before, misses(simpler, refitted), len(weights), freed
                ):
                    task, weights = simpler, refitted
                    break
                refused.add(key)
            else:
                return task, weights


def _uncentred(task: Task, weights: np.ndarray) -> tuple[Task, np.ndarray]:
    """Move the targets' offsets into the biases, so that a zero bias means no constant term."""
    layers, units, columns = task.network.positions.T
    biases = (layers == len(task.network.layers) - 1) & (columns == 0)
    outputs = tuple(replace(output, offset=0.0) for output in task.scaling.outputs)
    weights = weights.copy()
    weights[biases] += (task.offsets / task.scales)[units[biases]]
    return task.but(scaling=replace(task.scaling, outputs=outputs)), weights


def _proposals(
    task: Task, weights: np.ndarray, before: np.ndarray
) -> list[tuple[int, float, np.ndarray]]:
    """(weight, simple value, where the rest should move): the simplest and cheapest first."""
    curvature = Slopes(task).curvature(weights) / (2 * task.unit)
    if not np.isfinite(curvature).all():
        return []
    norms = np.sqrt(curvature.diagonal()) + 1e-100
    scaled = curvature / norms / norms[:, None] + 1e-12 * np.eye(len(weights))
    covariance = np.linalg.inv(scaled) / norms / norms[:, None]
    # The quadratic estimate of the cost is rough, so it only rules out the hopeless.
    hopeless = 100 * np.mean(before**2) + EXACT**2 * np.sum(_sizes(task) ** 2)
    found = []
    for j, weight in enumerate(weights):
        fractions = [
            (d, round(weight * d) / d) for d in DENOMINATORS if task.network.is_exponent[j]
        ]
        for simplicity, value in [(0, 0.0), *fractions]:
            shift = (value - weight) / covariance[j, j]
            cost = shift * (value - weight)
            if cost <= hopeless and (simplicity == 0 or abs(value - weight) < 0.25):
                moved = weights + shift * covariance[j]
                found.append((simplicity, cost, j, value, moved))
    return [
        (j, value, _better_start(task, weights, moved, j, value))
        for _, _, j, value, moved in sorted(found, key=lambda each: each[:3])
    ]


def _sizes(task: Task) -> np.ndarray:
    return task.wanted / (task.wanted if task.loss == "relative" else task.scales)


def _better_start(
    task: Task, weights: np.ndarray, moved: np.ndarray, j: int, value: float
) -> np.ndarray:
    starts = np.array([weights, moved])
    starts[:, j] = value
    return starts[task.scores_of(starts)[0].argmin()]


def _fixing(network: Network, j: int, value: float) -> tuple[Network, np.ndarray]:
    """The network with weight j fixed and any unit that this cuts off; and which weights stay."""
    values = np.full(network.free_count, np.nan)
    values[j] = value
    output = network.fixing(values).layers[-1]
    if len(network.layers) == 2:
        unused = np.flatnonzero(~output.weights[:, 1:].any(axis=0))
        layers, units, _ = network.positions.T
        values[(layers == 0) & np.isin(units, unused)] = 0
    return network.fixing(values), np.isnan(values)


def _within_noise(before: np.ndarray, after: np.ndarray, weights: int, freed: int) -> bool:
    """Schwarz's criterion, with the noise also measured in the rows where the fit has changed."""
    n, change = before.size, (after - before) ** 2
    noise = max(np.mean(before**2), np.sum(before**2 * change) / (change.sum() + 1e-300))
    allowed = freed * max(np.log(n) + 2, 4) * noise * n / max(n - weights, 1)
    return bool(np.sum(after**2) - np.sum(before**2) <= allowed)
