"""Training a stored run again, and comparing the two to the last bit."""

import math
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaexp.config.stored import TABLE_KEYS, code_in, has_same_data, stored_tree, stored_variant
from gaexp.config.variant import Variant, checked
from gaexp.engine.blas import one_blas_thread
from gaexp.errors import UserError
from gaexp.limits import cores
from gaexp.sweeps.inputs import edited_modules, file_name, importing_stored, inputs_of
from gaexp.tracking.histories import history_of
from gaexp.tracking.inputs_file import Inputs
from gaexp.tracking.models import model_of
from gaexp.tracking.provenance import RESUMED_TAG, Environment, changed_versions
from gaexp.tracking.runs import StoredRun
from gaexp.tracking.store import Store
from gaexp.training import AnyResult

START_KEY = "init.run"
POINTERS = (*(f"problem.{key}" for key in TABLE_KEYS), START_KEY)  # keys that a user may give anew
# The series that every release has stored as it measured them.
COMPARED = ("best_fitness", "avg_fitness", "best_error", "mean_error", "evaluations")
ENDLESS_SECONDS = 1e9


@dataclass(frozen=True)
class Repeat:
    """How a repeat compares with the stored run."""

    points: int  # in the stored history
    equal_points: int  # how many of them came out the same, counted from the first
    is_same: bool
    # These two are left out if the clock ended the run, as a repeat cannot end at that instant.
    same_weights: bool | None
    metrics: dict[str, tuple[float, float]]  # those that both have: then, and now
    changes: list[str]  # sentences on what has changed, and can change a result
    notes: list[str]


def repeat(
    store: Store,
    run: StoredRun,
    pointers: Mapping[str, str],
    *,
    allow_code: bool = False,
    current_code: bool = False,
) -> Repeat:
    """Train the run again, without storing anything.

    `pointers` has paths for any of POINTERS. The plug-ins run as they were stored, or with
    `current_code` as they are now.
    """
    if not run.is_finished:
        raise UserError(
            f"Run {run.id} is {run.status}, so it has no result to compare with. Complete it with "
            "its command and resume=true."
        )
    tree, inputs = stored_tree(store, run, allow_code), Inputs.of_run(store, run)
    if inputs.modules and not allow_code:
        raise UserError(
            f"Run {run.id} holds the module '{next(iter(inputs.modules))}', and repeating it would "
            "run that code. If you trust it, add --allow-code."
        )
    if code := next((each for each in code_in(tree) if each.startswith("__main__")), None):
        raise UserError(
            f"Run {run.id} used '{code}', which a script or a notebook defined, and which was "
            "not stored. Run that script again. Code in a module of its own is stored."
        )
    tree = _without_clock(_with_start(tree, run, inputs, pointers.get(START_KEY), store), run)
    tables = {key: pointers[name] for key in TABLE_KEYS if (name := f"problem.{key}") in pointers}
    edited = edited_modules(inputs)
    # Files that are unchanged run in their own place, where they may have data beside them.
    with importing_stored(inputs) if edited and not current_code else nullcontext():
        (variant,) = checked([stored_variant(store, run, tree, tables)])
        history = history_of(store, run)
        weights = model_of(store, run, allow_code).weights
        points, is_timed = len(history["evaluations"]), run.tags["stop_reason"] == "time_budget"
        result = _train(variant, run.seed, points)
        edits, notes = _edits(inputs, edited, current_code)
        changes = [*edits, *_changes(run, variant, inputs, Environment.here(store.folder))]
    equal_points = _equal_points(history, result)
    if is_timed:
        return Repeat(points, equal_points, equal_points == points, None, {}, changes, notes)
    metrics = {
        key: (then, now)
        for key, now in result.metrics.items()
        if math.isfinite(then := run.metrics.get(key, math.nan)) and not key.endswith("seconds")
    }
    same_weights = np.array_equal(weights, result.model.weights)
    is_same = (
        same_weights
        and equal_points == points == len(result.history)
        and all(then == now for then, now in metrics.values())
    )
    return Repeat(points, equal_points, is_same, same_weights, metrics, changes, notes)


