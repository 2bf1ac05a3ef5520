"""A formula with named numbers as a network, against Python's own arithmetic."""

import json
import re

import numpy as np
import pytest

import gaexp
from gaexp import UserError
from gaexp.exports.formula import as_text
from gaexp.model_selection.fitting import Fitter
from gaexp.model_selection.forms import form_fit, formula_fit
from gaexp.networks import model_file
from gaexp.networks.expression import Input
from gaexp.networks.form import FittedNumber, Form
from gaexp.networks.parsing import parse
from gaexp.networks.spelling import quoted
from gaexp.networks.typed_form import columns_used
from gaexp.objectives.penalties import NoPenalty
from gaexp.objectives.table import TableObjective
from gaexp.problems.problem import Column, Problem, Rows

RNG = np.random.default_rng(0)
X = np.c_[RNG.uniform(0.1, 0.9, (60, 3)), RNG.integers(2, size=60)]
INPUTS = Column("x"), Column("z"), Column("flow rate"), Column("colour", ("red", "blue"))
VALUES = {"a": 3.1, "b": 0.4, "c": -2.5, "lambda": 1.37}


def table(y=X[:, :1], x=X):
    rows = Rows(x, y)
    targets = tuple(Column(name) for name in "yw"[: y.shape[1]])
    problem = Problem(INPUTS, targets, rows, rows[:0], rows[:0])
    return TableObjective.of(problem, gaexp.mlp([1]), "squared", NoPenalty(), "float64")


def by_python(text):
    names = dict(
        zip(("x", "z", "flow"), X.T, strict=False), colour=np.where(X[:, 3], "blue", "red")
    )
    return eval(text.replace("`flow rate`", "flow"), vars(np) | names)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("a*x/(b+x)", "3.1 * x / (0.4 + x)"),
        ("y = a*exp(-b*x)", "3.1 * exp(-0.4 * x)"),
        ("a*(x+z) - c", "3.1 * (x + z) + 2.5"),
        ("a + c*x*x - z", "3.1 - 2.5 * x**2.0 - z"),
        ("(x+b)^lambda * z**(3/2)", "(x + 0.4)**1.37 * z**(3/2)"),
        ("a*2**x / z**-7", "3.1 * 2.0**x / (1 / z**7.0)"),
        ("x*z/(x+z) + a*x**c", "1.0 * x * z / (x + z) + 3.1 / x**(5/2)"),
        ("exp(-(x-b)**2/a)", "exp(-(x - 0.4)**2.0 / 3.1)"),
        ("x**(-1/b) - (z + a)", "x**(-1.0 / 0.4) - (z + 3.1)"),
        ("(x - z)*z + x**z + b", "1.0 * (x - z) * z + (1.0 * x)**z + 0.4"),
        ("a*(colour == 'red') + `flow rate`", "3.1 * (colour == 'red') + `flow rate`"),
        ("b*(colour != blue)", "0.4 * (1 - 1.0 * (colour == 'blue'))"),
        ("tan(b*x) + acos(b*z) + log10(a*x)", "tan(0.4 * x) + arccos(0.4 * z) + log10(3.1 * x)"),
        ("np.sqrt(a*x)*sin(2*pi*ln(z))", "sqrt(3.1 * x) * sin(2.0 * pi * log(z))"),
        ("sigmoid(a*x) + relu(z-b)", "1 / (1 + exp(-3.1 * x)) + maximum(z - 0.4, 0)"),
        ("a*π*x", "3.1 * pi * x"),
        ("a*(x > 0.5)", "3.1 * heaviside(x - 0.5, 0)"),
    ],
)
def test_the_network_its_gradient_and_its_printed_formula_agree(typed, printed):
    objective, weights = fit = formula_fit(table(), [typed], VALUES)
    assert as_text(fit.model) == f"y = {printed}"
    np.testing.assert_allclose(objective.outputs(weights)[:, 0], by_python(printed), rtol=1e-11)
    np.testing.assert_allclose(fit.model.predict(X)[:, 0], by_python(printed), rtol=1e-11)
    steps = 1e-6 * np.eye(len(weights))
    slopes = (objective.errors(weights + steps) - objective.errors(weights - steps)) / 2e-6
    np.testing.assert_allclose(objective.gradient(weights), slopes, rtol=1e-5)


