"""How large a row's error is expected to be, when errors grow with the target."""

from dataclasses import dataclass

import numpy as np

from gaexp.networks.model import Model
from gaexp.problems.problem import Rows

FLOORS = 20  # how many are tried


@dataclass(frozen=True, eq=False)
class ErrorSizes:
    """Errors in proportion to a model's predictions, but never below a floor.

    Dividing by a prediction, and not by the noisy target, keeps a relative fit from coming out too
    low, and lets the target cross zero.
    """

    model: Model
    floor: float  # as a share of the largest training target

    def of(self, rows: Rows) -> np.ndarray:
        """The size by which to divide each error, as rows × targets."""
        predicted = self.model.outputs(rows.x)
        return with_floor(np.where(np.isnan(predicted), rows.y, predicted), self.floor, self.model)


def floors_to_try(y: np.ndarray) -> np.ndarray:
    """Floors from well below the smallest of these targets up to the largest."""
    shares = np.abs(y) / np.abs(y).max(axis=0).clip(np.finfo(float).tiny)
    return np.geomspace(shares[shares > 0].min(initial=1) / 100, 1, FLOORS)


def with_floor(predicted: np.ndarray, floor: float, model: Model) -> np.ndarray:
    """The sizes of the errors for these predictions of the model."""
    largest = np.array([np.abs(output.seen).max() for output in model.scaling.outputs])
    return np.hypot(predicted, floor * np.where(largest, largest, 1))
