"""How columns enter a network and outputs leave it. Learned from training rows alone."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gaexp.networks.building import BOUNDS
from gaexp.problems.problem import Column, Rows
from gaexp.settings import NetworkSpec


@dataclass(frozen=True)
class Feature:
    """One input node: a numeric column, or 1 where a text column has `label`.

    Summation units see (x - center) / spread. With exponent w, a product unit sees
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

    def values(self, x: np.ndarray, clipped: bool = True) -> np.ndarray:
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
            return (values - self.center) / self.spread
        with np.errstate(all="ignore"):
            logs = np.log((np.abs(values) if self.role == "signed" else values) / self.size)
        return np.maximum(logs, -1e18) * self.gain  # finite at zero, so that 0^0 is 1


@dataclass(frozen=True)
class Output:
    """One output node. In the target's units it reads offset + scale · node."""

    offset: float
    scale: float
    seen: tuple[float, float]
    clip: tuple[float, float] | None = None


@dataclass(frozen=True)
class Scaling:
    features: tuple[Feature, ...]
    outputs: tuple[Output, ...]

    def guarded(self, outputs: bool) -> "Scaling":
        """Hold inputs, and outputs if asked, near the training range, so no new row explodes."""

        def widened(seen: tuple[float, float], logarithmic: bool) -> tuple[float, float]:
            low, high = np.log(seen) if logarithmic else seen
            ends = low - 0.1 * (high - low), high + 0.1 * (high - low)
            low, high = np.exp(ends) if logarithmic else ends
            return float(low), float(high)

        features = tuple(
            replace(each, clip=widened(each.seen, each.role == "power"))
            if each.label is None
            else each
            for each in self.features
        )
        held = tuple(replace(each, clip=widened(each.seen, False)) for each in self.outputs)
        return Scaling(features, held if outputs else self.outputs)


def wanted_outputs(targets: tuple[Column, ...], y: np.ndarray) -> np.ndarray:
    """Numeric targets as they are; two classes as one 0/1 column; more as one column each."""
    classes = len(targets[0].labels)
    return (y == np.arange(1 if classes == 2 else 0, classes)).astype(float) if classes else y


def learn_features(inputs: tuple[Column, ...], rows: Rows, spec: NetworkSpec) -> list[Feature]:
    features = []
    for index, column in enumerate(inputs):
        cells = rows.x[:, index]
        if not column.labels:
            features.append(_feature(index, None, cells, spec))
            continue
        for label in np.unique(cells).astype(int).tolist():
            features.append(Feature(index, label, 0.0, 1.0, "exponential", 1.0, 1.0, (0.0, 1.0)))
    return features


def _feature(index: int, label: int | None, cells: np.ndarray, spec: NetworkSpec) -> Feature:
    seen = float(cells.min()), float(cells.max())
    role: Literal["power", "signed", "exponential"] = "exponential"
    if spec.powers != "none" and seen[0] > 0:
        role = "power"
    elif spec.powers == "signed":
        role = "signed" if seen[0] < 0 else "power"
    if not spec.scale_inputs or not cells.any():
        return Feature(index, label, 0.0, 1.0, role, 1.0, 1.0, seen)
    logs = np.log(np.abs(cells[cells != 0]))
    gain = 1 / _spread(logs) if spec.standard_logs else 1.0
    center, size = float(cells.mean()), float(np.exp(logs.mean()))
    return Feature(index, label, center, _spread(cells), role, size, gain, seen)


def learn_outputs(wanted: np.ndarray, activation: str, classes: bool, scale: bool) -> list[Output]:
    outputs = []
    for cells in wanted.T:
        low, high = (0.0, 1.0) if classes else (float(cells.min()), float(cells.max()))
        offset, factor = 0.0, 1.0
        if scale and (classes or activation in BOUNDS):
            bottom, top = BOUNDS.get(activation, (-1.0, 1.0))
            factor = (high - low) / (top - bottom) or 1.0
            offset = low - factor * bottom
        elif scale:
            offset, factor = float(cells.mean()), _spread(cells)
        outputs.append(Output(offset, factor, (low, high)))
    return outputs


def _spread(values: np.ndarray) -> float:
    """The standard deviation, without overflow; 1 for a constant."""
    largest = np.abs(values).max()
    return float((values / largest).std() * largest) if np.ptp(values) else 1.0
