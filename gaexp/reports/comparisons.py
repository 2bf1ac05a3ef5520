"""Stored runs, sorted into what may be compared: for each problem, its variants and their seeds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from gaexp.errors import UserError
from gaexp.reports.scores import Scores
from gaexp.reports.statistics import ranks
from gaexp.tracking import artifacts
from gaexp.tracking.upgrading import first_gradient_point

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

T = TypeVar("T")
BOOKKEEPING = ("seed", "repeats", "workers", "resume", "tracking.")  # params that change no result
MOST_KEYS = 3  # how many params may be added to a name to tell it from an equal one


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
        """A hybrid's first point after its GA."""
        return int(self.metrics["handover"]) if "handover" in self.metrics else None

    def series(self, name: str) -> np.ndarray:
        """A series of the history, or `generation`, which numbers its points.

        A name such as `kept_error` gives the `best_error` of the model that the run has kept,
        which has the least error plus penalty so far. Without elitism the two differ.
        """
        points = np.arange(len(self.history["evaluations"]))
        if name.startswith("kept_"):
            objective = self.history["best_objective"]
            records = np.where(objective <= np.fmin.accumulate(objective), points, 0)
            return self.history[name.replace("kept_", "best_")][np.maximum.accumulate(records)]
        return points if name == "generation" else self.history[name]


@dataclass(frozen=True, eq=False)
class Sample(Scores):
    """One variant's stored runs, one for each seed."""

    runs: list[Run]

    @classmethod
    def of(cls, label: str, runs: list[Run]) -> "Sample":
        """The sample of these runs."""
        return cls(label, [run.metrics for run in runs], runs)

    @property
    def params(self) -> dict[str, str]:
        """The variant's settings, as MLflow holds them."""
        return self.runs[0].stored.params

    @property
    def varied(self) -> list[str]:
        """The keys that its sweep varied, and that apply to this variant."""
        return self.runs[0].stored.tags.get("varied", "").split()

    def best_first(self, metric: str) -> list[Run]:
        """The runs, from the best to the worst."""
        order = np.argsort(ranks(self.sort_keys(metric)), kind="stable")
        return [self.runs[place] for place in order]

    def median_run(self, metric: str) -> Run:
        """The middle run, or the worse of the middle two."""
        return self.best_first(metric)[len(self.runs) // 2]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The variants that saw the very same rows."""

    title: str
    samples: list[Sample]

    @property
    def runs(self) -> list[Run]:
        """The runs of all its variants."""
        return [run for sample in self.samples for run in sample.runs]


@dataclass(frozen=True)
class LeftOut:
    """A run that a report does not count, and why."""

    run: "StoredRun"
    reason: str


def gather(store: "Store", stored: list["StoredRun"]) -> tuple[list[Comparison], list[LeftOut]]:
    """Group the runs by problem and variant. Unfinished, repeated and damaged ones are left out."""
    runs: dict[tuple, Run] = {}
    left_out = []
    for each in sorted(stored, key=lambda run: -run.started):
        key = _identity(each)
        if not each.is_finished:
            reason = f"{each.status}: {each.tags['error']}" if "error" in each.tags else each.status
            left_out.append(LeftOut(each, reason))
        elif key in runs:
            left_out.append(LeftOut(each, f"a repeat of run {runs[key].stored.id}"))
        else:
            try:
                runs[key] = _with_history(store, each)
            except UserError as error:
                left_out.append(LeftOut(each, str(error)))
    if not runs:
        raise UserError(
            f"None of the {len(stored)} runs can be reported on; the newest is left out as "
            f"'{left_out[0].reason}'. Finish them with resume=true, or name another sweep."
        )
    ordered = sorted(runs.values(), key=lambda run: (run.stored.variant, run.stored.seed))
    failures = {_identity(each.run) for each in left_out if each.run.status == "FAILED"}
    failed = Counter((variant, digest) for variant, digest, _ in failures - runs.keys())
    problems = _groups(ordered, lambda run: run.stored.tags["data_digest"])
    found = [_comparison(each, failed) for each in problems]
    titles = _told_apart([(each.title, each.runs[0]) for each in found], "problem.", "data")
    return [replace(c, title=title) for c, title in zip(found, titles, strict=True)], left_out


def predictions_of(store: "Store", run: Run) -> artifacts.Predictions:
    """The predictions that are stored with a run."""
    content = store.artifact(run.stored, artifacts.PREDICTIONS)
    return artifacts.load_predictions(content, f"The predictions of run {run.stored.id}")


def _with_history(store: "Store", run: "StoredRun") -> Run:
    content = store.artifact(run, artifacts.HISTORY)
    gradients = first_gradient_point(run.params, run.metrics)
    return Run(run, artifacts.load_history(content, f"The history of {run.id}", gradients))


def _identity(run: "StoredRun") -> tuple[str, str, int]:
    return run.variant, run.tags["config_digest"], run.seed


def _comparison(runs: list[Run], failed: Counter[tuple[str, str]]) -> Comparison:
    groups = _groups(runs, lambda run: _identity(run.stored)[:2])
    labels = _told_apart([(each[0].stored.variant, each[0]) for each in groups], "", "config")
    params = runs[0].stored.params
    title = params.get("problem", "problem")
    if params.get("problem.kind") == "csv":
        title = f"{params['problem.path']}, target {params['problem.target']}"
        title = title.removesuffix(", target None")  # a KEEL file names its target itself
    samples = map(Sample.of, labels, groups)
    counted = [replace(each, failed=failed[_identity(each.runs[0].stored)[:2]]) for each in samples]
    return Comparison(title, counted)


def _groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _told_apart(named: list[tuple[str, Run]], prefix: str, digest: str) -> list[str]:
    """Make equal names distinct, by adding the params that differ, or else the digests."""
    endings: dict[Run, str] = {}
    for namesakes in _groups(named, lambda pair: pair[0]):
        runs = [run for _, run in namesakes]
        if len(runs) == 1:
            continue
        keys = [
            key
            for key in sorted(runs[0].stored.params, key=lambda key: (key.count("."), key))
            if key.startswith(prefix)
            and not key.startswith(BOOKKEEPING)
            and len({run.stored.params.get(key) for run in runs}) > 1
        ][:MOST_KEYS]
        texts = [" ".join(f"{k}={run.stored.params.get(k)}"[:60] for k in keys) for run in runs]
        if len(set(texts)) < len(runs):
            texts = [f"{digest} {run.stored.tags[f'{digest}_digest'][:8]}" for run in runs]
        endings |= {run: f" ({text})" for run, text in zip(runs, texts, strict=True)}
    return [name + endings.get(run, "") for name, run in named]
