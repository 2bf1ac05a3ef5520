"""How sure a model is: its numbers' standard errors, and how far new rows may be from it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gaexp.networks.calculation import Calculation
from gaexp.networks.form import Form
from gaexp.tables.description import Column

NUDGE = 1e-2  # of a standard deviation, for the derivatives of a prediction
TAIL_DEGREES = 3  # of the Student's t that extends held-out errors
# A fitted number's standard error, or the reason why it has none.
StandardError = float | Literal["inseparable", "at_bound"]


@dataclass(frozen=True)
class Noise:
    """The standard deviation of one target's errors: hypot(constant, share · prediction)."""

    constant: float
    share: float
    # For held-out errors: their sizes in those deviations, at evenly spaced ranks. Without them,
    # the errors are taken to be Gaussian.
    quantiles: tuple[float, ...] = ()

    def deviations(self, predicted: np.ndarray | float) -> np.ndarray:
        """The standard deviation at each prediction."""
        return np.hypot(self.constant, self.share * predicted)

    def multiple(self, level: float, degrees: float) -> float:
        """How many deviations hold this share of new rows."""
        from scipy.special import stdtrit  # it is slow to import

        def student(level: float, degrees: float = TAIL_DEGREES) -> float:
            return float(stdtrit(degrees, (1 + level) / 2))

        if not self.quantiles:
            return student(level, degrees)
        # A new error is below the k-th of n with probability k / (n + 1). Past the last one, the
        # tail is taken to be heavy, as a network errs most on the few rows at the table's edges.
        levels = np.linspace(0, 1, len(self.quantiles) + 2)[:-1]
        beyond = max(1.0, student(level) / student(levels[-1]))
        return float(np.interp(level, levels, [0, *self.quantiles])) * beyond


@dataclass(frozen=True)
class Uncertainty:
    """A form has all of this, from its training rows. Other models have only held-out noise."""

    noises: tuple[Noise, ...]  # one for each target
    degrees: float  # the degrees of freedom
    standard_errors: tuple[StandardError, ...] = ()
    # Independent ways in which the fitted numbers may be wrong, each by one standard deviation.
    directions: tuple[tuple[float, ...], ...] = ()


class FormChange:
    """To first order, how a form's outputs change when its numbers move from `values` by `move`."""

    def __init__(
        self, form: Form, inputs: tuple[Column, ...], values: np.ndarray, move: np.ndarray
    ) -> None:
        # A nudge must be neither lost in the numbers' rounding, nor large beside them.
        share = np.max(np.abs(move) / (np.abs(values) + form.scales)) or 1.0
        self.nudge = np.clip(NUDGE, 1e-12 / share, 1e-5 / share)
        self.ahead, self.behind = (
            Calculation(form.formulas(inputs, values + each * move))
            for each in (self.nudge, -self.nudge)
        )

    def on(self, x: np.ndarray) -> np.ndarray:
        """The change in each row and output, by central differences."""
        return np.nan_to_num(self.ahead.on(x) - self.behind.on(x)) / (2 * self.nudge)
