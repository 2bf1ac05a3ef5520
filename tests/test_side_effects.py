"""Calls from Python leave the process as it was, and printed commands work when pasted."""

import logging
import os
import re
import shlex
import subprocess
import sys

import pytest
from helpers import cli, stored_runs

import gaexp
from gaexp.config.grid import variants_for
from gaexp.sweeps.sweep import Sweep
from gaexp.tracking.guard import mlflow_settings
from gaexp.tracking.location import Location

QUICK = "problem=xor", "generations=3"


def paste(line):
    """Run it in a shell that, as after `make run`, has no gaexp and no Python on its path."""
    environment = os.environ | {"PATH": "/nowhere"}
    done = subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_only_turns_telemetry_off():
    code = (
        "import os; before = set(os.environ); import gaexp.tracking; "
        "print(*set(os.environ) - before)"
    )
    clean = {name: value for name, value in os.environ.items() if "MLFLOW" not in name}
    added = subprocess.check_output([sys.executable, "-c", code], env=clean, text=True)
    assert added.split() == ["MLFLOW_DISABLE_TELEMETRY"]


def test_training_changes_no_setting_of_the_process(store):
    def settings():
        return dict(os.environ), sys.getswitchinterval(), logging.getLogger("mlflow").level

    gaexp.run(*QUICK)  # libraries may set things when they are first imported
    before, intervals = settings(), set()
    Sweep(variants_for(*QUICK)).train(progress=lambda *_: intervals.add(sys.getswitchinterval()))
    with mlflow_settings(Location.of("http://127.0.0.1:5000")):
        assert os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] == "3"
    assert settings() == before
    assert intervals == {before[1]}


def test_the_summarys_command_works_as_printed(folder, empty_database):
    (folder / "it's 50% $HOME").mkdir()
    (folder / "it's 50% $HOME/m.db").write_bytes(empty_database)
    uri = Location.sqlite(folder / "it's 50% $HOME/m.db").uri
    printed = cli(*QUICK, "repeats=2", env=os.environ | {"MLFLOW_TRACKING_URI": uri}).stdout
    (line,) = re.findall(r"Who wins: +(.*)", printed)
    assert paste(line).strip().endswith(".html")


def test_the_cure_for_a_deleted_experiment_works_as_printed(store):
    gaexp.run(*QUICK)
    store.delete_experiment(store.get_experiment_by_name("gaexp").experiment_id)
    with pytest.raises(gaexp.UserError, match="restore it: ") as caught:
        gaexp.run(*QUICK)
    paste(str(caught.value).partition("restore it: ")[2])
    assert len(stored_runs(store)) == 1


def test_a_printed_command_names_the_store_without_its_credentials(monkeypatch):
    def flags(uri=None):
        return shlex.split(Location.of(uri).command("ui"))[4:]

    secret = "http://ada:s3cret@127.0.0.1:5000"
    assert flags() == []
    assert flags(secret) == ["--uri", "http://127.0.0.1:5000"]
    assert flags("mysql://ada:[s3 cret]@127.0.0.1/runs") == ["--uri", "mysql://ada@127.0.0.1/runs"]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", secret)
    assert flags() == []  # the variable supplies them
    assert flags("sqlite:///runs/mlflow.db")[0] == "--uri"
