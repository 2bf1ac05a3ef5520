import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import cli, plan
from matplotlib.mathtext import MathTextParser
from sample_models import (
    AWKWARD_NAMES,
    HIDDEN_LAYERS,
    as_columns,
    evaluated,
    law,
    model_of,
    random_model,
    saved,
    typed,
    units,
)
from scipy.special import expit, softmax

from gaexp.exports.formula import as_latex, as_text, short_text, stored_text
from gaexp.networks import algebra
from gaexp.networks.expression import WeightedSum, number
from gaexp.problems.problem import Column, Rows


def assert_formula_is_model(model, x, **functions):
    values = evaluated(as_text(model), as_columns(model, x), **functions)
    expected, names = model.outputs(x), [target.name for target in model.targets]
    assert np.isfinite(expected).all()
    if model.classes:
        assert (
            values[names[0]] == np.take(model.classes, model.predict(x)[:, 0].astype(int))
        ).all()
        kind = "log_odds" if model.softmax else "score"
        names = [f"{kind}_{label}" for label in model.classes[-expected.shape[1] :]]
    found = np.column_stack([np.broadcast_to(values[name], len(x)) for name in names])
    if model.softmax:
        found = softmax(found, axis=1) if len(names) > 1 else expit(found)
    spans = np.array([np.ptp(output.seen) for output in model.scaling.outputs])
    # Random weights can put a row far outside the target's range.
    allowed = 1e-6 * spans * np.maximum(1, np.abs(expected) / spans) ** 2
    assert (np.abs(found - expected) <= allowed).all()


def numeric_model(x, y, hidden, weights, **keys):
    inputs = tuple(Column(name) for name in "uvw"[: x.shape[1]])
    return model_of(inputs, (Column("y"),), Rows(x, y), hidden, lambda _: weights, **keys)


UNSCALED = {"scale_inputs": False, "scale_targets": False}
X = np.random.default_rng(0).uniform(-1, 2, (40, 2))


@pytest.mark.parametrize(
    ("model", "text"),
    [
        (law("period", 1, {"a": 1.5}), "period = 1.0 * a**(3/2)"),
        (
            law("F", 6.674e-11, {"m1": 1, "m2": 1, "r": -2}, 1e20, 1e24),
            "F = 6.674e-11 * m1 * m2 / r**2.0",
        ),
        (law("y", 2.5e12, {"x": 1 / 3, "unused": 0}), "y = 2.5e+12 * x**(1/3)"),
        (law("y", -3, {"x": -0.37}), "y = -3.0 / x**0.37"),
        (law("y", 1, {"x": 2}, low=-4), "y = 1.0 * x**2.0"),
        (
            law("y", 2, {"x": 1.5}, low=-4),
            "y = 2.0 * abs(x)**(3/2) * cos(pi * 1.5 * (x < 0))",
        ),
        (law("lambda", 2, {"size (m)": 1, "pi": 2}), "`lambda` = 2.0 * `size (m)` * `pi`**2.0"),
    ],
)
def test_a_law_reads_as_in_a_textbook(model, text):
    assert as_text(model) == text


def test_a_law_in_latex():
    model = law("F", 6.674e-11, {"m1": 1, "m2": 1, "r_12": -2})
    latex = r"F = 6.674 \times 10^{-11} \cdot \frac{m_{1} \cdot m_{2}}{\text{r\_12}^{2}}"
    assert as_latex(model) == latex
    assert MathTextParser("path").parse(f"${latex}$").width > 0


def test_functions_in_latex():
    latex = as_latex(typed("a*sqrt(arcsin(x)) + log10(cosh(z))")[0])
    assert latex == (
        r"y = 1.3 \cdot \sqrt{\arcsin\left(x\right)} + \log_{10}\left(\cosh\left(z\right)\right)"
    )


def test_dead_units_go_and_shared_ones_get_a_line():
    hidden = [units(3, activation="tanh", weights=[[2, 0], [5, 5], [0, 0]], bias=False)]
    hidden.append(units(2, activation="relu", weights=[[1, 0, 7], [-3, 0, 7]], bias=0.5))
    model = numeric_model(X, X[:, :1], hidden, [0, 4, -2], **UNSCALED)
    assert as_text(model).splitlines() == [
        "h1 = tanh(2.0 * u)",
        "y = 4.0 * maximum(h1 + 0.5, 0) - 2.0 * maximum(-3.0 * h1 + 0.5, 0)",
    ]
    assert as_latex(model).splitlines()[:2] == [
        r"\begin{aligned}",
        r"h_{1} &= \tanh\left(2.0 \cdot u\right) \\",
    ]


