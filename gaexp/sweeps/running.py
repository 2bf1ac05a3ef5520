"""The loop of the main thread: it logs what the workers post, and saves it when things go wrong."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gaexp.config.variant import Variant
from gaexp.engine.blas import one_blas_thread
from gaexp.limits import cores
from gaexp.networks import model_file
from gaexp.sweeps import checkpoints
from gaexp.sweeps.inputs import inputs_of
from gaexp.sweeps.interrupts import RESUME_HINT, Interrupted, Interruption
from gaexp.sweeps.jobs import Job, Outcome
from gaexp.sweeps.run_files import artifacts_of, baselines_of
from gaexp.sweeps.workers import Snapshot, Workers
from gaexp.tracking.artifacts import CONFIG, HISTORY, MODEL, dump_history
from gaexp.tracking.guard import StoreError
from gaexp.tracking.run_logger import RunLogger, RunLost
from gaexp.training import AnyResult, TaskResult

# How long after a signal the workers may take to pause, and the series to be logged.
PAUSE_SECONDS, LOG_SECONDS = 0.5, 1.0
LONGEST_ERROR = 4000  # with our own sentences added, it must fit in a tag
CHECKPOINT_SHARE = 1 / 20  # the largest share of the time that a job's checkpoints may take


def run_jobs(
    jobs: list[Job],
    logger_for: Callable[[Job, float], RunLogger],
    on_end: Callable[[Job, Outcome], None],
    progress: Callable[[float], None],
) -> None:
    """Train the jobs on threads, and log them. Whatever ends this early, their work is saved.

    `logger_for` opens the run of a job that started at a given time. `on_end` gets each job's
    outcome, and `progress` is told how many jobs' worth of work the open jobs have done.
    """
    with Interruption() as interruption, one_blas_thread():
        # If `workers` is swept, its values take turns, so that each gets the cores that it names.
        for count in dict.fromkeys(map(_cores_for, jobs)):
            group = [job for job in jobs if _cores_for(job) == count]
            _Loop(group, logger_for, interruption).run(on_end, progress)


def _cores_for(job: Job) -> int:
    return job.variant.config.workers or cores()


class _Loop:
    """Logs the snapshots of jobs that all have the same number of cores."""

    def __init__(
        self,
        jobs: list[Job],
        logger_for: Callable[[Job, float], RunLogger],
        interruption: Interruption,
    ) -> None:
        self.jobs, self.logger_for, self.interruption = jobs, logger_for, interruption
        self.ended: set[Job] = set()
        # These hold only the jobs that have begun and not ended.
        self.loggers: dict[Job, RunLogger] = {}
        self.snapshots: dict[Job, Snapshot] = {}
        self.next_checkpoint: dict[Job, float] = {}
        self.baselines: dict[tuple[Variant, str], dict[str, float]] = {}
        variants = {job.variant for job in jobs}
        self.inputs = {variant: inputs_of(variant).as_files() for variant in variants}

    def run(
        self, on_end: Callable[[Job, Outcome], None], progress: Callable[[float], None]
    ) -> None:
        self._try_the_store()
        workers = Workers(self.jobs, _cores_for(self.jobs[0]))
        try:
            while len(self.ended) < len(self.jobs) and not self.interruption.signal:
                snapshot = workers.next(0.05)
                if snapshot and (outcome := self._log(snapshot)):
                    workers.cancelled.add(snapshot.job)  # still training, if its run was lost
                    on_end(snapshot.job, outcome)
                progress(workers.progress)
        except StoreError as error:
            raise StoreError(f"{error} {self._save_all(workers)}") from None
        except BaseException:  # such as a closed terminal, or a launcher's timeout
            self._save_all(workers)
            with suppress(StoreError):
                self._close_all()
            raise
        if len(self.ended) < len(self.jobs):
            saved = self._save_all(workers)
            try:
                self._close_all()
            except StoreError as error:
                saved = f"{error} {saved}"
            raise Interrupted(self.interruption.signal, f"Interrupted. {saved}")

    def _try_the_store(self) -> None:
        """Open the first run now, so a store that refuses runs or files says so before training."""
        job = self.jobs[0]
        try:
            self._logger(job, time.time()).log_files(self._config_files(job))
        except RunLost:
            pass  # it is reported with the job's first snapshot
        except StoreError:
            with suppress(StoreError):
                self._close_all()
            raise

    def _logger(self, job: Job, started: float) -> RunLogger:
        if job not in self.loggers:
            self.loggers[job] = self.logger_for(job, started)
        return self.loggers[job]

    def _config_files(self, job: Job) -> dict[str, bytes]:
        return {CONFIG: job.variant.yaml(job.seed).encode()} | self.inputs[job.variant]

    def _out_of_time(self) -> bool:
        return self.interruption.seconds > LOG_SECONDS

    def _log(self, snapshot: Snapshot) -> Outcome | None:
        """Log a snapshot. Returns its job's outcome if that has now ended."""
        job = snapshot.job
        if job in self.ended:
            return None
        self.snapshots[job], outcome = snapshot, None
        try:
            if snapshot.final:
                outcome = self._close(snapshot)
            else:
                self._update(snapshot)
        except RunLost as error:
            outcome = job.outcome(stop_reason="failed", error=str(error))
        if outcome:
            self.ended.add(job)
            for each in (self.loggers, self.snapshots, self.next_checkpoint):
                each.pop(job, None)
        return outcome

    def _update(self, snapshot: Snapshot) -> None:
        """Log a job that goes on, and save its checkpoint if that is due."""
        job, began = snapshot.job, time.monotonic()
        assert snapshot.result is not None
        if began >= self.next_checkpoint.get(job, 0):
            _save(snapshot)
            self.next_checkpoint[job] = began + (time.monotonic() - began) / CHECKPOINT_SHARE
        self._logger(job, snapshot.started).log_series(snapshot.result.history, self._out_of_time)

    def _close(self, snapshot: Snapshot) -> Outcome | None:
        """End the job's run. Returns None if it was cut short, and so is marked KILLED."""
        job, result = snapshot.job, snapshot.result
        logger = self._logger(job, snapshot.started)
        if result is None or snapshot.error is not None:
            return self._close_failed(snapshot, logger)
        complete = logger.log_series(result.history, self._out_of_time) and snapshot.final
        logger.log_files(self._config_files(job) | artifacts_of(result))
        if not complete:
            _mark_killed(logger)
            return None
        metrics = result.metrics | self._baselines(job, result)
        tags = {"stop_reason": result.stop_reason}
        if "handover" in metrics:
            tags["handover"] = f"{metrics['handover']:.0f}"
        logger.end("FINISHED", metrics, tags)
        checkpoints.remove(job.checkpoint)
        return job.outcome(
            run_id=logger.run.id,
            metrics=metrics,
            stop_reason=result.stop_reason,
            result=result,
            model=result.model,
        )

    def _close_failed(self, snapshot: Snapshot, logger: RunLogger) -> Outcome:
        """End a run as FAILED, with its work so far. Its model is not run, as it may fail again."""
        job, error, run_id = snapshot.job, str(snapshot.error), logger.run.id
        contents, kept = self._config_files(job), ""
        if result := snapshot.result:
            logger.log_series(result.history, self._out_of_time)
            contents[MODEL] = model_file.dumps(result.model).encode()
            contents[HISTORY] = dump_history(result.history)
            kept = (
                f" Run {run_id} keeps its history and its best model so far. If the fault was a "
                "passing one, resume=true continues it."
            )
        logger.log_files(contents)
        logger.end("FAILED", {}, {"stop_reason": "failed", "error": error[:LONGEST_ERROR] + kept})
        return job.outcome(run_id=run_id, stop_reason="failed", error=error + kept)

    def _baselines(self, job: Job, result: AnyResult) -> dict[str, float]:
        if isinstance(result, TaskResult):  # it has measured its own
            return {}
        if (key := (job.variant, str(result.loss))) not in self.baselines:
            self.baselines[key] = baselines_of(result)
        return self.baselines[key]

    def _save_all(self, workers: Workers) -> str:
        """Stop the workers and checkpoint every open job. Returns what to tell the user."""
        for snapshot in workers.stop(PAUSE_SECONDS):
            if snapshot.job not in self.ended:
                self.snapshots[snapshot.job] = snapshot
        folders = {str(folder) for each in self.snapshots.values() if (folder := _save(each))}
        where = f"The work so far is kept in {' and '.join(folders)}. " if folders else ""
        return where + RESUME_HINT

    def _close_all(self) -> None:
        """End every open run, with as much as is known of it."""
        for job in self.snapshots | self.loggers:
            with suppress(RunLost):
                if job in self.snapshots:
                    self._close(self.snapshots[job])
                else:
                    _mark_killed(self.loggers[job])


def _mark_killed(logger: RunLogger) -> None:
    logger.end("KILLED", {}, {"stop_reason": "interrupted"})


def _save(snapshot: Snapshot) -> Path | None:
    """Write the job's checkpoint. Returns its folder, or None if nothing was written."""
    if snapshot.state is None or snapshot.result is None:
        return None
    model = model_file.dumps(snapshot.result.model)
    return checkpoints.save(snapshot.job.checkpoint, snapshot.state, model)
