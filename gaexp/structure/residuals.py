"""What a formula's residuals say: how large the noise is, and whether anything is left to find."""

from typing import NamedTuple

import numpy as np

from gaexp.structure.variables import ScaledTable

FLOORS = 8  # how many are tried
EVIDENCE = 8  # the gain in log-likelihood for which the noise is taken to be of another kind
LEAST_FLOOR_ACROSS_ZERO = 0.05
OUTLIER, ISOLATED = 12, 6  # times the median miss of all rows, and of the row's neighbours
MOST_OUTLIERS = 0.02  # as a share of the rows, besides the first
MOST_OUTLIERS_IF_ROBUST = 0.2  # the user has said, by the loss, that there may be many
FEWEST_ROWS_FOR_AN_OUTLIER = 12
EXACT = 2e-4  # as a share of each row's target


class Noise(NamedTuple):
    """The size of each row's error, up to a common factor."""

    sizes: np.ndarray
    floor: float | None = None  # of the scaled target, if the errors grow with the prediction
    outliers: tuple[int, ...] = ()  # rows that the search ignores, or it would fit spikes to them

    def misses(self, table: ScaledTable, predictions: np.ndarray) -> np.ndarray:
        """The predictions less the targets, and 0 for the outliers."""
        misses = predictions - table.y
        misses[list(self.outliers)] = 0
        return misses

    def likelihood(self, table: ScaledTable, predictions: np.ndarray) -> float:
        """The log-likelihood of the rows under such Gaussian errors, up to a constant."""
        variance = np.mean(table.weights * (self.misses(table, predictions) / self.sizes) ** 2)
        found = -len(table) / 2 * np.log(variance + 1e-300) - np.log(self.sizes).sum()
        return float(np.nan_to_num(found, nan=-np.inf))


def likeliest_noise(
    table: ScaledTable,
    predictions: np.ndarray,
    present: Noise,
    may_change_sizes: bool = True,
    most_outliers: float = MOST_OUTLIERS,
) -> Noise:
    """Constant errors or ones that grow with the predictions, if clearly better than `present`."""
    lowest = np.abs(table.y).min() / 10 if table.has_one_sign else LEAST_FLOOR_ACROSS_ZERO
    floors = np.geomspace(max(lowest, 1e-100), 1, FLOORS).tolist()
    outliers = _outliers(table, predictions - table.y, present, most_outliers)
    if outliers != present.outliers:
        present = present._replace(outliers=outliers)
    kinds = [present]
    if may_change_sizes:
        kinds += [Noise(np.ones(len(table)), None, outliers)]
        kinds += [Noise(np.hypot(predictions, floor), floor, outliers) for floor in floors]
    handicaps = [float(EVIDENCE) * (each.floor is not None) for each in kinds]
    handicaps[0] = min(handicaps[0], EVIDENCE / 2) - 1e-6
    scores = [each.likelihood(table, predictions) for each in kinds]
    return kinds[int(np.argmax(np.subtract(scores, handicaps)))]


def _outliers(table: ScaledTable, misses: np.ndarray, noise: Noise, most: float) -> tuple[int, ...]:
    """The few rows that miss by far more than most rows do, and than their own neighbours."""
    if len(table) < FEWEST_ROWS_FOR_AN_OUTLIER or not table.variables:
        return ()
    sizes = np.abs(misses / noise.sizes - np.median(misses / noise.sizes))
    sizes[list(noise.outliers)] *= 2  # so that a row near the limit does not come and go
    nearby = np.median(sizes[table.neighbours], axis=1)
    is_far = (sizes > OUTLIER * np.median(sizes)) & (sizes > ISOLATED * nearby)
    is_far &= np.abs(misses) > EXACT * np.abs(table.y)
    worst = np.argsort(-sizes * is_far, kind="stable")[: 1 + int(most * len(table))]
    return tuple(sorted(worst[is_far[worst]].tolist()))


def first_noise(table: ScaledTable) -> Noise:
    """The noise around a regression of the target's logarithm, which works over any decades."""
    constant = Noise(np.ones(len(table)))
    x = table.rows.x
    columns = [each.values(x) for each in table.variables]
    columns += [each.view(x) for each in table.variables if each.kind == "positive"]
    if not table.has_one_sign or len(table) < 2 * len(columns) + 2:
        return constant
    design = np.column_stack([np.ones(len(table)), *columns])
    logarithms = design @ np.linalg.lstsq(design, np.log(np.abs(table.y)))[0]
    return likeliest_noise(table, np.sign(table.y) * np.exp(logarithms), constant)


def has_pattern(table: ScaledTable, residuals: np.ndarray) -> bool:
    """Whether neighbouring rows miss on the same side more often than noise would."""
    if not table.variables:
        return False
    signs = np.sign(residuals - np.median(residuals))
    agreement = np.mean(signs * signs[table.neighbours[:, 0]])
    return bool(agreement > max(0.2, 3.5 / np.sqrt(len(table))))


def is_close_to_every_row(misses: np.ndarray, wanted: np.ndarray) -> bool:
    """Whether the misses are no larger than rounding to a few digits would make them."""
    # Where the target reaches zero, or varies little, its own size is no measure.
    floor = 0.01 * np.median(np.abs(wanted), axis=0) * (np.ptp(np.sign(wanted), axis=0) > 0)
    sizes = np.minimum(np.maximum(np.abs(wanted), floor), np.ptp(wanted, axis=0))
    return bool((np.abs(misses) <= EXACT * sizes).all())
