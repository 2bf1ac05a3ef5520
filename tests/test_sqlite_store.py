"""A SQLite store is not harmed by a newer MLflow, by a move, or by the form of its URI."""

import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import alembic.command
import pytest
from helpers import COMMAND, cli, client, stored_runs
from mlflow.store.db.utils import _get_alembic_config
from mlflow.utils.file_utils import local_file_uri_to_path
from servers import running

import gaexp
from gaexp.tracking import sqlite
from gaexp.tracking.location import Location
from gaexp.tracking.store import Store

QUICK = "problem=xor", "generations=3"
DATABASE = Path("runs/mlflow.db")
REVISION_OF_MLFLOW_3_18 = "f4a9b2c7d1e6"


def execute(statement, database=DATABASE):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def outdated(store):
    """The id of a run, in a store that has the tables of MLflow 3.18."""
    (outcome,) = gaexp.run(*QUICK)
    config = _get_alembic_config(Location.sqlite(DATABASE).uri)
    alembic.command.downgrade(config, REVISION_OF_MLFLOW_3_18)
    return outcome.run_id


def test_an_older_store_is_migrated_and_its_old_file_kept(outdated):
    before = DATABASE.read_bytes()
    with running(*COMMAND, "formula", "latest", stderr=subprocess.PIPE, text=True) as process:
        assert "Migrating" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    said = cli("formula", "latest").stderr
    kept = min(DATABASE.parent.glob("mlflow.db.before-*"))
    assert kept.read_bytes() == before
    assert outdated in said
    assert execute("SELECT * FROM alembic_version") != [(REVISION_OF_MLFLOW_3_18,)]
    assert not list(DATABASE.parent.glob(".*"))


def test_a_failed_migration_leaves_the_store_as_it_was(outdated, monkeypatch):
    def fail_half_way(location):
        execute("DROP TABLE tags", location.database)
        raise OSError("No space left on device")

    before = DATABASE.read_bytes()
    monkeypatch.setattr(sqlite, "migrate", fail_half_way)
    with pytest.raises(gaexp.UserError, match="No space left"):
        Store()
    assert DATABASE.read_bytes() == before


def test_a_migration_keeps_what_a_write_ahead_log_holds(outdated, caplog):
    with closing(sqlite3.connect(DATABASE, isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("UPDATE tags SET value = 'renamed' WHERE key = 'variant'")
        shutil.copytree("runs", "copy/runs")  # as a killed process leaves it
    assert Store(folder=Path("copy")).run(outdated).variant == "renamed"
    (kept,) = Path("copy/runs").glob("mlflow.db.before-*")
    assert str(kept) in caplog.text
    assert execute("SELECT value FROM tags WHERE key = 'variant'", kept) == [("renamed",)]


def test_a_newer_store_and_another_programs_database_are_left_alone(store):
    execute("UPDATE alembic_version SET version_num = 'future'")
    execute("CREATE TABLE invoices (amount)", "other.db")
    for name, message in ((DATABASE, "newer MLflow"), ("other.db", "not an MLflow store")):
        before = Path(name).read_bytes()
        with pytest.raises(gaexp.UserError, match=message):
            Store(f"sqlite:///{name}")
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_a_moved_store_keeps_its_experiment_and_artifacts(store, folder, monkeypatch, transfer):
    gaexp.run(*QUICK)
    new = folder / "50% a?b é"
    transfer(folder / "runs", new / "runs")
    monkeypatch.chdir(new)

    def models():
        folders = (local_file_uri_to_path(run.info.artifact_uri) for run in stored_runs(client()))
        return {Path(each, "model.json") for each in folders}

    Store()  # as `gaexp ui` does
    assert models() == set(new.glob("runs/artifacts/*/artifacts/model.json"))
    gaexp.run(*QUICK, "seed=1")
    assert models() == set(new.glob("runs/artifacts/*/artifacts/model.json"))
    experiment = client().get_experiment_by_name("gaexp").experiment_id
    assert len(client().search_runs([experiment])) == 2
    assert len(client().search_experiments()) == 2  # ours and MLflow's default one


def test_a_database_copied_without_its_artifacts_still_finds_them(store):
    (outcome,) = gaexp.run(*QUICK)
    shutil.copy(DATABASE, "copy.db")
    copy = Store("sqlite:///copy.db")
    assert "/runs/artifacts/" in copy.client.get_run(outcome.run_id).info.artifact_uri


def test_experiments_that_an_earlier_release_split_are_joined(store):
    (first,) = gaexp.run(*QUICK)
    gaexp.run(*QUICK, "seed=1", "tracking.experiment=successor")
    execute(f"UPDATE experiments SET name = 'gaexp (before move {10**18})' WHERE name = 'gaexp'")
    execute("UPDATE experiments SET name = 'gaexp' WHERE name = 'successor'")
    (experiment,) = Store().experiments("gaexp")
    assert len(store.search_runs([experiment.experiment_id])) == 2
    assert gaexp.run(*QUICK, "resume=true")[0].run_id == first.run_id


@pytest.mark.parametrize("scheme", ["sqlite", "sqlite+pysqlite"])
def test_a_uris_options_are_not_part_of_the_files_name(store, scheme):
    (outcome,) = gaexp.run(*QUICK, f"tracking.uri='{scheme}:///runs/mlflow.db?timeout=30'")
    assert [run.info.run_id for run in stored_runs(store)] == [outcome.run_id]
    assert not list(Path().rglob("*timeout*"))
    assert Location.of(f"{scheme}:///m.db?timeout=30").uri.endswith("/m.db?timeout=30")


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("sqlite:///:memory:", "no plain file"),
        ("sqlite://runs/mlflow.db", "no plain file"),
        ("http://127.0.0.1:port", "malformed"),
        ("mysql://ada:s3cret@127.0.0.1:port/runs", "malformed"),
        ("mysql://ada:x@s3cret@127.0.0.1/runs", "%40"),
    ],
)
def test_a_malformed_uri_gets_its_cure(uri, message):
    with pytest.raises(gaexp.UserError, match=message) as caught:
        Location.of(uri)
    assert "s3cret" not in str(caught.value)
