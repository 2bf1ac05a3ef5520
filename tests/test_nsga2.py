"""NSGA-II: its sorting against brute force, known fronts, pruned models, and the command."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, plan, stored_runs, trained

import gaexp
from gaexp.config.grid import variants_for
from gaexp.errors import UserError
from gaexp.exports.candidates import front_of
from gaexp.exports.formula import as_text
from gaexp.genetics.survival import Pool, choose_survivors, measure_crowding, sort_into_fronts
from gaexp.networks import model_file
from gaexp.networks.wiring import pruned, size_metrics
from gaexp.problems.problem import Problem
from gaexp.trainers.driver import Driver
from gaexp.trainers.nsga2 import NSGA2

EXAMPLES = Path(__file__).parents[1] / "docs/example"


def brute_fronts(errors, sizes):
    def dominates(i, j):
        is_equal = (errors[i], sizes[i]) == (errors[j], sizes[j])
        return i < j if is_equal else errors[i] <= errors[j] and sizes[i] <= sizes[j]

    left, fronts = set(range(len(errors))), []
    while left:
        fronts.append([j for j in left if not any(dominates(i, j) for i in left)])
        left -= set(fronts[-1])
    return fronts


def brute_standings(errors, sizes):
    """Each individual's front and crowding distance, as Deb et al. define them."""
    numbers, crowding = np.zeros((2, len(errors)))
    for number, front in enumerate(brute_fronts(errors, sizes)):
        numbers[front] = number
        for values in (errors, sizes):
            line = sorted(front, key=lambda i: values[i])
            crowding[[line[0], line[-1]]] = np.inf
            for before, i, after in zip(line, line[1:], line[2:], strict=False):
                crowding[i] += (values[after] - values[before]) / np.ptp(values[front])
    return numbers, crowding


@pytest.mark.parametrize("count", [2, 3, 7, 31, 70])
@pytest.mark.parametrize("levels", [3, 20, 10_000])
def test_sorting_crowding_and_survival_agree_with_brute_force(count, levels):
    rng = np.random.default_rng([count, levels])
    errors = rng.integers(-levels, levels, 2 * count).astype(float)
    errors[rng.random(2 * count) < 0.1] = np.inf
    sizes = rng.integers(levels, size=2 * count).astype(float)
    fronts, crowding = brute_standings(errors, np.where(errors < np.inf, sizes, np.inf))

    pool = Pool.empty(2 * count)
    pool.errors[:], pool.sizes[:] = errors, sizes
    sort_into_fronts(pool)
    measure_crowding(pool)
    assert pool.fronts.tolist() == fronts.tolist()
    np.testing.assert_allclose(pool.crowding, crowding)

    choose_survivors(pool, errors[:count], origins := np.arange(count))
    keys = list(zip(fronts, -crowding.round(9), strict=True))
    assert len(set(origins)) == count
    assert sorted(keys[i] for i in origins) == sorted(keys)[:count]
    assert pool.errors[count:].tolist() == errors[origins].tolist()


class Distance(gaexp.Objective):
    """With k weights, the least error leaves out all but the k largest coordinates."""

    size, centre = 6, np.array([0.0, 3, -1, 0, 4, 2])

    def errors(self, weights):
        return ((weights - self.centre) ** 2).sum(axis=1)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"selection": "ratio", "crossover": "blend", "population": 31},
        {"encoding": "gray", "crossover": "uniform", "selection": "tournament"},
    ],
)
def test_it_finds_a_known_front(settings):
    if "encoding" in settings:
        settings = settings | {"mutation": {"kind": "bit_flip", "rate": 0.01}}
    result = gaexp.minimise(Distance(), NSGA2(**settings))
    front = result.front
    assert front.sizes[:5].tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(front.errors[:5], [30, 14, 5, 1, 0], atol=0.02)
    assert np.count_nonzero(front.weights, axis=1).tolist() == front.sizes.tolist()
    np.testing.assert_array_equal(Distance().errors(front.weights), front.errors)
    assert result.error == front.errors[-1] == result.series("best_error").min()


