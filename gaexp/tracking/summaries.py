"""A sweep's summary: an experiment of its own, with one run for each variant.

It is derived from the sweep's runs, so it can be deleted at any time. Nothing that searches the
sweep's own experiment meets it.
"""

import math
import secrets
from dataclasses import dataclass

from mlflow.entities import Run, RunTag

from gaexp.tracking.api_backend import Batch, now
from gaexp.tracking.locks import summary_lock
from gaexp.tracking.runs import SUMMARY_TAG
from gaexp.tracking.store import Store
from gaexp.tracking.views import View

DESCRIPTION_TAG = "mlflow.note.content"
SOURCE_TAG = "gaexp.source"
LONGEST_DESCRIPTION = 5000  # every MLflow store keeps a tag of this length
OUTDATED = "**Out of date:** this sweep has been trained further. `gaexp ui {}` updates this page."


@dataclass(frozen=True)
class SummaryRun:
    """What the UI shows of one variant."""

    name: str
    source: str  # a digest of all that its params and metrics come from, as those cannot change
    params: dict[str, str]
    series: dict[str, list[float]]  # a final metric has one value
    tags: dict[str, str]


def summary_id(store: Store, name: str) -> str | None:
    """The experiment that summarises the sweep or experiment of this name, if there is one."""
    found = (each for each in store.all_experiments() if each.tags.get(SUMMARY_TAG) == name)
    return min((each.experiment_id for each in found), default=None)


def write_summary(
    store: Store, name: str, runs: list[SummaryRun], view: View, description: str
) -> str:
    """Make the summary hold these runs and no others, and give the route that opens it."""
    time = now()
    with store.guard(), summary_lock(store.location):
        client, experiment = store.client, summary_id(store, name) or _create(store, name)
        stored = client.search_runs([experiment], max_results=50_000)
        whole = {run.data.tags.get(SOURCE_TAG): run for run in stored}
        kept = {_write_run(store, experiment, each, whole.get(each.source), time) for each in runs}
        for run in stored:
            if run.info.run_id not in kept:
                client.delete_run(run.info.run_id)
        client.set_experiment_tag(experiment, DESCRIPTION_TAG, description[:LONGEST_DESCRIPTION])
        return view.save(store, experiment, time)


def mark_outdated(store: Store, sweep: str) -> bool:
    """Say on the sweep's summary that its runs are about to change. False if it has none."""
    if experiment := summary_id(store, sweep):
        with store.guard():
            store.client.set_experiment_tag(experiment, DESCRIPTION_TAG, OUTDATED.format(sweep))
    return experiment is not None


def _create(store: Store, name: str) -> str:
    title = f"Summary of {name}"
    if store.client.get_experiment_by_name(title):  # a deleted experiment keeps its name
        title += f" ({secrets.token_hex(2)})"
    return store.create_experiment(title, {SUMMARY_TAG: name})


def _write_run(
    store: Store, experiment: str, run: SummaryRun, stored: Run | None, time: int
) -> str:
    tags = run.tags | {"mlflow.runName": run.name}
    if stored:
        changed = [RunTag(*tag) for tag in tags.items() if tag not in stored.data.tags.items()]
        store.client.log_batch(stored.info.run_id, tags=changed, synchronous=True)
        return stored.info.run_id
    run_id = store.backend.create(experiment, run.name, time, tags, run.params).id
    points = {
        key: {step: float(value) for step, value in enumerate(values) if math.isfinite(value)}
        for key, values in run.series.items()
    }
    store.backend.log(run_id, Batch(points, status="FINISHED", time=time))
    # The source comes last, so that a run that was cut short is written again.
    store.backend.log(run_id, Batch(tags={SOURCE_TAG: run.source}))
    return run_id
