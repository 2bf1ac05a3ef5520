"""Dropping terms and snapping exponents to simple fractions, as far as the data allows."""

from dataclasses import replace

import numpy as np

from gaexp.engine.snapping import DENOMINATORS
from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.model_selection.pruning import with_fixed_weights
from gaexp.objectives.losses import without_excess
from gaexp.objectives.table import TableObjective
from gaexp.settings import ROBUST_LOSSES
from gaexp.structure.residuals import EXACT, is_close_to_every_row


def residuals(fitter: Fitter, fit: Fit) -> np.ndarray:
    """The misses as the loss sees them, so that their squares add up to the scaled error.

    Under a robust loss, outliers are cut down, so that the squares measure the other rows' noise.
    """
    with np.errstate(all="ignore"):
        misses = fitter.misses(fit) / _divisors(fit.objective)
    return without_excess(misses) if fit.objective.loss in ROBUST_LOSSES else misses


def _divisors(objective: TableObjective) -> np.ndarray:
    sizes, weights = objective.divisors, objective.rows.weights
    return sizes if weights is None else sizes / np.sqrt(weights)[:, None]


def is_exact(fitter: Fitter, fit: Fit) -> bool:
    """Whether the fit reproduces every row, with too few weights to have interpolated them."""
    wanted = fit.objective.wanted
    return is_close_to_every_row(fitter.misses(fit), wanted) and len(wanted) > len(fit.weights) + 1


def simplify(fitter: Fitter, fit: Fit) -> Fit:
    """Fix one weight after another at a simple value, refitting the rest each time."""
    fit, refused = _uncentred(fit), set[tuple]()
    with np.errstate(all="ignore"):
        while simpler := _one_simpler(fitter, fit, refused):
            fit = simpler
    return fit


def _uncentred(fit: Fit) -> Fit:
    """Move the scaling's offsets into the biases, so that a zero bias means no constant term."""
    network, scaling = fit.objective.network, fit.objective.scaling
    layers, units, columns = network.positions.T
    biases = (layers == len(network.layers) - 1) & (columns == 0)
    if biases.sum() < network.outputs:
        return fit
    weights = fit.weights.copy()
    weights[biases] += np.array([each.offset / each.scale for each in scaling.outputs])[
        units[biases]
    ]
    outputs = tuple(replace(output, offset=0.0) for output in scaling.outputs)
    features = scaling.features
    shifts = np.array([feature.center / feature.spread for feature in features])
    # A column far from zero, such as a timestamp, would lose its digits.
    if len(network.layers) == 1 and np.abs(shifts).max() < 1e4:
        weights[biases] -= network.fixing(weights).layers[0].weights[:, 1:] @ shifts
        features = tuple(replace(feature, center=0.0) for feature in features)
    scaling = replace(scaling, features=features, outputs=outputs)
    return Fit(fit.objective.but(scaling=scaling), weights)


def _one_simpler(fitter: Fitter, fit: Fit, refused: set[tuple]) -> Fit | None:
    """The fit with one more weight fixed, if any can be. Failed attempts are added to `refused`."""
    objective, weights = fit
    covariance, before = fitter.covariance(fit), residuals(fitter, fit)
    if covariance is None:
        return None
    was_exact = is_exact(fitter, fit)
    # The quadratic estimate of a cost is rough, so it only rules out the hopeless.
    rounding = np.sum((EXACT * objective.wanted / _divisors(objective)) ** 2)
    hopeless = 100 * np.mean(before**2) + rounding
    proposals = [
        (simplicity, (value - weights[j]) ** 2 / covariance[j, j], j, value)
        for j in range(len(weights))
        for simplicity, value in _simple_values(objective, j, weights[j])
    ]
    for _, cost, j, value in sorted(proposals):
        if cost > hopeless or (key := (*objective.network.positions[j], value)) in refused:
            continue
        values = np.where(np.arange(len(weights)) == j, value, np.nan)
        network, kept = with_fixed_weights(objective.network, values)
        if not kept.any():
            continue
        smaller = objective.but(network=network)
        moved = weights + (value - weights[j]) * covariance[j] / covariance[j, j]
        start = fitter.best_of(smaller, [weights[kept], moved[kept]])
        simpler = Fit(smaller, fitter.curve_fit(smaller, start, iterations=40))
        if is_exact(fitter, simpler):
            return simpler
        after = residuals(fitter, simpler)
        if not was_exact and _within_noise(before, after, len(weights), smaller.size):
            return simpler
        refused.add(key)
    return None


def _simple_values(objective: TableObjective, j: int, weight: float) -> list[tuple[int, float]]:
    """Pairs of a denominator and a value: zero, and for an exponent the nearest fractions."""
    network, features = objective.network, objective.scaling.features
    layer, _, column = network.positions[j]
    node = network.layers[layer].terms[column - 1][0] if column else network.inputs
    is_power = (
        network.is_exponent[j] and node < len(features) and features[node].role != "exponential"
    )
    fractions = [(d, round(weight * d) / d) for d in range(1, DENOMINATORS + 1) if is_power]
    return [(0, 0.0), *((d, value) for d, value in fractions if abs(value - weight) < 0.25)]


def _within_noise(before: np.ndarray, after: np.ndarray, had: int, has: int) -> bool:
    """Whether the error rose by no more than the noise of all rows, or of those that changed."""
    n, change = before.size, (after - before) ** 2
    noise = max(np.mean(before**2), np.sum(before**2 * change) / (change.sum() + 1e-300))
    # Several weights are tried, so each must be well beyond chance: 3 standard errors in 100 rows.
    allowed = (had - has) * max(2 * np.log(n), 4) * noise * n / max(n - had, 1)
    return bool(np.sum(after**2) - np.sum(before**2) <= allowed)
