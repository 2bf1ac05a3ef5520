"""Models with known or random weights, and a way to evaluate their printed formulas."""

import re
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime

from gaexp.model_selection.forms import formula_fit
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.networks.preparing import prepare
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.penalties import NoPenalty
from gaexp.objectives.table import TableObjective
from gaexp.problems.problem import Column, Problem, Rows

AWKWARD_NAMES = [
    "<script>alert(1)</script>",
    "=1+1",
    "${oc.env:HOME}",
    "lambda",
    "np",
    "'\"\"\"]); open('ran', 'w') #\\",
    "a`b",
    "exp",
    "h1",
    "node0",
    "prediction",
    "µ",
    "μ",
]


def units(count, **keys):
    return {"units": [count], **keys}


PRODUCTS = units(3, kind="product")
HIDDEN_LAYERS = {
    "linear": [],
    "tanh": [units(3, activation="tanh")],
    "deep": [units(3, activation=name) for name in ("sigmoid", "linear", "relu", "tanh")],
    "step": [units(4, activation="step")],
    "product": [PRODUCTS],
    "sigma_pi": [units(2, kind="sigma_pi", order=3, activation="tanh"), units(2, kind="sigma_pi")],
    "skip": [PRODUCTS, units(2, sources=["inputs", "layer0"], activation="sigmoid")],
    "product_of_signed": [units(3, activation="tanh"), PRODUCTS],
    "product_of_products": [PRODUCTS, units(2), units(2, kind="product", activation="tanh")],
    "product_of_zeros": [
        units(3, activation="relu"),
        units(2, kind="product", activation="tanh", weights=[[0.5, 2, 0], [1, 0, 0.01]]),
    ],
    "wide": [units(22, activation="tanh"), units(2, activation="sigmoid")],  # it has long sums
    "ratio": [
        units(2),
        units(1, kind="product", sources=["inputs[0]", "layer0"], weights=[1.0, 2.0, -1.0]),
    ],
    "formula": [
        units(2, activation="arctan"),
        units(1, kind="sigma_pi", order=2, activation="cosh"),
        units(1, sources=["layer0"], activation="sin"),
        units(1, activation="exp"),
        units(1, kind="sigma_pi", order=2, sources=["layer1", "layer2", "layer3"]),
    ],
}
FORMULA_FUNCTIONS = {
    name: getattr(np, name)
    for name in (
        *("abs", "reciprocal", "sqrt", "exp", "log"),
        *("sin", "cos", "arcsin", "arctan", "sinh", "cosh"),
    )
}
FORMS = [
    "a*exp(-x**2) - x**2",
    "-x**2*z + a",
    "a*2**-x - z**x**2",
    "a/(exp(900*x) - 1) + sigmoid(-900*z)",
    "tan(a*x) - arccos(x) + log10(z)",
    "sqrt(x - z/9)*(colour == 'red')/a + (x > 0.5)",
    "a*pi",
    "exp(colour == 'red') + max(a, log(x))",
    "(colour == 'red') + ((colour == 'red') - a*x)",
]
TARGETS = {
    "number": (Column("y"),),
    "numbers": (Column("y"), Column("z (m)")),
    "two": (Column("y", ("no", "yes")),),
    "three": (Column("y", ("a", "it's", "c d")),),
}


def spec_of(layers, **keys):
    """A network's settings. A layer without a name is called layer0, layer1 and so on."""
    return NetworkSpec.model_validate(
        {
            "layers": [{"name": f"layer{i}"} | layer for i, layer in enumerate(layers)],
            "weight_range": 16,
            "exponent_range": 2,
            "scale_inputs": True,
            "scale_targets": True,
            "powers": "positive",
            "standard_logs": False,
        }
        | keys
    )


def model_of(inputs, targets, rows, hidden, weights, softmax=False, last=None, **keys):
    """Scaled as in training. `weights` gives the free ones for a network."""
    spec = spec_of([*hidden, {"units": "outputs"} | (last or {})], **keys)
    problem = Problem(inputs, targets, rows, rows[:0], rows[:0])
    network, scaling = prepare(spec, problem, "cross_entropy" if softmax else "squared")
    return Model(inputs, targets, network, np.array(weights(network), float), scaling, softmax)


def law(target, coefficient, exponents, low=1.0, high=9.0):
    """target = coefficient · Π name^exponent, behind the usual scaling, as if fitted exactly."""
    x = np.random.default_rng(0).uniform(low, high, (50, len(exponents)))
    powers = [float(each) for each in exponents.values()]
    rows = Rows(x, coefficient * np.prod(np.abs(x) ** powers, axis=1, keepdims=True))
    hidden = [units(1, kind="product")]
    inputs = tuple(map(Column, exponents))
    model = model_of(inputs, (Column(target),), rows, hidden, lambda _: [0, 0], powers="signed")
    (output,), sizes = model.scaling.outputs, [each.size for each in model.scaling.features]
    weights = np.array([-output.offset, coefficient * np.prod(np.power(sizes, powers))])
    network = model.network.fixing(np.r_[powers, np.nan, np.nan])
    return replace(model, network=network, weights=weights / output.scale)


