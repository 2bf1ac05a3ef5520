"""Keeping runs in an MLflow store. No other package imports MLflow."""

import os

# MLflow starts its telemetry while it is imported, unless this is set first.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
