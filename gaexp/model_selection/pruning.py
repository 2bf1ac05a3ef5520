"""Cutting the connections that a network can do without, as Optimal Brain Surgeon does."""

import numpy as np

from gaexp.engine.scoring import OBJECTIVE
from gaexp.networks.network import Network
from gaexp.objectives.task import Task
from gaexp.settings import Settings
from gaexp.trainers.fitting import curve_fit
from gaexp.trainers.slopes import Slopes

ROUNDS = 30
SHARE_PER_ROUND = 0.12  # the quadratic estimate holds only nearby


def covariance_of(task: Task, weights: np.ndarray) -> np.ndarray | None:
    """C such that moving weight j by d, and the rest to suit, adds d² / C[j, j] scaled error."""
    curvature = Slopes(task).curvature(weights) / (2 * task.unit)
    if not np.isfinite(curvature).all():
        return None
    norms = np.sqrt(curvature.diagonal()) + 1e-100
    scaled = curvature / norms / norms[:, None] + 1e-12 * np.eye(len(weights))
    return np.linalg.inv(scaled) / norms / norms[:, None]


def fixing(network: Network, values: np.ndarray) -> tuple[Network, np.ndarray]:
    """The network with these weights fixed, and any unit thus cut off; and which weights stay."""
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


def prune(
    task: Task, weights: np.ndarray, settings: Settings, threshold: float
) -> tuple[Task, np.ndarray]:
    """Cut weights for as long as each costs less than `threshold` noise variances."""
    objective, error, _ = task.scores_of(weights[None])[:, 0] / task.unit
    price = threshold * (1.0 if task.loss == "cross_entropy" else error / task.wanted.size)
    share, needed = SHARE_PER_ROUND, set[tuple]()
    for _ in range(ROUNDS):
        cuttable = np.array(
            [where[2] > 0 and tuple(where) not in needed for where in task.network.positions]
        )
        cut, moved = _cheapest(task, weights, cuttable, max(1, int(share * len(weights))), price)
        network, kept = fixing(task.network, np.where(cut, 0, np.nan))
        if kept.all() or not kept.any():
            break
        pruned = task.but(network=network)
        refitted = curve_fit(
            pruned, settings, start=pruned.best_of([moved[kept], weights[kept]]), iterations=25
        )
        after = pruned.scores_of(refitted[None])[OBJECTIVE, 0] / task.unit
        if after - objective <= price * cut.sum():
            task, weights, objective = pruned, refitted, after
        elif cut.sum() > 1:  # the estimate was wrong about one of them
            share /= 2
        else:
            needed.add(tuple(task.network.positions[cut][0]))
    return task, weights


def _cheapest(
    task: Task, weights: np.ndarray, cuttable: np.ndarray, most: int, price: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which weights to cut, and where the others should then move."""
    covariance, moved, cut = (
        covariance_of(task, weights),
        weights.copy(),
        np.zeros(len(weights), bool),
    )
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
