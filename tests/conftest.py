import os
import sys

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

pytest.register_assert_rewrite("helpers")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder, and so an empty store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return tmp_path
