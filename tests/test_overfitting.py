"""When a run's errors show that its model has overfitted, and what the summary then advises."""

import math

import pytest

from gaexp.reports.overfitting import why_it_stopped
from gaexp.reports.score_tables import run_table
from gaexp.reports.scores import Scores
from gaexp.reports.verdicts import model_remarks


def run_with(kind, train, validation, test, **others):
    errors = {"train": train, "validation": validation, "test": test, "mean_train": 30}
    metrics = {f"{name}_{kind}": error for name, error in errors.items() if error is not None}
    return Scores("", [metrics | others])


@pytest.mark.parametrize(
    ("errors", "has_overfitted"),
    [
        (("rmse", 0.23, 5.9, 6.4), True),
        (("rmse", 0.23, None, 6.4), True),
        (("rmse", 1.6, 2.2, 2.4), False),
        (("rmse", 0.23, 0.25, 6.4), False),  # one odd test row
        (("rmse", 1e-15, 1e-9, 1e-9), False),
        (("rmse", 0.23, None, None), False),
        (("rmse", 0.23, None, math.inf), False),
        (("accuracy", 1, 0.7, 0.75), True),
        (("accuracy", 0.995, 0.97, 0.94), False),
    ],
)
def test_an_overfitted_model_is_called_so_and_not_trained_longer(errors, has_overfitted):
    run = run_with(*errors)
    assert any("has overfitted" in remark for remark in model_remarks(run)) == has_overfitted
    assert ("trainer.iterations" in why_it_stopped(run, "iteration_limit", False)) != has_overfitted


def test_the_cure_is_not_what_was_already_tried():
    (fixed,), (chosen,) = (
        model_remarks(run_with("rmse", 0.23, 5.9, 6.4, choice_evaluations=n)) for n in (0, 99)
    )
    assert "test RMSE is 6.4, against 0.23" in fixed and "penalty=auto" in fixed
    assert "Add rows" in chosen and "penalty" not in chosen


def test_the_table_of_errors_groups_all_thousands():
    (model, *_) = run_table(run_with("rmse", 231.04, 2310.4, 63358.2)).rows
    assert model == ["model", "231", "2,310", "63,358"]
