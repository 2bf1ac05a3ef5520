"""Holding rows out: at random, by whole groups, or by time.

Every function returns positions of rows. Those of a split are sorted, because the adjacent
penalty depends on the order of the rows.
"""

from typing import NamedTuple

import numpy as np

from gaexp.errors import UserError
from gaexp.problems.rows import Rows, count

TIMES_TRIED = 50  # how many dividing times are compared when groups overlap in time

Split = tuple[np.ndarray, np.ndarray, np.ndarray]


class HeldOutFold(NamedTuple):
    """The fold of a cross-validation that is held out for the test."""

    number: int  # from 1
    folds: int

    @classmethod
    def of(cls, fold: int | None, folds: int | None) -> "HeldOutFold | None":
        """The fold that problem.fold and problem.folds name, or None for a single split."""
        if folds is None and fold is None:
            return None
        if folds is None or fold is None or fold > folds:
            raise UserError(
                f"There is no fold {fold} of problem.folds={folds or 'null'}. Set problem.folds to "
                "their number, and leave problem.fold out to run them all."
            )
        return cls(fold, folds)


def split(
    rows: Rows,
    stratify: bool,
    test_fraction: float,
    validation_fraction: float,
    seed: int,
    fold: HeldOutFold | None = None,
) -> Split:
    """Return the positions of the training, validation and test rows.

    The test takes a share of all rows, or else the `fold`, and validation a share of the rest.
    With both groups and an order, some rows may fit on no side.
    """
    if fold:
        rest, test = _hold_out_fold(rows, stratify, fold, seed)
        train, validation, _ = split(rows[rest], stratify, 0, validation_fraction, seed)
        return rest[train], rest[validation], test
    shares = {
        "problem.test_fraction": test_fraction,
        "problem.validation_fraction": validation_fraction,
    }
    for key, share in shares.items():
        if not 0 <= share < 1:
            raise UserError(f"{key} is {share}. It must be 0 or more, and below 1.")
    in_use = " or ".join(key for key, share in shares.items() if share)
    if rows.groups is None and rows.order is None:
        tested = round(test_fraction * len(rows))
        held_out = tested + round(validation_fraction * (len(rows) - tested))
        parts = np.split(_shuffled_rows(rows, stratify, seed), [tested, held_out])
        test, validation, train = map(np.sort, parts)
    else:
        rest, test = hold_out(rows, stratify, test_fraction, seed)
        train, validation = (
            rest[part] for part in hold_out(rows[rest], stratify, validation_fraction, seed)
        )
        if (test_fraction and not len(test)) or (validation_fraction and not len(validation)):
            raise UserError(_why_indivisible(rows, in_use))
    if len(train) < 2:
        cure = f"Add rows, or lower {in_use}." if len(rows) > len(train) else "Add rows."
        raise UserError(f"Only {len(train)} of {len(rows)} rows would be left to train on. {cure}")
    return train, validation, test


