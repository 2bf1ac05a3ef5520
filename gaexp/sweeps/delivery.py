"""Getting a job's snapshots into MLflow, or else safely onto the disk."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gaexp import __version__
from gaexp.config.variant import Variant
from gaexp.networks import model_file
from gaexp.sweeps import checkpoints
from gaexp.sweeps.jobs import Job, Outcome
from gaexp.sweeps.run_files import artifacts_of, baselines_of
from gaexp.sweeps.workers import Snapshot
from gaexp.tracking import artifacts
from gaexp.tracking.reader import Reader
from gaexp.tracking.recorder import Recorder, set_tags


class Delivery:
    def __init__(
        self, reader: Reader, experiments: dict[str, str], out_of_time: Callable[[], bool]
    ) -> None:
        self.reader, self.experiments, self.out_of_time = reader, experiments, out_of_time
        self.recorders: dict[Job, Recorder] = {}
        self.next_checkpoint: dict[Job, float] = {}
        self.baselines: dict[Variant, dict[str, float]] = {}

    def skip(self, job: Job) -> Outcome:
        assert job.earlier is not None
        self._adopt(job)
        checkpoints.remove(job.checkpoint)
        return replace(Outcome.stored(job.earlier), variant=job.variant.label, sweep=job.sweep)

    def update(self, snapshot: Snapshot) -> None:
        job, began = snapshot.job, time.monotonic()
        assert snapshot.result is not None
        if began >= self.next_checkpoint.get(job, 0):
            self.keep(snapshot)
            self.next_checkpoint[job] = began + 20 * (time.monotonic() - began)
        self._recorder(snapshot).log_series(snapshot.result.history, self.out_of_time)

    def close(self, snapshot: Snapshot) -> Outcome | None:
        """End the job's run. None if it was cut short."""
        job, result, recorder = snapshot.job, snapshot.result, self._recorder(snapshot)
        contents = {artifacts.CONFIG: job.variant.yaml(job.seed).encode()}
        if result is None:
            recorder.log_files(contents)
            recorder.end(
                "FAILED", {}, {"stop_reason": "failed", "error": str(snapshot.error)[:4000]}
            )
            return Outcome.of(
                job, run_id=recorder.run.id, stop_reason="failed", error=snapshot.error
            )
        complete = recorder.log_series(result.history, self.out_of_time) and snapshot.final
        recorder.log_files(contents | artifacts_of(result))
        if not complete:
            recorder.end("KILLED", {}, {"stop_reason": "interrupted"})
            return None
        if job.variant not in self.baselines:
            self.baselines[job.variant] = baselines_of(result.problem)
        metrics = result.metrics | self.baselines[job.variant]
        tags = {"stop_reason": result.stop_reason}
        tags |= {"handover": f"{metrics['handover']:.0f}"} if "handover" in metrics else {}
        recorder.end("FINISHED", metrics, tags)
        del self.recorders[job]
        checkpoints.remove(job.checkpoint)
        return Outcome.of(
            job,
            run_id=recorder.run.id,
            metrics=metrics,
            stop_reason=result.stop_reason,
            result=result,
        )

    def keep(self, snapshot: Snapshot) -> Path | None:
        """Save the state for resume=true. Gives the folder, unless no disk takes it."""
        if snapshot.state is None or snapshot.result is None:
            return None
        model = model_file.dumps(snapshot.result.model)
        return checkpoints.save(snapshot.job.checkpoint, snapshot.state, model)

    def _recorder(self, snapshot: Snapshot) -> Recorder:
        job, variant = snapshot.job, snapshot.job.variant
        if job not in self.recorders:
            if job.earlier:
                self._adopt(job)
                recorder = Recorder(self.reader, job.earlier, fresh=False)
            else:
                experiment = self.experiments[variant.config.tracking.experiment]
                recorder = Recorder.create(
                    self.reader, experiment, job.name, _tags(job), snapshot.started
                )
            self.recorders[job] = recorder
            recorder.log_params(variant.params | {"seed": str(job.seed)})
        return self.recorders[job]

    def _adopt(self, job: Job) -> None:
        """Count an earlier run in this sweep, without taking it from its own."""
        run, tags = job.earlier, _tags(job)
        if run and (run.sweep, run.variant) != (job.sweep, tags["variant"]):
            set_tags(
                self.reader, run, {f"{key}.{job.sweep}": tags[key] for key in ("variant", "varied")}
            )


def _tags(job: Job) -> dict[str, str]:
    variant = job.variant
    return {
        "sweep": job.sweep,
        "variant": variant.label,
        "varied": " ".join(variant.varied),
        "seed": str(job.seed),
        "gaexp_version": __version__,
        "config_digest": variant.digest,
        "data_digest": variant.data_digest,
    }
