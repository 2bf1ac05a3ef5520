"""Whether a formula that fits the rows can be trusted between them and a little beyond.

Validation cannot tell: held-out rows lie on the same grid as the others, and seldom near a pole.
So the formula is run on probes, which are new rows without targets.
"""

from math import pi

import numpy as np

from gaexp.structure.fitting import Fitting
from gaexp.structure.genome import BRACKETS, PERIODIC, sums_in
from gaexp.structure.residuals import EXACT
from gaexp.structure.stopping import Standing
from gaexp.structure.variables import ScaledTable

PROBES = 400
MARGIN = 0.1  # how far a probe's value may be moved, as a share of its column's range or of itself
LARGEST_GROWTH = 10  # of the largest target
MOST_CANCELLATION = 20  # how many times more a sum's terms may vary than the sum does
LARGEST_ARGUMENT = 1000
ROUNDING = 1e-20  # of the variance. Terms that cancel fit this closely only if they are right
LINES = 16  # for each column, along which ripples are sought
STEPS = (-1, 0, 1, 2, 0.25, 0.62)  # on such a line: four levels, and points between the middle two
OVERSHOOT = 0.3  # between two levels, as a share of the formula's spread over the four


def shuffled_probes(x: np.ndarray, is_numeric: np.ndarray, count: int) -> np.ndarray:
    """New combinations of the columns' values, some of them a little outside their range."""
    rng = np.random.default_rng(0)
    probes = np.take_along_axis(x, rng.integers(len(x), size=(count, x.shape[1])), axis=0)
    spans = np.ptp(x, axis=0) * is_numeric
    reach = np.where(x.min(axis=0) >= 0, np.minimum(spans, probes), spans)
    return probes + MARGIN * reach * rng.uniform(-1, 1, probes.shape)


class Probes:
    """The probes for one table."""

    def __init__(self, table: ScaledTable) -> None:
        self.table, x, rng = table, table.rows.x, np.random.default_rng(0)
        numeric = sorted({each.column for each in table.variables if each.kind != "binary"})
        is_numeric = np.isin(np.arange(x.shape[1]), numeric)
        rows = rng.integers(len(x), size=PROBES)
        others = table.neighbours[rows, rng.integers(table.neighbours.shape[1], size=PROBES)]
        between = x[rows] + (x[others] - x[rows]) * rng.random((PROBES, 1)) * is_numeric
        lines = [_lines(x, column, rng) for column in numeric]
        parts = [x, between, shuffled_probes(x, is_numeric, PROBES), np.vstack([x[:0], *lines])]
        ends = np.cumsum([len(part) for part in parts]).tolist()
        self.rows, self.inside = slice(ends[0]), slice(ends[1])
        self.shuffled, self.lines = slice(*ends[1:3]), slice(*ends[2:])
        self.inputs = table.read(np.vstack(parts))

    def approve(self, fitting: Fitting, standing: Standing) -> bool:
        """Whether the formula is safe. The less it leaves to explain, the more it is trusted."""
        slots = fitting.slots(self.inputs)
        if self._ripples(fitting, slots) or self._is_a_disguised_step(fitting, slots):
            return False
        if standing.is_exact:  # then any pole is the law's own, unless it also misses outliers
            if self._misses_outliers(fitting, slots) and self._has_pole(fitting, slots):
                return False
            return standing.unexplained < ROUNDING or not self._cancels(fitting, slots)
        values, largest = slots[fitting.lowered.output], LARGEST_GROWTH * np.abs(self.table.y).max()
        # Columns may depend on each other, so a law need not hold for their other combinations.
        is_tame = standing.is_established or (np.abs(values[self.shuffled]) <= largest).all()
        return bool(
            is_tame
            and (np.abs(values[self.inside]) <= largest).all()
            and not self._has_pole(fitting, slots)
            and not self._cancels(fitting, slots)
        )

    def _misses_outliers(self, fitting: Fitting, slots: np.ndarray) -> bool:
        """Whether it misses a row that the search ignores."""
        y = self.table.y
        misses = (slots[fitting.lowered.output, self.rows] - y)[fitting.space.factors == 0]
        return not (np.abs(misses) <= EXACT * np.abs(y).max()).all()

    def _has_pole(self, fitting: Fitting, slots: np.ndarray) -> bool:
        """Whether it divides by something that changes its sign."""
        variables = self.table.variables
        divisors = [
            variable
            for _, terms in sums_in(fitting.lowered.genome)
            for term in terms
            for variable, exponent in term.powers
            if exponent < 0 and variables[variable].kind == "signed"
        ]
        divisors += [
            slot + (factor.function != BRACKETS)
            for factor, slot, _, _ in fitting.lowered.sums
            if factor and factor.exponent < 0
        ]
        values = slots[divisors, self.inside]
        return bool((values.min(axis=1) * values.max(axis=1) <= 0).any())

    def _is_a_disguised_step(self, fitting: Fitting, slots: np.ndarray) -> bool:
        """Whether a function's argument is so large that the rows cannot tell its size."""
        return any(
            np.median(np.abs(slots[slot, self.rows])) > LARGEST_ARGUMENT
            for factor, slot, _, _ in fitting.lowered.sums
            if factor and factor.function not in (BRACKETS, "log")
        )

    def _cancels(self, fitting: Fitting, slots: np.ndarray) -> bool:
        for _, _, sources, bias in fitting.lowered.sums:
            if len(sources) > 1:
                coefficients = fitting.weights[bias + 1 : bias + 1 + len(sources), None]
                terms = coefficients * slots[sources, self.rows]
                if terms.std(axis=1).sum() > MOST_CANCELLATION * terms.sum(axis=0).std():
                    return True
        return False

    def _ripples(self, fitting: Fitting, slots: np.ndarray) -> bool:
        """Whether it swings between two neighbouring values of a column, where no row can see."""
        along = slots[:, self.lines].reshape(len(slots), -1, len(STEPS))
        for factor, slot, _, _ in fitting.lowered.sums:
            if factor and factor.function in PERIODIC:
                turns = np.abs(along[slot, :, 2] - along[slot, :, 1])
                if np.sum(turns > pi) > LINES / 4:
                    return True
        values = along[fitting.lowered.output]
        middle, between = values[:, 1:3], values[:, 4:]
        room = OVERSHOOT * np.ptp(values[:, :4], axis=1) + 1e-3 * np.ptp(self.table.y)
        above, below = (
            between.max(axis=1) - middle.max(axis=1),
            middle.min(axis=1) - between.min(axis=1),
        )
        return bool(np.sum(np.maximum(above, below) > room) > LINES / 8)


def _lines(x: np.ndarray, column: int, rng: np.random.Generator) -> np.ndarray:
    """Copies of some rows, in which this column takes the STEPS around its own level."""
    rows, levels = x[rng.integers(len(x), size=LINES)], np.unique(x[:, column])
    places = np.searchsorted(levels, rows[:, column]).clip(max=len(levels) - 2)[:, None] + STEPS
    lines = np.repeat(rows, len(STEPS), axis=0)
    lines[:, column] = np.interp(places.ravel(), np.arange(len(levels)), levels)
    return lines