@pytest.mark.parametrize("family", HIDDEN_LAYERS)
def test_the_formula_gives_the_predictions_of_random_networks(family):
    for seed in range(24):
        model, x = random_model(family, seed)
        assert_formula_is_model(model, x)
        latex = as_latex(model)
        assert latex.count("{") == latex.count("}")
        assert latex.count(r"\left") == latex.count(r"\right")


@pytest.mark.parametrize(
    "overrides",
    [
        "problem=cmos penalty=adjacent generations=100",
        "problem=iris loss=cross_entropy generations=30",
        "problem=parity network=product network.powers=signed generations=30",
        "problem=diabetes network=grouped trainer=hybrid generations=10 trainer.iterations=10",
    ],
)
def test_the_formula_gives_the_predictions_of_trained_networks(overrides):
    planned = plan(*overrides.split())
    assert_formula_is_model(planned.train().model, (planned.problem.train + planned.problem.test).x)


@pytest.mark.parametrize(("seed", "family"), list(enumerate(HIDDEN_LAYERS)))
def test_a_long_sum_prints_as_it_would_term_by_term(seed, family, monkeypatch):
    model, _ = random_model(family, seed)
    printed = set()
    for shortest in 3, math.inf:
        monkeypatch.setattr(algebra, "LONG_SUM", shortest)
        printed.add((as_text(model), as_latex(model)))
    assert len(printed) == 1


def test_a_long_sums_weights_round_as_single_numbers_do():
    weights = np.random.default_rng(0).normal(size=201) * 10.0 ** np.r_[-300:300:100j, -20:20:101j]
    for digits in 5, 7, 12, 17:
        expected = [number(weight).rounded(digits) for weight in weights]
        assert WeightedSum((), weights).rounded(digits).tolist() == expected


def test_a_large_networks_formula_is_built_only_on_request():
    hidden = [units(100, activation="tanh")] * 2
    weights = np.random.default_rng(0).normal(0, 0.1, 10_501)
    model = numeric_model(X, X[:, :1], hidden, weights)
    assert short_text(model) is None
    assert stored_text(model).startswith("# With 10,501 weights the formula is not stored.")
    assert_formula_is_model(model, X)
    assert stored_text(law("y", 2, {"a": 1})) == "y = 2.0 * a\n"


def test_terms_that_nearly_cancel_get_more_digits():
    hidden = [units(2, kind="product", weights=[[0.7], [0.7 + 1e-7]])]
    x = np.linspace(1, 9, 30)[:, None]
    assert_formula_is_model(numeric_model(x, x, hidden, [0, -1e7 / 3, 1e7 / 3]), x)


def test_a_large_exponent_keeps_its_column_scaled():
    x = np.linspace(1000, 1010, 30)[:, None]
    model = numeric_model(x, x - 1000, [units(1, kind="product")], [300, 0, 1])
    assert "(u / 1004.99" in as_text(model)
    assert_formula_is_model(model, x)


def test_a_network_may_be_deeper_than_python_nests_brackets():
    hidden = [units(1, activation="tanh")] * 400
    model = numeric_model(X[:, :1], X[:, 1:], hidden, [0.001, 1.01] * 401)
    assert_formula_is_model(model, X[:, :1])


def test_an_own_activation_prints_by_name(folder):
    (folder / "wavy.py").write_text("import math\ndef wave(x):\n    return math.sin(x)\n")
    hidden = [units(1, activation={"_target_": "wavy.wave"})]
    model = saved(numeric_model(X, X[:, :1], hidden, [0, 2, 0, 1, 3], **UNSCALED), folder / "m")
    formula = cli("formula", model, "--allow-code").stdout
    assert formula == "y = 3.0 * wavy.wave(2.0 * u) + 1.0\n"
    printed = cli("predict", model, "u=0.5", "v=0", "--allow-code").stdout.split(",")[-1]
    value = evaluated(formula, {"u": 0.5}, wavy=SimpleNamespace(wave=math.sin))["y"]
    assert float(printed) == pytest.approx(value)
    assert "your own code" in cli("formula", model, "--allow-code", "--c", code=2).stderr


def test_awkward_names_stay_names(folder):
    model, x = random_model("tanh", 4, AWKWARD_NAMES)
    assert_formula_is_model(model, x)
    assert not list(folder.iterdir())
    latex = as_latex(model)
    assert r"\text{\$\{oc.env:HOME\}" in latex
    assert "<script" not in latex


def test_a_line_break_in_a_name_starts_no_line():
    model = replace(law("y", 2, {"x": 1}), inputs=(Column("a\nb"),))
    assert as_text(model) == r"y = 2.0 * `a\nb`"


def test_the_command_prints_latex(folder):
    model = saved(law("T", 1, {"a": 1.5}), folder / "kepler.json")
    assert cli("formula", model, "--latex").stdout == "T = 1.0 \\cdot a^{3/2}\n"
