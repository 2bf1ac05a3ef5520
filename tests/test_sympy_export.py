import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from helpers import cli
from sample_models import (
    AWKWARD_NAMES,
    FORMS,
    FORMULA_FUNCTIONS,
    HIDDEN_LAYERS,
    law,
    random_model,
    saved,
    typed,
    unit,
    unscaled,
    with_labels,
)
from scipy.special import expit, softmax

import gaexp
from gaexp.cli import formula as command


def assert_sympy_agrees(model, x):
    formulas = list(gaexp.to_sympy(model).values())
    for row, expected in zip(x, model.outputs(x), strict=True):
        cells = {}
        for column, cell in zip(model.inputs, row, strict=True):
            cells[column.name] = cell
            cells |= {f"{column.name}={each}": i == cell for i, each in enumerate(column.labels)}
        values = {sp.Symbol(name): sp.Float(float(cell), 17) for name, cell in cells.items()}
        found = [float(each.xreplace(values)) for each in formulas]
        if model.softmax:
            found = softmax(found) if found[1:] else expit(found)
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("seed", "family"), list(enumerate(HIDDEN_LAYERS)))
def test_random_networks(seed, family):
    model, x = random_model(family, seed)
    assert_sympy_agrees(model, x[3:6])


@pytest.mark.parametrize("name", FORMULA_FUNCTIONS)
def test_the_activations_of_formulas(name):
    assert_sympy_agrees(unscaled([unit(name, -2, bias=1)]), np.array([[0.1], [0.4]]))


@pytest.mark.parametrize("text", FORMS)
def test_forms(text):
    model, x = typed(text)
    assert_sympy_agrees(model, x[:4])


def test_a_law_has_exact_exponents_and_plain_symbols():
    a, m = sp.symbols("a m")
    period = gaexp.to_sympy(law("T", 2.5, {"a": 1.5, "m": -2}))["T"]
    assert period == 2.5 * a ** sp.Rational(3, 2) / m**2
    assert period.diff(a).subs({"a": 4, "m": 1}) == 7.5
    assert gaexp.to_sympy(law("y", 2, {"a": 0})) == {"y": sp.Float(2)}


def test_awkward_names_and_labels_stay_text(folder):
    names = [*AWKWARD_NAMES, "sp", "x1", "FORMULAS", "__debug__", "E", "I", "a\nb"]
    model, x = random_model("linear", 3, names)
    model = with_labels(model, ["'); open('ran', 'w'); ('", "µ", "clipped"])
    assert_sympy_agrees(model, x[:2])
    assert list(gaexp.to_sympy(model)) == [f"log_odds_{label}" for label in model.classes]
    assert not list(folder.iterdir())


def test_a_label_and_a_column_with_one_name_get_two_symbols():
    model, _ = random_model("linear", 0, ["c=red", "b", "c"])
    (formula,) = gaexp.to_sympy(replace(model, weights=np.ones(6))).values()
    assert {"c=red", "c=red_2"} <= {symbol.name for symbol in formula.free_symbols}


def test_the_commands_give_a_module(folder):
    model = saved(law("T", 1, {"a": 1.5}), folder / "kepler.json")
    cli("export", model, "--format", "sympy")
    assert cli("formula", model, "--sympy").stdout == Path("model_sympy.py").read_text()
    assert str(runpy.run_path("model_sympy.py")["FORMULAS"]) == "{'T': 1.0*a**(3/2)}"


def test_only_the_python_function_needs_sympy(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "sympy", None)
    model = law("T", 1, {"a": 1.5})
    assert command.run([str(saved(model, folder / "kepler.json")), "--sympy"]) == 0
    with pytest.raises(gaexp.UserError, match="pip install sympy"):
        gaexp.to_sympy(model)
