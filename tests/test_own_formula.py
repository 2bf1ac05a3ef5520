"""network.formula: known laws without starting values, and a message for each slip."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import cli, plan, trained
from scipy.optimize import least_squares

import gaexp
from gaexp import UserError
from gaexp.cli import predict
from gaexp.config.grid import variants_for
from gaexp.networks.parsing import Syntax

QUICK = gaexp.Hybrid(generations=2, polish=1)
TABLE = "problem=csv", "problem.path=mm.csv", "problem.target=y"
EPOCH = 1.7e9


def fitted(formula, x, y, trainer=QUICK, seed=0, **keys):
    problem = gaexp.Problem.from_arrays(x, y, input_names=["x"], test_fraction=0)
    return gaexp.train(problem, gaexp.network(formula=formula, **keys), trainer, seed=seed)


@pytest.fixture
def table(folder):
    rng = np.random.default_rng(0)
    s, kind = rng.uniform(0.1, 20, 40), rng.choice(["wild", "mutant"], 40)
    columns = {"id": np.arange(1, 41), "S": s, "dose, mg": rng.uniform(1, 2, 40), "kind": kind}
    columns |= {"Temp": np.where(np.arange(40) % 4, 20 + s, np.nan), "g": 2}
    frame = pd.DataFrame(columns | {"y": 10 * s / (2 + s) + rng.normal(0, 0.05, 40)})
    frame.to_csv("mm.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("formula", "x", "numbers"),
    [
        ("b + a/(1 + (K/x)**n)", np.r_[0, np.geomspace(1e-10, 1e-7, 11)], (5, 90, 4e-9, 1.6)),
        ("a*exp(-k*x)*sin(w*x - p)", np.arange(80) / 10, (3, 0.3, 7, 2)),
        ("a*exp(-x/tau) + c", np.linspace(0, 5e-30, 20), (3e30, 1e-30, 1e30)),
        ("a/s*exp(-((x - m)/s)**2)", EPOCH + 20 * np.arange(50), (10, 40, EPOCH + 300)),
        ("a*log(x - c)", np.linspace(100, 110, 20), (2, 99.5)),
    ],
)
def test_a_law_is_found_with_its_natural_numbers(formula, x, numbers):
    names = Syntax(formula).names
    truth = dict(zip((name for name in names if name != "x"), numbers, strict=True))
    with np.errstate(divide="ignore"):
        y = eval(formula, vars(np) | truth | {"x": x})
    assert fitted(formula, x, y).model.numbers == pytest.approx(truth, rel=1e-7, abs=0)


def test_several_targets_share_a_number():
    x = np.linspace(0, 5, 20)
    y = np.c_[3 * np.exp(-0.7 * x), 2e6 * (1 - np.exp(-0.7 * x))]
    model = fitted(["y2 = b*(1 - exp(-k*x))", "y1 = a*exp(-k*x)"], x, y).model
    assert model.numbers == pytest.approx({"a": 3, "k": 0.7, "b": 2e6})


@pytest.mark.parametrize("trainer", [QUICK, gaexp.GA(generations=20, init={"selected": False})])
def test_bounds_hold_for_any_trainer(trainer):
    x = np.linspace(0, 10, 30)
    y = 5 * np.exp(-0.4 * x) - 0.2
    bounds = {"c": (0, None), "k": [0.1, 2]}
    model = fitted("a*exp(-k*x) + c", x, y, trainer, bounds=bounds).model
    assert model.numbers["c"] >= 0 and 0.1 <= model.numbers["k"] <= 2
    if trainer is QUICK:
        best = least_squares(lambda p: p[0] * np.exp(-p[1] * x) - y, [5, 0.4], xtol=1e-14).x
        assert list(model.numbers.values()) == pytest.approx([*best, 0], rel=1e-5)
        assert model.uncertainty.standard_errors[2] == "at_bound"


@pytest.mark.parametrize("budget", [150, 5000])
def test_the_search_is_counted_kept_within_the_budget_and_repeatable(budget):
    x, trainer = np.linspace(0, 10, 30), gaexp.GA(stop={"evaluations": budget})
    first, again = (fitted("a*exp(-k*x)", x, 5 * np.exp(-0.4 * x), trainer, 3) for _ in "12")
    assert 0 < first.metrics["choice_evaluations"] <= budget / 2
    assert first.metrics["evaluations"] <= budget
    assert first.model.numbers == again.model.numbers
    assert budget < 1000 or first.model.numbers == pytest.approx({"a": 5, "k": 0.4})


def test_the_command_shows_standard_errors_and_predicts_intervals(table, capsys):
    shown = cli(*TABLE, "network.formula=a*S/(b+S)", "network.bounds={a:[0,null]}").stdout
    assert "Trained on 32 rows, and tested on 8." in shown  # the gaps in Temp cost none
    assert re.search(r"y = a\*S/\(b\+S\)\n  a = \d+\.\d+ ± 0\.0\d+\n", shown)
    assert "Importance of the inputs: S 100%" in shown and "has 2 fitted numbers" in shown
    assert predict.run(["latest", "S=2", "--interval", "0.95"]) == 0
    lines = capsys.readouterr().out.split()
    assert lines[0] == "S,prediction,prediction_lower,prediction_upper"
    assert np.array(lines[1].split(","), float) == pytest.approx([2, 5, 4.9, 5.1], abs=0.05)


def test_the_estimator_takes_a_formula(table):
    x = table[["S", "dose, mg"]]
    regressor = gaexp.Regressor(formula="a*S/(b+S)", bounds={"b": (0, None)}, generations=2)
    lower, upper = regressor.fit(x, table.y).predict_interval(x)
    assert regressor.model_.numbers == pytest.approx({"a": 10, "b": 2}, abs=0.1)
    assert np.mean((lower < table.y) & (table.y < upper)) > 0.85
    assert regressor.feature_importances_.tolist() == [1, 0]


def test_a_sweep_splits_formulas_at_their_outer_commas_alone(table):
    formulas = ["a * max(S, b)**2", "a*`dose, mg` + b*(kind == 'wild')"]
    variants = variants_for(*TABLE, f"network.formula={','.join(formulas)}", multirun=True)
    assert [each.config.network.formula for each in variants] == formulas
    assert variants[0].data_digest == variants[1].data_digest


def test_columns_that_would_be_left_out_are_used_when_named(table):
    model = trained(*TABLE, "network.formula=a*S/(g+S) + b*id", "generations=2").model
    assert model.numbers == pytest.approx({"a": 10, "b": 0}, abs=0.1)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a*s/(b+s)"], r"has s, which is no column. Did you mean S\?"),
        (["a*S + b*temp"], r"Did you mean Temp\?"),
        (["a*x/(b+x)"], "uses no column.*Choose from: id, S, `dose, mg`"),
        (["a*S + y"], "uses the target y"),
        (["v = a*S"], "must have y on its left"),
        (["10*S/(2+S)"], "no number to fit"),
        (["a*e^(-k*S)"], r"Write exp\(x\)"),
        (["+".join(f"a{n}*S**{n}" for n in range(33))], "33 numbers.*32 training values"),
        (["[a*S, b*S]"], "one formula for each target"),
        (["a*S + b*g", "problem.inputs=[S]"], "uses 'g'. Add it to problem.inputs"),
        (["a*S", "network.bounds={A:[0,1]}"], "Did you mean 'a'"),
        (["a*S", "network.bounds={a:[1,0]}"], "its lower and then its upper bound"),
        (["null", "network.bounds={a:[0,1]}"], "Add network.formula"),
        (["a*S*1e300*1e300"], "infinite or undefined"),
    ],
)
def test_a_slip_gets_a_message_before_training(table, lines, message):
    with pytest.raises(UserError, match=message):
        plan(*TABLE, f"network.formula={lines[0]}", *lines[1:])


@pytest.mark.parametrize(
    ("formula", "x", "message"),
    [
        ("a*sqrt(x)", np.arange(-1, 8), "where x is -1, because it takes the root.*table.$"),
        ("a/(b*x) + d", np.arange(9), "where x is 0, because it divides by 0.*table.$"),
        ("a*x**n", np.arange(-1, 8), "where x is -1, because it raises a negative.*table.$"),
        ("a/x", np.arange(-1, 9000), "where x is 0, because it divides"),  # outside the sample
        ("log(a*x)", np.r_[-4:0, 1:6], "no value in some rows"),  # each row has one for some a
    ],
)
def test_a_formula_that_never_has_a_value_gets_a_message(formula, x, message, monkeypatch):
    monkeypatch.setattr("gaexp.model_selection.typed.search.MOST_ROUNDS", 2)
    with pytest.raises(UserError, match=message):
        fitted(formula, x, np.arange(len(x)) + 0.5)
