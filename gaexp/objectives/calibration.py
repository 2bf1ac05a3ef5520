"""Giving a classifier sound probabilities after training on a loss that is blind to them.

The error rate does not change if all log-odds are multiplied by a positive number, and the AUC of
two classes does not change if a number is added as well. Platt's method fits those numbers.
"""

import numpy as np

from gaexp.networks.network import Network
from gaexp.networks.scaling import root_mean_square

LOG_FACTORS = (-8.0, 8.0)  # the range of the factor's logarithm, for log-odds of size 1


@np.errstate(all="ignore")
def calibrated(
    network: Network,
    weights: np.ndarray,
    log_odds: np.ndarray,
    wanted: np.ndarray,
    row_weights: np.ndarray | None,
    may_shift: bool,
) -> np.ndarray:
    """The weights with the output layer rescaled, if it is a plain sum, for the least log loss."""
    last = network.layers[-1]
    is_plain = last.kind == "sum" and last.activation == "linear"
    if not is_plain or np.nan_to_num(last.weights).any() or not np.isfinite(log_odds).all():
        return weights
    layers, _, columns = network.positions.T
    is_last = layers == len(network.layers) - 1
    is_shifted = is_last & (columns == 0) & may_shift
    factor, shift = _platt(log_odds, wanted, row_weights, bool(is_shifted.any()))
    return np.where(is_last, factor * weights + shift * is_shifted, weights)


def _platt(
    log_odds: np.ndarray, wanted: np.ndarray, row_weights: np.ndarray | None, shifts: bool
) -> tuple[float, float]:
    from scipy.optimize import minimize  # it is slow to import

    centre = float(np.median(log_odds)) * shifts
    size = root_mean_square(log_odds - centre)
    standard = (log_odds - centre) / size
    # Targets a little short of 0 and 1 keep the factor finite when no row is wrong.
    classes = max(2, wanted.shape[1])
    softened = (len(wanted) * wanted + 1) / (len(wanted) + classes)
    if wanted.shape[1] == 1:
        standard, softened = np.c_[0 * standard, standard], np.c_[1 - softened, softened]

    def log_loss(numbers: np.ndarray) -> float:
        scaled = np.exp(numbers[0]) * standard
        scaled[:, -1] += numbers[1] * shifts
        losses = np.logaddexp.reduce(scaled, axis=1) - (softened * scaled).sum(axis=1)
        return float(np.average(losses, weights=row_weights))

    log_factor, shift = minimize(log_loss, np.zeros(2), bounds=[LOG_FACTORS, (None, None)]).x
    factor = float(np.exp(log_factor)) / size
    return factor, shift - factor * centre
