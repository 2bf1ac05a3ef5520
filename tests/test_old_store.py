"""A store written by release 0.1.0 can be reported on, predicted from and resumed."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, client, series, stored_runs, trained

import gaexp

FIXTURE = Path(__file__).parent / "fixtures/store-0.1.0"
EXPECTED = json.loads((FIXTURE / "expected.json").read_text())


@pytest.fixture
def old_store(folder):
    with tarfile.open(FIXTURE / "runs.tar.xz") as archive:
        archive.extraction_filter = lambda member, _: member  # our own archive is trusted
        archive.extractall(folder)


def test_its_sweep_is_reported_on(old_store):
    printed = cli("report", "first").stdout
    assert "population=10" in printed and "population=20" in printed
    assert "left out" not in printed
    assert Path(printed.splitlines()[-1]).is_file()


def test_its_latest_model_predicts_as_it_did(old_store):
    printed = cli("predict", "latest", *EXPECTED["row"]).stdout
    assert float(printed.rpartition(",")[2]) == pytest.approx(EXPECTED["prediction"], rel=1e-9)


def test_its_finished_runs_are_skipped(old_store):
    outcomes = gaexp.run(*EXPECTED["finished"], "resume=true", multirun=True)
    assert [(each.sweep, each.result) for each in outcomes] == [("first", None)] * 4
    assert len(stored_runs(client())) == 5


def test_its_killed_run_resumes_to_the_result_of_an_undisturbed_one(old_store):
    (checkpoint,) = Path("runs/checkpoints").glob("*.npz")
    (outcome,) = gaexp.run(*EXPECTED["killed"], "resume=true")
    store = client()
    (run,) = [run for run in stored_runs(store) if run.data.tags["sweep"] == "cut"]
    assert (run.info.run_id, run.info.status) == (outcome.run_id, "FINISHED")
    # Another kind of processor adds in another order, so the last digits may differ.
    assert run.data.metrics["train_sse"] == pytest.approx(EXPECTED["undisturbed_train_sse"])
    undisturbed = trained(*EXPECTED["killed"]).series("best_fitness")
    np.testing.assert_allclose(series(store, run, "best_fitness"), list(enumerate(undisturbed)))
    assert not checkpoint.exists()


def test_its_checkpoint_is_the_one_that_resuming_reads(old_store):
    (checkpoint,) = Path("runs/checkpoints").glob("*.npz")
    checkpoint.write_bytes(b"")
    (outcome,) = gaexp.run(*EXPECTED["killed"], "resume=true")
    assert f"{checkpoint.name} is damaged" in outcome.error
