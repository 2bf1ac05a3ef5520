"""How columns enter a network and outputs leave it. Learned from training rows alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import exp, hypot, log
from typing import Literal

import numpy as np

from gaexp.engine.program import LOG_OF_ZERO
from gaexp.networks.spec import NetworkSpec
from gaexp.problems.problem import Column, Rows
from gaexp.units import finite_bounds

LESS_SKEW = 0.5  # sums see a column's logarithm if that takes this much off its skewness


@dataclass(frozen=True)
class Feature:
    """One input node: a numeric column, or 1 where a text column has `label`.

    Summation units see (x - center) / spread, with ln x for x if the feature is `logged`.
    With exponent w, a product unit sees
      power:        (x / size)^(w·gain), for a column that was always positive
      signed:       the real part of the same, |x / size|^(w·gain) · cos(π·w·gain) where x < 0
      exponential:  exp(w · (x - center) / spread), which is defined everywhere
    """

    column: int
    label: int | None
    center: float
    spread: float
    role: Literal["power", "signed", "exponential"]
    size: float
    gain: float
    seen: tuple[float, float]  # the training range
    clip: tuple[float, float] | None = None
    logged: bool = False

    @classmethod
    def of_label(cls, column: int, label: int) -> "Feature":
        """The feature that is 1 where the column has this label."""
        return cls(column, label, 0.0, 1.0, "exponential", 1.0, 1.0, (0.0, 1.0))

    def as_power(self) -> "Feature":
        """This feature as one that product units raise to exactly their weights."""
        if self.label is not None:
            return self
        return replace(self, role="signed" if self.seen[0] < 0 else "power", gain=1.0)

    def guarded(self) -> "Feature":
        """This feature, clipped to a little more than its training range."""
        if self.label is not None:
            return self
        if self.role != "power":
            return replace(self, clip=_widened(*self.seen))
        if self.seen[0] == 0:
            return replace(self, clip=(0.0, _widened(*self.seen)[1]))
        low, high = map(exp, _widened(*map(log, self.seen)))
        return replace(self, clip=(low, high))

    def values(self, x: np.ndarray, clipped: bool = True) -> np.ndarray:
        """The feature's unscaled value in each row."""
        cells = x[:, self.column]
        if self.label is not None:
            return np.where(np.isnan(cells), np.nan, cells == self.label)
        return np.clip(cells, *self.clip) if self.clip and clipped else cells

    def view(self, x: np.ndarray, view: str) -> np.ndarray:
        """What the kernels read: 'plain' for sums; 'log' and 'negative' for products."""
        values = self.values(x)
        if view == "negative":
            return (values < 0) * self.gain
        if view == "plain" or self.role == "exponential":
            return ((np.log(values) if self.logged else values) - self.center) / self.spread
        with np.errstate(all="ignore"):
            logs = np.log((np.abs(values) if self.role == "signed" else values) / self.size)
        return np.maximum(logs, LOG_OF_ZERO) * self.gain


@dataclass(frozen=True)
class Output:
    """One output node. In the target's units it reads offset + scale · node."""

    offset: float
    scale: float
    seen: tuple[float, float]
    clip: tuple[float, float] | None = None


@dataclass(frozen=True)
class Scaling:
    """How a network's input and output nodes relate to the user's columns."""

    features: tuple[Feature, ...]
    outputs: tuple[Output, ...]
    may_guard: bool = True  # not if the user prescribed the form, which must hold everywhere
    # If not empty, the factor for each unit in turn that gives its value in the user's units.
    unit_scales: tuple[float, ...] = ()

    def guarded(self, outputs: bool) -> "Scaling":
        """Clip inputs, and outputs if asked, near the training range, so no new row explodes."""
        if not self.may_guard:
            return self
        features = tuple(feature.guarded() for feature in self.features)
        clipped = tuple(replace(each, clip=_widened(*each.seen)) for each in self.outputs)
        return replace(self, features=features, outputs=clipped if outputs else self.outputs)