def test_stop_error_chooses_the_smallest_that_reaches_it_and_then_ends_the_run():
    result = gaexp.minimise(Distance(), NSGA2(stop={"error": 6}, patience=30))
    assert np.flatnonzero(result.weights).tolist() == [1, 4]
    assert result.stop_reason == "error_target"
    assert len(result.history) in (60, 90)


def test_only_what_reaches_an_output_is_kept():
    objective = plan("problem=xor", "network.hidden=[2,2]").objective
    first, second, output = [1, 2, 0, 3, 4, 5], [0, 6, 0, 7, 8, 9], [0, 1.5, 0]
    weights = np.array([*first, *second, *output], float)
    model = pruned(objective.model(weights))
    assert model.weights.tolist() == [1, 2, 6, 1.5]
    assert size_metrics(model.network) == {"connections": 3, "hidden_units": 2}
    assert model.used_columns == [0]
    x = objective.rows.x
    np.testing.assert_allclose(model.outputs(x), objective.model(weights).outputs(x))


@pytest.mark.parametrize(
    "overrides",
    [
        ["problem=iris", "loss=cross_entropy"],
        ["problem=cmos"],
        ["problem=continuous_xor", "network=sigma_pi"],
        ["problem=diabetes", "network=product", "solve_output=auto"],
    ],
)
def test_each_candidate_is_a_smaller_model_with_the_error_on_the_front(overrides):
    setup = plan(*overrides, "trainer=nsga2", "generations=60", "population=20")
    result, x = setup.train(), setup.problem.train.x
    front, offered = result.front, front_of(result)
    assert offered.chosen.model is result.model
    assert front.sizes[0] < setup.objective.size
    np.testing.assert_allclose(setup.objective.errors(front.weights), front.errors)
    for weights, size, each in zip(front.weights, front.sizes, offered.candidates, strict=True):
        model = model_file.loads(model_file.dumps(each.model))
        assert len(model.weights) == size == each.size
        np.testing.assert_allclose(model.outputs(x), setup.objective.model(weights).outputs(x))
        assert as_text(model)


def test_a_wide_network_shrinks_to_two_units_on_xor():
    setup = plan("problem=xor", "trainer=nsga2", "network.hidden=[6]")
    results = [setup.train(seed) for seed in range(10)]
    assert all(each.metrics["train_accuracy"] == 1 for each in results)
    small = [each for each in results if each.metrics["hidden_units"] <= 2]
    assert len(small) >= 8
    assert all(as_text(each.model).count("tanh") <= 3 for each in small)


def test_the_choice_drops_idle_inputs_and_never_looks_at_test_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 6))
    y = 3 * x[:, 1] - 2 * x[:, 4] + rng.normal(0, 0.5, 300)
    problem = Problem.from_arrays(x, y, validation_fraction=0.3)
    result = gaexp.train(problem, gaexp.mlp([]), NSGA2(generations=200))
    assert result.model.used_columns == [1, 4]
    assert "validation error" in result.notes[-1]
    assert front_of(result).chosen.validation_rmse == result.metrics["validation_rmse"]

    problem.test.y[:] = problem.test.x[:, :1]
    again = gaexp.train(problem, gaexp.mlp([]), NSGA2(generations=200))
    assert again.weights.tolist() == result.weights.tolist()


@pytest.mark.parametrize("loss", ["auc", "error_rate"])
def test_members_are_calibrated_after_a_loss_that_is_blind_to_probabilities(loss):
    result = trained("problem=breast_cancer", "trainer=nsga2", f"loss={loss}", "generations=40")
    assert result.metrics["connections"] < 66
    assert result.metrics["train_accuracy"] > 0.9
    assert result.metrics["train_log_loss"] < 0.3


@pytest.mark.parametrize("selected", ["false", "true"])
def test_it_prunes_the_network_that_model_selection_chose(selected):
    result = trained(
        "problem=iris",
        "network=auto",
        "trainer=nsga2",
        "stop.evaluations=3000",
        f"init.selected={selected}",
    )
    assert result.selection
    assert [each.size for each in result.candidates] == result.front.sizes.tolist()
    assert front_of(result).chosen.model is result.model


