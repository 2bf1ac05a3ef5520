"""Finds rows that are the same numbers saved at different precisions.

Neighbours in dense data can look like that by chance. So a table is taken to have such copies only
if rounding explains most of the rows that lie unusually close to another row.
"""

import numpy as np

from gaexp.problems.dependence import standardised

NEIGHBOURS = 8  # that are compared with each row
CLOSE = 0.1  # the distance to the nearest of them over that to the farthest
SAMPLE_ROWS = 2000  # that decide whether a table has copies
FEW_ROWS = 8  # so few can look like copies by chance
DIMENSIONS = 5  # a search for neighbours is slow in more
DIGITS = 8  # numbers that agree in more significant digits are equal for our purpose


def rounded_pairs(values: np.ndarray) -> np.ndarray:
    """Return the positions of rows that differ only by rounding, as 2 × pairs.

    The rows must be finite and distinct.
    """
    none = np.empty((2, 0), np.int64)
    if len(values) <= NEIGHBOURS:
        return none
    from scipy.spatial import KDTree  # slow to import

    rng, points = np.random.default_rng(0), standardised(values)
    if points.shape[1] > DIMENSIONS:
        points = points @ rng.normal(size=(points.shape[1], DIMENSIONS))
    tree = KDTree(points, leafsize=64, balanced_tree=False, compact_nodes=False)
    sample = rng.choice(len(values), min(len(values), SAMPLE_ROWS), replace=False)
    distances, found = tree.query(points[sample], NEIGHBOURS + 1)  # the first is the row itself
    close = found[distances[:, 1] < CLOSE * distances[:, -1], :2].T
    if _only_rounded(values, close).shape[1] < max(FEW_ROWS, close.shape[1] * 2 / 3):
        return none
    found = tree.query(points, NEIGHBOURS + 1)[1].T
    return np.hstack([_only_rounded(values, np.array([found[0], other])) for other in found[1:]])


def _only_rounded(values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Keep the pairs whose numbers agree to the shorter one's last digit, or as 32-bit floats."""
    for column in values.T:
        if not pairs.size:
            break
        both = column[pairs]
        with np.errstate(all="ignore"):
            noise = 1e-7 * np.minimum(np.abs(both[0]), np.ptp(column))  # of the arithmetic
            tolerance = _last_places(both).max(axis=0) / 2 + noise
            in_32_bits = (both.astype(np.float32) == both[::-1]).any(axis=0)
            pairs = pairs[:, (np.abs(both[0] - both[1]) <= tolerance) | in_32_bits]
    return pairs


def _last_places(values: np.ndarray) -> np.ndarray:
    """Return the place of each number's last significant digit, such as 0.01 for 5.86."""
    first = 10 ** np.floor(np.log10(np.where(values == 0, 1, np.abs(values))))
    places = np.zeros_like(values)
    for digit in reversed(range(DIGITS)):
        multiples = values / first * 10**digit
        places = np.where(np.abs(multiples - multiples.round()) < 1e-7, first / 10**digit, places)
    return places
