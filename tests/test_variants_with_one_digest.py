"""Variants that give the same results, such as workers=1,2, are still separate variants."""

from pathlib import Path

import pytest
from helpers import cli, stored_runs

import gaexp
from gaexp.config.grid import variants_for
from gaexp.sweeps import checkpoints, running
from gaexp.tracking.store import Store
from gaexp.training import Training

GRID = "problem=xor", "workers=1,2"


def test_each_variant_trains_with_the_workers_that_its_label_names(store, monkeypatch):
    cores, real = [], running.Workers

    def noting(jobs, count):
        cores.extend((job.variant.label, count) for job in jobs)
        return real(jobs, count)

    monkeypatch.setattr(running, "Workers", noting)
    one, two = gaexp.run(*GRID, multirun=True)
    assert cores == [("workers=1", 1), ("workers=2", 2)]
    assert one.metrics["train_rmse"] == two.metrics["train_rmse"]


def test_resuming_leaves_each_run_with_its_variant(store):
    one, two = gaexp.run(*GRID, multirun=True)
    store.delete_run(one.run_id)
    new, kept = gaexp.run(*GRID, "resume=true", multirun=True)
    assert (new.skipped, kept.skipped, kept.run_id) == (False, True, two.run_id)
    labels = {run.id: run.variant for run in Store().named(None)}
    assert labels == {new.run_id: "workers=1", two.run_id: "workers=2"}


@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_a_launchers_jobs_do_not_take_each_others_runs(store, earlier_runs):
    for _ in range(earlier_runs):
        gaexp.run("problem=xor")
    cli("-m", *GRID, "resume=true", "hydra/launcher=joblib")
    assert sorted(run.variant for run in Store().named(None)) == ["workers=1", "workers=2"]
    assert len(stored_runs(store)) == 2


def test_skipping_one_variant_keeps_the_checkpoint_of_the_other(store, monkeypatch):
    _, whole = gaexp.run(*GRID, multirun=True)
    store.delete_run(whole.run_id)
    variant = variants_for(*GRID, multirun=True)[1]
    cut = Training(variant.setup(), seed=0)
    next(cut.steps())
    folder = checkpoints.save(Path(f"runs/checkpoints/{variant.digest}-0.npz"), cut.save(), "")
    loaded, real = [], checkpoints.read
    monkeypatch.setattr(checkpoints, "read", lambda path: loaded.append(path) or real(path))
    one, two = gaexp.run(*GRID, "resume=true", multirun=True)
    assert one.skipped and not two.skipped and len(loaded) == 1
    assert two.metrics["train_rmse"] == whole.metrics["train_rmse"]
    assert not list(folder.iterdir())
