"""Model selection as a stage: its cost, its budgets, and what it hands to the trainer."""

from itertools import product

import numpy as np
import pytest

import gaexp
from gaexp.config.grid import variants_for
from gaexp.engine import clock
from gaexp.exports.formula import as_text
from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.model_selection.pruning import prune
from gaexp.reports.ranking import rank
from gaexp.reports.scores import Scores
from gaexp.reports.verdicts import verdict


def variants(x, y, *overrides, **options):
    header = ",".join([*"abcde"[: x.shape[1]], "y"])
    np.savetxt("t.csv", np.c_[x, y], "%.17g", ",", header=header, comments="")
    table = "problem=csv", "problem.path=t.csv", "problem.target=y"
    return variants_for(*table, *overrides, multirun=True, **options)


def fit(x, y, *overrides, workers=1, **options):
    (variant,) = variants(x, y, *overrides, **options)
    return variant.setup().train(workers=workers)


@pytest.fixture
def bumpy(folder):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.1, 1, (80, 2))
    return x, np.sin(6 * x[:, 0] * x[:, 1]) + rng.normal(0, 0.1, 80)


def test_it_returns_its_candidates_and_its_work_is_counted(bumpy):
    result = fit(*bumpy)
    selection = result.selection
    assert selection.chosen.description in [each.description for each in selection.candidates]
    assert selection.chosen.validation_rmse == result.metrics["validation_rmse"]
    assert selection.evaluations == result.metrics["choice_evaluations"] > 20_000
    searched = int(result.metrics["structure_generations"])
    assert 0 < result.series("evaluations")[searched - 1] < selection.evaluations
    assert result.series("evaluations")[searched] == selection.evaluations + 50
    assert result.metrics["evaluations"] >= result.series("evaluations")[-1]


def test_compared_trainers_get_one_network_and_start_from_random_weights(bumpy):
    lines = "network=mlp", "trainer=ga,hybrid,cmaes", "generations=2,30"
    results = {each.label: each.setup().train() for each in variants(*bumpy, *lines)}
    assert len({each.model.network.table.tobytes() for each in results.values()}) == 1
    ga, hybrid = (results[f"trainer={name} generations=30"] for name in ("ga", "hybrid"))
    assert ga.history[0] == hybrid.history[0]
    assert len({each.metrics["validation_rmse"] for each in results.values()}) >= 5
    alone = fit(*bumpy, "network=mlp")
    scores = [Scores("ga", [ga.metrics]), Scores("alone", [alone.metrics])]
    assert "only “alone” started from the weights" in verdict(rank(scores))


@pytest.mark.parametrize("budget", [50, 333, 4000])
def test_an_evaluation_budget_bounds_it_alike_on_any_number_of_workers(bumpy, budget):
    one, two = (fit(*bumpy, f"stop.evaluations={budget}", workers=count) for count in (1, 2))
    assert one.metrics["choice_evaluations"] <= budget / 2
    assert budget - 10 <= one.metrics["evaluations"] <= budget
    assert "cut model selection short" in one.notes[1]
    assert verdict(rank([Scores("one", [one.metrics])])).startswith("The budget cut model")
    assert one.history.tobytes() == two.history.tobytes()


def test_a_time_budget_is_checked_inside_a_candidates_fit(bumpy, monkeypatch):
    """On a clock that goes on by a second whenever it is read."""
    readings = iter(range(10**9))
    monkeypatch.setattr(clock, "now", lambda: next(readings))
    objective = gaexp.objective_for(gaexp.Problem.from_arrays(*bumpy), gaexp.mlp([8]))
    unlimited, limited = Fitter(now=clock.now), Fitter(seconds=20, now=clock.now)
    limited.curve_fit(objective)
    assert next(readings) < 40
    unlimited.curve_fit(objective)
    assert 0 < limited.spent < unlimited.spent / 5


@pytest.mark.parametrize("seed", range(3))
def test_errors_that_grow_with_the_target_do_not_bring_junk_terms(folder, seed):
    rng = np.random.default_rng(seed)
    x = np.exp(rng.uniform(0, 5, (120, 3)))
    result = fit(x, 0.02 * x[:, 0] ** 0.8 * x[:, 1] ** 0.5 * rng.normal(1, 0.03, 120))
    assert as_text(result.model).endswith(" * a**(4/5) * b**(1/2)")
    assert result.loss == "relative"
    assert result.metrics["train_percent_error"] == pytest.approx(2.4, rel=0.25)


@pytest.mark.parametrize(
    ("low", "high", "relative", "constant"),
    [(1, 50, 0.3, 0), (1, 1e8, 0.02, 0), (1, 50, 0.05, 3), (-5, 5, 0.03, 0)],
    ids=["heavy noise", "many decades", "noise with a floor", "both signs"],
)
def test_a_noisy_law_is_found_without_bias(folder, low, high, relative, constant):
    rng = np.random.default_rng(0)
    a = np.exp(rng.uniform(0, np.log(high), 250)) if low > 0 else rng.uniform(low, high, 250)
    x = np.c_[a, rng.uniform(0.5, 9, 250), rng.uniform(-3, 3, 250)]
    y = 2 * a**3 * x[:, 1] * rng.normal(1, relative, 250) + rng.normal(0, constant, 250)
    factor, _, law = as_text(fit(x, y).model).removeprefix("y = ").partition(" * ")
    assert law == "a**3.0 * b"
    assert float(factor) == pytest.approx(2, rel=0.05)


