"""Getting a job's snapshots into MLflow, or else safely onto the disk."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from gaexp import __version__
from gaexp.experiments import artifacts, checkpoints
from gaexp.experiments.jobs import Job, Outcome
from gaexp.experiments.studies import Study
from gaexp.experiments.tracking.reader import Reader
from gaexp.experiments.tracking.recorder import Recorder, set_tags
from gaexp.experiments.workers import Snapshot
from gaexp.exports.formula import as_text
from gaexp.networks import model_file
from gaexp.networks.scaling import learn_features
from gaexp.trainers.metrics import baseline_errors, splits
from gaexp.trainers.result import Result

SAMPLE_ROWS = 300


class Delivery:
    def __init__(
        self, reader: Reader, experiments: dict[str, str], out_of_time: Callable[[], bool]
    ) -> None:
        self.reader, self.experiments, self.out_of_time = reader, experiments, out_of_time
        self.recorders: dict[Job, Recorder] = {}
        self.next_checkpoint: dict[Job, float] = {}
        self.baselines = cache(_baselines)

    def skip(self, job: Job) -> Outcome:
        assert job.earlier is not None
        self._adopt(job)
        checkpoints.remove(job.checkpoint)
        return replace(
            Outcome.stored(job.earlier), variant=job.study.variant.label, sweep=job.sweep
        )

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
        contents = {artifacts.CONFIG: job.study.variant.yaml(job.seed).encode()}
        if result is None:
            recorder.log_files(contents)
            recorder.end(
                "FAILED", {}, {"stop_reason": "failed", "error": str(snapshot.error)[:4000]}
            )
            return Outcome.of(
                job, run_id=recorder.run.id, stop_reason="failed", error=snapshot.error
            )
        complete = recorder.log_series(result.history, self.out_of_time) and snapshot.final
        recorder.log_files(contents | _files(job.study, result))
        if not complete:
            recorder.end("KILLED", {}, {"stop_reason": "interrupted"})
            return None
        metrics = result.metrics | self.baselines(job.study, "choice_seconds" in result.metrics)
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
        job, variant = snapshot.job, snapshot.job.study.variant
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
    study = job.study
    return {
        "sweep": job.sweep,
        "variant": study.variant.label,
        "varied": " ".join(study.variant.varied),
        "seed": str(job.seed),
        "gaexp_version": __version__,
        "config_digest": study.digest,
        "data_digest": study.data_digest,
    }


def _files(study: Study, result: Result) -> dict[str, bytes]:
    problem, model = study.problem, result.model
    samples = {
        name: rows[:: -(-len(rows) // SAMPLE_ROWS)] for name, rows in splits(problem).items()
    }
    predictions = {name: (rows.y, model.predict(rows.x)) for name, rows in samples.items()}
    targets = [column.name for column in problem.targets]
    return {
        artifacts.FORMULA: f"{as_text(model)}\n".encode(),
        artifacts.MODEL: model_file.dumps(model).encode(),
        artifacts.HISTORY: artifacts.dump_history(result.history),
        artifacts.PREDICTIONS: artifacts.dump_predictions(predictions, targets, problem.classes),
    }


def _baselines(study: Study, refitted: bool) -> dict[str, float]:
    """Fitted on the same rows as the model."""
    problem = study.problem.merged() if refitted else study.problem
    features = learn_features(
        problem.inputs, problem.train, study.settings.network.but(scale_inputs=True)
    )
    return {
        f"{baseline}_{key}": value
        for baseline, errors in baseline_errors(problem, tuple(features)).items()
        for key, value in errors.items()
        if key.endswith(("rmse", "accuracy"))
    }