def wanted_outputs(targets: tuple[Column, ...], y: np.ndarray) -> np.ndarray:
    """Numeric targets as they are; two classes as one 0/1 column; more as one column each."""
    classes = len(targets[0].labels)
    return (y == np.arange(1 if classes == 2 else 0, classes)).astype(float) if classes else y


def learn_features(
    inputs: tuple[Column, ...], rows: Rows, spec: NetworkSpec, may_log: bool = True
) -> list[Feature]:
    """One feature for each numeric column, and one for each label that the rows have."""
    return _features(inputs, rows, partial(_feature, spec=spec, may_log=may_log))


def unscaled_features(inputs: tuple[Column, ...], rows: Rows) -> list[Feature]:
    """The same features, for a network that takes the columns as they are."""

    def unscaled(index: int, cells: np.ndarray) -> Feature:
        seen = float(cells.min()), float(cells.max())
        return Feature(index, None, 0.0, 1.0, "exponential", 1.0, 1.0, seen)

    return _features(inputs, rows, unscaled)


def _features(
    inputs: tuple[Column, ...], rows: Rows, numeric: Callable[[int, np.ndarray], Feature]
) -> list[Feature]:
    features = []
    for index, column in enumerate(inputs):
        cells = rows.x[:, index]
        if not column.labels:
            features.append(numeric(index, cells))
            continue
        for label in np.unique(cells).astype(int).tolist():
            features.append(Feature.of_label(index, label))
    return features


def _feature(index: int, cells: np.ndarray, spec: NetworkSpec, may_log: bool) -> Feature:
    seen = float(cells.min()), float(cells.max())
    role: Literal["power", "signed", "exponential"] = "exponential"
    if spec.powers != "none" and seen[0] > 0:
        role = "power"
    elif spec.powers == "signed":
        role = "signed" if seen[0] < 0 else "power"
    if not spec.scale_inputs or not cells.any():
        return Feature(index, None, 0.0, 1.0, role, 1.0, 1.0, seen)
    logs = np.log(np.abs(cells[cells != 0]))
    gain = 1 / _spread(logs) if spec.standard_logs and np.ptp(logs) else 1.0
    can_log = may_log and spec.standard_logs and seen[0] > 0 and role == "power"
    logged = can_log and _skew(logs) < _skew(cells) - LESS_SKEW
    plain, size = logs if logged else cells, exp(logs.mean())
    feature = Feature(
        index, None, float(plain.mean()), _spread(plain), role, size, gain, seen, logged=logged
    )
    return feature.guarded() if logged else feature


def learn_outputs(
    wanted: np.ndarray, activation: object, classes: bool, scale: bool
) -> list[Output]:
    """Each output's scaling: standardised, or stretched over a bounded activation's range."""
    outputs = []
    for cells in wanted.T:
        low, high = (0.0, 1.0) if classes else (float(cells.min()), float(cells.max()))
        offset, factor = 0.0, 1.0
        if scale and (classes or finite_bounds(activation)):
            bottom, top = finite_bounds(activation) or (-1.0, 1.0)
            factor = (high - low) / (top - bottom) or abs(high) or 1.0
            offset = low - factor * bottom
        elif scale:
            offset, factor = float(cells.mean()), _spread(cells)
        outputs.append(Output(offset, factor, (low, high)))
    return outputs


def _widened(low: float, high: float) -> tuple[float, float]:
    """The range with a tenth of its width added at each end."""
    return low - 0.1 * (high - low), high + 0.1 * (high - low)


def _skew(values: np.ndarray) -> float:
    return float(abs(np.mean(((values - values.mean()) / _spread(values)) ** 3)))


def _spread(values: np.ndarray) -> float:
    """The standard deviation, without overflow. A constant has its own size, or 1 for zero."""
    largest = np.abs(values).max()
    return float((values / largest).std() * largest if np.ptp(values) else largest or 1.0)


def root_mean_square(values: np.ndarray) -> float:
    """The typical size of the values, without overflow; 1 if all are zero."""
    return hypot(values.mean(), _spread(values)) if np.ptp(values) else _spread(values)
