"""From a declared network and a problem to the wiring and the scaling that training uses."""

from dataclasses import replace

from gaexp.networks.building import build
from gaexp.networks.fixed_weights import in_users_units
from gaexp.networks.form_layers import form_network, form_scaling
from gaexp.networks.network import Network
from gaexp.networks.scaling import Scaling, learn_features, learn_outputs, wanted_outputs
from gaexp.networks.spec import NetworkSpec
from gaexp.networks.typed_form import typed_form
from gaexp.networks.typical import tamed
from gaexp.problems.problem import Problem
from gaexp.settings import ROBUST_LOSSES
from gaexp.units import UNIT_KINDS, finite_bounds


def prepare(spec: NetworkSpec, problem: Problem, loss: str) -> tuple[Network, Scaling]:
    """Build the network for this problem, and learn its scaling from the training rows."""
    if spec.formulas:
        scaling = form_scaling(problem)
        return form_network(typed_form(spec, problem), problem.inputs, scaling), scaling
    rows, classes, has_form = problem.train, bool(problem.classes), prescribes_form(spec)
    wanted = wanted_outputs(problem.targets, rows.y)
    features = learn_features(problem.inputs, rows, spec, may_log=not has_form)
    network = build(spec, len(features), wanted.shape[1], classes and loss == "squared")
    scale = spec.scale_targets and loss != "cross_entropy"
    activation = network.layers[-1].activation
    outputs = learn_outputs(wanted, activation, classes, scale)
    if loss in ROBUST_LOSSES and not finite_bounds(activation):  # outliers must not set the scale
        typical = zip(
            learn_outputs(tamed(wanted), activation, classes, scale), outputs, strict=True
        )
        outputs = [replace(output, seen=plain.seen) for output, plain in typical]
    scaling = Scaling(tuple(features), tuple(outputs))
    if has_form:
        return in_users_units(network, scaling, spec, None if classes else wanted)
    return network, scaling


def prescribes_form(spec: NetworkSpec) -> bool:
    """Whether the user has fixed a weight or a bias, or left a bias out."""
    ends_in_product = UNIT_KINDS[spec.layers[-1].kind].combines_by == "product"
    return ends_in_product or any(
        layer.weights is not None
        or (layer.bias is not True and UNIT_KINDS[layer.kind].combines_by == "sum")
        for layer in spec.layers
    )
