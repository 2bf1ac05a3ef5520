"""solve_output against NumPy's least squares, on every path of the kernel."""

from dataclasses import replace

import numpy as np
import pytest

import gaexp
from gaexp.engine import linear_outputs, scoring

HIDDEN = 5


def objective(rows, outputs, **settings):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, 3))
    y = 3 + np.sin(x @ rng.normal(size=(3, outputs)))
    problem = gaexp.Problem.from_arrays(x, y, test_fraction=0, validation_fraction=0)
    weighted = replace(problem.train, weights=rng.uniform(0.1, 2, len(problem.train)))
    return gaexp.objective_for(replace(problem, train=weighted), gaexp.mlp([HIDDEN]), **settings)


def solved(task, count):
    weights = np.random.default_rng(1).normal(size=(count, task.size))
    scores = np.empty((3, count))
    scoring.score(task.buffers.scorer(solve=True), weights, np.arange(count), scores)
    return weights, scores


def least_error(task, weights):
    """The outputs are linear in the last layer's free weights, so unit steps give the design."""
    task, first = task.in_float64, task.searched_size(True)
    zeroed = np.r_[weights[:first], np.zeros(task.size - first)]
    factors, base = task.residual_factors, task.outputs(zeroed)
    steps = [task.outputs(zeroed + step) - base for step in np.eye(task.size)[first:]]
    design = np.column_stack([(each * factors).ravel() for each in steps])
    zeroed[first:] = np.linalg.lstsq(design, ((task.wanted - base) * factors).ravel())[0]
    return task.errors(zeroed)[0]


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-9), ("float32", 1e-3)])
@pytest.mark.parametrize("keeps_all_rows", [True, False])
@pytest.mark.parametrize(
    ("rows", "outputs", "loss"),
    [(30, 1, "squared"), (301, 3, "squared"), (301, 2, "relative"), (10_001, 2, "squared")],
)
def test_the_error_is_the_least_possible(
    rows, outputs, loss, keeps_all_rows, precision, tolerance, monkeypatch
):
    if not keeps_all_rows:
        monkeypatch.setattr(linear_outputs, "MOST_BYTES_KEPT", 0)
    task = objective(rows, outputs, loss=loss, precision=precision)
    weights, scores = solved(task, 17)  # whole vectors of individuals, and one alone
    for i in (0, 7, 14, 16):
        assert scores[0, i] == pytest.approx(least_error(task, weights[i]), rel=tolerance)
    np.testing.assert_array_equal(scores, task.scores(weights))


def test_outputs_may_differ_in_which_weights_are_fixed():
    task = objective(100, 2)
    fixed = np.full(task.size, np.nan)
    fixed[[-1, -HIDDEN - 1, -HIDDEN - 3]] = 0.7, -0.2, 0.0
    task = task.but(network=task.network.fixing(fixed))
    weights, scores = solved(task, 9)
    np.testing.assert_allclose(scores[0], [least_error(task, each) for each in weights], rtol=1e-9)


def test_twin_units_are_solved_and_an_overflow_spoils_only_its_own_individual():
    task = objective(100, 1)
    weights = np.random.default_rng(0).normal(size=(16, task.size))
    weights[0, 4:8], weights[1, 0] = weights[0, :4], np.nan
    scores = np.empty((3, 16))
    scoring.score(task.buffers.scorer(solve=True), weights, np.arange(16), scores)
    assert scores[0, 0] == pytest.approx(least_error(task, weights[0]), rel=1e-6)
    assert np.isinf(scores[0]).tolist() == [False, True] + [False] * 14