def test_a_policy_is_the_smallest_that_reaches_the_target_reward():
    keys = "problem.episodes=4", "problem.test_episodes=4", "generations=60"
    result = trained("problem=cartpole", "trainer=nsga2", "network.hidden=[]", *keys)
    assert result.metrics["train_reward"] == 500 == -result.front.errors[-1]
    assert front_of(result).chosen.size == len(result.model.weights) < 5


@pytest.mark.parametrize(
    "settings",
    [
        ["trainer=nsga2", "trainer.patience=7", "stop.error=0.2"],
        ["trainer=nsga2", "mutation=self_adaptive", "selection=better_half"],
        ["islands.count=3", "islands.interval=4"],
        ["islands.count=3", "islands.interval=4", "mutation=self_adaptive"],
        ["islands.count=3", "islands.interval=4", "trainer=hybrid", "trainer.iterations=3"],
    ],
)
def test_nsga2_and_islands_resume_exactly_from_any_generation(settings, folder):
    setup = plan("problem=iris", "population=20", "generations=30", *settings, config_dir=EXAMPLES)
    straight, saved = Driver(setup.trainer, setup.objective, (0,)).run(), None
    while True:
        driver = Driver(setup.trainer, setup.objective, (0,))
        if saved:
            driver.restore(saved)
        if not list(zip([1], driver.steps(), strict=False)):
            break
        saved = driver.save()
    assert driver.result().history.tobytes() == straight.history.tobytes()
    assert driver.result().weights.tolist() == straight.weights.tolist()


@pytest.mark.parametrize("method", ["trainer=nsga2", "islands.count=4"])
def test_nsga2_and_islands_do_not_depend_on_the_workers(method):
    setup = plan("problem=breast_cancer", "population=600", "generations=22", method)
    assert callable(setup.objective.scorer(600, 2, False, None))  # so it does use threads
    assert setup.train(0, 1).history.tobytes() == setup.train(0, 2).history.tobytes()


def test_settings_that_it_cannot_honour_are_refused_or_left_out_of_sweeps():
    with pytest.raises(UserError, match="Set it to false or auto"):
        plan("problem=diabetes", "trainer=nsga2", "solve_output=true").check()
    with pytest.raises(UserError, match="none to drop"):
        plan("problem=diabetes", "trainer=nsga2", "network.formula=a*bmi").check()
    (variant,) = variants_for("problem=xor", "trainer=nsga2")
    keys = "elitism", "islands.count", "solve_output", "stop.stall", "mutation.std", "stop.error"
    assert [variant.config.uses(key) for key in keys] == [False] * 4 + [True] * 2


def test_the_command_shows_stores_and_exports_the_front(store, folder):
    summary = cli("problem=xor", "trainer=nsga2", "network.hidden=[6]").stdout
    assert "The front of error against size" in summary
    assert "smallest network of the front that reaches stop.error" in summary
    (run,) = stored_runs(store)
    assert run.data.metrics["connections"] < 18

    listing = cli("formula", "latest", "--all").stdout.splitlines()
    (chosen,) = (line for line in listing[1:-1] if line.startswith("*"))
    assert "train RMSE" in listing[0]
    assert chosen.split()[3] == f"{run.data.metrics['train_rmse']:.4g}"
    cli("export", "latest", "--pick", 1, "-o", "smallest.json")
    smallest = json.loads((folder / "smallest.json").read_text())
    assert len(smallest["weights"]) == int(listing[1][1:].split()[1])


def test_another_trainer_can_start_from_a_pruned_model(folder):
    keys = "problem=xor", "network.hidden=[6]"
    model = plan(*keys, "trainer=nsga2", "generations=100").train().model
    assert model.network.free_count < 25
    (folder / "model.json").write_text(model_file.dumps(model))
    setup = plan(*keys, "init.run=model.json")
    x = setup.problem.train.x
    np.testing.assert_allclose(setup.objective.model(setup.start).outputs(x), model.outputs(x))