def test_a_huge_power_and_huge_bounds_still_give_a_network():
    form = Form(("a*z + x**1e300",), (FittedNumber("a", 1.0, -1e308, 1e308),))
    objective, weights = form_fit(table(), form, np.array([0.01]))
    np.testing.assert_allclose(objective.outputs(weights)[:, 0], 0.01 * X[:, 1], atol=1e-15)


def test_extreme_numbers_are_fitted_as_weights_near_one():
    x = X * [1e-30, 1, 1, 1]
    y = np.c_[2e30 * np.exp(-4e29 * x[:, 0]), 2e30 * x[:, 1]]
    objective, start = formula_fit(table(y, x), ["a*exp(-b*x)", "a*z"], {"a": 1e30, "b": 1e30})
    assert np.abs(np.log2(start)).max() < 1
    model = objective.model(Fitter().curve_fit(objective, start))
    assert model.numbers == pytest.approx({"a": 2e30, "b": 4e29})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*(x", "was never closed"),
        ("2x + a", r"Write every \* out"),
        ("a(x+1)", r"write a\*\(...\)"),
        ("a*expp(x)", "Did you mean 'exp'"),
        ("a*`flow rat`", "Did you mean 'flow rate'"),
        ("a*colour", r"as in \(colour == 'red'\)"),
        ("a*(colour == 'rde')", "Did you mean 'red'"),
        ("a*x.real", r"cannot contain x.real"),
        ("__import__('os')", "not a function"),
        ("a*x # + b", "cannot be read"),
        ("a÷x", "invalid character '÷'"),
        ("log(x, a)", "It takes 1"),
        ("", "not one expression"),
        ("a" + "+x" * 5000, "too long"),
    ],
    ids=lambda each: each[:20],
)
def test_a_faulty_formula_gets_a_message(text, message):
    with pytest.raises(UserError, match=message):
        formula_fit(table(), [text], VALUES)


@pytest.mark.parametrize("name", ["N·m", "तापमान", "น้ำ", "℘", "m²", "µ", "π", "pi", "a`b", "a\nb"])
def test_a_column_is_read_back_as_it_is_printed(name):
    (root,) = parse([quoted(name)], [Column(name)])
    assert isinstance(root, Input)


def test_a_superscript_is_not_fitted_as_part_of_a_name():
    with pytest.raises(UserError, match=r"Write x\*\*2"):
        columns_used(["a*x² + b*x"], ["x", "y"], ["y"])
    assert columns_used(["k₁*m²"], ["m²", "y"], ["y"]) == ["m²"]


@pytest.mark.parametrize("column", ["Temp (°C)", "Temp[K]", "Temp, °C", "Temp / K", "TEMP (°C)"])
def test_a_columns_name_without_its_unit_is_not_fitted(column):
    with pytest.raises(UserError, match=f"Did you mean `{re.escape(column)}`"):
        columns_used(["a*x*(1 - c*Temp)"], ["x", column, "y"], ["y"])


def test_a_letter_is_fitted_unless_it_is_exactly_an_unused_columns_name_without_its_unit():
    columns = ["a (mm)", "D (mm)", "Load (N)", "y"]
    assert columns_used(["a*`a (mm)` + d"], columns, ["y"]) == ["a (mm)"]
    with pytest.raises(UserError, match="Did you mean `D "):
        columns_used(["a*`a (mm)` + D"], columns, ["y"])
    with pytest.raises(UserError, match="Did you mean `Load "):
        columns_used(["k*`Load (N)`/(b + Load)"], columns, ["y"])


def test_a_stored_form_overrules_layers_that_disagree_with_it():
    stored, edited = (formula_fit(table(), [text], VALUES).model for text in ("a*x/(b+x)", "a*z+b"))
    document = json.loads(model_file.dumps(stored))
    document["form"]["texts"] = edited.form.texts
    assert model_file.dumps(model_file.loads(json.dumps(document))) == model_file.dumps(edited)


def test_a_stored_model_keeps_its_form():
    model = formula_fit(table(), ["a*x/(b+x)"], VALUES).model
    document = json.loads(model_file.dumps(model))
    assert model_file.loads(json.dumps(document)).numbers == {"a": 3.1, "b": 0.4}
    document["form"]["texts"] = ["a*x/(k+x)"]
    with pytest.raises(UserError, match=r"damaged.*form does not match"):
        model_file.loads(json.dumps(document))
