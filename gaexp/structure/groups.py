"""A formula's error on rows that come in groups, where a group's rows tend to miss together.

Summed over rows, the error rewards a formula for passing through the offsets of a few groups as if
each row were new evidence. So formulas are ranked by the likelihood of a mixed model, in which each
group has a random offset and a random scale. Explaining those counts once for each group.
"""

import numpy as np

FEWEST_ROWS_FOR_A_SCALE = 4  # in a group
REFITS = 4
NEGLIGIBLE = 1e-6  # relative to the targets; the derivatives are hardly more accurate


class Groups:
    """The groups of a table's rows, numbered from 0."""

    def __init__(self, groups: np.ndarray) -> None:
        _, self.of_row, self.sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self._order = np.argsort(self.of_row, kind="stable")
        self._starts = np.cumsum(self.sizes) - self.sizes

    def equivalent_error(
        self, y: np.ndarray, predictions: np.ndarray, jacobian: np.ndarray, factors: np.ndarray
    ) -> float:
        """The sum of squares that would be as likely as these misses, were the rows independent.

        `factors` weigh the misses. The error is infinite if the formula has a number to spare for
        each group's offset, because it then fits any offsets.
        """
        columns = np.column_stack([predictions - y, jacobian]) * factors[:, None]
        if not np.isfinite(columns).all():
            return np.inf
        columns[:, 1:] /= np.linalg.norm(columns[:, 1:], axis=0) + 1e-300
        parts, counts = self._parts(columns, predictions, factors)
        settled = np.linalg.matrix_rank(np.vstack(parts[:2])[:, 1:], NEGLIGIBLE)
        if jacobian.shape[1] - settled >= max(len(self.sizes), 2):
            return np.inf
        error, floor = np.sum(columns[:, 0] ** 2), np.mean((NEGLIGIBLE * y * factors) ** 2) + 1e-200
        variances = _variances(parts, counts, floor)
        return float(min(error, len(y) * np.exp(counts @ np.log(variances) / len(y))))

    def within(
        self, misses: np.ndarray, predictions: np.ndarray, factors: np.ndarray
    ) -> np.ndarray:
        """The weighted misses, without what an offset and a scale for each group would remove."""
        return self._parts((misses * factors)[:, None], predictions, factors)[0][0][:, 0]

    def _parts(
        self, columns: np.ndarray, predictions: np.ndarray, factors: np.ndarray
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Split the columns into what varies within groups, their scales and their offsets.

        Also gives the degrees of freedom of each of these three parts.
        """
        scaled = (predictions * factors)[:, None]
        offsets, columns = self._project(columns, factors)
        varying = self._project(scaled, factors)[1]
        has_scale = (self._sums(varying**2) > NEGLIGIBLE**2 * self._sums(scaled**2))[:, 0]
        has_scale &= self.sizes >= FEWEST_ROWS_FOR_A_SCALE
        scales, within = self._project(columns, varying[:, 0] * has_scale[self.of_row])
        between = has_scale.sum(), len(self.sizes)
        return [within, scales, offsets], np.array([len(within) - sum(between), *between])

    def _project(self, columns: np.ndarray, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's component of the columns along a direction, and what is left of them."""
        unit = (direction / (np.sqrt(self._sums(direction**2)) + 1e-300)[self.of_row])[:, None]
        components = self._sums(unit * columns)
        return components, columns - unit * components[self.of_row]

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[self._order], self._starts)


def _variances(parts: list[np.ndarray], counts: np.ndarray, floor: float) -> np.ndarray:
    """The variance of the misses in each part, after generalised least squares.

    A part's first column holds the misses, and the others their derivatives. The ordinary fit lets
    the offsets bend the formula's numbers, and a term must get no credit for bending them back.
    """
    # Their triangular factors have few rows, and give the same sums of squares.
    parts = [np.asarray(np.linalg.qr(part, mode="r")) for part in parts]

    def after(step: np.ndarray) -> np.ndarray:
        squares = np.array([np.sum((part[:, 0] - part[:, 1:] @ step) ** 2) for part in parts])
        variances = squares / np.maximum(counts, 1)
        return np.maximum(variances, max(variances[0], floor))

    variances = after(np.zeros(parts[0].shape[1] - 1))
    for _ in range(REFITS):
        rows = np.vstack([part / np.sqrt(v) for part, v in zip(parts, variances, strict=True)])
        variances = after(np.linalg.lstsq(rows[:, 1:], rows[:, 0])[0])
    return variances
