"""Each loss against scikit-learn, SciPy or NumPy, and what training with it gives."""

import numpy as np
import pytest
from helpers import cli, plan, stored_runs
from scipy import special, stats
from scipy.optimize import linprog
from sklearn import metrics

import gaexp
from gaexp.cli.certainty import form_lines
from gaexp.errors import UserError
from gaexp.model_selection.fitting import Fit
from gaexp.model_selection.intercepts import with_intercepts
from gaexp.networks import model_file
from gaexp.objectives.losses import without_excess
from gaexp.objectives.metrics import errors
from gaexp.objectives.penalties import WeightDecay, penalty_named
from gaexp.objectives.table import TableObjective
from gaexp.settings import Plugin
from gaexp.trainers.catalogue import TRAINERS
from gaexp.training import Setup

LINE = gaexp.network("mlp", layers=[{"name": "output", "units": "outputs"}])
LM = gaexp.Backprop(optimizer="lm", jogs=0, restarts=0)


def table(rows=37, classes=0, targets=1, weighted=False, unit=1.0):
    rng = np.random.default_rng(rows)
    x = rng.integers(1, 5, (rows, 2)).astype(float)  # rows repeat, so their scores tie
    y = unit * (x[:, :targets] * [1, 50][:targets] + rng.normal(size=(rows, targets)))
    y = rng.permutation(rows) % classes if classes else y
    weights = rng.uniform(0.1, 3, rows) if weighted else None
    keys = {"weights": weights, "test_fraction": 0, "validation_fraction": 0}
    return gaexp.Problem.from_arrays(x, y, classes=bool(classes), **keys)


def population(objective, count=19):
    return np.random.default_rng(0).normal(size=(count, objective.size))


def pinball(outputs, targets, row_weights=None):
    misses = (targets - outputs)[:, 0]
    return np.average(np.maximum(0.9 * misses, -0.1 * misses), weights=row_weights)


def sklearn_auc(y, scores, weights):
    scores = scores[:, 0] if scores.shape[1] == 1 else scores
    return metrics.roc_auc_score(y, scores, sample_weight=weights, multi_class="ovr")


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("rows", [5, 301])  # lanes run across individuals, and across rows
@pytest.mark.parametrize("loss", ["absolute", "huber", "worst"])
def test_numeric_losses_agree_with_scipy(loss, rows, precision):
    problem = table(rows, targets=2, weighted=loss != "huber")
    objective = gaexp.objective_for(problem, gaexp.mlp([3]), loss=loss, precision=precision)
    train, scales, individuals = problem.train, objective.scales, population(objective)
    deltas = 0.1 * stats.median_abs_deviation(train.y, scale=0.6745)
    expected = []
    for weights in individuals:
        misses = objective.model(weights).predict(train.x) - train.y
        sizes = special.huber(deltas, misses) / deltas if loss == "huber" else np.abs(misses)
        sizes *= np.sqrt(np.mean(scales**2)) / scales
        weighed = sizes.sum(axis=1) * (1 if train.weights is None else train.weights)
        expected.append(sizes.max() if loss == "worst" else weighed.sum())
    tolerance = 1e-9 if precision == "float64" else 1e-4
    assert objective.errors(individuals) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(("classes", "rows"), [(2, 7), (2, 150), (3, 7), (4, 150)])
def test_error_rate_and_auc_agree_with_scikit_learn(classes, rows, precision):
    problem = table(rows, classes, weighted=True)
    train, y = problem.train, problem.train.y[:, 0]
    wrong, area = (
        gaexp.objective_for(problem, gaexp.mlp([3]), loss=loss, precision=precision)
        for loss in ("error_rate", "auc")
    )
    individuals = population(wrong, 9)
    individuals[0] = 0  # every row and every class ties
    plain = wrong.but(loss="cross_entropy")
    models = [plain.model(weights) for weights in individuals]
    rates = [
        metrics.zero_one_loss(y, each.predict(train.x)[:, 0], sample_weight=train.weights)
        for each in models
    ]
    areas = [sklearn_auc(y, each.outputs(train.x), train.weights) for each in models]
    assert wrong.scores(individuals)[1] / rows == pytest.approx(rates, abs=1e-6)
    assert 1 - area.scores(individuals)[1] / rows == pytest.approx(areas, abs=1e-6)


def test_the_reported_metrics_agree_with_scikit_learn():
    problem = table(weighted=True)
    rows, outputs = problem.train, problem.train.x[:, :1] + 0.3
    found = errors(problem, "train", rows, outputs, Plugin.of(pinball))
    pair, weighted = (rows.y, outputs), {"sample_weight": rows.weights}
    assert found["train_mae"] == pytest.approx(metrics.mean_absolute_error(*pair, **weighted))
    assert found["train_worst_error"] == pytest.approx(metrics.max_error(*pair))
    expected = metrics.mean_pinball_loss(*pair, alpha=0.9, **weighted)
    assert found["train_own_loss"] == pytest.approx(expected)

    problem = table(4, classes=2)
    outputs = 0.8 * problem.train.y + 0.1
    outputs[0] = np.nan  # this row loses its two pairs, of four
    assert errors(problem, "train", problem.train, outputs)["train_auc"] == 0.5


