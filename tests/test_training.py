"""The trainers, held against the faults that users of GA libraries commonly meet."""

import numpy as np
import oracle
import pytest
from helpers import plan, trained

from gaexp.errors import UserError
from gaexp.training import Training

TRAINERS = [
    "trainer=ga",
    "trainer=bp",
    "trainer=bp trainer.optimizer=adam",
    "trainer=bp trainer.optimizer=lbfgs",
    "trainer=bp trainer.optimizer=lm",
    "trainer=hybrid trainer.iterations=10",
    "trainer=cmaes",
    "trainer=de",
    "trainer=pso",
    "trainer=es",
    "trainer=random",
]
ENDLESS = "problem=continuous_xor", "stop.error=null", "stop.stall=null"


def seeds(line, count):
    ready = plan(*line.split())
    return [ready.train(seed) for seed in range(count)]


def median(results, key):
    return np.median([result.metrics[key] for result in results])


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("problem", ["problem=cmos", "problem=iris"])
def test_the_model_is_the_best_ever_seen(problem, trainer):
    ready = plan(problem, "generations=30", "elitism=0", *trainer.split())
    result = ready.train()
    rescored = oracle.error(ready.objective, result.model.weights)
    assert result.metrics["train_sse"] == pytest.approx(rescored)
    assert result.series("best_fitness").max() == pytest.approx(1 / (1 + rescored))
    assert (result.series("avg_fitness") <= result.series("best_fitness")).all()


def test_a_run_that_reaches_its_target_returns_the_network_that_did():
    solved = [each for each in seeds("problem=xor", 10) if each.stop_reason == "error_target"]
    assert solved
    for result in solved:
        misses = result.model.outputs(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]))[:, 0] - [
            0,
            1,
            1,
            0,
        ]
        assert np.abs(misses).mean() == pytest.approx(result.series("best_normalised_error")[-1])
        assert np.abs(misses).mean() <= 0.01


@pytest.mark.parametrize("penalty", ["adjacent", "weight_decay"])
@pytest.mark.parametrize("trainer", ["ga", "bp"])
def test_the_penalty_counts_in_the_fitness_and_not_in_the_error(penalty, trainer):
    # A longer run can bring the adjacent penalty down to zero.
    ready = plan(f"penalty={penalty}", f"trainer={trainer}", "generations=2")
    result = ready.train()
    objective = oracle.objective(ready.objective, result.model.weights)
    assert result.series("best_fitness").max() == pytest.approx(1 / (1 + objective))
    assert result.metrics["train_sse"] == pytest.approx(
        oracle.error(ready.objective, result.model.weights)
    )
    assert result.metrics["train_sse"] < objective


@pytest.mark.parametrize("extra", ["solve_output=false", "solve_output=true", "trainer=hybrid"])
def test_overflows_rank_last(extra):
    wild = "network=product", "network.scale_inputs=false", "network.exponent_range=128"
    result = trained(*wild, "generations=20", extra)
    assert np.isfinite(result.metrics["train_sse"])
    assert np.isfinite([result.series("best_fitness"), result.series("avg_fitness")]).all()


def test_a_run_with_nothing_finite_fails_clearly():
    with pytest.raises(UserError, match="No network had a finite error"):
        trained("network=product", "encoding=real", "encoding.mean=1e6", "generations=3")


@pytest.mark.parametrize("size", [2, 3, 7, 31])
@pytest.mark.parametrize("selection", ["rank", "ratio", "roulette", "tournament"])
def test_odd_populations_keep_their_size(size, selection):
    result = trained(*ENDLESS, f"population={size}", f"selection={selection}", "generations=40")
    assert result.series("evaluations").tolist() == list(range(size, 41 * size, size))
    assert (np.diff(result.series("best_fitness")) >= 0).all()  # elitism


@pytest.mark.parametrize("encoding", ["encoding=binary", "encoding=gray", "encoding.bounded=true"])
def test_bounds_hold_and_stuck_weights_are_reported(encoding):
    result = trained("problem=xor", encoding, "network.weight_range=0.5", "stop.stall=null")
    assert np.abs(result.model.weights).max() <= 0.5 + 1e-12
    assert "end of their range" in result.notes[0]


def test_a_seed_gives_the_same_run_on_any_number_of_workers():
    ready = plan("problem=spirals", "population=400", "generations=8")
    one, two, other = ready.train(0, workers=1), ready.train(0, workers=3), ready.train(1)
    np.testing.assert_array_equal(one.history, two.history)
    np.testing.assert_array_equal(one.model.weights, two.model.weights)
    assert not np.array_equal(one.history, other.history)


