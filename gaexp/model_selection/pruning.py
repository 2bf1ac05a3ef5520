"""Cutting the connections that a network can do without, as Optimal Brain Surgeon does."""

import numpy as np

from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.networks.network import Network

PRICE = 4  # a weight is cut if that adds less than this many noise variances to the error
ROUNDS = 30
SHARE_PER_ROUND = 0.12  # the quadratic estimate holds only nearby


def with_fixed_weights(network: Network, values: np.ndarray) -> tuple[Network, np.ndarray]:
    """The network with its weights fixed at these values, and which of them are still free.

    NaN leaves a weight free, unless its unit no longer feeds the output.
    """
    values = values.copy()
    if len(network.layers) == 2:
        output = network.fixing(values).layers[-1]
        used = {
            node
            for term, w in zip(output.terms, output.weights.T[1:], strict=True)
            for node in term
            if w.any()
        }
        layers, units, _ = network.positions.T
        values[(layers == 0) & ~np.isin(network.inputs + units, list(used))] = 0
    return network.fixing(values), np.isnan(values)


def prune(fitter: Fitter, fit: Fit) -> Fit:
    """Cut weights, a few at a time and refitting the rest, for as long as each is cheap."""
    unit = fit.objective.error_unit
    total, error, _ = fitter.scores(fit) / unit
    noise = 1.0 if fit.objective.loss == "cross_entropy" else error / fit.objective.wanted.size
    price, share, needed = PRICE * noise, SHARE_PER_ROUND, set[tuple]()
    for _ in range(ROUNDS):
        objective, weights = fit
        positions = objective.network.positions
        cuttable = np.array([each[2] > 0 and tuple(each) not in needed for each in positions])
        most = max(1, int(share * len(weights)))
        cut, moved = _cheapest(fitter.covariance(fit), weights, cuttable, most, price)
        network, kept = with_fixed_weights(objective.network, np.where(cut, 0, np.nan))
        if kept.all() or not kept.any():
            break
        smaller = objective.but(network=network)
        start = fitter.best_of(smaller, [moved[kept], weights[kept]])
        pruned = Fit(smaller, fitter.curve_fit(smaller, start, iterations=25))
        after = fitter.scores(pruned)[0] / unit
        if after - total <= price * cut.sum():
            fit, total = pruned, after
        elif cut.sum() > 1:  # the estimate was wrong about one of them
            share /= 2
        else:
            needed.add(tuple(positions[cut][0]))
    return fit


def _cheapest(
    covariance: np.ndarray | None,
    weights: np.ndarray,
    cuttable: np.ndarray,
    most: int,
    price: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Which weights to cut, and where the others should then move."""
    moved, cut = weights.copy(), np.zeros(len(weights), bool)
    while covariance is not None and cut.sum() < most:
        costs, variances = np.full(len(weights), np.inf), covariance.diagonal()
        np.divide(moved**2, variances, out=costs, where=cuttable & ~cut & (variances > 0))
        if not costs[j := costs.argmin()] < price:
            break
        influence = covariance[j] / covariance[j, j]
        moved -= moved[j] * influence
        covariance = covariance - np.outer(influence, covariance[j])
        cut[j] = True
    return cut, moved