def test_hubers_loss_does_not_depend_on_the_targets_unit():
    small, large = (
        gaexp.train(table(unit=unit), LINE, LM, loss="huber").metrics["train_huber"]
        for unit in (1e-6, 1e6)
    )
    assert large == pytest.approx(1e12 * small)


@pytest.mark.parametrize("loss", ["absolute", "huber", "worst", "error_rate", "auc", pinball])
def test_outputs_that_are_not_finite_never_win_and_spoil_no_other_score(loss):
    problem = table(7, classes=2 * (loss in ("error_rate", "auc")))
    objective = gaexp.objective_for(problem, gaexp.network("product"), loss=loss)
    individuals = population(objective) / 3
    before = objective.errors(individuals)
    individuals[1], individuals[2], individuals[3] = np.nan, 1e5, np.inf
    after = objective.errors(individuals)
    assert (after[1:4] == np.inf).all()
    assert np.isfinite(before).all()
    assert np.delete(after, [1, 2, 3]).tolist() == np.delete(before, [1, 2, 3]).tolist()


@pytest.mark.parametrize("loss", ["absolute", "huber"])
def test_gradients_agree_with_finite_differences(loss):
    problem, penalty = table(targets=2, weighted=True), WeightDecay(strength=0.1)
    objective = gaexp.objective_for(problem, gaexp.mlp([3]), loss=loss, penalty=penalty)
    weights, steps = population(objective)[0] / 3, 1e-6 * np.eye(objective.size)
    expected = (objective.errors(weights + steps) - objective.errors(weights - steps)) / 2e-6
    assert objective.gradient(weights) == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("loss", ["worst", "auc", pinball])
def test_a_penalty_is_added_to_the_loss_and_left_out_of_the_error(loss):
    problem = table(classes=2 * (loss == "auc"))
    plain, penalised = (
        gaexp.objective_for(problem, LINE, loss=loss, penalty=penalty)
        for penalty in ("none", WeightDecay(strength=2))
    )
    weights = np.array([5.0, 1, -2])  # the bias is exempt
    added = penalised.scores(weights) - plain.scores(weights)
    assert added[:2, 0] == pytest.approx([2 * 5 * plain.error_unit, 0])


def test_reweighted_least_squares_reaches_the_linear_programmes_optimum():
    problem = table(101)
    design, y = np.c_[np.ones(101), problem.train.x], problem.train.y[:, 0]
    costs, bounds = np.r_[np.zeros(3), np.ones(202)], [(None, None)] * 3 + [(0, None)] * 202
    least = linprog(costs, A_eq=np.c_[design, np.eye(101), -np.eye(101)], b_eq=y, bounds=bounds).fun
    assert gaexp.train(problem, LINE, LM, loss="absolute").error == pytest.approx(least, rel=2e-3)


def test_robust_losses_see_through_gross_outliers():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, (80, 2))
    clean = 3 * x[:, 0] ** 2 / x[:, 1]
    y = clean + rng.normal(0, 0.1, 80) + np.r_[rng.uniform(100, 900, 6), np.zeros(74)]

    def miss(**keys):
        """The mean miss on the rows that are not outliers."""
        return np.abs(gaexp.Regressor(**keys).fit(x, y).predict(x) - clean)[6:].mean()

    fixed = {"network": "mlp", "hidden": [4], "penalty": "none"}
    assert miss(loss="huber", **fixed) < miss(loss="squared", **fixed) / 10
    assert miss(loss="absolute") < 0.1  # model selection finds the law itself


@pytest.mark.parametrize("loss", ["absolute", "huber"])
def test_a_typed_formula_ignores_outliers_and_claims_no_standard_errors(loss):
    s = np.linspace(0.2, 10, 30)
    v = 10 * s / (2 + s) + np.random.default_rng(0).normal(0, 0.05, 30)
    v[[3, 11, 20, 25]] = 500, -999, 80, 0
    model = gaexp.Regressor(formula="a*x0/(b+x0)", loss=loss).fit(s[:, None], v).model_
    assert model.numbers == pytest.approx({"a": 10, "b": 2}, rel=0.05)
    assert np.isnan(list(model.standard_errors.values())).all()
    assert "need loss=squared" in form_lines(model, loss)[-1]