def test_terms_that_explode_between_the_rows_are_no_law(folder):
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 3, 150)
    x = np.c_[a, a * rng.normal(1, 0.02, 150), rng.uniform(1, 3, 150)]
    y = (x[:, 0] / x[:, 1]) ** 15 + x[:, 2] ** 2 + rng.normal(0, 0.03, 150)
    model = fit(x, y, "network=product").model
    assert abs(model.predict(np.array([[3.0, 1, 2]]))[0, 0]) < 2 * y.max()


def test_errors_of_one_size_keep_the_squared_loss(folder):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, (100, 1))
    assert fit(x, x[:, 0] ** 2 + rng.normal(0, 0.2, 100)).loss == "squared"


@pytest.mark.parametrize("bits", [2, 3, 4])
def test_a_whole_truth_table_is_learned(folder, bits):
    x = np.array(list(product([0, 1], repeat=bits)))
    assert fit(x, x.sum(axis=1) % 2, "problem.test_fraction=0").metrics["train_accuracy"] == 1


def test_a_prescribed_ratio_is_validated_without_a_pole(folder):
    (folder / "network").mkdir()
    (folder / "network/saturation.yaml").write_text("""
layers:
  - {name: below, sources: [inputs], weights: [1]}
  - {name: ratio, kind: product, sources: [inputs, below], weights: [1, -1]}
  - {name: output, units: outputs, bias: false}
""")
    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform(-2, 3, (100, 1)))
    y = 10 * x[:, 0] / (2.5 + x[:, 0]) + rng.normal(0, 0.1, 100)
    result = fit(x, y, "network=saturation", config_dir=folder)
    assert result.metrics["validation_rmse"] == pytest.approx(0.1, rel=0.25)


def test_pruning_cuts_the_needless_weights_and_no_others():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 6))
    problem = gaexp.Problem.from_arrays(x, x @ [3, 0, 0, -0.2, 0, 0] + rng.normal(0, 0.1, 300))
    objective, fitter = gaexp.objective_for(problem, gaexp.mlp([])), Fitter()
    pruned = prune(fitter, Fit(objective, fitter.curve_fit(objective)))
    assert pruned.model.used_columns == [0, 3]


TARGETS = {
    "law": lambda x, noise: x[:, 0] ** 1.5 * x[:, 1],
    "noisy law": lambda x, noise: x[:, 0] ** 0.37 * (1 + 0.03 * noise),
    "no law": lambda x, noise: np.sin(x[:, 0] * x[:, 1] / 3) + 0.1 * noise,
}


@pytest.mark.parametrize(
    ("target", "line"),
    [
        *((name, "") for name in TARGETS),
        *(
            ("no law", f"network=mlp network.hidden=[3] solve_output=false stop.stall=null {rest}")
            for rest in (
                "penalty=none trainer=ga",
                "penalty=adjacent trainer=ga",
                "penalty=none trainer=bp generations=20",
                "penalty=weight_decay trainer=hybrid",
                "penalty=none trainer=cmaes",
            )
        ),
    ],
)
def test_the_targets_unit_changes_no_result(folder, target, line):
    rng = np.random.default_rng(1)
    x = rng.uniform(0.5, 5, (70, 2))
    y = TARGETS[target](x, rng.normal(size=70))
    plain = fit(x, y, *line.split())
    for factor in (1e-12, 1e12):
        scaled = fit(x, factor * y, *line.split())
        predicted = scaled.model.predict(x) / factor
        np.testing.assert_allclose(predicted, plain.model.predict(x), atol=1e-4)
        assert (scaled.notes, scaled.stop_reason) == (plain.notes, plain.stop_reason)


def test_a_selection_by_fitness_says_when_fitness_tells_nothing(bumpy):
    x, y = bumpy
    lines = "network=mlp", "network.hidden=[2]", "penalty=none", "trainer=ga", "selection=ratio"
    assert "cannot tell individuals apart" in fit(x, 1e-12 * y, *lines).notes[0]
    assert not fit(x, y, *lines).notes


def test_row_weights_count_in_the_fit():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(50, 2)), rng.uniform(0, 5, 50)
    y = x @ [1, 2] + rng.normal(size=50)
    fitted = gaexp.Regressor(network="mlp", hidden=[], penalty="none").fit(x, y, weights)
    design = np.c_[x, np.ones(50)] * np.sqrt(weights)[:, None]
    line = np.linalg.lstsq(design, y * np.sqrt(weights))[0]
    np.testing.assert_allclose(fitted.predict(x), x @ line[:2] + line[2], atol=1e-6)


def test_a_formula_has_the_group_input_that_matters_and_does_not_fit_the_offsets(monkeypatch):
    monkeypatch.setattr("gaexp.structure.stopping.MOST_GENERATIONS", ((np.inf, 5),))
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(8), 8)
    useful, useless = rng.uniform(1, 2, (2, 8))[:, groups]
    x = np.column_stack([useful, useless, rng.uniform(1, 5, 64)])
    y = 2 * useful * x[:, 2] + rng.normal(size=8)[groups] + rng.normal(0, 0.05, 64)
    model = gaexp.Regressor().fit(x, y, groups=groups)
    np.testing.assert_array_equal(model.predict(x), model.predict(x * [1, 0, 1] + [0, 1.5, 0]))
    np.testing.assert_allclose(model.predict(x), 2 * useful * x[:, 2], rtol=0.1)


def test_estimators_keep_groups_together_and_take_any_group_of_the_config():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 5)
    x = rng.uniform(1, 2, (20, 3))[groups] + rng.normal(0, 1e-3, (100, 3))
    y = rng.normal(size=20)[groups]  # only remembering the groups can fit this
    sizes = [
        gaexp.Regressor(network=network, config={"encoding": "gray"})
        .fit(x, y, groups=each)
        .model_.network.weight_count
        for network, each in (("auto", groups), ("product", None))
    ]
    assert sizes[0] < 10 < sizes[1]
