"""What is compared: on each problem its variants, and for each variant its stored runs."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from gaexp.reports.scores import Scores
from gaexp.reports.statistics import ranks
from gaexp.tracking import artifacts

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

T = TypeVar("T")
BOOKKEEPING = ("seed", "repeats", "workers", "resume", "tracking.")  # params that change no result
# Problems that differ only in keys with these endings are one data set, or one task.
SPLITTING = ("seed", "_fraction", ".fold", ".folds", ".rows", "episodes")


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run, with its history."""

    stored: "StoredRun"
    history: dict[str, np.ndarray]

    @property
    def metrics(self) -> dict[str, float]:
        """The final metrics."""
        return self.stored.metrics

    @property
    def handover(self) -> int | None:
        """The first point of a hybrid's history after its GA."""
        return int(self.metrics["handover"]) if "handover" in self.metrics else None

    @property
    def structure_end(self) -> int | None:
        """The first point of the history after the search for a formula's structure."""
        return int(self.metrics.get("structure_generations", 0)) or None

    def series(self, name: str) -> np.ndarray:
        """A series of the history, or `generation`, which numbers its points.

        A name such as `kept_error` gives the `best_error` of the model that the run has kept,
        which has the least error plus penalty so far. Without elitism the two differ.
        """
        if name == "generation":
            return np.arange(len(self.history["evaluations"]))
        if name.startswith("kept_"):
            return self.history[name.replace("kept_", "best_")][self._kept_points]
        return self.history[name]

    @cached_property
    def _kept_points(self) -> np.ndarray:
        """For each point, the last one so far that set a record.

        The records start anew after a search for a formula, which has an objective of its own.
        """
        stages = np.split(self.history["best_objective"], [self.structure_end or 0])
        is_record = np.concatenate([each <= np.fmin.accumulate(each) for each in stages])
        return np.maximum.accumulate(np.where(is_record, self.series("generation"), 0))


@dataclass(frozen=True, eq=False)
class Sample(Scores):
    """One variant's stored runs, one for each seed, or for each seed and fold."""

    runs: list[Run]
    failures: list["StoredRun"] = field(default_factory=list)
    full_label: str = ""  # stays when `label` is replaced by a short name

    @classmethod
    def of(cls, label: str, runs: list[Run], failures: Iterable["StoredRun"] = ()) -> "Sample":
        """The sample of these finished and failed runs."""
        metrics, failed = [run.metrics for run in runs], list(failures)
        return cls(label, metrics, runs, failed, label, failed=len(failed))

    @property
    def stored(self) -> list["StoredRun"]:
        """The finished runs, and then the failed ones."""
        return [*(run.stored for run in self.runs), *self.failures]

    @property
    def folds(self) -> set[int]:
        """The folds that it was run on; none for a single split."""
        return {run.fold for run in self.stored if run.fold}

    @property
    def has_rewards(self) -> bool:
        """Whether its runs maximise a reward, and have no table of rows."""
        return "train_reward" in self.metrics[0]

    @property
    def params(self) -> dict[str, str]:
        """The variant's settings, as MLflow holds them."""
        return self.stored[0].params

    @property
    def varied(self) -> list[str]:
        """The keys that its sweep varied, and that apply to this variant."""
        return self.stored[0].tags.get("varied", "").split()

    def best_first(self, metric: str) -> list[Run]:
        """The runs, from the best to the worst."""
        order = np.argsort(ranks(self.sort_keys(metric)), kind="stable")
        return [self.runs[place] for place in order]

    def median_run(self, metric: str) -> Run:
        """The middle run, or the worse of the middle two."""
        return self.best_first(metric)[len(self.runs) // 2]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The variants that saw the very same rows, in one split or in the same folds."""

    title: str
    samples: list[Sample]
    crashed: list[Sample] = field(default_factory=list)  # the variants whose every run failed

    @property
    def data_set(self) -> Hashable:
        """Equal for splits and versions of one data set, which are not independent problems."""
        params = self.samples[0].params
        if params.get("problem.kind") == "csv":
            return tuple(params.get(f"problem.{key}") for key in ("path", "sheet", "target"))
        return frozenset(
            (key, value)
            for key, value in params.items()
            if key.startswith("problem.") and not key.endswith(SPLITTING)
        )

    @property
    def runs(self) -> list[Run]:
        """The runs of all its variants."""
        return [run for sample in self.samples for run in sample.runs]


def problem_title(params: dict[str, str]) -> str:
    """The name of the problem that a run with these params was trained on."""
    if params.get("problem.kind") != "csv":
        names = ("problem.env", "problem.function._target_", "problem")
        return next((params[key] for key in names if params.get(key, "None") != "None"), "problem")
    title = f"{params['problem.path']}, target {params['problem.target']}"
    return title.removesuffix(", target None")  # a KEEL file names its target itself


def in_a_list(title: str) -> str:
    """A problem's title without its comma, which in a list would make it read as two problems."""
    return re.sub(", (target .*)", r" (\1)", title, count=1)


def groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items, sorted into lists by their key, in the order in which they came."""
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return list(found.values())


def predictions_of(store: "Store", run: "StoredRun") -> artifacts.Predictions:
    """The predictions that are stored with a run."""
    content = store.artifact(run, artifacts.PREDICTIONS)
    stored = artifacts.load_predictions(content, f"The predictions of run {run.id}")
    return artifacts.as_fitted(stored, run.metrics)
