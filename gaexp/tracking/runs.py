"""A run as it is read from a store, and the tags by which gaexp knows it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gaexp.tracking.upgrading import final_metrics

if TYPE_CHECKING:
    from mlflow.entities import Run

EXPERIMENT_NAME_TAG = "gaexp.name"  # marks gaexp's experiments, and outlasts a renaming
SUMMARY_TAG = "gaexp.summary_of"  # marks the experiments of summaries.py
WRITER_TAG = "gaexp.writer"  # see locks.py
USER_TAG = "gaexp.user"  # see latest.py
PLANNED_TAG = "gaexp.planned_runs"  # how many runs its command set out to train
# A sweep that takes a run over keeps its own values of these under `KEY.SWEEP`.
SWEEP_TAGS = ("variant", "varied", PLANNED_TAG)
REQUIRED_TAGS = ("sweep", "variant", "varied", "seed", "config_digest", "data_digest")


def run_name(variant: str, fold: int | None, seed: int) -> str:
    """What a run is called, as in `trainer=ga fold=2 seed=0`."""
    return f"{variant}{f' fold={fold}' if fold else ''} seed={seed}"


def fold_in(params: dict[str, str]) -> int | None:
    """The fold of a cross-validation that these params name. A plug-in's keys are its own."""
    fold = params.get("problem.fold", "")
    return int(fold) if fold.isdecimal() and "problem._target_" not in params else None


@dataclass(frozen=True)
class StoredRun:
    """An MLflow run that gaexp made. Its times are in milliseconds since the epoch."""

    id: str
    experiment_id: str
    status: str
    started: int
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    ended: int | None = None
    artifact_uri: str = ""

    @classmethod
    def of(cls, run: "Run") -> "StoredRun":
        """Convert MLflow's own record of a run."""
        info, data = run.info, run.data
        return cls(
            info.run_id,
            info.experiment_id,
            info.status,
            info.start_time,
            data.params,
            final_metrics(data.metrics),
            data.tags,
            info.end_time,
            info.artifact_uri,
        )

    @property
    def seed(self) -> int:
        """The seed that it was trained with."""
        return int(self.tags["seed"])

    @property
    def fold(self) -> int | None:
        """The fold that it was tested on, if its problem has folds."""
        return fold_in(self.params)

    @property
    def sweeps(self) -> list[str]:
        """Its own sweep, and those that took it over on resuming."""
        later = (key.removeprefix("variant.") for key in self.tags if key.startswith("variant."))
        return list(dict.fromkeys([self.sweep, *later]))

    @property
    def sweep(self) -> str:
        """The name of its sweep."""
        return self.tags["sweep"]

    @property
    def variant(self) -> str:
        """The label of its variant."""
        return self.tags["variant"]

    @property
    def is_finished(self) -> bool:
        """Whether it trained to its end, and everything about it was stored."""
        return self.status == "FINISHED"

    @property
    def damage(self) -> str | None:
        """Why gaexp cannot use this run, if someone removed or changed a tag that it needs."""
        needed = (*REQUIRED_TAGS, "stop_reason") if self.is_finished else REQUIRED_TAGS
        if missing := [key for key in needed if key not in self.tags]:
            return f"it has lost its tag '{missing[0]}'"
        return None if self.tags["seed"].isdecimal() else "its tag 'seed' is not a number"

    def as_member_of(self, sweep: str) -> "StoredRun":
        """This run with the tags that it has in a sweep that took it over on resuming."""
        tags = self.tags | {"sweep": sweep}
        if sweep != self.sweep:
            tags.pop(PLANNED_TAG, None)  # that is the size of the sweep that made it
        tags |= {key: tags[f"{key}.{sweep}"] for key in SWEEP_TAGS if f"{key}.{sweep}" in tags}
        return replace(self, tags=tags)


def in_order(runs: list[StoredRun]) -> list[StoredRun]:
    """Variants in the order in which they were first trained, each with its folds and seeds."""
    by_start = sorted(runs, key=lambda run: run.started)
    labels = dict.fromkeys((run.sweep, run.variant) for run in by_start)
    places = {label: place for place, label in enumerate(labels)}
    return sorted(by_start, key=lambda r: (places[r.sweep, r.variant], r.fold or 0, r.seed))


def planned_runs(sweep: list[StoredRun]) -> int:
    """How many runs a sweep is to have. Those that never began are not in the store."""
    counts = (run.tags.get(PLANNED_TAG, "") for run in sweep)
    return max([len(sweep), *(int(each) for each in counts if each.isdecimal())])
