"""Giving a chosen model back its intercepts, before it is trained on another loss.

Least squares may have dropped an intercept, but a worst-case or quantile loss depends on it.
"""

from dataclasses import replace

import numpy as np

from gaexp.model_selection.fitting import Fit
from gaexp.networks.expression import Sum
from gaexp.networks.form import FittedNumber, Form
from gaexp.networks.form_layers import form_network
from gaexp.networks.parsing import Unknown
from gaexp.networks.spelling import unused_names


def with_intercepts(fit: Fit) -> Fit:
    """The same predictions, from a model in which a free number is added to each output."""
    network = fit.objective.network
    if network.form:
        return _form_with_intercepts(fit, network.form)
    *inner, last = network.layers
    if last.kind != "sum":
        return fit
    weights = last.weights.copy()
    weights[:, 0] = np.nan
    freed = replace(network, layers=(*inner, replace(last, weights=weights)))
    return Fit(fit.objective.but(network=freed), network.fixing(fit.weights).table[freed.places])


def _form_with_intercepts(fit: Fit, form: Form) -> Fit:
    objective, problem = fit.objective, fit.objective.problem
    names = unused_names([*form.names, *(each.name for each in problem.inputs + problem.targets)])
    texts, added = list(form.texts), []
    for k, root in enumerate(form.expressions(problem.inputs)):
        terms = root.parts if isinstance(root, Sum) else (root,)
        if not any(isinstance(term, Unknown) for term in terms):
            added.append(FittedNumber(next(names), float(objective.scales[k])))
            texts[k] += f" + {added[-1].name}"
    longer = Form(tuple(texts), (*form.numbers, *added))
    network = form_network(longer, problem.inputs, objective.scaling)
    return Fit(objective.but(network=network), np.r_[fit.weights, np.zeros(len(added))])
