"""A formula with named numbers as a fit, which is trained, judged and stored like any other."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from gaexp.model_selection.fitting import Fit, Fitter, OutOfBudget
from gaexp.networks.form import FittedNumber, Form
from gaexp.networks.form_layers import form_network, form_scaling
from gaexp.networks.parsing import parse, unknowns
from gaexp.objectives.linearisation import Linearisation
from gaexp.objectives.penalties import NoPenalty
from gaexp.objectives.table import TableObjective
from gaexp.settings import ROBUST_LOSSES

MOST_REFINEMENTS = 10
MOST_REWEIGHTINGS = 40  # under a robust loss, whose steps converge more slowly
STEP_LENGTHS = np.array([0, 1, 0.3, 0.03])


def formula_fit(like: TableObjective, texts: Sequence[str], values: Mapping[str, float]) -> Fit:
    """The formulas, one for each target, with these values for the names that are not columns.

    The fit has the problem, the rows, the loss and the error sizes of `like`, and no penalty.
    """
    names = unknowns(parse(texts, like.problem.inputs))
    form = Form(tuple(texts), tuple(map(FittedNumber, names)))
    return form_fit(like, form, np.array([values[name] for name in names], float))


def form_fit(like: TableObjective, form: Form, values: np.ndarray) -> Fit:
    """The form, which may have bounds, with these values in the order of its numbers."""
    form, scaling = form.scaled_for(values), form_scaling(like.problem)
    network = form_network(form, like.problem.inputs, scaling)
    objective = like.but(network=network, scaling=scaling, penalty=NoPenalty(), precision="float64")
    return Fit(objective, values / form.scales)


def refined(fitter: Fitter, fit: Fit) -> Fit:
    """A form's fit after Gauss-Newton steps by QR, which keep more digits than other methods."""
    objective, weights = fit
    form = objective.network.form
    assert form is not None
    with suppress(OutOfBudget):
        for _ in range(MOST_REWEIGHTINGS if objective.loss in ROBUST_LOSSES else MOST_REFINEMENTS):
            fitter.spend(2 + 2 * objective.output_count + len(STEP_LENGTHS))
            linear = Linearisation(objective, weights)
            step = linear.solve(linear.factors, ~form.is_at_bound(weights)).step
            trials = form.values(weights + STEP_LENGTHS[:, None] * step) / form.scales
            if not (best := objective.errors(trials).argmin()):
                break
            weights = trials[best]
    return Fit(objective, weights)
