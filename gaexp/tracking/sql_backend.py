"""Reading and writing runs in bulk, through MLflow's own definitions of its tables.

MLflow's API makes several Python objects for every point, param and tag, which takes ten times as
long as the database does. This backend leaves the same rows behind without them. It rests on
MLflow's private code, so it serves only the schema and the databases on which
tests/test_sql_backend.py compares it with the API.
"""

import math
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.tracking import sqlalchemy_store
from mlflow.store.tracking.dbmodels import models
from mlflow.utils import validation
from mlflow.utils.search_utils import SearchUtils
from mlflow.utils.uri import append_to_uri_path
from sqlalchemy import Connection, Row, Table, false, func, select

from gaexp.tracking.api_backend import ApiBackend, Batch
from gaexp.tracking.runs import StoredRun
from gaexp.tracking.schema import revision_of
from gaexp.tracking.upgrading import final_metrics

CHECKED_REVISIONS = {"a8f7c2d654e9"}  # that of MLflow 3.19
CHECKED_DIALECTS = {"sqlite", "mysql"}

EXPERIMENTS, RUNS = models.SqlExperiment.__table__, models.SqlRun.__table__
PARAMS, TAGS = models.SqlParam.__table__, models.SqlTag.__table__
METRICS, LATEST_METRICS = models.SqlMetric.__table__, models.SqlLatestMetric.__table__

_recency = itemgetter("step", "timestamp", "value")  # a metric's latest point is the greatest


def backend_for(client: MlflowClient) -> ApiBackend:
    """The backend for a client on a database: in bulk if its schema is a checked one."""
    store = client._tracking_client.store
    is_checked = (
        type(store) is sqlalchemy_store.SqlAlchemyStore  # a subclass may have rules of its own
        and store.db_type in CHECKED_DIALECTS
        and revision_of(store.engine) in CHECKED_REVISIONS
    )
    return SqlBackend(client) if is_checked else ApiBackend(client)


class SqlBackend(ApiBackend):
    """Does what ApiBackend does, and each write in one transaction."""

    steps_per_batch = 2500  # this keeps a transaction well within a writer's lease

    def __init__(self, client: MlflowClient) -> None:
        """Share the client's connections."""
        super().__init__(client)
        self._store = client._tracking_client.store

    def create(
        self,
        experiment_id: str,
        name: str,
        started: int,
        tags: dict[str, str],
        params: dict[str, str],
    ) -> StoredRun:
        """Start a run."""
        run_id, tags = uuid.uuid4().hex, tags | {"mlflow.runName": name}
        with self._transaction() as connection:
            experiment = _undeleted_row(connection, EXPERIMENTS.c.experiment_id, int(experiment_id))
            folder = append_to_uri_path(experiment.artifact_location, run_id, "artifacts")
            row = {
                "run_uuid": run_id,
                "experiment_id": experiment.experiment_id,
                "name": name,
                "user_id": tags.get("mlflow.user", "unknown"),
                "status": "RUNNING",
                "start_time": started,
                "artifact_uri": folder,
                "lifecycle_stage": "active",
                "source_type": "UNKNOWN",
            } | dict.fromkeys(("source_name", "source_version", "entry_point_name"), "")
            connection.execute(RUNS.insert(), row)
            _insert(connection, TAGS, _text_rows(run_id, tags))
            _insert(connection, PARAMS, _text_rows(run_id, _valid_params(params)))
        return StoredRun(
            run_id, experiment_id, "RUNNING", started, params, {}, tags, artifact_uri=folder
        )

    def log(self, run_id: str, batch: Batch) -> None:
        """Add the batch to a run."""
        series = [self._points(run_id, *each, batch.time) for each in batch.metrics.items()]
        with self._transaction() as connection:
            _lock(connection, run_id)
            _undeleted_row(connection, RUNS.c.run_uuid, run_id)
            _insert(connection, PARAMS, _text_rows(run_id, _valid_params(batch.params)))
            _insert(connection, METRICS, [point for points in series for point in points])
            _set_latest(connection, run_id, [max(each, key=_recency) for each in series if each])
            _set_tags(connection, run_id, _valid_tags(batch.tags))
            if batch.status:
                end = {"status": batch.status, "end_time": batch.time}
                connection.execute(RUNS.update().where(RUNS.c.run_uuid == run_id), end)

    def count_points(self, run_id: str, key: str) -> int:
        """How many points a run has of this metric."""
        count = select(func.count()).where(METRICS.c.run_uuid == run_id, METRICS.c.key == key)
        with self._transaction() as connection:
            return connection.execute(count).scalar_one()

    def search(
        self, experiment_ids: list[str], condition: str, page_size: int, only_tags: bool = False
    ) -> Iterator[list[StoredRun]]:
        """The runs that meet an MLflow filter, newest first. Each page is read when it is due."""
        with self._store.ManagedSessionMaker() as session:
            on_run, on_values, _ = sqlalchemy_store._get_sqlalchemy_filter_clauses(
                SearchUtils.parse_search_filter(condition), session, self._store.db_type
            )
            query = select(RUNS.c.run_uuid).where(
                RUNS.c.experiment_id.in_(list(map(int, experiment_ids))),
                RUNS.c.lifecycle_stage == "active",
                *on_run,
                *(RUNS.c.run_uuid.in_(select(each.c.run_uuid)) for each in on_values),
            )
            ids = session.scalars(query.order_by(RUNS.c.start_time.desc(), RUNS.c.run_uuid)).all()
        for first in range(0, len(ids), page_size):
            with self._transaction() as connection:
                page = _read_runs(connection, ids[first : first + page_size], only_tags)
            yield page

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        """MLflow's session sets SQLite's pragmas, commits, and words the database's errors."""
        with self._store.ManagedSessionMaker(read_only=False) as session:
            yield session.connection()

    def _points(self, run_id: str, key: str, values: dict[int, float], time: int) -> list[dict]:
        validation._validate_metric(key, 0, time, 0)
        shared = {"run_uuid": run_id, "key": key, "timestamp": time}
        stored = map(self._store.sanitize_metric_value, values.values())  # SQL has no NaN
        return [
            {"step": step, "value": value, "is_nan": is_nan, **shared}
            for step, (is_nan, value) in zip(values, stored, strict=True)
        ]


