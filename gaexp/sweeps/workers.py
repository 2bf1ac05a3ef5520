"""Threads that train jobs and post snapshots, while the main thread is free to log them."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from gaexp import limits
from gaexp.config.variant import Variant
from gaexp.errors import UserError
from gaexp.sweeps import checkpoints
from gaexp.sweeps.jobs import Job
from gaexp.trainers.result import State
from gaexp.training import AnyResult, AnyTraining

SECONDS_PER_SNAPSHOT = 1.0
POINTS_PER_SNAPSHOT = 4000  # this keeps training from running far ahead of MLflow
SNAPSHOT_SHARE = 1 / 20  # a slow snapshot delays the next, to take about this share of the time


@dataclass(frozen=True)
class Snapshot:
    """How far a job has come. A worker posts one about once a second, and one at the end."""

    job: Job
    started: float  # in seconds since the epoch
    state: State | None = None  # what a checkpoint holds
    result: AnyResult | None = None  # None if the job failed before it had a model
    final: bool = False
    error: str | None = None


class Workers:
    """Threads that train jobs in order, and post their snapshots."""

    def __init__(self, jobs: list[Job], count: int) -> None:
        """Start training at once, on `count` cores and with as many threads as memory allows."""
        memory = max((job.variant.memory for job in jobs), default=1)
        threads = max(1, min(count, len(jobs), limits.memory_available() // memory))
        self.cancelled: set[Job] = set()  # jobs to abandon at their next pause
        self._cores_each = max(1, count // threads)
        self._is_lone = len(jobs) == 1  # then its summary shows a formula
        self._pending, self._lock = iter(jobs), threading.Lock()
        # A variant's seeds share one setup, whose arrays are freed once no job needs them.
        self._setup_of = lru_cache(maxsize=1)(Variant.setup)
        self._active: dict[Job, AnyTraining] = {}
        self._snapshots: queue.SimpleQueue[Snapshot] = queue.SimpleQueue()
        self._room = threading.Semaphore(threads + 1)  # how many more snapshots may be waiting
        self._stopping = threading.Event()
        # Daemons, because an exit must not wait for one long generation or for the compiler.
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def next(self, seconds: float) -> Snapshot | None:
        """The next snapshot, or None if none is posted within this time."""
        try:
            snapshot = self._snapshots.get(timeout=seconds)
        except queue.Empty:
            return None
        self._room.release()
        return snapshot

    def stop(self, seconds: float) -> Iterator[Snapshot]:
        """Tell the threads to stop, and give the last snapshots that they post in this time."""
        self._stopping.set()
        deadline = time.monotonic() + seconds
        while (
            time.monotonic() < deadline and any(thread.is_alive() for thread in self._threads)
        ) or not self._snapshots.empty():
            if snapshot := self.next(0.01):
                yield snapshot

    @property
    def progress(self) -> float:
        """The sum, over the jobs being trained, of the share of each that is done."""
        return sum(training.progress for training in list(self._active.values()))

    def _work(self) -> None:
        while not self._stopping.is_set():
            with self._lock:
                job = next(self._pending, None)
            if job is None:
                return
            started = time.time()
            try:
                self._train(job, started)
            except Exception as error:  # one job's failure must not stop the others
                kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
                result = self._so_far(job)
                self._post(Snapshot(job, started, None, result, final=True, error=f"{kind}{error}"))
            finally:
                self._active.pop(job, None)

    def _so_far(self, job: Job) -> AnyResult | None:
        """What a job had found before it failed, unless its fault prevents even that."""
        with suppress(Exception):
            if self._active[job].has_model:
                return self._active[job].result(errors=False)
        return None

    def _train(self, job: Job, started: float) -> None:
        with self._lock:
            setup = self._setup_of(job.variant)
        saved = checkpoints.load(job.checkpoint) if job.resumes else None
        training = self._active[job] = setup.training(job.seed, self._cores_each, saved)
        posted_at, posted_points = time.monotonic(), 0
        for _ in chain(training.steps(), training.find_short_formulas() if self._is_lone else ()):
            stopping, began = self._stopping.is_set(), time.monotonic()
            overdue = (
                began - posted_at > SECONDS_PER_SNAPSHOT
                or training.points - posted_points > POINTS_PER_SNAPSHOT
            )
            if (stopping or overdue) and training.has_model:
                state, result = training.save(), training.result(errors=False)
                posted_at = began + (time.monotonic() - began) / SNAPSHOT_SHARE
                posted_points = training.points
                self._post(Snapshot(job, started, state, result))
            if stopping or job in self.cancelled:
                return
        self._post(Snapshot(job, started, training.save(), training.result(), final=True))

    def _post(self, snapshot: Snapshot) -> None:
        """Post first and wait for a slow store afterwards, so an exit can save the snapshot."""
        self._snapshots.put(snapshot)
        while not self._room.acquire(timeout=0.05) and not self._stopping.is_set():
            pass
