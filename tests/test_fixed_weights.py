"""A fixed weight, and a fixed or missing bias, hold in the user's units."""

from pathlib import Path

import numpy as np
import pytest
from helpers import plan, trained
from sample_models import model_of, units

from gaexp import UserError
from gaexp.exports.formula import as_text
from gaexp.problems.problem import Column, Rows

NO_BIAS = {"bias": False}


def products(*weights, **keys):
    return units(1, kind="product", weights=list(weights), **keys)


def random_form(hidden, last, size=1.0, low=1.0, **keys):
    """A model with random free weights, and rows from inside and outside its training range."""
    rng = np.random.default_rng(0)
    rows = Rows(rng.uniform(low, 9, (40, 2)) * [size, 3 * size], rng.normal(50, 9, (40, 1)) * size)
    inputs, targets = (Column("a"), Column("b")), (Column("y"),)
    model = model_of(
        inputs,
        targets,
        rows,
        hidden,
        lambda n: rng.uniform(0.3, 1, n.free_count),
        last=last,
        **keys,
    )
    return model, np.vstack([rows.x, rng.uniform(10, 20, (5, 2)) * size])


# Each has hidden layers, the last layer, the part of y that is fixed, and the free terms.
FORMS = {
    "a slope": ([], {"weights": [2, None]}, lambda a, b: (2 * a, [b, a**0])),
    "no constant": ([], NO_BIAS, lambda a, b: (0, [a, b])),
    "a constant": ([], {"bias": 7}, lambda a, b: (7, [a, b])),
    "an interaction": (
        [],
        {"kind": "sigma_pi", "weights": [None, 0, 3]},
        lambda a, b: (3 * a * b, [a, a**0]),
    ),
    "a power law": ([products(0.8, -2)], NO_BIAS, lambda a, b: (0, [a**0.8 / b**2])),
    "its coefficient": (
        [products(0.8, -2)],
        {"weights": [5]},
        lambda a, b: (5 * a**0.8 / b**2, [a**0]),
    ),
    "a product as the output": (
        [
            units(2, weights=[[1, 2], [0, 3]], bias=False),
            units(1, sources=["inputs[0]"], bias=False),
        ],
        {"kind": "product", "sources": ["layer0", "layer1"], "weights": [1, -1, 1]},
        lambda a, b: (0, [a * (a + 2 * b) / b]),
    ),
    "a saturation": (
        [units(1, weights=[1, 0], bias=4), products(1, -1, sources=["inputs[0]", "layer0"])],
        {"weights": [3]},
        lambda a, b: (3 * a / (a + 4), [a**0]),
    ),
    "a squashed sum": (
        [units(1, weights=[0.2, -0.1], bias=0.5, activation="tanh")],
        {"weights": [3]},
        lambda a, b: (3 * np.tanh(0.2 * a - 0.1 * b + 0.5), [a**0]),
    ),
    "a squashed product": (
        [products(1, -1, activation="tanh")],
        NO_BIAS,
        lambda a, b: (0, [np.tanh(a / b)]),
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("size", [1, 1e-30, 1e30])
@pytest.mark.parametrize("keys", [{}, {"standard_logs": True}, {"scale_inputs": False}])
def test_any_free_weights_give_the_declared_form(form, size, keys):
    hidden, last, parts = FORMS[form]
    model, x = random_form(hidden, last, size, **keys)
    y, (fixed, free) = model.predict(x)[:, 0], parts(*x.T)
    terms = np.column_stack([term / np.abs(term).max() for term in free])
    fitted = terms @ np.linalg.lstsq(terms, y - fixed)[0]
    np.testing.assert_allclose(fixed + fitted, y, atol=1e-9 * np.abs(y).max())


def test_a_fixed_coefficient_holds_whatever_the_free_exponent():
    model, _ = random_form([products(2, None)], {"weights": [5], "bias": False})
    np.testing.assert_allclose(model.predict(np.array([[3.0, 1.0]])), [[45]])


def test_a_fixed_exponent_is_a_power_of_a_column_with_both_signs():
    model, x = random_form([products(2, 0)], NO_BIAS, low=-9)
    ratios = model.predict(x)[:, 0] / x[:, 0] ** 2
    np.testing.assert_allclose(ratios, ratios[0])


def test_without_powers_a_fixed_weight_is_a_rate():
    model, x = random_form([products(-0.5, 0)], {"weights": [2]}, powers="none")
    rest = model.predict(x)[:, 0] - 2 * np.exp(-0.5 * x[:, 0])
    np.testing.assert_allclose(rest, rest[0])


def test_hidden_units_without_a_bias_pass_through_the_origin():
    model, _ = random_form([units(3, activation="tanh", bias=False)], NO_BIAS)
    assert model.predict(np.zeros((1, 2))) == 0


def test_fixed_weights_print_as_they_were_given():
    hidden = [units(1, weights=[2, 0], bias=4), products(1, -1, sources=["inputs[0]", "layer0"])]
    model, _ = random_form(hidden, {"weights": [3]})
    assert as_text(model).startswith("y = 3.0 * a / (2.0 * a + 4.0) + ")


def test_fixed_weights_that_overflow_are_refused():
    with pytest.raises(UserError, match="too large or too small"):
        random_form([products(20, 0)], {"weights": [1]}, size=1e30)


def test_the_zeros_of_a_grouped_network_change_no_scaling():
    grouped, mlp = (plan("problem=diabetes", f"network={name}") for name in ("grouped", "mlp"))
    assert grouped.objective.scaling == mlp.objective.scaling


def test_a_form_survives_model_selection(folder):
    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform([9, 0], [14, 4], (60, 2)))
    y = 0.023 * x[:, 0] ** 0.8 * x[:, 1] ** 0.4 * rng.normal(1, 0.03, 60)
    np.savetxt("flow.csv", np.c_[x, y], delimiter=",", header="Re,Pr,y", comments="")
    Path("conf/network").mkdir(parents=True)
    Path("conf/network/flow.yaml").write_text(
        "layers:\n- {name: term, kind: product, weights: [0.8, null]}\n"
        "- {name: output, units: outputs, bias: false}\n"
    )
    overrides = "problem=csv problem.path=flow.csv problem.target=y loss=relative network=flow"
    model = trained(*overrides.split(), "network.hidden=[1]", config_dir=folder / "conf").model
    near, far = model.predict(np.array([[1e5, 7], [1e15, 7]]))[:, 0]
    assert far / near == pytest.approx(1e8)
    assert near == pytest.approx(0.023 * 1e4 * 7**0.4, rel=0.03)
