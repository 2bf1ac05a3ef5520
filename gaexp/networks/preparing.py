"""From a declared network and a problem to the wiring and the scaling that training uses."""

from gaexp.networks.building import build
from gaexp.networks.network import Network
from gaexp.networks.scaling import Scaling, learn_features, learn_outputs, wanted_outputs
from gaexp.problems.problem import Problem
from gaexp.settings import NetworkSpec


def prepare(spec: NetworkSpec, problem: Problem, loss: str) -> tuple[Network, Scaling]:
    """Build the network for this problem, and learn its scaling from the training rows."""
    rows, classes = problem.train, bool(problem.classes)
    wanted = wanted_outputs(problem.targets, rows.y)
    features = learn_features(problem.inputs, rows, spec)
    network = build(spec, len(features), wanted.shape[1], classes and loss == "squared")
    scale = spec.scale_targets and loss != "cross_entropy"
    outputs = learn_outputs(wanted, network.layers[-1].activation, classes, scale)
    return network, Scaling(tuple(features), tuple(outputs))
