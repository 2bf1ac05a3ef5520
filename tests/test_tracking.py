"""What lands in a real MLflow store."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from forking import forked_python
from helpers import cli, client, series, stored_runs

import gaexp

EXAMPLE = Path(__file__).parent.parent / "docs/example"
SWEEP = "problem=cmos", "population=10,20", "generations=30", "repeats=2"


def errors(store, experiment):
    runs = store.search_runs([store.get_experiment_by_name(experiment).experiment_id])
    return {run.info.run_name: run.data.metrics["train_sse"] for run in runs}


def test_the_main_job(folder):
    printed = cli("problem=cmos", "penalty=adjacent", fresh=True).stdout
    store = client()
    (run,) = stored_runs(store)
    data = run.data
    assert run.info.status == "FINISHED"
    for key in ("best_fitness", "avg_fitness"):
        assert [step for step, _ in series(store, run, key)] == list(range(500))
    assert data.metrics["evaluations"] == 50_000
    assert data.metrics["train_rmse"] == pytest.approx((data.metrics["train_sse"] / 200) ** 0.5)
    assert data.metrics["mean_train_rmse"] == pytest.approx(7.088, abs=1e-3)
    assert {"test_rmse", "train_seconds", "linear_test_rmse"} <= data.metrics.keys()
    wanted = {"penalty": "adjacent", "mutation.rate": "0.001", "population": "100", "seed": "0"}
    assert wanted.items() <= data.params.items()
    assert (data.tags["stop_reason"], data.tags["gaexp_version"]) == (
        "generation_limit",
        gaexp.__version__,
    )
    files = Path(store.download_artifacts(run.info.run_id, ""))
    assert yaml.safe_load((files / "config.yaml").read_text())["penalty"]["kind"] == "adjacent"
    assert len(json.loads((files / "model.json").read_text())["weights"]) == 37
    assert len(json.loads((files / "history.json").read_text())["series"]["diversity"]) == 500
    assert all(
        text in printed
        for text in ("linear regression", "predicted", f"gaexp ui {run.info.run_id}")
    )
    assert [path.name for path in folder.iterdir()] == ["runs"]


def test_a_model_no_better_than_the_mean_is_called_that(store):
    assert "no better than predicting the mean" in cli("generations=1", "population=2").stdout


def test_workers_launchers_and_lone_seeds_give_the_same_errors(store):
    ranking = cli(*SWEEP, "-m", "workers=1", "tracking.experiment=one").stdout
    gaexp.run(*SWEEP, "workers=2", "tracking.experiment=two", multirun=True)
    cli(
        "-m",
        *SWEEP,
        "hydra/launcher=joblib",
        "hydra.launcher.n_jobs=2",
        "tracking.experiment=joblib",
    )
    assert errors(store, "one") == errors(store, "two") == errors(store, "joblib")
    assert len(errors(store, "one")) == 4
    assert "1. population=" in ranking
    (alone,) = gaexp.run("population=20", "generations=30", "seed=1")
    assert alone.metrics["train_sse"] == errors(store, "one")["population=20 seed=1"]


def test_a_failing_variant_does_not_stop_the_rest(store):
    done = cli(
        "-m", "network=product", "encoding=real", "encoding.mean=1e6,0,2e6", "generations=3", code=1
    )
    assert [run.info.status for run in stored_runs(store)] == ["FINISHED", "FAILED", "FAILED"]
    assert done.stderr.count("No network had a finite error") == 2


def test_optuna_tunes_on_validation_error(store):
    space = "mutation.rate=interval(0.01,0.5)", "population=range(10,30)"
    sweeper = "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.sweeper.n_jobs=1"
    cli("-m", "problem=iris", "problem.validation_fraction=0.3", "generations=5", *space, *sweeper)
    (results,) = Path("runs/hydra").glob("*/optimization_results.yaml")
    trials = [run.data.metrics["validation_rmse"] for run in stored_runs(store)]
    assert len(trials) == 3
    assert yaml.safe_load(results.read_text())["best_value"] == min(trials)


def test_own_methods_are_swept_beside_the_built_in_ones(store):
    own = "problem=wave", "network=softsign", "mutation=cauchy,gaussian", "penalty=lasso,none"
    cli("--config-dir", EXAMPLE, "-m", *own, "selection=better_half", "generations=60")
    runs = stored_runs(store)
    assert [run.data.params["mutation"] for run in runs] == ["cauchy"] * 2 + ["gaussian"] * 2
    for run in runs:
        best = max(value for _, value in series(store, run, "best_fitness"))
        unpenalised = best == pytest.approx(1 / (1 + run.data.metrics["train_sse"]))
        assert unpenalised == (run.data.params["penalty"] == "none")
        assert run.data.metrics["train_rmse"] < run.data.metrics["mean_train_rmse"]
    (polished,) = gaexp.run(
        "problem=wave",
        "network=softsign",
        "penalty=lasso",
        "trainer=bp",
        "trainer.optimizer=lm",
        "generations=40",
        config_dir=EXAMPLE,
    )
    assert polished.metrics["test_rmse"] < 0.1
    with pytest.raises(gaexp.UserError, match="--allow-code"):
        gaexp.open_model("latest")


def test_a_population_is_seeded_from_an_earlier_run(store):
    (first,) = gaexp.run("generations=50")
    (second,) = gaexp.run("generations=1", "seed=7", f"init.run={first.run_id}")
    assert second.metrics["train_sse"] <= first.metrics["train_sse"] * (1 + 1e-6)
    with pytest.raises(gaexp.UserError, match="another network"):
        gaexp.run("network=mlp", "init.run=latest")


def test_resume_skips_finished_runs_unless_the_config_or_the_data_changed(store, folder):
    table = folder / "t.csv"
    table.write_text("x,y\n" + "".join(f"{i / 2},{i * 3}\n" for i in range(20)))
    line = "problem=csv", "problem.path=t.csv", "problem.target=y", "resume=true"
    (first,) = gaexp.run(*line)
    assert gaexp.run(*line, "workers=1", "repeats=2")[0].run_id == first.run_id
    assert gaexp.run(*line, "population=20")[0].run_id != first.run_id
    table.write_text(table.read_text().replace("57", "58"))
    assert gaexp.run(*line)[0].run_id != first.run_id
    assert len(stored_runs(store)) == 4


def test_eight_processes_start_at_once_in_an_empty_folder(folder):
    command = *forked_python(), "-m", "gaexp"  # with no imports to wait for, they start together
    processes = [subprocess.Popen([*command, "problem=xor", f"seed={seed}"]) for seed in range(8)]
    assert [process.wait() for process in processes] == [0] * 8
    assert [run.info.status for run in stored_runs(client())] == ["FINISHED"] * 8


def test_a_moved_folder_with_an_awkward_name_goes_on_working(tmp_path):
    old, new = tmp_path / "old é 50%20?, [a]", tmp_path / "new ü #1"
    old.mkdir()
    cli("problem=xor", cwd=old)
    shutil.move(old, new)
    (new / "rows.csv").write_text("x1,x2\n0,1\n")
    assert (
        cli("predict", "latest", "rows.csv", cwd=new).stdout.splitlines()[0] == "x1,x2,prediction"
    )
    cli("problem=xor", "repeats=2", "resume=true", cwd=new)
    assert Path(cli("report", cwd=new).stdout.splitlines()[-1]).is_file()
    assert len(stored_runs(client(new))) == 2
    assert list(tmp_path.iterdir()) == [new]
