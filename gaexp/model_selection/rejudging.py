"""Judging candidates by the loss that the user chose, when they were fitted with a smoother one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaexp.model_selection.candidates import BEYOND_LUCK, Candidate, simplest_good, standard_error
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.networks.model import decide
from gaexp.networks.scaling import wanted_outputs
from gaexp.objectives.losses import WORST_LOSS
from gaexp.objectives.metrics import auc_of
from gaexp.objectives.plugin_loss import PluginLoss
from gaexp.settings import ROBUST_LOSSES, ChosenLoss, Plugin

BLOCKS = 64  # of held-out rows, each of which the jackknife leaves out in turn


def cautious_choice(
    cv: CrossValidation, candidates: list[Candidate], loss: ChosenLoss
) -> Candidate:
    """The simplest candidate that is good by a loss without a gradient.

    Such a loss is noisy on held-out rows, and training on it overfits readily. So a candidate that
    is larger than the smooth loss's choice must beat that choice beyond luck.
    """
    judged = rejudged(cv, candidates, loss)
    usual = judged[candidates.index(simplest_good(candidates))]

    def is_eligible(candidate: Candidate) -> bool:
        gains = usual.losses - candidate.losses
        luck = BEYOND_LUCK * standard_error(gains, usual.groups)
        return candidate.size <= usual.size or gains.mean() > luck

    return simplest_good(list(filter(is_eligible, judged)))


def rejudged(cv: CrossValidation, candidates: list[Candidate], loss: ChosenLoss) -> list[Candidate]:
    """The candidates, with `losses` whose mean is this loss on the held-out rows."""
    found = []
    for each in candidates:
        scales = each.whole.scales
        # A formula whose structure has seen the held-out rows keeps the surcharge for that.
        plain = cv.losses(each.outputs, scales).mean()
        surcharge = each.loss / plain if plain else 1.0
        losses = surcharge * _losses(cv, each.outputs, scales, loss)
        is_by_row = loss in ROBUST_LOSSES or loss == "error_rate"  # or else by blocks of groups
        found.append(replace(each, losses=losses, groups=each.groups if is_by_row else None))
    return found


def _losses(
    cv: CrossValidation, outputs: np.ndarray, scales: np.ndarray, loss: ChosenLoss
) -> np.ndarray:
    rows = cv.folds.held_out
    wanted = wanted_outputs(cv.problem.targets, rows.y)
    if loss in ROBUST_LOSSES:
        return cv.losses(outputs, scales, with_outliers=True)
    if loss == "error_rate":
        return (decide(outputs) != rows.y)[:, 0] * (1.0 if rows.weights is None else rows.weights)
    own = PluginLoss(loss) if isinstance(loss, Plugin) else None

    def loss_on(some: np.ndarray) -> float:
        weights = None if rows.weights is None else rows.weights[some]
        if loss == "auc":
            return 1 - auc_of(outputs[some], wanted[some], weights)
        if np.isnan(outputs).any():
            return np.inf
        if own:
            return own([outputs[some]], wanted[some], weights)[0]
        return (np.abs(outputs - wanted) / scales)[some].max()

    return _pseudo_values(loss_on, np.arange(len(rows)) if cv.groups is None else cv.groups)


def _pseudo_values(loss_on: Callable[[np.ndarray], float], groups: np.ndarray) -> np.ndarray:
    """Values whose mean is the loss on all rows, and whose standard error is the jackknife's."""
    blocks = groups % (count := min(int(groups.max()) + 1, BLOCKS))
    whole = np.fmin(loss_on(blocks >= 0), WORST_LOSS)
    others = np.array([loss_on(blocks != each) if count > 1 else whole for each in range(count)])
    others = np.where(others < WORST_LOSS, others, whole)  # as when a class's one row is left out
    return whole + (count - 1) * (others.mean() - others)
