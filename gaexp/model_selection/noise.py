"""Noticing errors that grow with the target, as they do when a law is measured to a few percent.

Under such noise a squared loss heeds only the largest rows, and fits spurious terms to them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaexp.model_selection.candidates import Candidate, simplest_good, standard_error
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.fitting import Fit
from gaexp.model_selection.laws import UNEXPLAINED_BY_ONE, logarithmic_fits
from gaexp.objectives.error_sizes import ErrorSizes, floors_to_try, with_floor

EVIDENCE = 6  # the gain in log-likelihood from which errors count as growing
TOLERATED_ERRORS = 2.5  # in standard errors


class _Noise(NamedTuple):
    """A fit's most likely error sizes, and the log-likelihood with them and with constant ones."""

    sizes: ErrorSizes
    likelihood: float
    constant_likelihood: float


def growing_errors(cv: CrossValidation, chosen: Candidate) -> ErrorSizes | None:
    """The sizes of the errors, if the fit that describes the rows best has errors that grow."""
    noises = [_noise_of(cv, chosen.fits[0])]
    for fit in logarithmic_fits(cv):
        # Logarithms misjudge rows near zero, so the fit is corrected with the sizes that it finds.
        objective = fit.objective.but(loss="relative", error_sizes=_noise_of(cv, fit).sizes)
        noises.append(_noise_of(cv, Fit(objective, cv.fitter.curve_fit(objective, fit.weights))))
    best = max(noises, key=lambda noise: noise.likelihood)
    constant = max(noise.constant_likelihood for noise in noises)
    return best.sizes if best.likelihood > constant + EVIDENCE else None


def _noise_of(cv: CrossValidation, fit: Fit) -> _Noise:
    cv.fitter.spend(1)
    rows, model = cv.folds.rows, fit.model
    predicted = np.nan_to_num(model.outputs(rows.x))
    weights = np.ones((len(rows), 1)) if rows.weights is None else rows.weights[:, None]

    def likelihood(sizes: np.ndarray) -> float:
        """The log-likelihood of Gaussian errors in proportion to these sizes, up to a constant."""
        with np.errstate(all="ignore"):
            variances = np.mean(weights * ((predicted - rows.y) / sizes) ** 2, axis=0)
            found = -len(rows) * np.log(variances).sum() / 2 - np.log(sizes).sum()
        return -np.inf if np.isnan(found) else float(found)

    floors = floors_to_try(rows.y)
    likelihoods = [likelihood(with_floor(predicted, floor, model)) for floor in floors]
    best = int(np.argmax(likelihoods))
    constant = likelihood(with_floor(np.zeros_like(predicted), 1, model))
    return _Noise(ErrorSizes(model, float(floors[best])), likelihoods[best], constant)


def better_law(
    relative: CrossValidation, laws: list[Candidate], others: list[Candidate]
) -> Candidate | None:
    """The best of these laws, fitted to relative errors, if it beats the `others`.

    Those were fitted to squared errors, and the law must not be clearly worse by that measure.
    """
    if not laws:
        return None
    law, best = simplest_good(laws), min(others, key=lambda each: each.loss)
    scales = best.whole.scales
    rejudged = [replace(each, losses=relative.losses(each.outputs, scales)) for each in others]
    squared = replace(relative, loss="squared", error_sizes=None)
    excess = squared.losses(law.outputs, scales) - best.losses
    is_close = excess.mean() <= TOLERATED_ERRORS * standard_error(excess, best.groups)
    sizes = law.whole.divisors
    explains = law.loss < UNEXPLAINED_BY_ONE * np.log(sizes).var(axis=0).sum()
    return law if is_close and explains and simplest_good([law, *rejudged]).is_law else None
