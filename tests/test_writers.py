"""Each run has one writer, and its status tells the truth when that writer is gone."""

import os
import pty
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import COMMAND, series, stored_runs
from servers import running, wait_until

import gaexp
from gaexp.config.grid import variants_for
from gaexp.sweeps.sweep import Sweep
from gaexp.tracking.store import Store

QUICK = "problem=xor", "generations=3"
GENERATIONS = 8100  # more than two snapshots' worth
LONG = "problem=cmos", "population=10", f"generations={GENERATIONS}"
ENDLESS = "problem=cmos", "population=2000", "generations=1000000"


def statuses(store):
    return [run.info.status for run in stored_runs(store)]


def has_points(store):
    return any("best_fitness" in run.data.metrics for run in stored_runs(store))


def test_a_resuming_command_waits_for_a_live_writer(store):
    with running(*COMMAND, *LONG, "resume=true") as first:
        wait_until(lambda: stored_runs(store))
        first.suspend()  # it has the run, and gets no further until the second has had its chance
        with running(*COMMAND, *LONG, "resume=true", stderr=subprocess.PIPE, text=True) as second:
            try:
                assert "Watch it" in second.stderr.readline()
                assert "Waiting" in second.stderr.readline()
            finally:
                first.resume()
            assert (first.wait(), second.wait()) == (0, 0)
    (run,) = stored_runs(store)
    assert [step for step, _ in series(store, run, "best_fitness")] == list(range(GENERATIONS))


def test_a_run_is_marked_killed_once_its_process_is_gone(store):
    with running(*COMMAND, *ENDLESS) as process:
        wait_until(lambda: stored_runs(store))
        Store()
        assert statuses(store) == ["RUNNING"]
        process.kill()
    Store()
    assert statuses(store) == ["KILLED"]
    assert not list(Path("runs").glob("*writer*"))


def test_closing_the_terminal_saves_the_work(store):
    terminal, device = pty.openpty()
    with running(*COMMAND, *ENDLESS, stdin=device, stdout=device, stderr=device) as process:
        os.close(device)
        os.set_blocking(terminal, False)
        wait_until(lambda: has_points(store))
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
        assert process.wait() > 0  # it exits by itself
    assert statuses(store) == ["KILLED"]
    assert len(gaexp.open_model(stored_runs(store)[0].info.run_id).weights) == 37
    assert list(Path("runs/checkpoints").glob("*.npz"))


def test_deleting_a_running_run_ends_only_that_run(store):
    endless, quick = variants_for(*ENDLESS, "workers=1"), variants_for(*QUICK, "workers=1")

    def delete_the_endless_run(ended, done):
        if not ended:
            for run in stored_runs(store):
                store.delete_run(run.info.run_id)

    lost, other = Sweep(endless + quick).train(progress=delete_the_endless_run)
    assert "was deleted" in lost.error
    assert other.error is None
    assert statuses(store) == ["FINISHED"]


def test_a_requeued_job_resumes_the_runs_of_its_own_sweep_only(store):
    variants = variants_for(*QUICK, "repeats=3")
    Sweep(variants, "other").train()
    finished, cut = Sweep(variants_for(*QUICK, "repeats=2"), "ours").train()
    store.update_run(cut.run_id, "RUNNING")
    outcomes = Sweep(variants, "ours").train(requeued=True)
    assert [each.run_id for each in outcomes[:2]] == [finished.run_id, cut.run_id]
    assert [each.skipped for each in outcomes] == [True, False, False]
    assert statuses(store) == ["FINISHED"] * 6


def test_a_sweep_keeps_its_folder_when_the_current_one_changes(store, folder, monkeypatch):
    sweep = Sweep(variants_for(*ENDLESS))
    (folder / "job").mkdir()
    monkeypatch.chdir(folder / "job")

    def interrupt(ended, done):
        if has_points(store):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Sweep(sweep.variants, sweep.name, sweep.folder).train(progress=interrupt)
    assert statuses(store) == ["KILLED"]
    assert list(folder.glob("runs/checkpoints/*.npz"))
    assert not list(Path().iterdir())


def test_variants_with_the_same_label_each_get_their_outcome(store):
    variants = variants_for("problem=cmos", "generations=3,5", multirun=True)
    twins = [replace(variant, label="twin") for variant in variants]
    short, long = Sweep(twins).train()
    assert short.metrics["evaluations"] < long.metrics["evaluations"]
