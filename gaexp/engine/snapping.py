"""Fixing fitted weights at simple values, wherever that shortens the description of the rows.

A description costs n/2 · ln(squared error) for the rows, plus the formula's price. Both are in
nats, so a price is minus the logarithm of how likely that part of a formula is beforehand.
"""

from math import pi
from typing import NamedTuple

import numpy as np

from gaexp.engine.forward import Machine
from gaexp.engine.jit import kernel, part
from gaexp.engine.least_squares import (
    LeastSquares,
    Unknowns,
    descend,
    normal_equations,
    sweep,
)

# The roles of weights. Each may become zero; an exponent may also become a simple fraction, and a
# phase a multiple of a right angle.
COEFFICIENT, EXPONENT, PHASE = range(3)
FIXED, FREE, NEEDED = range(3)  # a NEEDED weight is free, and has been tried at a simple value

DENOMINATORS = 5
REAL_EXPONENT_PRICE = 6.5
MOST_LOSS = 4.5  # in nats, for a strict snap to a whole number; that is three standard errors
DISTINCT = 10
NO_PARENT = -1
STEPS, TOLERANCE = 12, 1e-2


class Snapping(NamedTuple):
    """What each of a machine's weights is, and scratch space."""

    is_strict: bool  # exponents then snap by their standard errors, and to finer fractions
    roles: np.ndarray
    savings: np.ndarray  # the price of all that goes if the weight becomes zero
    parents: np.ndarray  # the later weight without which this one has no effect, or NO_PARENT
    states: np.ndarray  # 2 × weights: the present ones, and a trial's
    trial: np.ndarray


@part
def exponent_price(exponent: float) -> float:
    """The price of an exponent. Small whole numbers are the cheapest, and then halves."""
    size = abs(exponent)
    for denominator in range(1, DENOMINATORS + 1):
        if abs(size * denominator - round(size * denominator)) < 1e-12:
            price = 1.2 * (size - 1) if denominator == 1 else 1.4 * denominator - 1.4 + size
            return min(price, REAL_EXPONENT_PRICE - 0.5)
    return REAL_EXPONENT_PRICE


@part
def _best_value(p: Snapping, j: int, stiffness: float) -> tuple[float, float]:
    """The simple value that gains most, and its gain. Moving by d costs stiffness · d²."""
    role, weight = p.roles[j], p.trial[j]
    best = round(weight / (pi / 2)) * (pi / 2) if role == PHASE else 0.0
    most = p.savings[j] - stiffness * (weight - best) ** 2
    for denominator in range(
        1, (DENOMINATORS if p.is_strict else 2) + 1 if role == EXPONENT else 0
    ):
        value = round(weight * denominator) / denominator
        gain = REAL_EXPONENT_PRICE - exponent_price(value)
        if p.is_strict:  # a fraction must also be distinct from its neighbours, to mean anything
            is_distinct = denominator <= 2 or stiffness > DISTINCT * denominator**4
            gain = MOST_LOSS - 0.4 * (denominator - 1) if is_distinct else 0.0
        gain -= stiffness * (weight - value) ** 2
        if value and gain > most:
            best, most = value, gain
    return best, most


@part
def _is_under(parents: np.ndarray, j: int, ancestor: int) -> bool:
    while j != NO_PARENT and j < ancestor:
        j = parents[j]
    return j == ancestor


@kernel
def _propose(
    s: LeastSquares, p: Snapping, free: np.ndarray, per_error: float, most: int
) -> tuple[int, int, float]:
    """Fix up to `most` weights of the trial, and move the others as the linear model says.

    Returns how many were fixed, the first of them, and the price that this saves.
    """
    covariance, states, n = s.matrices[0], p.states[1], len(free)
    for k in range(n):
        covariance[k, k] = covariance[k, k] * (1 + 1e-12) + 1e-200
    for k in range(n):
        sweep(covariance, n, k)
    first, saved = -1, 0.0
    for count in range(most):
        chosen, target, highest, saving = -1, 0.0, 0.0, 0.0
        for k in range(n):
            j, stiffness = free[k], -per_error / covariance[k, k]
            if states[j] == FREE and stiffness >= 0:
                value, gain = _best_value(p, j, stiffness)
                if gain > highest:
                    chosen, target, highest = k, value, gain
                    saving = gain + stiffness * (p.trial[j] - value) ** 2
        if chosen < 0:
            return count, first, saved
        j = free[chosen]
        shift = (target - p.trial[j]) / covariance[chosen, chosen]
        for k in range(n):
            if not target and _is_under(p.parents, free[k], j):
                states[free[k]] = FIXED
            elif states[free[k]] != FIXED:
                p.trial[free[k]] += shift * covariance[chosen, k]
        p.trial[j], states[j] = target, FIXED
        sweep(covariance, n, chosen)
        first, saved = j if first < 0 else first, saved + saving
    return most, first, saved


def snap(
    s: LeastSquares,
    m: Machine,
    u: Unknowns,
    p: Snapping,
    weights: np.ndarray,
    rows: int,
    evidence: float,
    least_error: float,
) -> float:
    """Simplify fitted weights in place, many at a time where that works. Returns the error.

    The first `rows` count as `evidence` rows, and an error below `least_error` is only rounding.
    """
    error, most = np.inf, len(weights)
    for _ in range(3 * len(weights)):
        free = p.states[0].nonzero()[0]
        error = normal_equations(s, m, weights, free, rows, s.matrices[0])
        if error == np.inf:
            break
        p.trial[:], p.states[1] = weights, p.states[0]
        count, first, saved = _propose(s, p, free, evidence / 2 / (error + least_error), most)
        if not count:
            break
        free = p.states[1].nonzero()[0]
        after = descend(s, m, u, p.trial, free, rows, STEPS, TOLERANCE)
        if evidence / 2 * np.log((after + least_error) / (error + least_error)) < saved:
            weights[:], p.states[0] = p.trial, p.states[1]
            error, most = after, 2 * count
        elif count > 1:
            most = count // 2
        else:
            p.states[0, first] = NEEDED
    return error
