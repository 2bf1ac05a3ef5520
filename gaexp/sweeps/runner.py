"""Running a sweep's jobs on this machine."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gaexp.config.variant import Variant
from gaexp.engine.blas import one_blas_thread
from gaexp.sweeps.delivery import Delivery
from gaexp.sweeps.interrupts import Interrupted, Interruption
from gaexp.sweeps.jobs import Job, Outcome
from gaexp.sweeps.workers import Snapshot, Workers, cores
from gaexp.tracking.location import Location
from gaexp.tracking.reader import Reader
from gaexp.tracking.store import Store, StoreError

# After a signal, in seconds: how long the workers may take to pause, and the series to be logged.
PAUSE_BY, LOG_BY = 0.5, 1.0


class Runner:
    def __init__(self, variants: list[Variant]) -> None:
        tracking = [variant.config.tracking for variant in variants]
        self.reader = Reader(Store(Location.of(tracking[0].uri), create=True))
        names = {each.experiment for each in tracking}
        self.experiments = {name: self.reader.store.experiment_for_new_runs(name) for name in names}

    def run(
        self, jobs: list[Job], progress: Callable[[float], None] = lambda _: None
    ) -> Iterator[Outcome]:
        """Each job's outcome, as it ends. `progress` is told how many jobs' worth is done."""
        with Interruption() as interruption, one_blas_thread(), _quick_thread_switches():
            delivery = Delivery(
                self.reader, self.experiments, lambda: interruption.seconds > LOG_BY
            )
            yield from (delivery.skip(job) for job in jobs if job.is_finished)
            left = [job for job in jobs if not job.is_finished]
            count = max(job.variant.config.workers or cores() for job in jobs)
            stopping = threading.Event()
            workers, done = Workers(left, count, stopping), len(jobs) - len(left)
            open_jobs: dict[Job, Snapshot] = {}
            try:
                while done < len(jobs) and not interruption.signal:
                    if snapshot := workers.next(0.05):
                        open_jobs[snapshot.job] = snapshot
                        if not snapshot.final:
                            delivery.update(snapshot)
                        elif outcome := delivery.close(snapshot):
                            del open_jobs[snapshot.job]
                            done += 1
                            yield outcome
                    progress(done + workers.progress)
            except StoreError as error:
                _pause(workers, stopping, open_jobs)
                raise StoreError(f"{error} {_keep(delivery, open_jobs)}") from None
            finally:
                stopping.set()
            if done < len(jobs):
                _pause(workers, stopping, open_jobs)
                kept = _keep(delivery, open_jobs)
                for snapshot in open_jobs.values():
                    delivery.close(snapshot)
                raise Interrupted(interruption.signal, f"Interrupted. {kept}")


def _pause(workers: Workers, stopping: threading.Event, open_jobs: dict[Job, Snapshot]) -> None:
    """Stop the workers, and collect the last that they post."""
    stopping.set()
    deadline = time.monotonic() + PAUSE_BY
    while workers.busy and (time.monotonic() < deadline or not workers.snapshots.empty()):
        if snapshot := workers.next(0.01):
            open_jobs[snapshot.job] = snapshot


def _keep(delivery: Delivery, open_jobs: dict[Job, Snapshot]) -> str:
    kept = {str(folder) for snapshot in open_jobs.values() if (folder := delivery.keep(snapshot))}
    where = f"The work so far is kept in {' and '.join(kept)}. " if kept else ""
    return f"{where}The same command with resume=true completes it."


@contextmanager
def _quick_thread_switches() -> Iterator[None]:
    """Logging is pure Python, and would make a worker wait 5 ms each time it leaves a kernel."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(2e-4)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
