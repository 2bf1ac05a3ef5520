"""Whether several terms that fit noisy rows can be trusted on other rows.

Junk terms cancel or vanish on the rows at hand, so validation cannot see them. They show on probes:
new combinations of the inputs' values, some of them a little outside the training range.
"""

import numpy as np

from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.fitting import Fit

PROBES = 1000
MARGIN = 0.1  # how far a probe's value may be moved, as a share of its column's range or of itself
LARGEST_GROWTH = 10  # of the largest target
LARGEST_EXPONENT = 15  # a steeper term fits only the few rows at one end of a column
AGREEMENT = 0.02  # fits that differ by less than this share agree, whatever the noise


def is_safe(cv: CrossValidation, candidate: Candidate) -> bool:
    """Whether the law has no wild term, does not explode on probes, and is alike in every fold."""
    cv.fitter.spend(1 + len(candidate.fits))
    law, probes = candidate.fit_to_all_rows(cv.fitter), _probes(cv)
    values = law.model.outputs(probes)
    floor = 0 if law.objective.loss == "relative" else law.objective.scales
    with np.errstate(all="ignore"):
        sizes = np.maximum(np.abs(values), floor)
        gaps = [(fit.model.outputs(probes) - values) / sizes for fit in candidate.fits]
        disagreement = np.mean(np.nan_to_num(gaps) ** 2)
    explodes = (np.abs(values) > LARGEST_GROWTH * np.abs(cv.folds.rows.y).max(axis=0)).any()
    agrees = disagreement <= max(candidate.loss, AGREEMENT**2)
    return bool(agrees and not explodes and not _has_wild_exponent(law))


def _probes(cv: CrossValidation) -> np.ndarray:
    x, rng = cv.folds.rows.x, np.random.default_rng(0)
    probes = np.take_along_axis(x, rng.integers(len(x), size=(PROBES, x.shape[1])), axis=0)
    spans = np.where([bool(column.labels) for column in cv.problem.inputs], 0, np.ptp(x, axis=0))
    reach = np.where(x.min(axis=0) > 0, np.minimum(spans, probes), spans)
    return probes + MARGIN * reach * rng.uniform(-1, 1, probes.shape)


def _has_wild_exponent(law: Fit) -> bool:
    """Whether a power is steeper than known laws are, or has a pole where its column crosses 0."""
    terms, features = (
        law.objective.network.fixing(law.weights).layers[0],
        law.objective.scaling.features,
    )
    roles = np.array([features[node].role for (node,) in terms.terms])
    exponents = terms.weights[:, 1:]
    is_steep = np.abs(exponents[:, roles != "exponential"]) > LARGEST_EXPONENT
    return bool(is_steep.any() or (exponents[:, roles == "signed"] < 0).any())
