"""Noticing errors that grow with the target, as they do when a law is measured to a few percent.

Under such noise a squared loss heeds only the largest rows, and spends junk terms on their errors.
"""

from dataclasses import replace

import numpy as np

from gaexp.model_selection.candidates import Candidate, simplest_good, standard_error
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.laws import has_one_sign

TOLERATED_ERRORS = 2.5  # in standard errors


def errors_may_grow(cv: CrossValidation, chosen: Candidate) -> bool:
    """Whether the held-out errors give any hint of growing with the target."""
    targets = cv.folds.held_out.y
    if cv.problem.classes or not has_one_sign(cv.problem.train.y) or len(targets) < 8:
        return False
    sizes, misses = np.abs(targets), np.nan_to_num(np.abs(chosen.outputs - targets), nan=np.inf)
    ranks = [each.argsort(axis=0).argsort(axis=0).ravel() for each in (sizes, misses)]
    return bool(np.corrcoef(ranks)[0, 1] > 1 / np.sqrt(len(targets)))  # one standard error


def law_with_relative_errors(
    cv: CrossValidation, laws: list[Candidate], others: list[Candidate]
) -> Candidate | None:
    """The best of these laws, fitted to relative errors, if it describes the table best.

    The `others` were fitted to squared errors. The law must make the held-out rows more likely than
    any of them does, and must not be clearly worse by their own measure.
    """
    if not laws:
        return None
    law, best = simplest_good(laws), min(others, key=lambda each: each.loss)
    scales, targets = best.whole.scales, cv.folds.held_out.y
    # With Gaussian noise, this is each model's negative log-likelihood for one value.
    relative = np.log(law.loss + 1e-300) / 2 + np.mean(np.log(np.abs(targets) / scales))
    constant = np.log(best.loss + 1e-300) / 2
    rejudged = [replace(each, losses=cv.losses("relative", each.outputs, 1.0)) for each in others]
    excess = cv.losses("squared", law.outputs, scales) - best.losses
    is_best = (
        relative < constant
        and simplest_good([law, *rejudged]).is_law
        and excess.mean() <= TOLERATED_ERRORS * standard_error(excess)
    )
    return law if is_best else None
