"""Fits with many classes, targets, inputs or weights."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import gaexp
from gaexp.errors import UserError
from gaexp.structure import stopping

LBFGS_NOTE = "would be slow, so a method with quicker steps (L-BFGS) was used."


def test_a_linear_model_of_many_classes_is_logistic_regression():
    rng = np.random.default_rng(0)
    y = rng.integers(12, size=300)
    x = rng.normal(size=(12, 5))[y] + rng.normal(size=(300, 5))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    problem = gaexp.Problem.from_arrays(x, y, classes=True, test_fraction=0, validation_fraction=0)
    trainer = gaexp.Backprop(optimizer="lbfgs", iterations=200, jogs=0, restarts=0)
    decay = {"kind": "weight_decay", "strength": 1}
    model = gaexp.train(problem, gaexp.mlp([]), trainer, loss="cross_entropy", penalty=decay).model
    expected = LogisticRegression(tol=1e-8).fit(x, y).predict_proba(x)
    np.testing.assert_allclose(model.outputs(x), expected, atol=0.005)


def test_a_chosen_network_of_many_classes_is_refined_by_lbfgs():
    def rings(rows, seed):
        x = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
        return x, 2 * (np.arctan2(*x.T) // (np.pi / 3) + 3).astype(int) + (np.hypot(*x.T) > 0.8)

    classifier = gaexp.Classifier(network="mlp", hidden=20).fit(*rings(300, 0))
    assert any(LBFGS_NOTE in each and "and 12 outputs" in each for each in classifier.notes_)
    assert classifier.score(*rings(1000, 1)) > 0.85


@pytest.mark.parametrize("selected", ["auto", False])
def test_the_hybrid_trains_thousands_of_weights_by_lbfgs(selected):
    x = np.random.default_rng(0).normal(size=(40, 100))
    problem = gaexp.Problem.from_arrays(x, x[:, 0])
    trainer = gaexp.Hybrid(population=4, generations=2, iterations=25, solve_output=False)
    trainer = trainer.but(init=gaexp.Init(selected=selected))
    result = gaexp.train(problem, gaexp.mlp([40]), trainer)
    assert f"{LBFGS_NOTE} It was allowed 400 steps in place of 25." in result.notes[0]
    assert result.metrics["train_rmse"] < 0.05


def test_the_curvature_of_many_targets_is_that_of_their_jacobian():
    rng = np.random.default_rng(0)
    problem = gaexp.Problem.from_arrays(rng.normal(size=(30, 2)), rng.normal(size=(30, 4)))
    objective = gaexp.objective_for(problem, gaexp.mlp([3]), precision="float64")
    weights = rng.normal(size=objective.size)
    steps = 1e-6 * np.eye(objective.size)
    changes = [objective.outputs(weights + s) - objective.outputs(weights - s) for s in steps]
    jacobian = (np.array(changes) / objective.scales / 2e-6).reshape(objective.size, -1)
    expected = 2 * objective.error_unit * jacobian @ jacobian.T
    np.testing.assert_allclose(objective.differentiator().curvature(weights), expected, atol=1e-6)


def test_a_wide_table_gets_a_linear_model_where_no_few_inputs_explain_it(monkeypatch):
    monkeypatch.setattr(stopping, "MOST_GENERATIONS", ((np.inf, 1),))
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 120))
    y = x @ rng.choice([-1, 1], 120)
    assert gaexp.Regressor().fit(x[:100], y[:100]).score(x[100:], y[100:]) > 0.5


@pytest.mark.filterwarnings("error")
def test_a_target_too_large_to_square_is_refused():
    x = np.linspace(1, 2, 30)[:, None]
    with pytest.raises(UserError, match="too large to square"):
        gaexp.Regressor().fit(x, 1e200 * x[:, 0])
