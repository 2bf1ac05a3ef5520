"""Reading and writing runs through MLflow's public API, which every store offers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag

from gaexp.tracking.runs import StoredRun


def now() -> int:
    """The time as MLflow counts it, in milliseconds since the epoch."""
    return int(time.time() * 1000)


@dataclass(frozen=True)
class Batch:
    """What is added to a run in one go. Its params and points must be new to the run."""

    metrics: dict[str, dict[int, float]] = field(default_factory=dict)  # values by step
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    status: str | None = None  # if given, the run ends with this status once the rest is stored
    time: int = field(default_factory=now)


class ApiBackend:
    """The frequent operations on a store's runs. Use it only inside the store's guard."""

    steps_per_batch = 500  # a request holds 1,000 points, and a run has two series

    def __init__(self, client: MlflowClient) -> None:
        """`client` is that of the store."""
        self._client = client

    def create(
        self,
        experiment_id: str,
        name: str,
        started: int,
        tags: dict[str, str],
        params: dict[str, str],
    ) -> StoredRun:
        """Start a run."""
        run = StoredRun.of(self._client.create_run(experiment_id, started, tags, name))
        self.log(run.id, Batch(params=params))
        run.params.update(params)
        return run

    def log(self, run_id: str, batch: Batch) -> None:
        """Add the batch to a run."""
        # The last step comes first, or MLflow would rewrite the latest value for every point.
        points = [
            Metric(key, value, batch.time, step)
            for key, values in batch.metrics.items()
            for step, value in reversed(values.items())
        ]
        params = [Param(*each) for each in batch.params.items()]
        tags = [RunTag(*each) for each in batch.tags.items()]
        self._client.log_batch(run_id, points, params, tags, synchronous=True)
        if batch.status:
            self._client.set_terminated(run_id, batch.status, batch.time)

    def count_points(self, run_id: str, key: str) -> int:
        """How many points a run has of this metric."""
        return len(self._client.get_metric_history(run_id, key))

    def search(
        self, experiment_ids: list[str], condition: str, page_size: int, only_tags: bool = False
    ) -> Iterator[list[StoredRun]]:
        """The runs that meet an MLflow filter, newest first. Each page is read when it is due.

        With `only_tags`, a backend may leave out the params and metrics if that saves time.
        """
        token = None
        while True:
            page = self._client.search_runs(
                experiment_ids, condition, max_results=page_size, page_token=token
            )
            yield list(map(StoredRun.of, page))
            if not (token := page.token):
                return
