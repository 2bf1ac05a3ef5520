"""The centre and the spread of a column, measured so that a few gross outliers do not move them."""

import numpy as np

from gaexp.networks.scaling import root_mean_square

NORMAL_MAD = 0.6745  # the median absolute deviation of a standard normal distribution
TAME_SPREADS = 5


def typical_spread(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The standard deviation that the median absolute deviation implies. It is never 0."""
    deviations = np.abs(values - _median(values, weights))
    spread = _median(deviations, weights) / NORMAL_MAD
    # It is 0 where most of the values are equal.
    return spread or float(np.average(deviations, weights=weights)) or root_mean_square(values)


def tamed(columns: np.ndarray) -> np.ndarray:
    """The columns, each clipped to a few typical spreads around its median."""
    centres = np.median(columns, axis=0)
    reaches = TAME_SPREADS * np.array([typical_spread(each) for each in columns.T])
    return columns.clip(centres - reaches, centres + reaches)


def _median(values: np.ndarray, weights: np.ndarray | None) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
