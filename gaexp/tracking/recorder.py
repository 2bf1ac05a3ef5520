"""Writing one run to MLflow, in batches, and never the same point twice."""

import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mlflow.entities import Metric, Param, RunTag

from gaexp.tracking.reader import Reader, StoredRun

TRACKED = ("best_fitness", "avg_fitness")  # the first of SERIES; the history artifact has all
POINTS_PER_BATCH = 500


class Recorder:
    def __init__(self, reader: Reader, run: StoredRun, fresh: bool) -> None:
        self.reader, self.client, self.guard, self.run = (
            reader,
            reader.client,
            reader.store.guard,
            run,
        )
        with self.guard():
            self.logged = [
                0 if fresh else len(self.client.get_metric_history(run.id, key)) for key in TRACKED
            ]
            if not fresh:
                self.client.update_run(run.id, "RUNNING")

    @classmethod
    def create(
        cls, reader: Reader, experiment_id: str, name: str, tags: dict[str, str], started: float
    ) -> "Recorder":
        with reader.store.guard():
            run = reader.client.create_run(experiment_id, int(started * 1000), tags, name)
        return cls(reader, StoredRun.of(run), fresh=True)

    def log_params(self, params: dict[str, str]) -> None:
        new = [Param(key, value) for key, value in params.items() if key not in self.run.params]
        with self.guard():
            self.client.log_batch(self.run.id, params=new, synchronous=True)

    def log_series(self, history: np.ndarray, give_up: Callable[[], bool]) -> bool:
        """Log the points that are not there yet. False if it gave up first."""
        now = int(time.time() * 1000)
        while (first := min(self.logged)) < len(history):
            if give_up():
                return False
            end = min(first + POINTS_PER_BATCH, len(history))
            batch = [
                Metric(key, value, now, step)
                for column, (key, start) in enumerate(zip(TRACKED, self.logged, strict=True))
                for step, value in enumerate(history[start:end, column].tolist(), start)
            ]
            with self.guard():  # newest first, or MLflow rewrites its latest value at every point
                self.client.log_batch(self.run.id, batch[::-1], synchronous=True)
            self.logged = [max(end, count) for count in self.logged]
        return True

    def log_files(self, contents: dict[str, bytes]) -> None:
        with self.guard(), tempfile.TemporaryDirectory() as folder:
            for name, content in contents.items():
                Path(folder, name).write_bytes(content)
            self.reader.attach(self.run, Path(folder))

    def end(self, status: str, metrics: dict[str, float], tags: dict[str, str]) -> None:
        now = int(time.time() * 1000)
        new = {key: value for key, value in metrics.items() if key not in self.run.metrics}
        finite = [Metric(key, value, now, 0) for key, value in new.items() if math.isfinite(value)]
        with self.guard():
            self.client.log_batch(
                self.run.id, finite, tags=[RunTag(*tag) for tag in tags.items()], synchronous=True
            )
            self.client.set_terminated(self.run.id, status)


def set_tags(reader: Reader, run: StoredRun, tags: dict[str, str]) -> None:
    with reader.store.guard():
        reader.client.log_batch(
            run.id, tags=[RunTag(*tag) for tag in tags.items()], synchronous=True
        )
