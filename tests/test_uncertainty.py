"""Standard errors, intervals and importances, against SciPy, textbook formulas and simulation."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit

import gaexp
from gaexp import UserError
from gaexp.cli.certainty import form_lines, with_error
from gaexp.model_selection.fitting import Fitter
from gaexp.model_selection.forms import formula_fit, refined
from gaexp.model_selection.uncertainty import with_held_out_errors, with_standard_errors
from gaexp.networks import model_file
from gaexp.problems.problem import Rows

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = gaexp.Hybrid(generations=2, polish=1)
LINEAR = gaexp.network(layers=[{"name": "output", "units": "outputs"}])


def problem_of(x, y, **keys):
    return gaexp.Problem.from_arrays(x, y, input_names=["x"], test_fraction=0, **keys)


def decay(rng, rows, grows):
    x = rng.uniform(0, 8, rows)
    law = 20 * np.exp(-0.4 * x)
    return x, law + (0.08 * law if grows else 0.2) * rng.normal(size=rows)


@pytest.mark.parametrize("loss", ["squared", "relative"])
def test_standard_errors_of_weighted_rows_are_scipys(loss):
    rng = np.random.default_rng(0)
    (x, y), weights = decay(rng, 30, True), rng.uniform(0.2, 5, 30)
    network = gaexp.network(formula="a*exp(-k*x)")
    model = gaexp.train(problem_of(x, y, weights=weights), network, QUICK, loss=loss).model
    sigma = (y if loss == "relative" else 1) / np.sqrt(weights)
    best, covariance = curve_fit(lambda x, a, k: a * np.exp(-k * x), x, y, [20, 0.4], sigma)
    model = model_file.loads(model_file.dumps(model))
    np.testing.assert_allclose(list(model.numbers.values()), best, rtol=1e-5)
    errors = list(model.standard_errors.values())
    np.testing.assert_allclose(errors, np.sqrt(covariance.diagonal()), rtol=1e-4)
    assert ("noise grows" in form_lines(model, loss)[-1]) == (loss == "squared")


def test_a_line_through_timestamps_has_the_textbooks_interval():
    t, new = np.arange(12.0), np.array([-5.0, 6, 30])
    y = 3 + 0.5 * t + np.random.default_rng(1).normal(0, 0.1, 12)
    model = gaexp.train(problem_of(1.7e9 + t, y), gaexp.network(formula="a + b*x"), QUICK).model
    line = stats.linregress(t, y)
    squares = np.sum((t - t.mean()) ** 2)
    spread = line.stderr * np.sqrt(squares * (1 + 1 / 12) + (new - t.mean()) ** 2)
    lower, upper = model.predict_interval(1.7e9 + new, 0.9)
    assert model.standard_errors["b"] == pytest.approx(line.stderr, rel=1e-5)
    np.testing.assert_allclose((upper + lower)[:, 0] / 2, line.intercept + line.slope * new, 1e-5)
    np.testing.assert_allclose((upper - lower)[:, 0] / 2, stats.t.ppf(0.95, 10) * spread, 2e-3)


def test_numbers_that_cannot_be_told_apart_get_no_error():
    x, y = decay(np.random.default_rng(0), 30, False)
    network = gaexp.network(formula="a*exp(b - k*x)")
    model = gaexp.train(problem_of(x, y), network, QUICK).model
    assert np.isnan(list(model.standard_errors.values())).tolist() == [True, True, False]
    assert "do not determine" in form_lines(model, "squared")[1]


@pytest.mark.parametrize("grows", [False, True])
@pytest.mark.parametrize("rows", [20, 300])
def test_intervals_cover_95_percent_of_new_rows(rows, grows):
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        like = gaexp.objective_for(problem_of(*decay(rng, rows, grows)), LINEAR)
        fit = refined(Fitter(), formula_fit(like, ["a*exp(-k*x)"], {"a": 20, "k": 0.4}))
        x, y = decay(rng, rows, grows)
        held_out = Rows(x[:, None], y[:, None]), fit.model.outputs(x)
        x, y = decay(rng, 500, grows)
        for model in with_standard_errors(fit), with_held_out_errors(fit.model, *held_out):
            lower, upper = model.predict_interval(x)
            inside = (lower[:, 0] <= y) & (y <= upper[:, 0])
            covered.append([inside.mean(), inside[x < 3].mean()])
    overall, of_large_targets = np.reshape(covered, (-1, 2, 2)).mean(axis=0).T
    assert ((overall > 0.92) & (overall < 0.98)).all() and (of_large_targets > 0.9).all()


def test_a_networks_intervals_come_from_validation_rows_and_never_from_test_rows():
    x = np.random.default_rng(0).uniform(0, 1, (1000, 1))
    y = 2 * x + np.random.default_rng(1).normal(0, 0.1, x.shape)
    problem = gaexp.Problem.from_arrays(x, y, validation_fraction=0.5)
    problem.test.y[:] += 100
    for penalty in "none", "auto":
        lower, upper = gaexp.train(problem, LINEAR, QUICK, penalty=penalty).model.predict_interval(
            x
        )
        assert np.mean(upper - lower) == pytest.approx(2 * 1.96 * 0.1, rel=0.1)
    with pytest.raises(UserError, match="validation rows"):
        gaexp.train(gaexp.Problem.from_arrays(x, y), LINEAR, QUICK).model.predict_interval(x)
    with pytest.raises(UserError, match="predicts classes"):
        classes = gaexp.Problem.from_arrays(x, y > 1, classes=True, validation_fraction=0.5)
        gaexp.train(classes, LINEAR, gaexp.GA(generations=2)).model.predict_interval(x)


def test_stored_models_give_their_intervals_or_a_message():
    old, new = (model_file.loads((FIXTURES / f"format-{n}/model.json").read_bytes()) for n in "23")
    with pytest.raises(UserError, match="earlier release"):
        old.predict_interval([2.0])
    assert new.numbers == pytest.approx({"a": 10, "b": 2}, abs=0.05)
    assert np.ravel(new.predict_interval([2.0])) == pytest.approx([4.9, 5.1], abs=0.05)
    with pytest.raises(UserError, match="between 0 and 1"):
        new.predict_interval([2.0], 95)


def test_importances_are_the_shares_of_a_linear_laws_variance():
    x = np.random.default_rng(0).normal(size=(2000, 3))
    result = gaexp.train(gaexp.Problem.from_arrays(x, x @ [2, 1, 0]), LINEAR, QUICK)
    assert result.importances == pytest.approx({"x1": 0.8, "x2": 0.2, "x3": 0}, abs=0.03)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (10.0213, 0.031, "10.02 ± 0.03"),
        (-2.01349, 0.0124, "-2.013 ± 0.012"),
        (1700004003.2, 5.2, "1700004003 ± 5"),
        (3.9512e-9, 4.1e-11, "(3.95 ± 0.04)e-9"),
        (20012.0, 52.0, "(2.001 ± 0.005)e4"),
        (-0.001, 0.7, "0.0 ± 0.7"),
        (2.5, 0.0, "2.5, to all these digits"),
    ],
)
def test_a_number_has_the_digits_of_its_error(value, error, text):
    assert with_error(value, error) == text
