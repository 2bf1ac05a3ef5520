"""A sweep's jobs, their outcomes, and how they are matched to earlier runs when resuming."""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from gaexp import __version__
from gaexp.config.variant import Variant
from gaexp.networks.model import Model
from gaexp.tracking.runs import StoredRun, fold_in, run_name
from gaexp.training import AnyResult


@dataclass(frozen=True, eq=False)
class Job:
    """One variant with one seed, which becomes one MLflow run."""

    variant: Variant
    seed: int
    sweep: str
    checkpoints: Path  # the folder for its checkpoint
    resumes: bool = False  # whether it starts from a checkpoint, if there is one
    earlier: StoredRun | None = None  # the run that it skips or continues

    @property
    def is_finished(self) -> bool:
        """Whether an earlier run has already done its work."""
        return self.earlier is not None and self.earlier.is_finished

    @property
    def checkpoint(self) -> Path:
        """The checkpoint's path, which can be found even if the run was never stored."""
        return self.checkpoints / f"{self.variant.digest}-{self.seed}.npz"

    @property
    def name(self) -> str:
        """The name of its run."""
        return run_name(self.variant.label, fold_in(self.variant.params), self.seed)

    @property
    def params(self) -> dict[str, str]:
        """The params of its run."""
        return self.variant.params | {"seed": str(self.seed)}

    @property
    def tags(self) -> dict[str, str]:
        """The tags that its run starts with."""
        return {
            "sweep": self.sweep,
            "variant": self.variant.label,
            "varied": " ".join(self.variant.varied),
            "seed": str(self.seed),
            "gaexp_version": __version__,
        } | self.variant.digests

    def outcome(self, **details: Any) -> "Outcome":
        """This job's Outcome, with these further fields."""
        variant = self.variant
        return Outcome(variant.label, self.seed, self.sweep, variant.data_digest, **details)


@dataclass(frozen=True)
class Outcome:
    """What became of one variant with one seed. `gaexp.run` returns a list of these."""

    variant: str  # its label
    seed: int
    sweep: str
    data_digest: str  # equal for runs on the same rows
    run_id: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    stop_reason: str = ""
    error: str | None = None  # why it failed, if it did
    result: AnyResult | None = None  # the model and history, if this process trained it
    model: Model | None = None  # also for a skipped run, whose model comes from the store
    skipped: bool = False  # whether resume=true found it already finished

    @classmethod
    def stored(cls, run: StoredRun) -> "Outcome":
        """The outcome of a run in the store, without its model."""
        error = None if run.is_finished else run.tags.get("error", f"the run is {run.status}")
        reason, data = run.tags.get("stop_reason", ""), run.tags["data_digest"]
        return cls(run.variant, run.seed, run.sweep, data, run.id, run.metrics, reason, error)


def match_runs(
    candidates: dict[Variant, list[StoredRun]], sweep: str, labels: frozenset[str]
) -> dict[tuple[Variant, int], StoredRun]:
    """Choose the run that each variant and seed resumes. No run is chosen twice.

    Variants with one digest, as in workers=1,2, have the same candidates. So a run that bears one
    of the sweep's `labels` is left to the variant with that label. Among the rest we prefer a run
    of this sweep, then a finished one, then one with the same label, then the newest.
    """
    chosen: dict[tuple[Variant, int], StoredRun] = {}
    taken: set[str] = set()
    label_of = {run.id: run.as_member_of(sweep).variant for run in chain(*candidates.values())}
    for variant, runs in candidates.items():
        others = labels - {variant.label}
        ranked = sorted(
            (run for run in runs if run.id not in taken and label_of[run.id] not in others),
            key=lambda r: (
                r.sweep == sweep,
                r.is_finished,
                label_of[r.id] == variant.label,
                r.started,
            ),
        )
        best = {(variant, run.seed): run for run in ranked}
        chosen |= best
        taken |= {run.id for run in best.values()}
    return chosen
