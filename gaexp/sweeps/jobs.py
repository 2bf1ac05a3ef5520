"""A sweep's jobs, one for each variant and seed, matched to earlier runs when resuming."""

import secrets
import time
from dataclasses import dataclass, field

from gaexp.config.variant import Variant
from gaexp.tracking.reader import Reader, StoredRun
from gaexp.trainers.result import Result


@dataclass(frozen=True, eq=False)
class Job:
    variant: Variant
    seed: int
    sweep: str
    earlier: StoredRun | None = None  # the run that this one skips or continues

    @property
    def name(self) -> str:
        return f"{self.variant.label} seed={self.seed}"

    @property
    def is_finished(self) -> bool:
        return self.earlier is not None and self.earlier.status == "FINISHED"

    @property
    def checkpoint(self) -> str:
        """Named by content, so it is found even if its run never reached the store."""
        return f"{self.variant.digest}-{self.seed}"


@dataclass(frozen=True)
class Outcome:
    variant: str
    seed: int
    sweep: str
    data_digest: str
    run_id: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    stop_reason: str = ""
    error: str | None = None
    result: Result | None = None  # None if the run failed, or had finished earlier

    @classmethod
    def of(cls, job: Job, **details: object) -> "Outcome":
        return cls(job.variant.label, job.seed, job.sweep, job.variant.data_digest, **details)  # type: ignore[arg-type]

    @classmethod
    def stored(cls, run: StoredRun) -> "Outcome":
        error = (
            None if run.status == "FINISHED" else run.tags.get("error", f"the run is {run.status}")
        )
        reason = run.tags.get("stop_reason", "")
        return cls(
            run.variant,
            run.seed,
            run.sweep,
            run.tags["data_digest"],
            run.id,
            run.metrics,
            reason,
            error,
        )


def new_sweep_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def list_jobs(variants: list[Variant], reader: Reader, sweep: str | None = None) -> list[Job]:
    """Resumed jobs stay in the sweep that they were last part of."""
    earlier = {
        variant: reader.search(
            f"tags.config_digest = '{variant.digest}'", variant.config.tracking.experiment
        )
        for variant in variants
        if variant.config.resume
    }
    wanted = [run for variant, runs in earlier.items() for run in runs if run.seed in variant.seeds]
    newest = max(wanted, key=lambda run: run.started, default=None)
    sweep = (
        sweep or variants[0].config.tracking.sweep or (newest.sweep if newest else new_sweep_name())
    )
    jobs, taken = [], set()
    for variant in variants:

        def fitness(run: StoredRun, label: str = variant.label) -> tuple:
            return run.sweep == sweep, run.status == "FINISHED", run.variant == label, run.started

        runs = sorted((run for run in earlier.get(variant, ()) if run.id not in taken), key=fitness)
        by_seed = {run.seed: run for run in runs}
        jobs += [Job(variant, seed, sweep, by_seed.get(seed)) for seed in variant.seeds]
        taken |= {by_seed[seed].id for seed in variant.seeds if seed in by_seed}
    return jobs