@pytest.mark.parametrize(
    "trainer",
    [
        *TRAINERS,
        "encoding=gray solve_output=true",
        "network=auto penalty=auto trainer=hybrid",
        "network=auto penalty=auto init.selected=true",
        "trainer=cmaes init.fit=true",
    ],
)
def test_resuming_again_and_again_equals_one_straight_run(trainer, monkeypatch):
    ready = plan(*ENDLESS, "problem.rows=20", "generations=25", *trainer.split())
    straight, saved, pauses = ready.train(), None, 0
    monkeypatch.setattr(
        "gaexp.trainers.driver.SECONDS_BETWEEN_PAUSES", 0
    )  # one step between pauses
    while pauses < 45:
        training = Training(ready, 0, saved=saved)
        for _ in training.steps():
            if training.driver and training.driver.context.counters["evaluations"] > (
                saved["counters"]["evaluations"] if saved else 0
            ):
                break
        saved, pauses = training.save(), pauses + 1
    training = Training(ready, 0, saved=saved)
    list(training.steps())
    assert training.result().history.tobytes() == straight.history.tobytes()
    np.testing.assert_array_equal(training.result().model.weights, straight.model.weights)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_every_trainer_honours_the_budgets(trainer):
    long = (*ENDLESS, *trainer.split(), "generations=1000000")
    spent = trained(*long, "stop.evaluations=777")
    assert spent.stop_reason == "evaluation_budget"
    assert 700 < spent.metrics["evaluations"] <= 777
    assert trained(*long, "stop.seconds=1e-9").stop_reason == "time_budget"


def test_a_run_stalls_after_so_many_idle_generations():
    result = trained("problem=xor", "mutation=none", "crossover=none", "stop.error=null")
    assert (result.stop_reason, len(result.history)) == ("stall", 21)


def test_the_hybrid_history_goes_on_from_the_gas():
    genetic, both = trained("generations=50"), trained("generations=50", "trainer=hybrid")
    assert both.metrics["handover"] == 50 < len(both.history)
    np.testing.assert_array_equal(both.history[:50], genetic.history)
    assert (np.diff(both.series("evaluations")) > 0).all()


def test_seeding_from_weights_or_a_fit_starts_ahead():
    first = trained("generations=100")
    again = trained("generations=1", f"init.weights={first.model.weights.tolist()}", "seed=5")
    assert again.metrics["train_sse"] <= first.metrics["train_sse"] * (1 + 1e-6)
    assert (
        trained("generations=1", "init.fit=true").metrics["train_rmse"]
        < trained("generations=1").metrics["train_rmse"] / 3
    )


@pytest.mark.parametrize("optimizer", ["gd", "adam", "lbfgs", "lm"])
def test_gradient_trainers_find_the_least_squares_line(optimizer):
    ready = plan(
        "problem=diabetes", "network.hidden=[]", "trainer=bp", f"trainer.optimizer={optimizer}"
    )
    rows = ready.problem.train
    least = np.linalg.lstsq(np.c_[rows.x, np.ones(len(rows))], rows.y)[1][0]
    assert ready.train().metrics["train_sse"] == pytest.approx(least, rel=1e-3)


def test_the_penalty_helps_on_the_cmos_problem():
    with_it, without = (
        median(seeds(f"penalty={each}", 15), "train_rmse") for each in ("adjacent", "none")
    )
    assert with_it < without / 2


def test_the_hybrid_solves_cmos_off_the_grid_and_xor_every_time():
    assert max(each.metrics["test_rmse"] for each in seeds("trainer=hybrid", 6)) < 0.005
    assert all(
        each.metrics["train_accuracy"] == 1 for each in seeds("problem=xor trainer=hybrid", 100)
    )


def test_seifferts_settings_solve_xor_and_iris():
    assert sum(each.stop_reason == "error_target" for each in seeds("problem=xor", 100)) >= 55
    assert median(seeds("problem=iris", 30), "test_accuracy") >= 0.92
    assert median(seeds("problem=xor network.activation=step", 9), "train_accuracy") == 1


def test_one_product_unit_learns_parity():
    results = seeds(
        "problem=parity problem.bits=6 network=product network.hidden=[1] trainer=hybrid", 5
    )
    assert median(results, "train_accuracy") == 1


def test_each_grouped_unit_sees_the_inputs_and_its_own_products():
    hidden = plan("problem=xor", "network=grouped", "network.hidden=[2]").objective.network.layers[
        1
    ]
    assert np.isnan(hidden.weights).astype(int).tolist() == [
        [1, 1, 1, 1, 1, 0, 0],
        [1, 1, 1, 0, 0, 1, 1],
    ]
