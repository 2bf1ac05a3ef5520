"""Writing one run to MLflow: in batches, from one process at a time, and no point twice."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from mlflow.exceptions import MlflowException

from gaexp.errors import UserError
from gaexp.tracking.api_backend import Batch
from gaexp.tracking.latest import login_name, user_id
from gaexp.tracking.runs import USER_TAG, WRITER_TAG, StoredRun
from gaexp.tracking.store import Store

TRACKED = ("best_fitness", "avg_fitness")  # the history artifact has every series
# File locks do not reach other machines. So on a server a writer checks this often that the run
# is still its own, and one that takes a run over waits twice as long before it writes.
LEASE_SECONDS = 1.0


class RunLost(UserError):
    """The run was deleted, or taken over by another process. The rest of the store is usable."""


class RunLogger:
    """Logs one run for the writer (see locks.py) whose name is in the run's tags."""

    def __init__(self, store: Store, run: StoredRun, writer: str, is_new: bool) -> None:
        """Use `create` or `take_over`, which make the run this writer's."""
        self.store, self.run, self._writer = store, run, writer
        self._confirmed_at = time.monotonic()
        # The number of points that the store has of each series. None until it has been asked.
        self._counts = [0] * len(TRACKED) if is_new else None

    @classmethod
    def create(
        cls,
        store: Store,
        writer: str,
        experiment_id: str,
        name: str,
        tags: dict[str, str],
        params: dict[str, str],
        started: float,
    ) -> "RunLogger":
        """Start a new run. `started` is in seconds since the epoch."""
        ours = {WRITER_TAG: writer, USER_TAG: user_id(store.location), "mlflow.user": login_name()}
        with store.guard():
            start = int(started * 1000)
            run = store.backend.create(experiment_id, name, start, tags | ours, params)
        return cls(store, run, writer, is_new=True)

    @classmethod
    def take_over(
        cls, store: Store, writer: str, run: StoredRun, tags: dict[str, str] | None = None
    ) -> "RunLogger":
        """Become the writer of an unfinished run. It is RUNNING again from the first write."""
        store.set_tags(run, {WRITER_TAG: writer, **(tags or {})})
        return cls(store, run, writer, is_new=False)

    def log_params(self, params: dict[str, str]) -> None:
        """Log those that the run does not have yet, as MLflow cannot change a param."""
        with self._writing():
            new = {key: value for key, value in params.items() if key not in self.run.params}
            self.store.backend.log(self.run.id, Batch(params=new))

    def log_series(self, history: np.ndarray, give_up: Callable[[], bool]) -> bool:
        """Log the points that the store lacks. Returns False if `give_up` said to stop first."""
        counts = self._reopen()
        while (first := min(counts)) < len(history):
            if give_up():
                return False
            end = min(first + self.store.backend.steps_per_batch, len(history))
            points = {
                key: dict(enumerate(history[key][start:end].tolist(), start))
                for key, start in zip(TRACKED, counts, strict=True)
            }
            with self._writing():
                self.store.backend.log(self.run.id, Batch(points))
            counts[:] = [max(end, count) for count in counts]
        return True

    def log_files(self, contents: dict[str, bytes]) -> None:
        """Store these artifacts, given by name."""
        with self._writing():
            self.store.write_artifacts(self.run, contents)

    def end(self, status: str, metrics: dict[str, float], tags: dict[str, str]) -> None:
        """Log the final metrics that are finite, and the tags, and then set the status."""
        with self._writing():
            new = {
                key: {0: float(value)}
                for key, value in metrics.items()
                if key not in self.run.metrics and math.isfinite(value)
            }
            self.store.backend.log(self.run.id, Batch(new, tags=tags, status=status))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Guard a write, and raise RunLost if the run is no longer ours to write."""
        self._reopen()
        with self.store.guard():
            if self._lease_left() < 0:
                self._confirm()
            try:
                yield
            except MlflowException as error:
                if error.get_http_status_code() in (400, 404):  # MLflow's answers for a deleted run
                    self._confirm()
                raise

    def _lease_left(self) -> float:
        if self.store.location.database:
            return math.inf
        return self._confirmed_at + LEASE_SECONDS - time.monotonic()

    def _reopen(self) -> list[int]:
        """The counts of stored points. A run that was taken over is first made RUNNING again."""
        if self._counts is None:
            if not self.store.location.database:
                time.sleep(max(0, self._lease_left() + LEASE_SECONDS))
            with self.store.guard():
                self._confirm()
                self.store.client.update_run(self.run.id, "RUNNING")
                self._counts = [self.store.backend.count_points(self.run.id, k) for k in TRACKED]
        return self._counts

    def _confirm(self) -> None:
        """Raise RunLost unless the run still exists, and is still this writer's."""
        deleted = RunLost(f"Run {self.run.id} was deleted from the store while it trained.")
        try:
            run = self.store.client.get_run(self.run.id)
        except MlflowException as error:
            if error.get_http_status_code() != 404:
                raise
            raise deleted from None
        if run.info.lifecycle_stage == "deleted":
            raise deleted
        if run.data.tags.get(WRITER_TAG, self._writer) != self._writer:
            raise RunLost(f"Another process resumed run {self.run.id}, and will complete it.")
        self.run, self._confirmed_at = StoredRun.of(run), time.monotonic()
