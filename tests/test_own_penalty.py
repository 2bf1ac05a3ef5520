"""A user's penalty, for one individual at a time or for the whole population."""

import numpy as np
import pytest

import gaexp
from gaexp.errors import UserError

X = np.random.default_rng(0).normal(size=(90, 3))
PROBLEM = gaexp.Problem.from_arrays(X, 5 + 3 * np.sin(X[:, :2]))


def for_one(outputs, targets, weights):
    return np.abs(outputs - targets).max() + np.abs(weights).sum()


def for_many(population_outputs, targets, weights):
    return np.abs(population_outputs - targets).max(axis=(1, 2)) + np.abs(weights).sum(axis=1)


@pytest.mark.parametrize("penalty", [for_one, for_many])
def test_the_penalty_is_added_to_each_individuals_error(penalty):
    plain = gaexp.objective_for(PROBLEM, gaexp.mlp([4]))
    weights = np.random.default_rng(1).normal(size=(700, plain.size))  # more than one batch
    added = [for_one(plain.outputs(each), plain.wanted, each) for each in weights]
    penalised = gaexp.objective_for(PROBLEM, gaexp.mlp([4]), penalty=penalty)
    np.testing.assert_allclose(penalised.errors(weights), plain.errors(weights) + added, rtol=1e-12)


@pytest.mark.parametrize("trainer", [gaexp.GA(generations=10), gaexp.Backprop(iterations=5)])
def test_both_forms_train_alike(trainer):
    one, many = (
        gaexp.train(PROBLEM, gaexp.mlp([4]), trainer, penalty=p) for p in (for_one, for_many)
    )
    np.testing.assert_allclose(one.weights, many.weights, rtol=1e-6)


def test_changing_the_arguments_changes_nothing_else():
    def careless(population_outputs, targets, weights):
        population_outputs[:], targets[:], weights[:] = 0, 0, 0
        return np.zeros(len(weights))

    plain = gaexp.train(PROBLEM, gaexp.mlp([4]), gaexp.GA(generations=5))
    other = gaexp.train(PROBLEM, gaexp.mlp([4]), gaexp.GA(generations=5), penalty=careless)
    np.testing.assert_array_equal(other.weights, plain.weights)


@pytest.mark.parametrize("penalty", [for_one, for_many])
def test_its_gradient_matches_finite_differences_of_the_whole_error(penalty):
    task = gaexp.objective_for(PROBLEM, gaexp.mlp([60]), penalty=penalty)  # more than one batch
    weights, steps = np.random.default_rng(2).normal(size=task.size), 1e-6 * np.eye(task.size)
    expected = (task.errors(weights + steps) - task.errors(weights - steps)) / 2e-6
    np.testing.assert_allclose(task.gradient(weights), expected, rtol=1e-5, atol=1e-3)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (1.0, "1.0"),
        ([1, -2.5], "-2.5"),
        (np.ones(3), r"an array.* \(3,\)"),
        (None, "None"),
    ],
)
def test_a_wrong_answer_for_the_population_is_explained(answer, said):
    def wrong(population_outputs, targets, weights):
        return answer

    task = gaexp.objective_for(PROBLEM, gaexp.mlp([4]), penalty=wrong)
    with pytest.raises(UserError, match=f"for each of the 2 individuals, and it returned {said}"):
        task.errors(np.zeros((2, task.size)))
