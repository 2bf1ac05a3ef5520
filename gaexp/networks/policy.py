"""The network for a task, whose scaling comes from the task and not from rows."""

from dataclasses import replace

import numpy as np

from gaexp.engine import forward
from gaexp.engine.policies import Policy
from gaexp.engine.program import Program
from gaexp.errors import UserError
from gaexp.networks.building import build
from gaexp.networks.network import Network
from gaexp.networks.scaling import Feature, Output, Scaling, learn_outputs
from gaexp.networks.spec import NetworkSpec
from gaexp.tasks.task import Task
from gaexp.units import finite_bounds

FAR = 1e30  # stands for an infinite bound, which a model's file cannot hold


def prepare_policy(spec: NetworkSpec, task: Task) -> tuple[Network, Scaling]:
    """Build the network. Product units see an input x as exp(x), since x may be negative."""
    if spec.formulas or spec.any_family or spec.hidden == "auto":
        raise UserError(
            "network.formula and a network that is left at auto need a table. Use network=mlp, "
            "and give network.hidden its sizes."
        )
    actions = len(task.targets[0].labels)  # more than two discrete actions get an output each
    bounds = task.bounds.repeat(actions if actions > 2 else 1, axis=0)
    is_bounded = bool(np.isfinite(bounds).all()) and not task.is_discrete
    network = build(spec, len(task.inputs), len(bounds), is_bounded)
    features = tuple(
        Feature(column, None, center, spread, "exponential", 1.0, 1.0, (-FAR, FAR))
        for column, (center, spread) in enumerate(_input_scaling(spec, task).tolist())
    )
    activation = network.layers[-1].activation
    outputs = tuple(_output(each, activation, task.is_discrete, spec) for each in bounds)
    return network, Scaling(features, outputs)


def _input_scaling(spec: NetworkSpec, task: Task) -> np.ndarray:
    scaling = np.column_stack([task.centers, task.spreads])
    return scaling if spec.scale_inputs else np.tile([0.0, 1.0], (len(scaling), 1))


def _output(bounds: np.ndarray, activation: object, is_score: bool, spec: NetworkSpec) -> Output:
    """The node's range is stretched over the action's, and a number is kept within its bounds."""
    low, high = bounds.clip(-FAR, FAR).tolist()
    output = Output(0.0, 1.0, (low, high))
    if np.isfinite(bounds).all() and (spec.scale_targets or is_score):
        (output,) = learn_outputs(bounds[:, None], activation, is_score, scale=True)
        if is_score or finite_bounds(activation):
            return output
    return replace(output, clip=(low, high)) if np.isfinite(bounds).any() else output


def policy_of(program: Program, scaling: Scaling, precision: str) -> Policy:
    """Fresh working memory, with which one thread can run the network."""
    features = [scaling.features[feature] for feature, _ in program.reads]
    inputs = forward.padded(np.zeros((len(features), 1)), 1, precision)
    return Policy(
        machine=forward.machine(program, inputs, 1),
        sources=np.array([each.column for each in features], np.int64),
        centers=np.array([each.center for each in features], float),
        gains=np.array([1 / each.spread for each in features], float),
        offsets=np.array([each.offset for each in scaling.outputs]),
        scales=np.array([each.scale for each in scaling.outputs]),
    )
