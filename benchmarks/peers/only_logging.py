"""A plain script that only logs: RUNS runs of 500 generations, two series, one batch each.

It uses MLflow's public API in the usual way, and is not the fastest that this API allows.
"""

import os
import sys
import time

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

from mlflow import MlflowClient
from mlflow.entities import Metric


def log_run(client: MlflowClient, best: list[float], mean: list[float]) -> None:
    run, now = client.create_run("0").info.run_id, int(time.time() * 1000)
    series = {"best_fitness": best, "avg_fitness": mean}
    client.log_batch(
        run,
        [Metric(key, value, now, step) for key in series for step, value in enumerate(series[key])],
    )
    client.set_terminated(run)


if __name__ == "__main__":
    store, values = MlflowClient("sqlite:///runs/mlflow.db"), [step / 500 for step in range(500)]
    for _ in range(int(sys.argv[1])):
        log_run(store, values, values)
