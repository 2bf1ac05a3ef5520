"""Candidate models, and the rule that picks one of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.networks.model import Model
from gaexp.objectives.table import TableObjective

BEYOND_LUCK = 3  # in standard errors
FEW_ROWS = 16  # below this, one candidate can halve the error of another by luck


@dataclass(frozen=True, eq=False)
class Candidate:
    """A network that has been fitted to each fold, and judged on the rows that each held out."""

    description: str
    whole: TableObjective  # its network before any weight was pruned or snapped
    fits: list[Fit]  # one for each fold
    fit_to_all_rows: Callable[[Fitter], Fit]
    outputs: np.ndarray  # on the held-out rows
    losses: np.ndarray  # of each of those rows
    groups: np.ndarray | None = None  # of those rows, numbered from 0, if the user gave any
    is_law: bool = False  # it is a short formula, which extrapolates
    is_exact: bool = False  # it reproduces every row
    is_established: bool = False  # it is a formula that leaves only noise; see Standing
    model: Model | None = None  # fitted to all rows, if that has been done already

    @property
    def loss(self) -> float:
        """The mean loss on the held-out rows."""
        return float(self.losses.mean())

    @property
    def size(self) -> float:
        """The number of weights, as a mean over the folds."""
        return float(np.mean([fit.objective.network.weight_count for fit in self.fits]))


def simplest_good(candidates: list[Candidate]) -> Candidate:
    """The smallest candidate whose validation error is close to the best, and a law if one is.

    For a law, close is within two standard errors. A network may use the share of one standard
    error by which it is smaller than the best, so half the size may cost half a standard error.
    """
    best = min(candidates, key=lambda each: each.loss)
    independent = len(best.losses) if best.groups is None else best.groups.max() + 1

    def is_good(candidate: Candidate) -> bool:
        excess = candidate.losses - best.losses
        error = standard_error(excess, best.groups)
        if candidate.is_established:  # the best of many others beats it a little by luck
            return bool(excess.mean() <= min(BEYOND_LUCK * error, 2 * best.loss))
        allowed = 2 if candidate.is_law else 1 - candidate.size / max(best.size, candidate.size, 1)
        # A few wild rows make the standard error large, and that must not excuse a poor model.
        most = best.loss * max(0.1, (FEW_ROWS / independent) ** 2)
        return bool(excess.mean() <= min(allowed * error, most))

    good = filter(is_good, candidates)
    return min(
        good,
        key=lambda each: (not each.is_established, not each.is_law, each.size, each.loss),
    )


def standard_error(values: np.ndarray, groups: np.ndarray | None = None) -> float:
    """The standard error of the mean of these values, of which those in one group may be alike."""
    if groups is None:
        return float(values.std() / np.sqrt(len(values)))
    sums = np.bincount(groups, values - values.mean())
    return float(np.sqrt(len(sums)) * sums.std(ddof=1) / len(values))
