"""The forward pass and the objective in plain NumPy, with complex powers; and random networks."""

import numpy as np

from gaexp.networks.spec import LayerSpec
from gaexp.problems.problem import Column, Problem, Rows

ACTIVATIONS = {
    "linear": lambda x: x,
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "relu": lambda x: np.maximum(x, 0),
    "step": lambda x: (x > 0) * 1.0,
}


def outputs(task, weights):
    """Rows × outputs, in the targets' units, before any clipping of the outputs."""
    return network_outputs(task.network.fixing(weights), task.scaling, task.rows.x)


def predictions(model, x):
    values = network_outputs(model.network.fixing(model.weights), model.scaling, x)
    bounds = [output.clip or (-np.inf, np.inf) for output in model.scaling.outputs]
    return np.clip(values, *np.transpose(bounds))


def network_outputs(network, scaling, x):
    plain, logs = [], []
    for feature in scaling.features:
        cells = x[:, feature.column]
        if feature.label is not None:
            cells = 1.0 * (cells == feature.label)
        if feature.clip:
            cells = np.minimum(np.maximum(cells, feature.clip[0]), feature.clip[1])
        plain.append(
            ((np.log(cells) if feature.logged else cells) - feature.center) / feature.spread
        )
        if feature.role == "exponential":
            logs.append(plain[-1] + 0j)
        else:
            logs.append(feature.gain * np.log(cells / feature.size + 0j))
    for layer in network.layers:
        if layer.kind == "product":
            exponents = layer.weights[:, 1:] @ np.array([logs[node] for (node,) in layer.terms])
            values = np.exp(exponents).real
        else:
            terms = [np.prod([plain[node] for node in term], axis=0) for term in layer.terms]
            values = layer.weights @ np.array([np.ones(len(x)), *terms])
        values = ACTIVATIONS[layer.activation](values)
        plain += list(values)
        with np.errstate(divide="ignore"):
            logs += list(np.log(values + 0j))
    return np.array(
        [o.offset + o.scale * v for o, v in zip(scaling.outputs, values, strict=True)]
    ).T


def error(task, weights):
    calculated, wanted = outputs(task, weights), task.wanted
    counts = np.ones(len(wanted)) if task.rows.weights is None else task.rows.weights
    if task.loss == "relative":
        return np.sum(counts @ (calculated / wanted - 1) ** 2)
    if task.loss == "squared":
        scales = np.array([output.scale for output in task.scaling.outputs])
        return np.mean(scales**2) * np.sum(counts @ ((calculated - wanted) / scales) ** 2)
    if wanted.shape[1] == 1:
        calculated = np.c_[0 * calculated, calculated]
    chosen = calculated[np.arange(len(wanted)), task.rows.y[:, 0].astype(int)]
    return 2 * counts @ (np.logaddexp.reduce(calculated, axis=1) - chosen)


def objective(task, weights):
    penalty, total = task.penalty, error(task, weights)
    if penalty.kind == "weight_decay":
        return total + penalty.strength * task.error_unit * np.sum(
            weights[task.network.positions[:, 2] > 0] ** 2
        )
    if penalty.kind == "adjacent":
        steps, wanted = (
            np.abs(np.diff(each / task.scales, axis=0))
            for each in (outputs(task, weights), task.wanted)
        )
        differs = wanted > 0
        closeness = 1 / (steps[differs] + penalty.epsilon) - 1 / wanted[differs]
        return total + penalty.strength * task.error_unit * np.maximum(closeness, 0).sum()
    return total


def random_problem(rng, classes=0):
    """One positive column, and the others of both signs."""
    count, inputs, targets = (
        rng.choice([4, 9, 63, 150, 700]),
        rng.integers(2, 5),
        rng.integers(1, 4),
    )
    x = (
        rng.uniform(0.5, 2, (count, inputs))
        * np.c_[np.ones(count), rng.choice([-1, 1], (count, inputs - 1))]
    )
    if classes:
        y, columns = (
            np.arange(count)[:, None] % float(classes),
            (Column("y", tuple("abcd"[:classes])),),
        )
    else:
        y, columns = (
            rng.uniform(1, 9, (count, targets)),
            tuple(Column(f"y{k}") for k in range(targets)),
        )
    rows = Rows(x, y)
    return Problem(tuple(Column(f"x{i}") for i in range(inputs)), columns, rows, rows[:0], rows[:0])


def random_layers(rng, activations):
    """Layers of every kind, with skip connections and some fixed biases."""
    layers, names, zero_free = [], ["inputs"], ["inputs"]
    for depth in range(rng.integers(1, 4)):
        kind, activation = (
            str(rng.choice(["sum", "product", "sigma_pi"])),
            str(rng.choice(activations)),
        )
        # Powers of a node that can be near zero are too ill-conditioned to compare.
        pool = zero_free if kind == "product" else names
        sources = list(dict.fromkeys([pool[-1], str(rng.choice(pool))]))
        bias = [True, False, 0.5][rng.integers(3)]
        layers.append(
            LayerSpec(
                name=f"l{depth}",
                kind=kind,
                units=[int(rng.integers(1, 8))],
                sources=sources,
                activation=activation,
                bias=bias,
            )
        )
        names.append(f"l{depth}")
        zero_free += [f"l{depth}"] if activation == "sigmoid" else []
    return [*layers, LayerSpec(name="output", units="outputs", sources=[names[-1], "inputs[0]"])]
