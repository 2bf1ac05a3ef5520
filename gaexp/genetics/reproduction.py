"""Copying individuals from one place in a population to another."""

import numpy as np

from gaexp.engine.jit import kernel, part


@kernel
def reproduce(
    old: np.ndarray, order: np.ndarray, parents: np.ndarray, elitism: int, new: np.ndarray
) -> None:
    """Fill `new` with copies of the elite, and then of the other parents."""
    for i in range(len(new)):
        if i < elitism:
            parents[i] = order[i]
        parent, child = old[parents[i]], new[i]
        for j in range(len(child)):
            child[j] = parent[j]


@kernel
def inherit_scores(
    old: np.ndarray,
    old_scores: np.ndarray,
    parents: np.ndarray,
    new: np.ndarray,
    scores: np.ndarray,
    changed: np.ndarray,
) -> int:
    """A child equal to its parent has its parent's scores. List and count the others."""
    count = 0
    for i in range(len(new)):
        for k in range(3):
            scores[k, i] = old_scores[k, parents[i]]
        changed[count] = i
        count += _differ(old[parents[i]], new[i])
    return count


@part
def _differ(a: np.ndarray, b: np.ndarray) -> bool:
    for start in range(0, len(a), 32):
        some_a, some_b, differences = a[start : start + 32], b[start : start + 32], 0
        for j in range(len(some_a)):
            differences += some_a[j] != some_b[j]
        if differences:
            return True
    return False


@kernel
def replace_rows(rows: np.ndarray, origins: np.ndarray, old: np.ndarray) -> None:
    """Give each row the values of its origin, which counts through `rows` and then `old`.

    A row that is replaced must be no other row's origin.
    """
    for i, origin in enumerate(origins):
        if origin != i:
            source = rows[origin] if origin < len(rows) else old[origin - len(rows)]
            for j in range(len(source)):
                rows[i, j] = source[j]
