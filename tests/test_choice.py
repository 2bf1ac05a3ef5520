"""From a table to a model, with default settings."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import plan

from gaexp.exports.formula import as_text
from gaexp.problems.problem import Rows


def table(folder, x, y, *overrides):
    header = ",".join([*"abcde"[: x.shape[1]], "y"])
    np.savetxt(folder / "t.csv", np.c_[x, y], "%.10g", ",", header=header, comments="")
    return plan("problem=csv", "problem.path=t.csv", "problem.target=y", *overrides)


@pytest.mark.parametrize(
    ("inputs", "low", "law", "terms"),
    [
        (1, 0.3, lambda a: a**1.5, ["1.0 * a**(3/2)"]),
        (3, 1, lambda a, b, c: 6.674e-11 * a * b / c**2, ["6.674e-11 * a * b / c**2.0"]),
        (1, 0.1, lambda a: a**0.6, ["1.0 * a**(3/5)"]),
        (1, -5, lambda a: a**2, ["1.0 * a**2.0"]),
        (2, 0.5, lambda a, b: 3 * a**2 + 2 * b**0.37, ["2.0 * b**0.37", "3.0 * a**2.0"]),
    ],
)
def test_a_law_is_recovered_and_extrapolates(folder, inputs, low, law, terms):
    x = np.random.default_rng(0).uniform(low, 5, (80, inputs))
    model = table(folder, x, law(*x.T)).train().model
    assert sorted(as_text(model).removeprefix("y = ").split(" + ")) == terms
    np.testing.assert_allclose(model.predict(10 * x)[:, 0], law(*10 * x.T), rtol=1e-6)


def test_a_noisy_law_is_snapped_and_refuses_what_it_cannot_predict(folder):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 1000, (200, 2))
    ready = table(folder, x, x[:, 0] ** 1.5 * rng.normal(1, 0.02, 200), "loss=relative")
    model = ready.train().model
    assert as_text(model).endswith(" * a**(3/2)")
    assert np.isnan(model.predict(np.array([[-1.0, 1], [1, -1]]))[:, 0]).tolist() == [True, False]


@pytest.fixture
def bumpy(folder):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.01, 1, (250, 3))
    y = np.sin(5 * x[:, 0] * x[:, 1]) + rng.normal(0, 0.1, 250)
    return lambda *overrides: table(folder, x, y, *overrides)


@pytest.mark.parametrize("network", ["auto", "product"])
def test_a_table_without_a_law_is_fitted_and_cannot_explode(bumpy, network):
    result = bumpy(f"network={network}").train()
    assert result.metrics["test_rmse"] < 0.16
    wild = np.random.default_rng(0).choice([-1e6, 0, 1e-9, 0.5, 1e6], (200, 3))
    assert np.abs(result.model.predict(wild)).max() < 30


def test_test_rows_and_workers_influence_nothing(bumpy):
    ready = bumpy("network.hidden=[3]")
    test = ready.problem.test
    other = replace(ready, problem=replace(ready.problem, test=Rows(-100 * test.x, test.y**2)))
    np.testing.assert_array_equal(ready.train().model.weights, other.train(workers=2).model.weights)


def test_classes_get_probabilities(folder):
    x = np.random.default_rng(0).normal(size=(200, 2))
    result = table(
        folder, x, np.digitize(np.hypot(*x.T), [0.8, 1.5]), "problem.task=classes"
    ).train()
    assert result.metrics["test_accuracy"] >= 0.85
    np.testing.assert_allclose(result.model.outputs(x).sum(axis=1), 1)


@pytest.mark.parametrize("rows", [3, 5, 8, 12])
def test_a_few_rows_near_a_line_give_the_line(folder, rows):
    x = np.arange(1.0, rows + 1)[:, None]
    noise = np.random.default_rng(rows).normal(0, 0.1, rows) * (rows > 3)
    model = table(folder, x, 2 * x[:, 0] + 1 + noise).train().model
    assert model.predict(np.array([[30.0]]))[0, 0] == pytest.approx(61, rel=0.1)
