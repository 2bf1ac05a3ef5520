"""Putting a population in order."""

import numpy as np

from gaexp.engine.jit import kernel

RUN = 64  # up to here, counting beats sorting: it vectorises and never mispredicts a branch


@kernel
def rank(errors: np.ndarray, order: np.ndarray, spare: np.ndarray) -> None:
    """A stable argsort, best first, that allocates nothing. Errors may be infinite, not NaN."""
    n = len(errors)
    for start in range(0, n, RUN):
        run = errors[start : start + RUN]
        for i in range(len(run)):
            place = start
            for j in range(len(run)):
                place += (run[j] < run[i]) | ((run[j] == run[i]) & (j < i))
            order[place] = start + i
    width = RUN
    while width < n:
        for start in range(0, n, 2 * width):
            middle, end = min(start + width, n), min(start + 2 * width, n)
            left, right = start, middle
            for place in range(start, end):
                a, b = order[min(left, n - 1)], order[min(right, n - 1)]
                take_left = (left < middle) & ((right == end) | (errors[a] <= errors[b]))
                spare[place] = a if take_left else b
                left, right = left + take_left, right + 1 - take_left
        for place in range(n):
            order[place] = spare[place]
        width *= 2