def hold_out(rows: Rows, stratify: bool, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows to train on, and about `share` of the rows to hold out.

    The rows must have groups or an order. None are held out if these allow no division.
    """
    if not share:
        kept, held = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    elif rows.order is None:
        held = _random_groups(rows, stratify, share, seed)
        kept = ~held
    elif rows.groups is None:
        held = _first_share(np.unique(-rows.order, return_inverse=True)[1], share)
        kept = ~held
    else:
        kept, held = _latest_groups(rows.groups, rows.order, share, seed)
    return np.flatnonzero(kept), np.flatnonzero(held)


def sample(rows: Rows, stratify: bool, size: int) -> np.ndarray:
    """Return a fixed random sample of the rows, with the classes in proportion if stratified."""
    return np.sort(_shuffled_rows(rows, stratify, 0)[-size:])


def shuffled_groups(rows: Rows, stratify: bool, seed: int) -> np.ndarray:
    """Return the place of each row's group in a shuffle. Without groups, each row is one."""
    if rows.groups is None:
        return np.argsort(_shuffled_rows(rows, stratify, seed))
    _, groups = np.unique(rows.groups, return_inverse=True)
    strata = np.zeros(groups.max() + 1)
    if stratify:
        # A group counts as its rarest class, which is the one that training could most easily lose.
        _, classes, sizes = np.unique(rows.y[:, 0], return_inverse=True, return_counts=True)
        commonness = np.argsort(np.argsort(sizes, kind="stable"))
        strata[:] = len(sizes)
        np.minimum.at(strata, groups, commonness[classes])
    return np.argsort(_shuffled(strata, seed))[groups]


def _hold_out_fold(
    rows: Rows, stratify: bool, fold: HeldOutFold, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that the fold may learn from, and those that it tests. None is tested twice.

    With an order this is forward chaining: time is cut into one period more than there are folds,
    and each fold tests one period on those before it.
    """
    if rows.order is None:
        tested = _even_parts(shuffled_groups(rows, stratify, seed), fold.folds) == fold.number - 1
        rest, test = np.flatnonzero(~tested), np.flatnonzero(tested)
    else:
        periods = _even_parts(np.unique(rows.order, return_inverse=True)[1], fold.folds + 1)
        past, tested = np.flatnonzero(periods <= fold.number), periods == fold.number
        share = tested.sum() / len(past)
        parts = hold_out(rows[past], stratify, share if share < 1 else 0, seed)
        rest, test = past[parts[0]], past[parts[1]]
        test = test[tested[test]]
    if not len(test) or not len(rest):
        raise UserError(
            f"{_extent(rows)}, which is too few for problem.folds={fold.folds}. Use fewer folds."
        )
    return rest, test


def _even_parts(blocks: np.ndarray, parts: int) -> np.ndarray:
    """Cut blocks 0, 1, 2 ... into stretches of about as many rows, and number each row's stretch.

    Every stretch gets a block. If there are too few for that, all rows get the number 0.
    """
    sizes, cuts = np.bincount(blocks), np.arange(1, parts)
    if len(sizes) < parts:
        return np.zeros(len(blocks), int)
    nearest = np.searchsorted(np.cumsum(sizes) - sizes / 2, cuts * len(blocks) / parts)
    starts = cuts + np.maximum.accumulate(nearest - cuts).clip(0, len(sizes) - parts)
    return np.searchsorted(starts, blocks, side="right")


def _shuffled_rows(rows: Rows, stratify: bool, seed: int) -> np.ndarray:
    return _shuffled(rows.y[:, 0] if stratify else np.zeros(len(rows)), seed)


def _shuffled(strata: np.ndarray, seed: int) -> np.ndarray:
    """Return a permutation in which any stretch has the strata in proportion."""
    order = np.random.default_rng(seed).permutation(len(strata))
    sizes = np.unique(strata, return_counts=True)[1]
    ranks = np.arange(1, len(strata) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # Each stratum ends at 1, and training takes the end, so none is held out whole.
    place = np.empty(len(strata))
    place[np.argsort(strata[order], kind="stable")] = ranks / np.repeat(sizes, sizes)
    return order[np.argsort(place, kind="stable")]


def _random_groups(rows: Rows, stratify: bool, share: float, seed: int) -> np.ndarray:
    places = shuffled_groups(rows, stratify, seed)
    sizes = np.bincount(places)
    # A group that would swamp the held-out rows goes to the end, and so to training.
    too_large = sizes > max(share * len(rows), 2 * np.median(sizes))
    return _first_share(np.argsort(np.argsort(too_large, kind="stable"))[places], share)


def _first_share(blocks: np.ndarray, share: float) -> np.ndarray:
    """Mark the rows of blocks 0, 1, 2 ... up to the boundary that is nearest to the share."""
    boundaries = np.cumsum(np.bincount(blocks))[:-1]
    if not len(boundaries):
        return np.zeros(len(blocks), bool)
    return blocks <= np.abs(boundaries - share * len(blocks)).argmin()


def _latest_groups(
    groups: np.ndarray, order: np.ndarray, share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the early rows of some groups for training, and the late rows of the others.

    A group that spans the dividing time loses its rows on the wrong side of it. We choose the
    time and the groups that leave the most rows in the wanted proportion.
    """
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffle = np.random.default_rng(seed).permutation(len(sizes))
    best, marks = (0.0, 0), (np.ones(len(groups), bool), np.zeros(len(groups), bool))
    for time in _dividing_times(groups, order):
        is_late = order >= time
        late = np.bincount(groups[is_late], minlength=len(sizes))
        latest_first = shuffle[np.argsort(-(late / sizes)[shuffle], kind="stable")]
        held = np.cumsum(late[latest_first])
        kept = (~is_late).sum() - np.cumsum((sizes - late)[latest_first])
        usable = np.minimum(held / share, kept / (1 - share))
        last = np.lexsort((held + kept, usable))[-1]
        if usable[last] and (score := (usable[last], held[last] + kept[last])) > best:
            chosen = np.isin(groups, latest_first[: last + 1])
            best, marks = score, (~chosen & ~is_late, chosen & is_late)
    return marks


def _dividing_times(groups: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return evenly spread times, and the nearest times at which a group begins."""
    by_time = np.argsort(order, kind="stable")
    times = order[by_time][np.linspace(0, len(order) - 1, TIMES_TRIED, dtype=int)]
    starts = np.sort(order[by_time][np.unique(groups[by_time], return_index=True)[1]])
    after = np.searchsorted(starts, times)
    return np.union1d(times, starts.take(np.r_[after - 1, after], mode="clip"))


def _extent(rows: Rows) -> str:
    limits = [
        f"{count(len(np.unique(values)), noun)} (problem.{key})"
        for values, noun, key in ((rows.groups, "group", "group"), (rows.order, "time", "order"))
        if values is not None
    ]
    return f"The rows have {' and '.join(limits)}" if limits else f"There are {count(len(rows))}"


def _why_indivisible(rows: Rows, shares: str) -> str:
    return (
        f"{_extent(rows)}, which is too few to hold some out and train on the rest. Choose a "
        f"column with more values, or set {shares} to 0."
    )