def test_after_model_selection_the_trainer_minimises_the_users_own_loss():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, (100, 1))
    y = 2 * x[:, 0] + rng.normal(size=100)
    fitted = gaexp.Regressor(loss=pinball, network="mlp", hidden=[1]).fit(x, y)
    assert np.mean(y < fitted.predict(x)) == pytest.approx(0.9, abs=0.03)
    assert "fitted with loss=squared" in " ".join(fitted.notes_)
    with pytest.raises(UserError, match="no errors on held-out rows"):
        fitted.predict_interval(x)


def test_a_typed_formula_reaches_the_least_worst_error():
    x = np.linspace(0, 1, 41)  # by Chebyshev's theorem, the best line for x² misses it by 1/8
    fitted = gaexp.Regressor(formula="a*x0+b", loss="worst").fit(x[:, None], x**2)
    assert np.abs(fitted.predict(x[:, None]) - x**2).max() == pytest.approx(1 / 8, rel=0.01)


def test_training_on_an_own_loss_resumes_exactly_on_any_number_of_workers():
    network, ga = gaexp.mlp([1]), gaexp.GA(generations=30, init={"selected": True})
    setup = Setup(table(), network, ga, Plugin.of(pinball), penalty_named("auto"), "float64")
    training = setup.training(0)
    next(None for _ in training.steps() if training.has_model)
    assert training.points < 30
    resumed = setup.training(0, workers=2, saved=training.save())
    list(resumed.steps())
    assert resumed.result().weights.tolist() == setup.train(0).weights.tolist()
    assert resumed.result().loss == setup.loss


@pytest.mark.parametrize("loss", ["auc", "error_rate"])
def test_calibration_gives_sound_probabilities_and_keeps_the_loss(loss):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 1))
    chances = special.expit(2 * x[:, 0])
    problem = gaexp.Problem.from_arrays(x, rng.random(2000) < chances, classes=True)
    objective = gaexp.objective_for(problem, LINE, loss=loss)
    weights = np.array([40.0 * (loss == "auc"), 0.001])
    model = objective.model(weights)
    assert np.abs(model.outputs(x)[:, 0] - chances).max() < 0.08
    assert objective.scores(model.weights)[1] == objective.scores(weights)[1]


def test_a_tie_in_the_error_rate_goes_to_the_surer_network():
    problem = gaexp.Problem.from_arrays([[-1], [1]], [0, 1], classes=True, test_fraction=0)
    (unsure, sure), counts, _ = gaexp.objective_for(problem, LINE, loss="error_rate").scores(
        [[0, 1], [0, 5]]
    )
    assert counts.tolist() == [0, 0]
    assert 0 < sure < unsure < 1e-7


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("problem=diabetes loss=auc", "is for classes.*Use loss=absolute"),
        ("problem=iris loss=huber", "is for numbers.*Use loss=cross_entropy"),
        ("problem=diabetes loss=worst solve_output=true", "Set it to false or auto"),
        ("loss=mae", "absolute, huber.*_target_"),
    ],
)
def test_a_loss_that_does_not_suit_is_refused_with_the_cure(overrides, message):
    with pytest.raises(UserError, match=message):
        plan(*overrides.split())


@pytest.mark.parametrize("loss", ["worst", pinball])
def test_a_gradient_trainer_is_refused_with_those_that_would_work(loss):
    with pytest.raises(UserError, match="needs a gradient") as refusal:
        gaexp.train(table(), LINE, gaexp.Hybrid(), loss=loss)
    offered = str(refusal.value).partition("Use ")[2]
    named = {kind for kind in TRAINERS if f"trainer={kind}" in offered}
    assert named == TRAINERS.keys() - {"bp", "hybrid", "own"}


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda outputs, targets: 1 // 0, "raised ZeroDivisionError.*test_losses.py, line"),
        (lambda outputs, targets: -1.0, "0 or more, and it returned -1.0"),
        (lambda outputs, targets: outputs - targets, r"an array of the shape \(37, 1\)"),
        (lambda outputs, targets: None, "it returned None"),
        (lambda outputs, targets: np.nan, "No network had a finite error"),
    ],
)
def test_a_faulty_loss_is_named(loss, message):
    with pytest.raises(UserError, match=message):
        gaexp.train(table(), LINE, gaexp.GA(generations=2), loss=loss)


def test_row_weights_are_never_ignored_silently():
    with pytest.raises(UserError, match="row_weights=None"):
        gaexp.train(table(weighted=True), LINE, loss=lambda outputs, targets: 1.0)


