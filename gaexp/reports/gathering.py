"""Sorting stored runs by problem and variant, and leaving out those that must not count."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gaexp.errors import UserError, suggest
from gaexp.reports.comparisons import BOOKKEEPING, Comparison, Run, Sample, groups, problem_title
from gaexp.tracking.histories import history_of

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

MOST_KEYS = 3  # how many params may be added to a name to tell it from an equal one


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
    """Make equal names distinct, by adding the params with this prefix that differ.

    If those are not enough, the start of each run's digest of this kind is added instead.
    """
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
