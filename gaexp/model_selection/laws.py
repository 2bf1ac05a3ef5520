"""Candidates that are compact formulas: linear models, and sums of a few power laws.

They have no weight decay and no guard, so a true law comes out exactly and extrapolates.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.model_selection.pruning import with_fixed_weights
from gaexp.model_selection.safety import is_safe
from gaexp.model_selection.simplifying import is_exact, residuals, simplify
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.table import TableObjective
from gaexp.problems.problem import Rows

TERMS = (1, 2, 3, 4)
SEARCH_ROWS = 300  # enough to find the exponents
MOST_WEIGHTS = 60
# The share of the variance that a law may leave unexplained. Several unguarded terms could do
# anything between the rows, so they are trusted only if they explain nearly all of it.
UNEXPLAINED_BY_ONE, UNEXPLAINED_BY_SEVERAL = 0.1, 0.01
ATTEMPTS = 4


def linear_law(cv: CrossValidation, spec: NetworkSpec) -> Iterator[Candidate]:
    """A linear model without the inputs that it does not need, if there are rows enough."""
    objective = cv.objective(spec, [])
    if objective.size <= min(MOST_WEIGHTS, len(objective.rows)):
        yield _candidate(cv, "a linear model", Fit(objective, cv.fitter.curve_fit(objective)))


def power_laws(cv: CrossValidation) -> Iterator[Candidate]:
    """Sums of more and more power laws, of which only those that explain the table are given."""
    for start in logarithmic_fits(cv) if cv.loss == "relative" else ():
        fit = Fit(start.objective, cv.fitter.curve_fit(*start))
        if _unexplained(cv.fitter, fit, widest_spread=np.inf) < UNEXPLAINED_BY_ONE:
            yield _candidate(cv, "a power law", fit)
    for hidden in cv.sizes(TERMS):
        for objective in _objectives(cv, hidden):
            if objective.size > min(MOST_WEIGHTS, len(cv.folds.rows) - 1):
                return
            fit = _search(cv, objective)
            allowed = UNEXPLAINED_BY_ONE if hidden == [1] else UNEXPLAINED_BY_SEVERAL
            if _unexplained(cv.fitter, fit) < allowed:
                candidate = _candidate(cv, "a power law", fit)
                if hidden == [1] or candidate.is_exact or is_safe(cv, candidate):
                    yield candidate


def _objectives(cv: CrossValidation, hidden: list[int]) -> Iterator[TableObjective]:
    """An objective for each way in which zeros and negative numbers can enter the terms."""
    spec, problem = cv.spec, cv.problem
    numbers = problem.train.x[:, [not column.labels for column in problem.inputs]]
    has_signs = spec.powers == "positive" and (numbers <= 0).any()
    for powers in (spec.powers, "signed") if has_signs else (spec.powers,):
        objective = cv.objective(spec.but(powers=powers), hidden)
        # A power of zero jumps as its exponent passes 0, which would blind the search.
        rows, features = objective.rows, objective.scaling.features
        powered = [each.column for each in features if each.role != "exponential"]
        nonzero = rows[np.flatnonzero(rows.x[:, powered].all(axis=1))]
        if len(nonzero) >= len(rows) / 3:
            yield objective.but(rows=nonzero)


def logarithmic_fits(cv: CrossValidation) -> Iterator[Fit]:
    """One term without a constant, from a straight line through the logarithms.

    Unlike a search, this works over any number of decades.
    """
    is_plain = is_sum_of_products(cv.spec) and len(cv.problem.targets) == 1
    for objective in _objectives(cv, [1]) if is_plain and [1] in cv.sizes(TERMS) else ():
        scaling, rows = objective.scaling, objective.rows[np.flatnonzero(objective.rows.y)]
        is_free = objective.size == len(scaling.features) + 2  # the exponents, a bias and a factor
        if not (is_free and objective.size <= min(MOST_WEIGHTS, len(rows) - 1)):
            continue
        cv.fitter.spend(2)
        logs = np.column_stack(
            [np.ones(len(rows)), *(f.view(rows.x, "log") for f in scaling.features)]
        )
        intercept, *exponents = np.linalg.lstsq(logs, np.log(np.abs(rows.y[:, 0])))[0]
        network, _ = with_fixed_weights(
            objective.network, np.r_[np.full(len(exponents), np.nan), 0, np.nan]
        )
        output = replace(scaling.outputs[0], offset=0.0, scale=float(np.exp(intercept)))
        term = objective.but(network=network, scaling=replace(scaling, outputs=(output,)))
        with np.errstate(all="ignore"):
            agreement = np.nanmean(np.sign(term.outputs([*exponents, 1]) * term.wanted))
        yield Fit(term, np.array([*exponents, -1.0 if agreement < 0 else 1.0]))


def is_sum_of_products(spec: NetworkSpec) -> bool:
    """Whether the network is a sum of power laws."""
    layers = [(layer.kind, layer.activation) for layer in spec.layers]
    return layers == [("product", "linear"), ("sum", "linear")]


def _unexplained(fitter: Fitter, fit: Fit, widest_spread: float = 1.0) -> float:
    """The share of the target's variance that the fit misses.

    Under a relative loss it is the share of its logarithm's variance, up to `widest_spread`.
    """
    objective = fit.objective
    variance = 1.0
    with np.errstate(all="ignore"):
        if objective.loss == "relative":
            variance = np.log(objective.divisors).var(axis=0).clip(1e-300, widest_spread)
        return float(np.mean(residuals(fitter, fit) ** 2 / variance))


def _has_one_sign(targets: np.ndarray) -> bool:
    """Whether each target is always positive or always negative, as relative errors need."""
    return bool(targets.all() and not np.ptp(np.sign(targets), axis=0).any())


def _relative(objective: TableObjective) -> TableObjective:
    """Relative errors let the small rows count, when the target spans decades."""
    return objective.but(loss="relative") if _has_one_sign(objective.wanted) else objective


def _search(cv: CrossValidation, objective: TableObjective) -> Fit:
    """Search for the exponents. Further attempts go only to fits that are nearly laws."""
    fitter, rows = cv.fitter, objective.rows
    sample = objective.but(rows=rows[:: -(-len(rows) // SEARCH_ROWS)])
    views = [sample, _relative(sample)]
    found = []
    for attempt in range(ATTEMPTS):
        start = Fit(objective, fitter.global_fit(views[attempt % 2], (cv.seed, attempt)))
        if is_exact(fitter, start):
            return start
        found.append(fitter.curve_fit(*start))
        best = Fit(objective, fitter.best_of(objective, found))
        if is_exact(fitter, best) or (
            attempt and _unexplained(fitter, best) > 5 * UNEXPLAINED_BY_SEVERAL
        ):
            break
    return best


def _candidate(cv: CrossValidation, description: str, found: Fit) -> Candidate:
    """Simplify a fitted law, and judge it on the folds."""
    whole = found.objective
    # The only noise in an exact table is rounding, which is usually to significant digits.
    view = _relative(whole) if is_exact(cv.fitter, found) else whole
    simple, weights = simplify(cv.fitter, Fit(view, cv.fitter.curve_fit(view, found.weights)))
    law = Fit(simple.but(rows=cv.folds.rows, loss=whole.loss), weights)
    # Snapped exponents have seen the held-out rows, so each fold fits them afresh.
    values = simple.network.fixing(weights).table[whole.network.places]
    dropped = simple.network.table[whole.network.places] == 0
    network, kept = with_fixed_weights(whole.network, np.where(dropped, 0, np.nan))

    def fit_fold(fitter: Fitter, _: int, rows: Rows) -> Fit:
        objective = law.objective.but(network=network, rows=rows)
        return Fit(objective, fitter.curve_fit(objective, values[kept]))

    exact = is_exact(cv.fitter, law)
    candidate = cv.judge(description, whole, cv.on_each_fold(fit_fold), lambda _: law)
    return replace(candidate, is_law=True, is_exact=exact)
