"""Bulk writing stores what MLflow's API would. test_remote_stores.py checks the same on MySQL."""

import pytest
from backend_parity import check_against_the_api
from helpers import series, stored_runs

import gaexp
from gaexp.tracking import sql_backend
from gaexp.tracking.api_backend import ApiBackend, Batch
from gaexp.tracking.store import Store


def test_sqlite_holds_in_bulk_what_the_api_would_have_stored(store):
    check_against_the_api(Store())


def test_a_batch_is_stored_whole_or_not_at_all(store):
    backend = Store().backend
    run = backend.create("0", "run", 0, {}, {})
    with pytest.raises(Exception, match="CHECK"):
        backend.log(run.id, Batch({"best": {0: 1.0}}, tags={"a": "b"}, status="UNHEARD OF"))
    assert store.get_metric_history(run.id, "best") == []
    assert "a" not in store.get_run(run.id).data.tags


def test_an_unchecked_schema_goes_through_the_api(store, monkeypatch):
    gaexp.run("problem=xor", "generations=3")
    monkeypatch.setattr(sql_backend, "CHECKED_REVISIONS", set())
    assert type(Store().backend) is ApiBackend
    gaexp.run("problem=xor", "generations=3")
    first, second = stored_runs(store)
    assert first.data.params == second.data.params
    assert first.data.metrics.keys() == second.data.metrics.keys()
    assert series(store, first, "avg_fitness") == series(store, second, "avg_fitness") != []
