"""L-BFGS (Liu and Nocedal 1989) with a backtracking line search.

It estimates the curvature from its last few steps, so an iteration costs one gradient however many
weights and outputs there are. Each trial of the line search is an iteration of its own, which lets
a descent pause and resume anywhere.
"""

from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import kernel, part
from gaexp.engine.least_squares import copy

REMEMBERED_STEPS = 10
SUFFICIENT_GAIN = 1e-4  # Armijo's share of the gain that the slope promises
SCALARS = np.dtype(
    [
        ("error", np.float64),  # at the accepted point
        ("scale", np.float64),  # the inverse curvature in directions that no step has explored
        ("pairs", np.int64),  # how many steps have been remembered since the last jog or start
    ]
)


class Memory(NamedTuple):
    """The last accepted point, and the steps that led to it. New steps overwrite the oldest."""

    point: np.ndarray
    slope: np.ndarray  # the gradient at that point
    steps: np.ndarray  # REMEMBERED_STEPS × weights
    changes: np.ndarray  # of the gradient, over each of those steps
    products: np.ndarray  # of each step and its change
    shares: np.ndarray  # scratch space for the two-loop recursion
    scalars: np.ndarray  # one SCALARS

    @classmethod
    def of(cls, size: int) -> "Memory":
        """An empty memory for so many weights."""
        memory = cls(
            point=np.zeros(size),
            slope=np.zeros(size),
            steps=np.zeros((REMEMBERED_STEPS, size)),
            changes=np.zeros((REMEMBERED_STEPS, size)),
            products=np.zeros(REMEMBERED_STEPS),
            shares=np.zeros(REMEMBERED_STEPS),
            scalars=np.zeros(1, SCALARS),
        )
        memory.forget()
        return memory

    def forget(self) -> None:
        """Treat the next point as the start of a new descent."""
        self.scalars[0] = np.inf, 0.0, 0


@kernel
def next_trial(memory: Memory, weights: np.ndarray, gradient: np.ndarray, error: float) -> None:
    """Move the weights on, or back if their error is too high. It overwrites their gradient."""
    scalars, squared_length = memory.scalars[0], _dot(gradient, gradient)
    if scalars["error"] == np.inf:
        scalars["scale"] = 1 / np.sqrt(squared_length + 1e-200)  # the first step has length 1
    else:
        promised = 0.0
        for j in range(len(weights)):
            promised += memory.slope[j] * (memory.point[j] - weights[j])
        gain = scalars["error"] - error
        if not (gain >= SUFFICIENT_GAIN * promised and squared_length < np.inf):
            lowest = promised / (2 * (promised - gain))  # of a parabola along the step
            share = min(lowest, 0.5) if lowest > 0.1 else 0.1
            for j in range(len(weights)):
                weights[j] = memory.point[j] + share * (weights[j] - memory.point[j])
            return
        _remember(memory, weights, gradient)
    scalars["error"] = error
    copy(weights, memory.point, len(weights))
    copy(gradient, memory.slope, len(weights))
    _divide_by_curvature(memory, gradient)
    _add(weights, -1.0, gradient)


@part
def _remember(memory: Memory, weights: np.ndarray, gradient: np.ndarray) -> None:
    """Store the step to these weights, if the error curves upwards along it."""
    scalars, product, squares = memory.scalars[0], 0.0, 0.0
    for j in range(len(weights)):
        change = gradient[j] - memory.slope[j]
        product += (weights[j] - memory.point[j]) * change
        squares += change * change
    if not (product > 1e-200 and squares > 1e-200):
        scalars["scale"] *= 2  # the slope did not lessen, so the step was too short
        return
    k = scalars["pairs"] % REMEMBERED_STEPS
    for j in range(len(weights)):
        memory.steps[k, j] = weights[j] - memory.point[j]
        memory.changes[k, j] = gradient[j] - memory.slope[j]
    memory.products[k], scalars["scale"] = product, product / squares
    scalars["pairs"] += 1


@part
def _divide_by_curvature(memory: Memory, vector: np.ndarray) -> None:
    """Nocedal's two-loop recursion, in place."""
    scalars = memory.scalars[0]
    end = scalars["pairs"]
    first = max(0, end - REMEMBERED_STEPS)
    for pair in range(end - 1, first - 1, -1):
        k = pair % REMEMBERED_STEPS
        memory.shares[k] = _dot(memory.steps[k], vector) / memory.products[k]
        _add(vector, -memory.shares[k], memory.changes[k])
    scale = scalars["scale"]
    for j in range(len(vector)):
        vector[j] *= scale
    for pair in range(first, end):
        k = pair % REMEMBERED_STEPS
        correction = _dot(memory.changes[k], vector) / memory.products[k]
        _add(vector, memory.shares[k] - correction, memory.steps[k])


@part
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@part
def _add(target: np.ndarray, factor: float, vector: np.ndarray) -> None:
    for j in range(len(target)):
        target[j] += factor * vector[j]
