"""The reported errors, against scikit-learn's and against known answers."""

import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.linear_model import LinearRegression

from gaexp.networks.scaling import Feature
from gaexp.objectives.losses import WORST_LOSS, row_losses
from gaexp.objectives.metrics import baseline_errors, errors
from gaexp.problems.problem import Problem, Rows
from gaexp.tables.description import Column


def problem_of(y, labels=(), weights=None):
    rows = Rows(np.arange(len(y), dtype=float)[:, None], np.array(y, float)[:, None], weights)
    return Problem((Column("x"),), (Column("y", labels),), rows, rows[:0], rows[:0])


def scored(problem, outputs, **options):
    outputs = np.array(outputs, float).reshape(len(problem.train), -1)
    return errors(problem, "test", problem.train, outputs, **options)


@pytest.mark.parametrize("unit", [1e-200, 1e-30, 1, 1e30, 1e200])
@pytest.mark.parametrize("weights", [None, np.array([0.5, 2, 0, 1.5])])
def test_numeric_errors_are_weighted_and_hold_in_any_unit(unit, weights):
    y, outputs = np.array([1.0, -2, 4, 8]), np.array([1.5, -2.5, 40, 7])
    found = scored(problem_of(y * unit, weights=weights), outputs * unit, loss="relative")
    rmse = reference.root_mean_squared_error(y, outputs, sample_weight=weights)
    share = reference.mean_absolute_percentage_error(y, outputs, sample_weight=weights)
    assert found["test_rmse"] / unit == pytest.approx(rmse)
    assert found["test_percent_error"] == pytest.approx(100 * share)


def test_a_zero_target_has_no_percentage_error():
    assert scored(problem_of([0, 10]), [1, 11], loss="relative")["test_percent_error"] == 10
    assert "test_percent_error" not in scored(problem_of([1, 10]), [1, 11])


@pytest.mark.parametrize("count", [2, 3])
def test_classes_get_accuracy_and_log_loss(count):
    rng = np.random.default_rng(0)
    y, weights = np.arange(30) % count, rng.dirichlet(np.ones(30)) * 30
    shares = rng.dirichlet(np.ones(count), 30)
    problem = problem_of(y, tuple("abc"[:count]), weights)
    found = scored(problem, shares[:, 1] if count == 2 else shares)
    accuracy = reference.accuracy_score(y, shares.argmax(axis=1), sample_weight=weights)
    assert found["test_accuracy"] == pytest.approx(accuracy)
    assert found["test_log_loss"] == pytest.approx(
        reference.log_loss(y, shares, sample_weight=weights)
    )


def test_failing_on_a_row_is_never_better_than_any_prediction_for_it():
    failed = scored(problem_of([1, 2, 3]), [1, 4, np.nan], loss="relative")
    assert failed["test_rmse"] == failed["test_sse"] == failed["test_percent_error"] == np.inf
    assert (failed["test_unpredictable"], failed["test_partial_rmse"]) == (1, np.sqrt(2))

    classes = problem_of([0, 1], ("no", "yes"))
    failed, wrong = scored(classes, [0.1, np.nan]), scored(classes, [0.1, -5])
    assert failed["test_accuracy"] == wrong["test_accuracy"] == 0.5
    assert failed["test_log_loss"] == wrong["test_log_loss"]


def test_the_baselines_are_fitted_with_the_rows_weights():
    y, weights = np.array([1.0, 3, 2, 9]), np.array([2, 1, 0.9, 0.1])
    problem = problem_of(y, weights=weights)
    found = baseline_errors(problem, (Feature(0, None, 0, 1, "exponential", 1, 1, (0, 3)),))
    line = LinearRegression().fit(problem.train.x, y, weights).predict(problem.train.x)
    for name, outputs in {"linear": line, "mean": np.full(4, weights @ y / 4)}.items():
        rmse = reference.root_mean_squared_error(y, outputs, sample_weight=weights)
        assert found[name]["train_rmse"] == pytest.approx(rmse)


@pytest.mark.parametrize(
    ("loss", "expected"), [("squared", 1 / 64), ("relative", 1 / 4), ("cross_entropy", np.log(2))]
)
def test_each_rows_loss(loss, expected):
    losses = row_losses(loss, np.array([[0.5], [np.nan]]), np.ones((2, 1)), np.array([4.0]))
    assert losses.tolist() == [pytest.approx(expected), WORST_LOSS]
