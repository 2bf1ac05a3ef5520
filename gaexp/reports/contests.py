"""Stored runs, sorted into what may be compared: a contest for each problem, of its variants."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from gaexp.errors import UserError
from gaexp.tracking import artifacts

if TYPE_CHECKING:
    from gaexp.tracking.reader import Reader, StoredRun

T = TypeVar("T")
BOOKKEEPING = ("seed", "repeats", "workers", "resume", "tracking.")  # params that change no result
MOST_KEYS = 3  # that are added to a name to tell it from its namesakes


@dataclass(frozen=True, eq=False)
class Run:
    stored: "StoredRun"
    history: dict[str, np.ndarray]

    @property
    def metrics(self) -> dict[str, float]:
        return self.stored.metrics

    @property
    def handover(self) -> int | None:
        """A hybrid's first point after its GA."""
        return int(self.metrics["handover"]) if "handover" in self.metrics else None

    def series(self, name: str) -> np.ndarray:
        """One of the history's, or `generation`. `kept_` for `best_` is the best so far."""
        points = np.arange(len(self.history["evaluations"]))
        if name.startswith("kept_"):  # without elitism, a generation may be worse than the last
            fitness = self.history["best_fitness"]
            records = np.where(fitness >= np.fmax.accumulate(fitness), points, 0)
            return self.history[name.replace("kept_", "best_")][np.maximum.accumulate(records)]
        if name == "diversity":  # a gradient walk has no population
            walks_from = 0 if self.stored.params.get("trainer.kind") == "bp" else self.handover
            if walks_from is not None:
                return np.where(points < walks_from, self.history[name], np.nan)
        return points if name == "generation" else self.history[name]

    def evaluations_to(self, target: float) -> float | None:
        """Until the model's normalised training error met the target; None if it never did."""
        met = np.flatnonzero(self.series("kept_normalised_error") <= target)
        return float(self.history["evaluations"][met[0]]) if len(met) else None


@dataclass(frozen=True, eq=False)
class Sample:
    """One variant's runs, one for each seed."""

    label: str
    runs: list[Run]

    @property
    def params(self) -> dict[str, str]:
        return self.runs[0].stored.params

    def values(self, metric: str) -> np.ndarray:
        """A metric that is missing was not finite, so it counts as the worst."""
        worst = sign_of(metric) * np.inf
        return np.array([run.metrics.get(metric, worst) for run in self.runs])

    def median(self, metric: str) -> float:
        return float(np.median(self.values(metric)))

    def best_first(self, metric: str) -> list[Run]:
        order = np.argsort(sign_of(metric) * self.values(metric), kind="stable")
        return [self.runs[place] for place in order]

    def median_run(self, metric: str) -> Run:
        return self.best_first(metric)[len(self.runs) // 2]


@dataclass(frozen=True, eq=False)
class Contest:
    """The variants that saw the very same rows."""

    title: str
    samples: list[Sample]

    @property
    def runs(self) -> list[Run]:
        return [run for sample in self.samples for run in sample.runs]

    @property
    def metrics(self) -> set[str]:
        return {key for run in self.runs for key in run.metrics}


@dataclass(frozen=True)
class LeftOut:
    run: "StoredRun"
    reason: str


def sign_of(metric: str) -> int:
    """The factor that makes lower values the better ones."""
    return -1 if metric.endswith(("accuracy", "fitness")) else 1


def gather(reader: "Reader", stored: list["StoredRun"]) -> tuple[list[Contest], list[LeftOut]]:
    runs: dict[tuple, Run] = {}
    left_out = []
    for each in sorted(stored, key=lambda run: -run.started):
        key = each.variant, each.tags["config_digest"], each.seed
        if each.status != "FINISHED":
            reason = f"{each.status}: {each.tags['error']}" if "error" in each.tags else each.status
            left_out.append(LeftOut(each, reason))
        elif key in runs:
            left_out.append(LeftOut(each, f"a repeat of run {runs[key].stored.id}"))
        else:
            try:
                content = reader.artifact(each, artifacts.HISTORY)
                runs[key] = Run(each, artifacts.load_history(content, f"The history of {each.id}"))
            except UserError as error:
                left_out.append(LeftOut(each, str(error)))
    if not runs:
        raise UserError(
            f"None of the {len(stored)} runs can be reported on; the newest is left out as "
            f"'{left_out[0].reason}'. Finish them with resume=true, or name another sweep."
        )
    ordered = sorted(runs.values(), key=lambda run: (run.stored.variant, run.stored.seed))
    contests = list(map(_contest, _groups(ordered, lambda run: run.stored.tags["data_digest"])))
    titles = _told_apart([(each.title, each.runs[0]) for each in contests], "problem.", "data")
    return [replace(c, title=title) for c, title in zip(contests, titles, strict=True)], left_out


def predictions_of(reader: "Reader", run: Run) -> dict[str, Any]:
    content = reader.artifact(run.stored, artifacts.PREDICTIONS)
    return artifacts.load_predictions(content, f"The predictions of run {run.stored.id}")


def _contest(runs: list[Run]) -> Contest:
    groups = _groups(runs, lambda run: (run.stored.variant, run.stored.tags["config_digest"]))
    labels = _told_apart([(each[0].stored.variant, each[0]) for each in groups], "", "config")
    params = runs[0].stored.params
    title = params.get("problem", "problem")
    if params.get("problem.kind") == "csv":
        title = f"{params['problem.path']}, target {params['problem.target']}"
        title = title.removesuffix(", target None")  # a KEEL file names its own
    return Contest(title, list(map(Sample, labels, groups)))


def _groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _told_apart(named: list[tuple[str, Run]], prefix: str, digest: str) -> list[str]:
    """The names, with namesakes extended by the params that differ, or else by their digests."""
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
