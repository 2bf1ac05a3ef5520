"""The summary that the UI shows of a sweep says what its runs do."""

from pathlib import Path

import numpy as np
import pytest
from helpers import cli, series, stored_runs

import gaexp
from gaexp.reports.ui_pages import write_pages
from gaexp.tracking.frames import load_runs
from gaexp.tracking.store import Store
from gaexp.tracking.views import filter_for

QUICK = "generations=4", "population=10", "workers=1", "tracking.sweep=s"


def summarise(client, name="s"):
    """The summary's runs in the order of its table, and its description."""
    store = Store()
    write_pages(store, name, store.named(name))
    return summary_in(client)


def summary_in(client):
    (experiment,) = client.search_experiments(filter_string="name LIKE 'Summary of %'")
    runs = client.search_runs([experiment.experiment_id], order_by=["tags.`order`"])
    return runs, experiment.tags["mlflow.note.content"]


def test_a_curve_holds_stopped_runs_and_has_true_evaluations(store):
    line = "problem=xor", "generations=40", "stop.error=0.1", "repeats=5", "tracking.sweep=s"
    histories = [each.result.history for each in gaexp.run(*line)]
    assert len({len(each) for each in histories}) > 2
    (run,), _ = summarise(store)
    keys = "evaluations", "error_by_evaluations"
    x, y = ([value for _, value in series(store, run, key)] for key in keys)
    assert x[-1] == max(each["evaluations"][-1] for each in histories)
    best = [[h["best_error"][h["evaluations"] <= at].min() for h in histories] for at in x]
    assert y == pytest.approx(np.median(best, axis=1))
    assert not {"best_fitness", "avg_fitness"} & run.data.metrics.keys()
    assert len(store.search_runs([store.get_experiment_by_name("gaexp").experiment_id])) == 5


def test_problems_that_share_a_label_stay_apart_and_rewards_rank_highest_first(store):
    grid = "population=4,30", "generations=2", "repeats=3", "tracking.sweep=s"
    gaexp.run("problem=xor", *grid, multirun=True)
    outcomes = gaexp.run("problem=pendulum", "problem.episodes=2", *grid, multirun=True)
    runs, _ = summarise(store)
    pendulum, xor = ([r for r in runs if r.data.tags["problem"] == p] for p in ("pendulum", "xor"))
    assert [run.data.tags["runs"] for run in pendulum + xor] == ["3"] * 4
    rewards = np.median(np.reshape([o.metrics["test_reward"] for o in outcomes], (2, 3)), axis=1)
    assert [run.data.metrics["median_of_test_reward"] for run in pendulum] == sorted(rewards)[::-1]
    curves = [{key for key in each[0].data.metrics if "_by_" in key} for each in (pendulum, xor)]
    assert all(curves) and not curves[0] & curves[1]


def test_folds_are_pooled(store):
    line = "problem=diabetes", "network.hidden=[2]", "penalty=none", "problem.folds=3", *QUICK
    outcomes = gaexp.run(*line)
    (run,), _ = summarise(store)
    errors = [each.metrics["test_rmse"] for each in outcomes]
    assert run.data.metrics["mean_of_test_rmse"] == pytest.approx(np.mean(errors))
    assert load_runs()["fold"].tolist() == [1, 2, 3]
    assert sum("fold=2 seed=0" in each.info.run_name for each in stored_runs(store)) == 1


def test_it_follows_interruptions_resumes_and_deletions(store):
    line = "-m", "problem=cmos", "mutation.rate=0.01,0.1", *QUICK, "repeats=2", "resume=true"
    outcomes = gaexp.run(*line[1:], multirun=True)
    store.set_terminated(outcomes[0].run_id, "KILLED")
    runs, description = summarise(store)
    assert sorted(run.data.tags["runs"] for run in runs) == ["1", "2"] and "1 killed" in description

    cli(*line)
    resumed, description = summary_in(store)
    assert [run.data.tags["runs"] for run in resumed] == ["2", "2"] and "4 finished" in description
    assert len({run.info.run_id for run in runs} & {run.info.run_id for run in resumed}) == 1

    gaexp.run(*line[1:], "repeats=3", multirun=True)
    assert "Out of date" in summary_in(store)[1]
    store.delete_experiment(resumed[0].info.experiment_id)
    assert [run.data.tags["runs"] for run in summarise(store)[0]] == ["3", "3"]


def test_the_filter_picks_a_sweeps_own_runs_and_those_it_took_over(store):
    for name, repeats in (("first", 2), ("same", 2), ("more", 3)):
        gaexp.run(
            "problem=xor", *QUICK, f"tracking.sweep={name}", f"repeats={repeats}", "resume=true"
        )
    for runs in Store().sweeps().values():
        found = store.search_runs([runs[0].experiment_id], filter_for(runs))
        assert {run.info.run_id for run in found} == {run.id for run in runs}


def test_a_users_text_is_no_markup_in_the_description(store):
    Path("rows.csv").write_text("x,[a](b)\n" + "".join(f"{x},{x * x}\n" for x in range(30)))
    table = "problem=csv", "problem.path=rows.csv", "problem.target='[a](b)'"
    gaexp.run(*table, "network=mlp", "network.hidden=[2]", "penalty=none", *QUICK, "repeats=2")
    description = summarise(store)[1]
    assert "&#91;a&#93;(b)" in description and "[a]" not in description


def test_a_run_that_fails_midway_keeps_its_history_and_model(store):
    Path("tiring.py").write_text(
        "class Tiring:\n"
        "    def __init__(self, size, population, rng):\n"
        "        self.draws = [rng.normal(size=(population, size)) for _ in range(3)]\n"
        "    def ask(self): return self.draws.pop()\n"
        "    def tell(self, weights, errors): pass\n"
    )
    Path("trainer").mkdir()
    Path("trainer/tiring.yaml").write_text("_target_: tiring.Tiring\n")
    (outcome,) = gaexp.run("problem=cmos", "trainer=tiring", *QUICK, config_dir=".")
    assert "IndexError" in outcome.error and "keeps its history" in outcome.error
    (run,) = stored_runs(store)
    assert run.info.status == "FAILED" and len(series(store, run, "best_fitness")) == 3
    assert np.isfinite(gaexp.open_model(outcome.run_id).weights).all()

    gaexp.run("problem=cmos", "trainer=ga", *QUICK)
    rows = [(each.info.run_name, each.data.tags["result"]) for each in summarise(store)[0]]
    assert rows == [("1. ga", "only variant"), ("2. tiring", "failed")]