def _with_start(
    tree: dict[str, Any], run: StoredRun, inputs: Inputs, given: str | None, store: Store
) -> dict[str, Any]:
    """The config with the weights that init.run gave then, as `latest` has moved on since."""
    named = tree["init"].get("run")
    if given and not named:
        raise UserError(f"Run {run.id} has no {START_KEY}. Leave that out.")
    if inputs.start is not None and not given:
        return tree | {"init": tree["init"] | {"run": None, "weights": inputs.start}}
    if named == "latest" and not given:
        raise UserError(
            f"Run {run.id} started from {START_KEY}=latest, and did not record which run that "
            f"was. Add {START_KEY}=ID."
        )
    tracking = {"uri": store.location.uri, "experiment": "gaexp", "sweep": None}
    return tree | {"init": tree["init"] | {"run": given or named}, "tracking": tracking}


def _without_clock(tree: dict[str, Any], run: StoredRun) -> dict[str, Any]:
    """The config without its time limit, so that a slower machine gets as far as the run did."""
    # A model selection that the clock cut short needs its limit, or it would go on.
    if not tree["stop"].get("seconds") or "choice_cut_short" in run.metrics:
        return tree
    return tree | {"stop": tree["stop"] | {"seconds": ENDLESS_SECONDS}}


def _train(variant: Variant, seed: int, points: int) -> AnyResult:
    """Train to the end, or under a time budget until the history is longer than `points`."""
    training = variant.setup().training(seed, min(variant.config.workers or cores(), cores()))
    with one_blas_thread():
        for _ in training.steps():
            if variant.config.stop.seconds and training.points > points and training.has_model:
                break
        return training.result()


def _equal_points(history: dict[str, np.ndarray], result: AnyResult) -> int:
    count = min(len(history["evaluations"]), len(result.history))
    then, now = (
        np.array([each[name][:count] for name in COMPARED]) for each in (history, result.history)
    )
    # The stored history has NaN for whatever was not finite.
    equal = ((then == now) | (np.isnan(then) & ~np.isfinite(now))).all(axis=0)
    return count if equal.all() else int(equal.argmin())


def _edits(
    inputs: Inputs, edited: dict[str, bool], current_code: bool
) -> tuple[list[str], list[str]]:
    """Sentences on the edited files: those that ran as they are now, and those that did not."""
    changes, notes = [], []
    for name, exists in edited.items():
        module = inputs.modules[name]
        edit = f"The plug-in file {file_name(name, module)} "
        edit += "has been edited" if exists else "is not here"
        if current_code:
            changes.append(f"{edit}.")
        elif module.source is None:
            changes.append(f"{edit}, and was not stored, as it holds credentials or is not UTF-8.")
        else:
            notes.append(f"{edit}, so its stored copy ran.")
    return changes, notes


def _changes(run: StoredRun, variant: Variant, inputs: Inputs, now: Environment) -> Iterator[str]:
    if not has_same_data(variant, run):
        table = variant.tree["problem"].get("path")
        yield f"The data{f' in {table}' if table else ''} is not what the run was trained on."
    if then := Environment.recorded(run.tags):
        yield from then.changes_to(now)
        if resumed := Environment.recorded(run.tags, RESUMED_TAG):
            yield from (f"When it was resumed: {each}" for each in then.changes_to(resumed))
    else:
        yield (
            f"gaexp {run.tags['gaexp_version']} stored it, and recorded no versions, processor or "
            f"plug-in code. This is gaexp {now.versions['gaexp']}."
        )
    others = {name: each for name, each in inputs.versions.items() if name not in now.versions}
    yield from changed_versions(others, inputs_of(variant).versions)
