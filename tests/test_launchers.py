"""Hydra's launchers and sweepers."""

import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, LONG, cli, series, stored_runs
from servers import running, wait_until

import gaexp
from gaexp.tracking.runs import planned_runs
from gaexp.tracking.store import Store

OPTUNA = "-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.sweeper.n_jobs=1"


def write_table(target):
    Path("t.csv").write_text(f"x,{target}\n" + "".join(f"{i / 2},{i * i}\n" for i in range(1, 30)))
    return "problem=csv", "problem.path=t.csv", f"problem.target={target}"


def test_jobs_that_change_folder_share_one_store(store, folder):
    cli("-m", *write_table("y"), "seed=0,1", "hydra/launcher=joblib", "hydra.job.chdir=true")
    assert [run.info.status for run in stored_runs(store)] == ["FINISHED"] * 2
    assert planned_runs(Store().named(None)[:1]) == 2  # so a cut sweep would not look complete
    assert list(folder.rglob("mlflow.db")) == [folder / "runs/mlflow.db"]


@pytest.mark.parametrize("signals", [[signal.SIGUSR2], [signal.SIGTERM, signal.SIGUSR2]])
def test_a_requeued_submitit_job_resumes(store, undisturbed, signals):
    """Slurm sends the first of these when a job's time is up, and the second to preempt it."""
    launcher = "hydra/launcher=submitit_local", "hydra.launcher.timeout_min=30"
    with running(*COMMAND, "-m", *LONG, *launcher, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: any("best_fitness" in run.data.metrics for run in stored_runs(store)))
        (job,) = (
            each for each in process.children(True) if "submitit.core._submit" in each.cmdline()
        )
        for number in signals:
            job.send_signal(number)
        psutil.wait_procs([job], timeout=60)
        assert stored_runs(store)[0].info.status == "KILLED"
        assert process.wait(120) == 0
    (run,) = stored_runs(store)
    assert run.info.status == "FINISHED"
    assert series(store, run, "best_fitness") == list(enumerate(undisturbed.series("best_fitness")))


def test_a_tuning_whose_trials_are_all_refused_fails(store):
    Path("mutation").mkdir()
    Path("mutation/picky.yaml").write_text("_target_: picky.Picky\nrate: 0\ngenes: real")
    Path("picky.py").write_text(
        "class Picky:\n"
        "    def __init__(self, rate): assert rate in (0, 1)\n"
        "    def __call__(self, genes, rng): return genes\n"
    )
    space = "problem=xor", "mutation=picky", "mutation.rate=interval(0,1)"
    assert "Every trial was refused" in cli(*OPTUNA, "-cd", ".", *space, code=2).stderr


def test_tuning_takes_names_as_text_and_keys_that_only_some_trainers_have(store):
    space = "trainer=ga,bp", "trainer.learning_rate=interval(0.01,0.2)"
    cli(*OPTUNA, *write_table("cost ${usd}"), *space)
    runs = stored_runs(store)
    assert [run.data.params["problem.target"] for run in runs] == ["cost ${usd}"] * 3
    assert {run.data.metrics["from_chosen_weights"] for run in runs} == {0}


def test_a_tuning_answers_only_for_its_own_trials_in_a_sweep_that_has_older_runs(store):
    (older,) = gaexp.run("problem=iris", "generations=2", "tracking.sweep=shared")
    shown = cli(*OPTUNA, "problem=xor", "mutation.rate=interval(0,1)", "tracking.sweep=shared")
    assert "3 of 3 runs finished" in shown.stdout
    assert Store().run("latest").id != older.run_id