def test_a_table_is_fitted_and_ranked_by_its_auc(store, folder):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 2))
    labels = np.where(x[:, 0] + rng.normal(0, 0.5, 120) > 0.7, "ill", "well")
    lines = (f"{a},{b},{label}\n" for (a, b), label in zip(x, labels, strict=True))
    (folder / "t.csv").write_text("a,b,state\n" + "".join(lines))
    command = "problem=csv problem.path=t.csv problem.target=state loss=auc"
    assert "has none" in cli(*command.split(), "trainer=hybrid", code=2).stderr
    shown = cli(*command.split(), "repeats=2", "workers=1").stdout
    assert "median test AUC" in " ".join(shown.split())
    for run in stored_runs(store):
        found = run.data.metrics
        assert found["train_auc"] > found["linear_train_auc"] - 0.01
        assert found["mean_test_auc"] == 0.5
        assert found["test_accuracy"] > found["mean_test_accuracy"]


def test_a_users_loss_is_named_in_a_sweep_and_ranks_only_its_own_runs(store, folder):
    (folder / "own_cost.py").write_text(
        "def cost(outputs, targets, power):\n    return (abs(outputs - targets) ** power).mean()\n"
    )
    common = "-m", "problem=diabetes", "generations=5", "workers=1"
    own = "{_target_:own_cost.cost,power:3}"
    shared = cli(*common, f"loss={own}", "trainer=ga,random").stdout
    assert "test own loss" in " ".join(shared.split())
    varied = cli(*common, f"loss={own},{own.replace('3', '1')}").stdout
    assert "median test RMSE" in " ".join(varied.split())


def test_a_starting_fit_is_made_for_a_loss_without_a_gradient_too():
    x = np.linspace(-1, 1, 40)
    trainer = gaexp.RandomSearch(population=2, generations=1, init={"fit": True})
    problem = gaexp.Problem.from_arrays(x, np.sin(4 * x))
    result = gaexp.train(problem, gaexp.mlp([5]), trainer, loss="worst")
    assert result.metrics["train_rmse"] < 0.2


@pytest.mark.parametrize("wrong", [1, 3])
def test_misses_still_count_when_most_rows_are_exact(wrong):
    assert without_excess(np.r_[np.zeros(10 - wrong), np.full(wrong, 5.0)]).sum() > 0


def line_with_outliers():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, (120, 2))
    y = 3 * x[:, 0] + x[:, 1] + rng.normal(0, 0.1, 120)
    y[:6] += 80
    return gaexp.Problem.from_arrays(x, y)


def test_outliers_do_not_hide_an_input_from_the_importances():
    network = gaexp.network(formula="a*x1 + b*x2")
    result = gaexp.train(line_with_outliers(), network, gaexp.Hybrid(generations=2), loss="huber")
    assert result.importances["x2"] == pytest.approx(0.1, abs=0.04)


def test_a_model_without_intercepts_gets_them_and_predicts_as_before():
    problem = line_with_outliers()
    layers = [{"name": "output", "units": "outputs", "bias": False}]
    for network in (gaexp.network(formula="a*x1 - b*x2"), gaexp.network(layers=layers)):
        fit = Fit(
            TableObjective.of(problem, network, "squared", None, "float64"), np.array([1.0, 2.0])
        )
        freed, x = with_intercepts(fit), problem.test.x
        assert len(freed.weights) == len(with_intercepts(freed).weights) == 3
        np.testing.assert_allclose(freed.model.predict(x), fit.model.predict(x))
        shifted = freed.objective.model(np.where(freed.weights, freed.weights, 1)).predict(x)
        assert np.ptp(shifted - fit.model.predict(x)) < 1e-9 < shifted[0] - fit.model.predict(x)[0]


def test_predict_gives_the_probabilities_that_the_auc_is_of(folder):
    x = np.linspace(-2, 2, 40)
    problem = gaexp.Problem.from_arrays(x, np.where(x + np.sin(9 * x) > 0, "yes", "no"))
    result = gaexp.train(problem, gaexp.mlp([]), gaexp.GA(generations=3), loss="auc")
    (folder / "model.json").write_text(model_file.dumps(result.model))
    np.savetxt("new.csv", problem.train.x, header="x1", comments="")
    header, *rows = cli("predict", "model.json", "new.csv", "--probabilities").stdout.split()
    assert header == "x1,prediction,p_no,p_yes"
    scores = [float(row.split(",")[-1]) for row in rows]
    auc = metrics.roc_auc_score(problem.train.y[:, 0], scores)
    assert auc == pytest.approx(result.metrics["train_auc"])


def test_training_a_found_formula_puts_no_pole_between_the_rows():
    x, new = np.random.default_rng(0).uniform(0, 1, (200, 1)), np.linspace(0.01, 1, 2000)[:, None]
    fitted = gaexp.Regressor(loss="absolute", random_state=0).fit(x, 10 * (x[:, 0] - 0.7).clip(0))
    assert np.abs(fitted.predict(new) - 10 * (new[:, 0] - 0.7).clip(0)).max() < 1
