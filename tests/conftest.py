import gc
import os
import sys

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

pytest.register_assert_rewrite("helpers")

gc.set_threshold(100_000, 20, 100)  # as the command does: MLflow and Numba make many objects


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder, and so an empty store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return tmp_path


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from gaexp.tracking.store import Store

    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    Store(f"sqlite:///{path}", create=True)
    return path.read_bytes()


@pytest.fixture(scope="session")
def undisturbed():
    """The result that a LONG run must come to, however it is interrupted."""
    from helpers import LONG, trained

    return trained(*LONG)


@pytest.fixture
def store(folder, empty_database):
    """A client on the current folder's store, which is copied because making one takes seconds."""
    from helpers import client

    (folder / "runs").mkdir()
    (folder / "runs/mlflow.db").write_bytes(empty_database)
    return client()