def _lock(connection: Connection, run_id: str) -> None:
    """Make other writers of this run wait, by an update that changes nothing."""
    connection.execute(RUNS.update().where(RUNS.c.run_uuid == run_id).values(name=RUNS.c.name))


def _undeleted_row(connection: Connection, id_column: Any, wanted: str | int) -> Row:
    """The row of a run or an experiment. A deleted one is refused, as MLflow refuses it."""
    row = connection.execute(select(id_column.table).where(id_column == wanted)).first()
    if row is None or row.lifecycle_stage != "active":
        kind = id_column.table.name.removesuffix("s")
        raise MlflowException.invalid_parameter_value(f"The {kind} {wanted} was deleted.")
    return row


def _valid_params(params: dict[str, str]) -> dict[str, str]:
    return {key: validation._validate_param(key, value).value for key, value in params.items()}


def _valid_tags(tags: dict[str, str]) -> dict[str, str]:
    return {key: validation._validate_tag(key, value).value for key, value in tags.items()}


def _text_rows(run_id: str, texts: dict[str, str]) -> list[dict]:
    return [{"run_uuid": run_id, "key": key, "value": value} for key, value in texts.items()]


def _insert(connection: Connection, table: Table, rows: list[dict]) -> None:
    """The rows go straight to the driver. SQLAlchemy's work on each would double the time."""
    if rows:
        statement = table.insert().compile(connection)
        order = statement.positiontup  # None for a driver that takes its values by name
        values = list(map(itemgetter(*order), rows)) if order else rows
        connection.exec_driver_sql(str(statement), values)


def _rows_by_key(connection: Connection, table: Table, run_id: str) -> dict[str, Any]:
    rows = connection.execute(select(table).where(table.c.run_uuid == run_id)).mappings()
    return {row["key"]: row for row in rows}


def _upsert(connection: Connection, table: Table, rows: list[dict], stored: dict[str, Any]) -> None:
    """Replace the rows whose keys are `stored`, and add the others."""
    _insert(connection, table, [row for row in rows if row["key"] not in stored])
    for row in rows:
        if row["key"] in stored:
            same = table.c.run_uuid == row["run_uuid"], table.c.key == row["key"]
            connection.execute(table.update().where(*same), row)


def _set_tags(connection: Connection, run_id: str, tags: dict[str, str]) -> None:
    if tags:
        _upsert(connection, TAGS, _text_rows(run_id, tags), _rows_by_key(connection, TAGS, run_id))


def _set_latest(connection: Connection, run_id: str, points: list[dict]) -> None:
    """Make each point its metric's latest, unless the run has a later one."""
    stored = _rows_by_key(connection, LATEST_METRICS, run_id) if points else {}
    later = [
        point
        for point in points
        if point["key"] not in stored or _recency(point) > _recency(stored[point["key"]])
    ]
    _upsert(connection, LATEST_METRICS, later, stored)


def _read_runs(connection: Connection, ids: Sequence[str], only_tags: bool) -> list[StoredRun]:
    # The runs' own rows are read first, so one that shows as FINISHED has all its values.
    rows = connection.execute(select(RUNS).where(RUNS.c.run_uuid.in_(ids)))
    runs = {run.run_uuid: run for run in rows}
    tags = _values_by_run(connection, TAGS, ids)
    params, metrics = (
        _values_by_run(connection, table, [] if only_tags else ids)
        for table in (PARAMS, LATEST_METRICS)
    )
    return [
        StoredRun(
            id=run.run_uuid,
            experiment_id=str(run.experiment_id),
            status=run.status,
            started=run.start_time,
            params=params[run.run_uuid],
            metrics=final_metrics(metrics[run.run_uuid]),
            tags=tags[run.run_uuid],
            ended=run.end_time,
            artifact_uri=run.artifact_uri,
        )
        for run in filter(None, map(runs.get, ids))
    ]


def _values_by_run(connection: Connection, table: Table, ids: Sequence[str]) -> dict[str, dict]:
    """Each run's tags, params or latest metrics, by their keys."""
    query = select(table.c.run_uuid, table.c.key, table.c.get("is_nan", false()), table.c.value)
    rows = connection.execute(query.where(table.c.run_uuid.in_(ids))).all()
    found: dict[str, dict] = defaultdict(dict)
    for run_id, key, is_nan, value in rows:
        found[run_id][key] = math.nan if is_nan else value
    return found
