"""Stored runs, sorted into what may be compared: for each problem, its variants and their seeds."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from gaexp.errors import UserError, suggest
from gaexp.reports.scores import Scores
from gaexp.reports.statistics import ranks
from gaexp.tracking import artifacts
from gaexp.tracking.histories import history_of

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

T = TypeVar("T")
BOOKKEEPING = ("seed", "repeats", "workers", "resume", "tracking.")  # params that change no result
MOST_KEYS = 3  # how many params may be added to a name to tell it from an equal one
# Problems that differ only in keys that end so are one data set, or one task.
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
        """A hybrid's first point after its GA."""
        return int(self.metrics["handover"]) if "handover" in self.metrics else None

    @property
    def structure_end(self) -> int | None:
        """The first point after the search for a formula's structure."""
        return int(self.metrics.get("structure_generations", 0)) or None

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


@dataclass(frozen=True)
class LeftOut:
    """A run that a report does not count, and why."""

    run: "StoredRun"
    reason: str

    @property
    def is_unfinished(self) -> bool:
        """Whether it was interrupted, or is still training."""
        return self.run.status not in ("FINISHED", "FAILED")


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
                runs[key] = Run(each, history_of(store, each))
            except UserError as error:
                left_out.append(LeftOut(each, str(error)))
    if not runs and not any(each.is_unfinished for each in left_out):
        raise UserError(
            f"None of the {len(stored)} runs can be reported on; the newest is left out as "
            f"'{left_out[0].reason}'. Finish them with resume=true, or name another sweep."
        )
    failures = [each.run for each in left_out if each.run.status == "FAILED"]
    return compare(list(runs.values()), failures), left_out


def compare(runs: list[Run], failures: list["StoredRun"]) -> list[Comparison]:
    """Sort finished and failed runs by problem and variant. The folds of a problem are pooled.

    A seed counts once, by its first finished run, and as failed only if it has none.
    """
    counted: dict[tuple, Run] = {}
    for run in [*runs, *(Run(each, {}) for each in failures)]:
        counted.setdefault(_identity(run.stored), run)
    ordered = sorted(
        counted.values(),
        key=lambda run: (run.stored.variant, run.stored.fold or 0, run.stored.seed),
    )
    problems = [each for each in _pooled(ordered, "data_digest") if any(map(_is_finished, each))]
    found = list(map(_comparison, problems))
    titles = _told_apart([(each.title, each.runs[0]) for each in found], "problem.", "data")
    return [replace(each, title=title) for each, title in zip(found, titles, strict=True)]


def only_problems(comparisons: list[Comparison], names: list[str]) -> list[Comparison]:
    """The problems with these titles. A file's path is enough, and a name covers all its splits."""

    def spellings(each: Comparison) -> set[str]:
        params = each.samples[0].params
        return {each.title, problem_title(params), params.get("problem.path", each.title)}

    for name in names:
        if not any(name in spellings(each) for each in comparisons):
            titles = [each.title for each in comparisons]
            raise UserError(f"These runs have no problem '{name}'. {suggest(name, titles)}")
    return [each for each in comparisons if spellings(each) & set(names)]


def problem_title(params: dict[str, str]) -> str:
    """The name of the problem that a run with these params was trained on."""
    if params.get("problem.kind") != "csv":
        names = ("problem.env", "problem.function._target_", "problem")
        return next((params[key] for key in names if params.get(key, "None") != "None"), "problem")
    title = f"{params['problem.path']}, target {params['problem.target']}"
    return title.removesuffix(", target None")  # a KEEL file names its target itself


def groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items, sorted into lists by their key, in the order in which they came."""
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return list(found.values())


def predictions_of(store: "Store", run: Run) -> artifacts.Predictions:
    """The predictions that are stored with a run."""
    content = store.artifact(run.stored, artifacts.PREDICTIONS)
    stored = artifacts.load_predictions(content, f"The predictions of run {run.stored.id}")
    return artifacts.as_fitted(stored, run.metrics)


def _identity(run: "StoredRun") -> tuple[str, str, str, int]:
    return run.variant, run.tags["config_digest"], run.tags["data_digest"], run.seed


def _is_finished(run: Run) -> bool:
    return run.stored.is_finished


def _comparison(runs: list[Run]) -> Comparison:
    namesakes = groups(runs, lambda run: run.stored.variant)
    variants = [variant for each in namesakes for variant in _pooled(each, "config_digest")]
    labels = _told_apart([(each[0].stored.variant, each[0]) for each in variants], "", "config")
    samples = [
        Sample.of(
            label,
            list(filter(_is_finished, each)),
            (run.stored for run in each if not _is_finished(run)),
        )
        for label, each in zip(labels, variants, strict=True)
    ]
    finished = [each for each in samples if each.runs]
    crashed = [each for each in samples if not each.runs]
    return Comparison(problem_title(finished[0].params), finished, crashed)


def _pooled(runs: list[Run], tag: str) -> list[list[Run]]:
    """Group the runs by a digest. Each fold has its own, and one that it shares with the others."""
    return groups(runs, lambda run: run.stored.tags.get(f"folds_{tag}", run.stored.tags[tag]))


def _told_apart(named: list[tuple[str, Run]], prefix: str, digest: str) -> list[str]:
    """Make equal names distinct, by adding the params that differ, or else the digests."""
    endings: dict[Run, str] = {}
    for namesakes in groups(named, lambda pair: pair[0]):
        runs = [run for _, run in namesakes]
        if len(runs) == 1:
            continue
        keys = [
            key
            for key in sorted(runs[0].stored.params, key=lambda key: (key.count("."), key))
            if key.startswith(prefix)
            and not key.startswith(BOOKKEEPING)
            and len({run.stored.params.get(key, "None") for run in runs}) > 1
        ][:MOST_KEYS]
        texts = [" ".join(f"{k}={run.stored.params.get(k)}"[:60] for k in keys) for run in runs]
        if len(set(texts)) < len(runs):
            texts = [f"{digest} {run.stored.tags[f'{digest}_digest'][:8]}" for run in runs]
        endings |= {run: f" ({text})" for run, text in zip(runs, texts, strict=True)}
    return [name + endings.get(run, "") for name, run in named]
