"""Training from Python, without Hydra or MLflow."""

import subprocess
import sys

import numpy as np
import oracle
import pandas as pd
import pytest
from helpers import plan, trained

import gaexp
from gaexp import UserError
from gaexp.trainers import genetic_search

X = np.random.default_rng(0).uniform(-1, 1, (60, 2))
PROBLEM = gaexp.Problem.from_arrays(X, np.sin(2 * X[:, 0]) + X[:, 1])


def test_it_imports_neither_hydra_nor_mlflow_and_changes_nothing(folder):
    script = """
import os, sys
before = dict(os.environ), list(sys.path), sys.getswitchinterval()
import gaexp
problem = gaexp.Problem.from_arrays([1, 2, 3, 4, 5], [1, 4, 9, 16, 25])
gaexp.train(problem, gaexp.mlp([6]), gaexp.GA(population=50, generations=3), seed=0)
added = {name for name in os.environ.keys() - before[0].keys() if not name.startswith("KMP_")}
same = (sys.path, sys.getswitchinterval()) == before[1:]
print({"hydra", "mlflow"} & set(sys.modules), added, same)
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"set() set() True\n"
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("line", "trainer"),
    [
        ("", lambda: gaexp.GA(generations=9)),
        (
            "encoding=gray selection=tournament",
            lambda: gaexp.GA(generations=9, encoding="gray", selection="tournament"),
        ),
        (
            "mutation.rate=0.3",
            lambda: gaexp.GA(generations=np.int64(9), mutation={"kind": "gaussian", "rate": 0.3}),
        ),
        (
            "trainer=bp trainer.optimizer=adam",
            lambda: gaexp.Backprop(generations=9, optimizer="adam"),
        ),
        ("trainer=hybrid", lambda: gaexp.Hybrid(generations=9)),
        ("trainer=cmaes", lambda: gaexp.CMAES(generations=9)),
    ],
)
def test_it_has_the_defaults_and_the_results_of_the_command_line(line, trainer):
    setup = plan("problem=diabetes", "stop.error=null", "generations=9", *line.split())
    result = gaexp.train(setup.problem, gaexp.mlp([4]), trainer(), seed=3)
    assert result.history.tobytes() == setup.train(3).history.tobytes()


def test_a_changed_copy_has_the_defaults_that_suit_the_change():
    changes = {"encoding": "gray", "stop": gaexp.Stop(evaluations=6000)}
    assert dict(gaexp.GA(elitism=2).but(**changes)) == dict(gaexp.GA(elitism=2, **changes))


def test_a_budget_lifts_the_default_limit_here_too():
    trainer = gaexp.GA(population=10, stop=gaexp.Stop(evaluations=6000))
    assert len(gaexp.train(PROBLEM, gaexp.mlp([2]), trainer).history) == 600


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: gaexp.GA(population=-3), "population=-3 is not allowed"),
        (lambda: gaexp.GA(populaton=3), "Did you mean 'population'"),
        (lambda: gaexp.GA().but(elitism=50), "Lower elitism"),
        (lambda: gaexp.GA(selection="lottery"), "'tournament'"),
        (lambda: gaexp.GA(encoding="gray", crossover="blend"), "Use encoding=real"),
        (lambda: gaexp.GA(generations=None), "nothing would end the run"),
        (lambda: gaexp.mlp([6], activaton="relu"), "Did you mean 'activation'"),
        (lambda: gaexp.mlp([6], activation="gelu"), "'tanh'"),
        (lambda: gaexp.mlp([3]).but(hidden=[8]), "Make another network"),
        (lambda: gaexp.mlp(activation=np.sin), "_target_"),
        (lambda: gaexp.GA(stop={"evaluation": 5}), "Did you mean 'stop.evaluations'"),
        (lambda: gaexp.network("prodcut"), "Did you mean 'product'"),
        (lambda: gaexp.train(PROBLEM, gaexp.mlp(), seed=-1), "seed=-1"),
        (lambda: gaexp.train(X, gaexp.mlp()), "Problem.from_arrays"),
        (lambda: gaexp.train(PROBLEM, gaexp.mlp(activation="step"), gaexp.Backprop()), "gradient"),
        (lambda: gaexp.objective_for(PROBLEM, gaexp.mlp([1])).errors([1, 2]), "5 free weights"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(UserError, match=message):
        mistake()


def test_any_weights_can_be_evaluated():
    objective = gaexp.objective_for(PROBLEM, gaexp.mlp([3]), penalty="weight_decay")
    weights = np.random.default_rng(0).normal(size=(4, objective.size))
    expected = [oracle.objective(objective, each) for each in weights]
    np.testing.assert_allclose(objective.errors(weights), expected)
    steps = 1e-6 * np.eye(objective.size)
    differences = objective.errors(weights[0] + steps) - objective.errors(weights[0] - steps)
    np.testing.assert_allclose(objective.gradient(weights[0]), differences / 2e-6, rtol=1e-5)
    predicted = objective.model(weights[0]).predict(PROBLEM.train.x)
    np.testing.assert_allclose(predicted, oracle.outputs(objective, weights[0]))


def test_a_model_takes_columns_by_name_and_refuses_other_shapes():
    frame = pd.DataFrame(X, columns=["a", "b"])
    problem = gaexp.Problem.from_arrays(frame, 3 * frame["a"] - frame["b"])
    model = gaexp.train(problem, gaexp.mlp([]), gaexp.Backprop(optimizer="lm")).model
    np.testing.assert_allclose(model.predict(pd.DataFrame({"id": [7], "b": [1], "a": [2]})), [[5]])
    np.testing.assert_allclose(model.predict([[2, 1]]), [[5]])
    for rows in ([2, 1], [[7, 2, 1]], [[2]], frame[["a"]], [["x", "y"]]):
        with pytest.raises(UserError, match="The rows"):
            model.predict(rows)


class Bowl(gaexp.Objective):
    size = 3

    def errors(self, weights):
        return ((weights - [1, -2, 3]) ** 2).sum(axis=1)


class SmoothBowl(Bowl):
    def gradient(self, weights):
        return 2 * (weights - [1, -2, 3])


@pytest.mark.parametrize(
    "trainer",
    [gaexp.GA, gaexp.CMAES, gaexp.Backprop, lambda: gaexp.Hybrid(optimizer="adam")],
)
def test_an_objective_need_not_be_a_table(trainer):
    result = gaexp.minimise(SmoothBowl(), trainer())
    np.testing.assert_allclose(result.weights, [1, -2, 3], atol=0.02)
    assert result.error == pytest.approx(Bowl().errors(result.weights[None])[0])


def test_gradient_trainers_refuse_an_objective_without_one():
    with pytest.raises(UserError, match=r"Bowl has none. Use trainer=ga"):
        gaexp.minimise(Bowl(), gaexp.Backprop())
    with pytest.raises(UserError, match="optimizer=adam"):
        gaexp.minimise(SmoothBowl(), gaexp.Hybrid())


@pytest.mark.parametrize("line", ["problem=cmos penalty=adjacent", "problem=iris crossover=blend"])
def test_the_ga_loop_gives_the_same_result_compiled_and_in_python(line, monkeypatch):
    compiled = trained(*line.split(), "generations=30")
    monkeypatch.setattr(genetic_search, "evolve", genetic_search.evolve.py_func)
    interpreted = trained(*line.split(), "generations=30")
    assert interpreted.history.tobytes() == compiled.history.tobytes()
    np.testing.assert_array_equal(interpreted.weights, compiled.weights)


class Plateau(gaexp.Objective):
    """Flat everywhere, so a descent is always stuck. It records where it has been."""

    size = 200

    def __init__(self):
        self.visited = []

    def errors(self, weights):
        return np.ones(len(weights))

    def gradient(self, weights):
        self.visited.append(weights)
        return np.zeros(self.size)


def test_a_stuck_descent_jogs_and_then_restarts():
    objective = Plateau()
    result = gaexp.minimise(objective, gaexp.Backprop(patience=4, jog=0.01, jogs=2, restarts=3))
    assert (result.stop_reason, result.metrics["iterations"]) == ("converged", 4 * 3 * 5)
    moves = np.diff(objective.visited, axis=0).std(axis=1)
    assert np.flatnonzero(moves).tolist() == list(range(4, 59, 5))  # after 4 idle iterations each
    jog, restart = 0.01, np.sqrt(2)
    np.testing.assert_allclose(moves[moves > 0], ([jog, jog, restart] * 4)[:-1], rtol=0.2)
