"""Threads that train jobs and post snapshots, while the main thread is free to log them."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby

from gaexp import limits
from gaexp.errors import UserError
from gaexp.sweeps import checkpoints
from gaexp.sweeps.jobs import Job
from gaexp.trainers.result import State
from gaexp.training import AnyResult, AnySetup, AnyTraining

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
        self.cores_each, self.stopping = max(1, count // threads), threading.Event()
        self.is_lone = len(jobs) == 1  # then its summary shows a formula
        self.cancelled: set[Job] = set()  # jobs to abandon at their next pause
        self.snapshots: queue.SimpleQueue[Snapshot] = queue.SimpleQueue()
        self.room = threading.Semaphore(threads + 1)
        self.active: dict[Job, AnyTraining] = {}
        self.pending, self.lock = _with_setups(jobs), threading.Lock()
        # Daemons, because an exit must not wait for one long generation or for the compiler.
        self.threads = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        for thread in self.threads:
            thread.start()

    def next(self, seconds: float) -> Snapshot | None:
        """The next snapshot, or None if none is posted within this time."""
        try:
            snapshot = self.snapshots.get(timeout=seconds)
        except queue.Empty:
            return None
        self.room.release()
        return snapshot

    def stop(self, seconds: float) -> Iterator[Snapshot]:
        """Tell the threads to stop, and give the last snapshots that they post in this time."""
        self.stopping.set()
        deadline = time.monotonic() + seconds
        while (
            time.monotonic() < deadline and any(thread.is_alive() for thread in self.threads)
        ) or not self.snapshots.empty():
            if snapshot := self.next(0.01):
                yield snapshot

    @property
    def progress(self) -> float:
        """The sum, over the jobs being trained, of the share of each that is done."""
        return sum(training.progress for training in list(self.active.values()))

    def _work(self) -> None:
        while not self.stopping.is_set():
            with self.lock:
                job, setup = next(self.pending, (None, None))
            if job is None or setup is None:
                return
            started = time.time()
            try:
                self._train(job, setup, started)
            except Exception as error:  # one job's failure must not stop the others
                text = (
                    str(error)
                    if isinstance(error, UserError)
                    else f"{type(error).__name__}: {error}"
                )
                self._post(Snapshot(job, started, None, self._so_far(job), final=True, error=text))
            finally:
                self.active.pop(job, None)

    def _so_far(self, job: Job) -> AnyResult | None:
        """What a job had found before it failed, unless its fault prevents even that."""
        with suppress(Exception):
            if self.active[job].has_model:
                return self.active[job].result(errors=False)
        return None

    def _train(self, job: Job, setup: AnySetup, started: float) -> None:
        saved = checkpoints.load(job.checkpoint) if job.resumes else None
        training = self.active[job] = setup.training(job.seed, self.cores_each, saved)
        posted_at, posted_points = time.monotonic(), 0
        for _ in chain(training.steps(), training.find_short_formulas() if self.is_lone else ()):
            stopping, began = self.stopping.is_set(), time.monotonic()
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
        """Wait for a slow store only after posting, so that an exit can still save the snapshot."""
        self.snapshots.put(snapshot)
        while not self.room.acquire(timeout=0.05) and not self.stopping.is_set():
            pass


def _with_setups(jobs: list[Job]) -> Iterator[tuple[Job, AnySetup]]:
    """A variant's seeds share one setup, whose arrays are freed when the last of them ends."""
    for variant, members in groupby(jobs, lambda job: job.variant):
        setup = variant.setup()
        yield from ((job, setup) for job in members)