def unscaled(hidden, names="x"):
    """y is the sum of the last units. Every weight is fixed, and applies to the raw columns."""
    x = np.random.default_rng(0).uniform(0.1, 0.4, (20, len(names)))
    keys = {"last": {"bias": False}, "scale_inputs": False, "scale_targets": False}
    inputs, rows = tuple(map(Column, names)), Rows(x, x[:, :1])
    return model_of(inputs, (Column("y"),), rows, hidden, lambda n: [1] * n.free_count, **keys)


def unit(activation, *weights, bias=False, **keys):
    return units(1, activation=activation, weights=[list(weights)], bias=bias, **keys)


def typed(text):
    """The model of a form in x, z and colour with a = 1.3, and rows inside and outside its data."""
    rng = np.random.default_rng(0)
    x = np.c_[rng.uniform(0.2, 0.9, (12, 2)), rng.integers(2, size=12)]
    inputs, rows = (Column("x"), Column("z"), Column("colour", ("red", "blue"))), Rows(x, x[:, :1])
    problem = Problem(inputs, (Column("y"),), rows, rows[:0], rows[:0])
    spec = spec_of([{"units": "outputs"}])
    objective = TableObjective.of(problem, spec, "squared", NoPenalty(), "float64")
    outside = [[-0.7, 2, 0], [2, -3, 1], [1.5, -0.4, 0], [-1, 5, 1], [1, 0, 0]]
    return formula_fit(objective, [text], {"a": 1.3}).model, np.vstack([x, outside])


def random_model(family, seed, names=("mass", "tilt", "colour", "time (s)")):
    """A model and rows for it. The seed also cycles through targets, scalings and guards."""
    rng, n = np.random.default_rng(seed), 60
    kinds = [
        (rng.lognormal(3, 1, n), ()),
        (rng.normal(0.5, 2, n), ()),
        (rng.integers(0, 3, n), ("red", 'a "b", c', "4", "held out")),
        (rng.normal(1.7e9, 1e3, n), ()),
    ]
    x = np.column_stack([kinds[i % 4][0] for i in range(len(names))])
    inputs = tuple(Column(name, kinds[i % 4][1]) for i, name in enumerate(names))
    targets = list(TARGETS.values())[seed % 4]
    classes = len(targets[0].labels)
    y = rng.integers(0, classes, (n, 1)) if classes else rng.normal(50, 10, (n, len(targets)))
    softmax = bool(classes) and seed % 8 < 4
    model = model_of(
        inputs,
        targets,
        Rows(x, y),
        HIDDEN_LAYERS[family],
        lambda network: (
            rng.normal(0, 0.7, network.free_count) * (rng.random(network.free_count) > 0.15)
        ),
        softmax,
        powers=("positive", "signed", "none")[seed % 3],
        standard_logs=seed % 5 == 0,
    )
    if seed % 7 in (1, 3, 4):
        model = replace(model, scaling=model.scaling.guarded(outputs=not softmax))
        x[:5, 1] *= 5
    return model, x


def with_bad_rows(x):
    """For random_model: a gap, an infinity, a negative mass, and two kinds of unseen label."""
    bad = x[:5].copy()
    bad[range(5), [1, 0, 0, 2, 2]] = np.nan, np.inf, -1, 3, np.nan
    return np.vstack([x, bad])


def far_rows(model, x, seed):
    """The rows, and copies with cells that are zero, negative, or up to 300 decades away."""
    rng = np.random.default_rng(seed)
    far = x[rng.integers(len(x), size=300)]
    sign, decades = rng.choice([1, 1, -1], far.shape), rng.uniform(-1, 1, far.shape)
    factors = [0, -1, 3 * decades, sign * 10 ** (4 * decades), sign * 10 ** (298 * decades)]
    changed = (rng.random(far.shape) < 0.4) & [not column.labels for column in model.inputs]
    factor = np.choose(rng.integers(len(factors), size=far.shape), factors)
    return np.vstack([x, np.where(changed, far * factor + 0.0, far)])


def with_labels(model, labels):
    """The model with these in place of the first labels of each text column, and of its classes."""

    def renamed(column):
        return replace(
            column, labels=(*labels, *column.labels[len(labels) :])[: len(column.labels)]
        )

    inputs, targets = (tuple(map(renamed, each)) for each in (model.inputs, model.targets))
    return replace(model, inputs=inputs, targets=targets)


def as_columns(model, x):
    """The rows as users hold them: by name, with labels as text."""
    return {
        column.name: np.array(["?" if np.isnan(i) else column.labels[int(i)] for i in cells])
        if column.labels
        else cells
        for column, cells in zip(model.inputs, x.T, strict=True)
    }


def evaluated(formula, columns, **functions):
    """Every line's value by name, from running the formula as Python with NumPy's names."""

    def variable(quoted):
        return f"variables[{quoted[1].replace('``', '`')!r}]"

    lines = re.sub(r"`((?:[^`]|``)*)`", variable, formula)
    plain = {name: cells for name, cells in columns.items() if f"`{name}`" not in formula}
    variables = dict(columns)
    with np.errstate(all="ignore"):
        exec(lines, vars(np) | functions | {"variables": variables}, plain)
    return variables | plain


def by_python(source, columns):
    module = {}
    exec(source, module)
    return module["outputs"](columns), module["predict"](columns)


def by_onnx(content, columns):
    onnx.checker.check_model(content, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    results = session.run(None, {each.name: columns[each.name] for each in session.get_inputs()})
    return results[-1], results[0]


def saved(model, path):
    path.write_text(model_file.dumps(model))
    return path
