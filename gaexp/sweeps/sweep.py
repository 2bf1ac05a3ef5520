"""A sweep: some variants, each run with each of its seeds, under one name in one store."""

import hashlib
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from gaexp.config.variant import Variant
from gaexp.errors import UserError
from gaexp.networks.model import Model
from gaexp.sweeps import checkpoints
from gaexp.sweeps.jobs import Job, Outcome, match_runs
from gaexp.sweeps.running import run_jobs
from gaexp.tracking.api_backend import now
from gaexp.tracking.guard import mlflow_settings
from gaexp.tracking.latest import LastCommand
from gaexp.tracking.location import RUNS
from gaexp.tracking.locks import live_writers, new_writer, store_lock
from gaexp.tracking.models import model_of
from gaexp.tracking.provenance import COMMAND_TAG, RESUMED_TAG, Environment
from gaexp.tracking.run_logger import RunLogger
from gaexp.tracking.runs import PLANNED_TAG, SWEEP_TAGS, WRITER_TAG, StoredRun
from gaexp.tracking.store import Store
from gaexp.tracking.summaries import mark_outdated

_log = logging.getLogger(__name__)


def new_sweep_name() -> str:
    """A name made from the time."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


@dataclass(frozen=True)
class SweepPlan:
    """What a part of a sweep must know of the whole."""

    labels: frozenset[str]  # of all its variants
    size: int | None  # its number of runs; None if a tuner decides on them as it goes


class Sweep:
    """Variants that are ready to be trained into one store, under one name.

    A launcher's job trains its part as a Sweep with the whole sweep's name and folder.
    """

    def __init__(
        self,
        variants: list[Variant],
        name: str | None = None,
        folder: Path | None = None,
        plan: SweepPlan | None = None,
        command: str = "",
    ) -> None:
        """Open the variants' store, or create it.

        The name is by default `tracking.sweep`, or that of the sweep being resumed, or a new one.
        `folder` holds runs/. It is by default the current one, as that is now.
        `plan` describes the whole sweep, if these variants are only a part of it.
        `command` is the line that its runs record, as `command_line` writes it.
        """
        tracking = variants[0].config.tracking
        self.variants, self.command = variants, command
        self.plan = plan or SweepPlan(frozenset(each.label for each in variants), self.size)
        self.store = Store(tracking.uri, create=True, folder=folder)
        self.folder = self.store.folder
        names = dict.fromkeys(variant.config.tracking.experiment for variant in variants)
        self._experiments = {each: self.store.experiment_for_new_runs(each) for each in names}
        self.name = name or tracking.sweep or self._resumed_name() or new_sweep_name()
        self.has_summary = False  # whether `as_latest` found one in the UI, which is now outdated

    @property
    def size(self) -> int:
        """The number of runs."""
        return sum(len(variant.seeds) for variant in self.variants)

    def train(
        self,
        *,
        requeued: bool = False,
        keep_results: bool = False,
        progress: Callable[[int, float], None] = lambda ended, done: None,
    ) -> list[Outcome]:
        """Train in this process. Gives one outcome for each variant and seed, in their order.

        With `requeued`, this sweep's own earlier runs are resumed even without resume=true.
        Outcomes hold their results and models only with `keep_results`, as those take memory.
        `progress` is told how many runs have ended, and how many runs' worth of work is done.
        """
        with ExitStack() as stack:
            stack.enter_context(mlflow_settings(self.store.location))
            environment = Environment.here(self.folder)
            origin = environment.tags | ({COMMAND_TAG: self.command} if self.command else {})
            jobs, writer, loggers = self._claim(requeued, environment, stack)
            outcomes = {job: self._skip(job, keep_results) for job in jobs if job.is_finished}
            left = [job for job in jobs if not job.is_finished]
            # A kill may have left a finished run's checkpoint. Jobs with one digest share theirs.
            for path in {job.checkpoint for job in outcomes} - {job.checkpoint for job in left}:
                checkpoints.remove(path)

            def logger_for(job: Job, started: float) -> RunLogger:
                if logger := loggers.pop(job, None):
                    logger.log_params(job.params)  # a kill may have come before they were stored
                    return logger
                experiment = self._experiments[job.variant.config.tracking.experiment]
                tags = self._tags(job) | origin
                return RunLogger.create(
                    self.store, writer, experiment, job.name, tags, job.params, started
                )

            def on_end(job: Job, outcome: Outcome) -> None:
                lean = replace(outcome, result=None, model=None)
                outcomes[job] = outcome if keep_results else lean

            def show(partly_done: float) -> None:
                progress(len(outcomes), len(outcomes) + partly_done)

            run_jobs(left, logger_for, on_end, show)
        return [outcomes[job] for job in jobs]

    def as_latest(self, train: Callable[[], list[Outcome]]) -> list[Outcome]:
        """Call `train`, and make what it trains or skips the user's `latest`.

        `train` may hand the variants to other processes. A lone outcome then gets its model from
        the store, so that it can be shown.
        """
        experiment, before = next(iter(self._experiments.values())), self.store.last_command()
        last = LastCommand(started=now(), sweep=self.name, run_id=before.run_id if before else None)
        self.store.record_command(experiment, last)
        self.has_summary = mark_outdated(self.store, self.name)
        outcomes = train()
        if finished := [outcome.run_id for outcome in outcomes if not outcome.error]:
            # Of two commands that overlap, the one that ends last is the latest.
            ended = {"started": now(), "complete": True, "run_id": finished[-1]}
            self.store.record_command(experiment, last.model_copy(update=ended))
            if len(outcomes) == 1 and outcomes[0].model is None:
                model = self._stored_model(self.store.run(str(finished[0])), self.variants[0])
                return [replace(outcomes[0], model=model)]
        return outcomes

    def failed(self, variant: Variant, error: str) -> list[Outcome]:
        """The outcomes of a variant whose job failed as a whole, in another process."""
        return [self._job(variant, seed).outcome(error=error) for seed in variant.seeds]

    def _job(
        self, variant: Variant, seed: int, resumes: bool = False, earlier: StoredRun | None = None
    ) -> Job:
        return Job(variant, seed, self.name, self.folder / RUNS / "checkpoints", resumes, earlier)

    def _tags(self, job: Job) -> dict[str, str]:
        return job.tags | ({PLANNED_TAG: str(self.plan.size)} if self.plan.size else {})

    def _earlier_runs(
        self, variant: Variant, *conditions: str, only_tags: bool = False
    ) -> list[StoredRun]:
        runs = self.store.search(
            f"tags.config_digest = '{variant.digest}'",
            *conditions,
            experiment=variant.config.tracking.experiment,
            only_tags=only_tags,
        )
        return [run for run in runs if run.seed in variant.seeds]

    def _resumed_name(self) -> str | None:
        """The sweep of the runs being resumed, unless it also holds runs that are not wanted."""
        wanted = {
            run.id: run
            for variant in self.variants
            if variant.config.resume
            for run in self._earlier_runs(variant, only_tags=True)
        }
        if not wanted:
            return None
        name = max(wanted.values(), key=lambda run: run.started).sweep
        members = self.store.sweep(name, only_tags=True)
        return name if all(run.id in wanted for run in members) else None

    def _jobs(self, requeued: bool) -> list[Job]:
        candidates = {}
        for variant in self.variants:
            if variant.config.resume:
                candidates[variant] = self._earlier_runs(variant)
            elif requeued:
                candidates[variant] = self._earlier_runs(variant, f"tags.sweep = '{self.name}'")
        earlier = match_runs(candidates, self.name, self.plan.labels)
        return [
            self._job(variant, seed, variant in candidates, earlier.get((variant, seed)))
            for variant in self.variants
            for seed in variant.seeds
        ]

    def _claim(
        self, requeued: bool, environment: Environment, stack: ExitStack
    ) -> tuple[list[Job], str, dict[Job, RunLogger]]:
        """Become a writer until `stack` closes, and take over the unfinished earlier runs.

        A resuming sweep first waits for any process that is writing one of those runs, or that
        was given the same work, whose runs may not be in the store yet.
        """
        location = self.store.location
        work = [
            (each.config.tracking.experiment, each.digest, each.seeds) for each in self.variants
        ]
        prefix = hashlib.sha256(repr(work).encode()).hexdigest()[:12]
        while True:
            with self.store.guard(), store_lock(location):
                live, jobs = live_writers(location), self._jobs(requeued)
                cut = {job: job.earlier for job in jobs if job.earlier and not job.is_finished}
                rivals = live & {run.tags.get(WRITER_TAG) for run in cut.values()}
                if any(each.config.resume for each in self.variants):
                    rivals |= {name for name in live if name.startswith(prefix)}
                if not rivals:
                    writer = stack.enter_context(new_writer(location, prefix))
                    resumed = {RESUMED_TAG: environment.model_dump_json()}
                    loggers = {
                        job: RunLogger.take_over(self.store, writer, run, resumed)
                        for job, run in cut.items()
                    }
                    break
            self._wait_for(rivals)
        for job in jobs:
            self._adopt(job)
        return jobs, writer, loggers

    def _wait_for(self, writers: set[str]) -> None:
        _log.warning("Another process is training these runs. Waiting for it to end.")
        while writers:
            time.sleep(0.2)
            with self.store.guard(), store_lock(self.store.location):
                writers = writers & live_writers(self.store.location)

    def _adopt(self, job: Job) -> None:
        """Make an earlier run a member of this sweep. It also stays in the sweep that made it."""
        run, tags = job.earlier, self._tags(job)
        if run and (run.sweep, run.as_member_of(self.name).variant) != (self.name, tags["variant"]):
            ours = {f"{key}.{self.name}": tags[key] for key in SWEEP_TAGS if key in tags}
            self.store.set_tags(run, ours)

    def _skip(self, job: Job, with_model: bool) -> Outcome:
        """The outcome of a job that an earlier run has finished."""
        run = job.earlier
        assert run is not None
        return job.outcome(
            run_id=run.id,
            metrics=run.metrics,
            stop_reason=run.tags["stop_reason"],
            model=self._stored_model(run, job.variant) if with_model else None,
            skipped=True,
        )

    def _stored_model(self, run: StoredRun, variant: Variant) -> Model | None:
        """The run's model, if it can be read. It may name a plug-in only if the config does."""
        allow_code = "_target_" in repr(variant.tree["network"])
        try:
            return model_of(self.store, run, allow_code)
        except UserError as error:
            _log.warning("%s", error)
            return None
