"""Whether several terms that fit noisy rows can be trusted on other rows.

Spurious terms cancel or vanish on the rows at hand, so validation cannot see them. They show on
probes: new combinations of the inputs' values, some of them a little outside the training range.
"""

import numpy as np

from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.fitting import Fit
from gaexp.structure.genome import STEEPEST
from gaexp.structure.safety import LARGEST_GROWTH, shuffled_probes

PROBES = 1000
AGREEMENT = 0.02  # fits that differ by less than this share agree, whatever the noise


def is_safe(cv: CrossValidation, candidate: Candidate) -> bool:
    """Whether the law has no wild term, does not explode on probes, and is alike in every fold."""
    cv.fitter.spend(1 + len(candidate.fits))
    is_numeric = np.array([not column.labels for column in cv.problem.inputs])
    law, probes = (
        candidate.fit_to_all_rows(cv.fitter),
        shuffled_probes(cv.folds.rows.x, is_numeric, PROBES),
    )
    values = law.model.outputs(probes)
    floor = 0 if law.objective.loss == "relative" else law.objective.scales
    with np.errstate(all="ignore"):
        sizes = np.maximum(np.abs(values), floor)
        gaps = [(fit.model.outputs(probes) - values) / sizes for fit in candidate.fits]
        disagreement = np.mean(np.nan_to_num(gaps) ** 2)
    explodes = (np.abs(values) > LARGEST_GROWTH * np.abs(cv.folds.rows.y).max(axis=0)).any()
    agrees = disagreement <= max(candidate.loss, AGREEMENT**2)
    return bool(agrees and not explodes and not _has_wild_exponent(law))


def _has_wild_exponent(law: Fit) -> bool:
    """Whether a power is steeper than known laws are, or has a pole where its column crosses 0."""
    terms, features = (
        law.objective.network.fixing(law.weights).layers[0],
        law.objective.scaling.features,
    )
    roles = np.array([features[node].role for (node,) in terms.terms])
    exponents = terms.weights[:, 1:]
    is_steep = np.abs(exponents[:, roles != "exponential"]) > STEEPEST
    return bool(is_steep.any() or (exponents[:, roles == "signed"] < 0).any())
