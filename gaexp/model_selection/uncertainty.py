"""Measuring how sure a model is: a form from its Jacobian, and any other from held-out errors."""

from collections.abc import Callable
from dataclasses import astuple, replace

import numpy as np

from gaexp.model_selection.fitting import Fit
from gaexp.networks.model import Model
from gaexp.networks.uncertainty import Noise, StandardError, Uncertainty
from gaexp.objectives.error_sizes import floors_to_try, with_floor
from gaexp.objectives.linearisation import Linearisation
from gaexp.problems.problem import Rows
from gaexp.settings import LEAST_SQUARES

MOST_ROWS = 3000  # so many are enough to measure the noise
MOST_QUANTILES = 199
FEWEST_HELD_OUT = 5
TINY = 1e-150  # stands for a noise of 0, which cannot be divided by


@np.errstate(all="ignore")
def with_standard_errors(fit: Fit) -> Model:
    """The model of a form that is fitted to its objective's rows, with its uncertainty.

    The standard errors are the usual ones, which take the noise to be what the loss assumes.
    The intervals use the noise that the residuals show. Both hold only for least squares, so a
    form that is fitted with another loss gets neither.
    """
    (objective, weights), model = fit, fit.model
    if not (form := model.form) or objective.loss not in LEAST_SQUARES:
        return model
    linear, is_free = Linearisation(objective, weights), ~form.is_at_bound(weights)
    if not np.isfinite(linear.residuals).all():
        return model
    solution, factors = linear.solve(linear.factors, is_free), linear.factors
    degrees = len(factors) - solution.root.shape[1] / len(model.targets)
    if degrees <= 0:
        return model

    def directions(spreads: np.ndarray) -> np.ndarray:
        """A root of the sandwich covariance, if the residuals in the loss have these spreads."""
        middle = linear.triangle(factors * spreads)[:, :-1] @ solution.root
        return np.linalg.qr(middle, mode="r") @ solution.root.T * form.scales

    spreads = np.hypot.reduce(factors * linear.residuals, axis=0, initial=0) / np.sqrt(degrees)
    sizes = np.hypot.reduce(directions(spreads), axis=0, initial=0).tolist()
    errors: list[StandardError] = [
        "at_bound" if not free else size if determined and size < np.inf else "inseparable"
        for size, free, determined in zip(sizes, is_free, solution.is_determined, strict=True)
    ]
    noises = _noises_of_form(fit, is_free, solution.root.shape[1])
    deviations = np.array(list(map(Noise.deviations, noises, linear.outputs.T))).T
    found = np.nan_to_num(directions(deviations / objective.divisors), posinf=0, neginf=0)
    uncertainty = Uncertainty(noises, degrees, tuple(errors), tuple(map(tuple, found.tolist())))
    return _unless_overflowed(model, uncertainty)


def _noises_of_form(fit: Fit, is_free: np.ndarray, rank: int) -> tuple[Noise, ...]:
    """Each target's noise by restricted maximum likelihood, refitting the form to first order."""
    objective = fit.objective.but(rows=fit.objective.rows.sample(MOST_ROWS))
    linear, roots = Linearisation(objective, fit.weights), objective.buffers.row_factors[:, None]
    degrees = max(1, linear.residuals.size - rank)

    def judge(sizes: np.ndarray) -> tuple[float, np.ndarray]:
        levels = _root_mean_squares(roots * linear.residuals / sizes)
        solution = linear.solve(roots / (sizes * levels), is_free)
        variance = max(solution.error / degrees, TINY)
        spread = np.log(sizes * levels).sum() + solution.log_determinant
        return -degrees * np.log(variance) / 2 - spread, levels * np.sqrt(variance)

    return _likely_noises(fit.model, objective.rows, linear.outputs, judge)


@np.errstate(all="ignore")
def with_held_out_errors(model: Model, rows: Rows, outputs: np.ndarray) -> Model:
    """The model, with the noise of these outputs for rows that they were not fitted to."""
    known = np.isfinite(outputs).all(axis=1)
    if model.classes or known.sum() < FEWEST_HELD_OUT:
        return model
    rows, outputs = rows[known], outputs[known]
    misses = np.abs(rows.y - outputs)

    def judge(sizes: np.ndarray) -> tuple[float, np.ndarray]:
        levels = _root_mean_squares(misses / sizes)
        return -np.log(sizes * levels).sum(), levels

    levels = np.linspace(0, 1, min(len(rows), MOST_QUANTILES) + 2)[1:-1]
    noises = []
    for k, noise in enumerate(_likely_noises(model, rows, outputs, judge)):
        scores = misses[:, k] / noise.deviations(outputs[:, k])
        quantiles = np.quantile(scores, levels, method="weibull")
        noises.append(replace(noise, quantiles=tuple(quantiles.tolist())))
    return _unless_overflowed(model, Uncertainty(tuple(noises), float(len(rows))))


def _unless_overflowed(model: Model, uncertainty: Uncertainty) -> Model:
    numbers = [np.hstack(astuple(noise)) for noise in uncertainty.noises]
    return replace(model, uncertainty=uncertainty) if np.isfinite(numbers).all() else model


def _likely_noises(
    model: Model,
    rows: Rows,
    predicted: np.ndarray,
    judge: Callable[[np.ndarray], tuple[float, np.ndarray]],
) -> tuple[Noise, ...]:
    """Constant noise if no growing noise is likelier, and otherwise the mean of all by likelihood.

    With few rows, the likeliest alone would be too narrow. `judge` takes the errors' relative
    sizes, and gives the log-likelihood and each target's factor.
    """
    at_zero, floors = np.zeros((1, len(model.targets))), floors_to_try(rows.y)
    constant = with_floor(at_zero, 1, model)
    likelihood, levels = judge(np.broadcast_to(constant, predicted.shape))
    likelihoods, noises = [likelihood], [(levels * constant[0], 0 * levels)]
    for floor in floors:
        likelihood, levels = judge(with_floor(predicted, floor, model))
        likelihoods.append(likelihood)
        noises.append((levels * with_floor(at_zero, floor, model)[0], levels))
    odds = np.exp(np.array(likelihoods) - max(likelihoods))
    odds[1:] *= (odds[0] < 1) / len(floors)
    weighted = np.sqrt(odds / odds.sum())[:, None, None] * noises
    return tuple(map(Noise, *np.hypot.reduce(weighted, axis=0).tolist()))


def _root_mean_squares(values: np.ndarray) -> np.ndarray:
    return np.maximum(np.hypot.reduce(values, axis=0, initial=0) / np.sqrt(len(values)), TINY)
