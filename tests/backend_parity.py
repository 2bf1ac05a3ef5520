"""The same runs are written in bulk and by `log_batch`, and read back through MLflow's API."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from math import inf, nan
from threading import Barrier

import pytest
from mlflow.exceptions import MlflowException

from gaexp.tracking.api_backend import ApiBackend, Batch
from gaexp.tracking.sql_backend import SqlBackend

TAGS = {"mlflow.user": "ada", "sweep": "Case", "note": "é 🧬 'a' %s", "empty": ""}
PARAMS = {"mutation.rate": "0.001", "long": "x" * 6000, "path": "C:\\50%"}
BATCHES = [
    Batch({"best": dict(enumerate([0.1, nan, inf, -inf, 1e-300, 1 / 3])), "none": {}}, time=10),
    Batch({"nan": {0: 1.0, 1: nan}, "inf": {0: inf}, "gap": {7: -inf, 2**40: -2.5}}, time=11),
    Batch(tags={"note": "changed", "long": "y" * 9000}, status="KILLED", time=12),
    # The run is resumed on a machine whose clock is behind.
    Batch({"best": {6: 0.25, 7: 0.125}, "gap": {3: 9.0}}, {"seed": "1"}, time=5),
    Batch({"inf": {0: 4.0}, "rmse": {0: 0.5}}, tags={"stop": "done"}, status="FINISHED", time=13),
]
FILTERS = (
    "tags.sweep = 'Case'",
    "tags.sweep = 'case'",
    "tags.`stop` LIKE '%' AND attributes.status = 'FINISHED'",
    "attributes.status = 'RUNNING'",
)


def as_text(value):
    """Unlike the values themselves, their texts are equal where both are NaN."""
    return json.dumps(value, sort_keys=True, default=vars)


def everything(client, run_id):
    run = client.get_run(run_id).to_dictionary()
    points = {
        key: sorted((p.step, p.timestamp, p.value) for p in client.get_metric_history(run_id, key))
        for key in run["data"]["metrics"]
    }
    latest = sorted(map(as_text, client.get_run(run_id).data._metric_objs))
    return as_text([run, points, latest]).replace(run_id, "ID")


def check_against_the_api(store):
    client, experiment = store.client, store.experiment_for_new_runs("parity")
    bulk, api = store.backend, ApiBackend(client)
    assert type(bulk) is SqlBackend
    ours, theirs = (each.create(experiment, "a run", 1, TAGS, PARAMS) for each in (bulk, api))
    assert as_text(ours).replace(ours.id, theirs.id) == as_text(theirs)
    for batch in BATCHES:
        bulk.log(ours.id, batch)
        api.log(theirs.id, batch)
        assert everything(client, ours.id) == everything(client, theirs.id)
    assert client.get_run(ours.id).data.metrics["best"] == 0.125
    assert bulk.count_points(ours.id, "best") == api.count_points(ours.id, "best") == 8

    def add_new_tags(writer):  # as two machines do that resume one run
        for number in range(15):
            together.wait(30)
            bulk.log(ours.id, Batch(tags={f"raced{number}": writer}))

    together = Barrier(2)
    with ThreadPoolExecutor(2) as writers:
        list(writers.map(add_new_tags, "ab"))
    assert client.get_run(ours.id).data.tags["raced14"] in "ab"

    deleted, _ = (bulk.create(experiment, "later", 2, TAGS, {}) for _ in range(2))
    client.delete_run(deleted.id)
    for condition, count in zip(FILTERS, (3, 0, 2, 1), strict=True):
        found, expected = (
            list(chain(*each.search([experiment], condition, 2))) for each in (bulk, api)
        )
        assert as_text(found) == as_text(expected)
        assert len(found) == count

    for backend in (bulk, api):
        for run, batch in (
            (deleted, BATCHES[0]),
            (ours, Batch({"a=b": {0: 1.0}})),
            (ours, Batch(params={"a=b": ""})),
        ):
            with pytest.raises(MlflowException) as refusal:
                backend.log(run.id, batch)
            assert refusal.value.get_http_status_code() == 400
    client.delete_experiment(experiment)
    with pytest.raises(MlflowException, match="deleted"):
        bulk.create(experiment, "too late", 3, TAGS, {})
