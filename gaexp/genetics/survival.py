"""NSGA-II's survival step, for error against size: the best half of parents and children stays.

Deb, Pratap, Agarwal & Meyarivan (2002), "A fast and elitist multiobjective genetic algorithm".
"""

from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import kernel, part
from gaexp.genetics.ranking import rank


class Pool(NamedTuple):
    """The children and then their parents' generation, with scratch space for sorting them."""

    errors: np.ndarray
    sizes: np.ndarray
    fronts: np.ndarray  # 0 for the non-dominated, 1 for those that only they dominate, and so on
    crowding: np.ndarray
    standings: np.ndarray  # both in one number, for which lower is better
    order: np.ndarray
    numbers: np.ndarray  # scratch space
    indices: np.ndarray  # 3 rows of it

    @classmethod
    def empty(cls, count: int) -> "Pool":
        """A pool of this many individuals, none of which has a finite error yet."""
        errors, sizes, fronts, crowding, standings, numbers = np.full((6, count), np.inf)
        indices = np.zeros((3, count), np.int64)
        return cls(errors, sizes, fronts, crowding, standings, np.arange(count), numbers, indices)


@kernel
def choose_survivors(pool: Pool, errors: np.ndarray, origins: np.ndarray) -> None:
    """Fill `origins` with the survivors' places in the pool. A surviving child keeps its place.

    `errors` are the children's, whose sizes are in the pool already. Afterwards the second half of
    the pool describes the survivors, who are the next parents.
    """
    count, places = len(origins), pool.indices[0]
    for i in range(count):
        pool.errors[i] = errors[i]
    sort_into_fronts(pool)
    measure_crowding(pool)
    for i in range(2 * count):
        pool.numbers[i] = pool.fronts[i] + 1 / (2 + pool.crowding[i])
    rank(pool.numbers, pool.order, places)
    for place in range(2 * count):
        places[pool.order[place]] = place
    parent = count
    for i in range(count):
        origins[i] = i
        if places[i] >= count:
            while places[parent] >= count:
                parent += 1
            origins[i], parent = parent, parent + 1
        pool.errors[i], pool.sizes[i] = pool.errors[origins[i]], pool.sizes[origins[i]]
    for i in range(count):
        pool.errors[count + i], pool.sizes[count + i] = pool.errors[i], pool.sizes[i]
        pool.standings[count + i] = pool.numbers[origins[i]]


@kernel
def sort_into_fronts(pool: Pool) -> None:
    """Non-dominated sorting, in n log n steps. It leaves `order` by error, and then by size.

    Of two equals the earlier dominates, so copies cannot crowd out the rest, and a child can drift
    past its parent. An infinite error counts as an infinite size too.
    """
    by_size, by_error, spare = pool.indices[0], pool.indices[1], pool.indices[2]
    for i in range(len(by_size)):
        if pool.errors[i] == np.inf:
            pool.sizes[i] = np.inf
    rank(pool.sizes, by_size, spare)
    for i in range(len(by_size)):
        pool.numbers[i] = pool.errors[by_size[i]]
    rank(pool.numbers, by_error, spare)
    least_sizes, fronts = pool.numbers, 0  # of each front so far, which never fall
    for place in range(len(by_size)):
        i = pool.order[place] = by_size[by_error[place]]
        front = np.searchsorted(least_sizes[:fronts], pool.sizes[i], side="right")
        pool.fronts[i], least_sizes[front] = front, pool.sizes[i]
        fronts = max(fronts, front + 1)


@kernel
def measure_crowding(pool: Pool) -> None:
    """Each individual's crowding distance within its front, after `sort_into_fronts`."""
    members, by_front, count = pool.indices[0], pool.indices[1], len(pool.order)
    for place in range(count):
        pool.numbers[place] = pool.fronts[pool.order[place]]
    rank(pool.numbers, by_front, members)
    for place in range(count):
        members[place] = pool.order[by_front[place]]
    start = 0
    for end in range(1, count + 1):
        if end == count or pool.fronts[members[end]] != pool.fronts[members[start]]:
            front, start = members[start:end], end
            pool.crowding[front[0]] = pool.crowding[front[-1]] = np.inf
            for k in range(1, len(front) - 1):
                pool.crowding[front[k]] = _gap(pool.errors, front, k) + _gap(pool.sizes, front, k)


@part
def _gap(values: np.ndarray, front: np.ndarray, k: int) -> float:
    """The distance between the k-th member's neighbours, as a share of the front's extent."""
    return (values[front[k + 1]] - values[front[k - 1]]) / (values[front[-1]] - values[front[0]])
