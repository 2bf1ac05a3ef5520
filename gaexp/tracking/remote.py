"""Preparing a tracking server or a database server, and finding out at once if it is unusable.

Run as a program, this creates MLflow's tables in the database whose URI is on standard input.
"""

import logging
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from mlflow import MlflowClient
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request
from sqlalchemy import Engine, inspect

from gaexp.errors import command
from gaexp.tracking.guard import StoreError, guard
from gaexp.tracking.location import Location
from gaexp.tracking.locks import store_lock
from gaexp.tracking.schema import Schema, engine_for, schema_of

CONNECT_SECONDS = 6

_log = logging.getLogger(__name__)


def prepare(location: Location, create: bool) -> None:
    """Check that the store answers and accepts us, and create a database's tables if asked."""
    if location.is_database_server:
        _prepare_database(location, create)
    elif location.is_server:
        _within_deadline(lambda: _ask_server(location))
    else:
        _within_deadline(lambda: MlflowClient(location.uri).search_experiments(max_results=1))


def _within_deadline(connect: Callable[[], object]) -> None:
    """Call `connect`, and give up on it if it is late. It must therefore write nothing."""
    answer: Future[object] = Future()

    def attempt() -> None:
        try:
            answer.set_result(connect())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    if not wait([answer], CONNECT_SECONDS).done:
        raise TimeoutError(f"no answer in {CONNECT_SECONDS} seconds")
    answer.result()


def _ask_server(location: Location) -> None:
    """Send the server one small request, and raise unless MLflow answers it."""
    # MLflow's client would hide the HTTP status, and retry a refusal until after the deadline.
    response = http_request(
        get_default_host_creds(location.uri),
        "/api/2.0/mlflow/experiments/search",
        "POST",
        json={"max_results": 1},
        max_retries=2,
        backoff_factor=0.5,
        backoff_jitter=0,
        raise_on_status=False,
    )
    response.raise_for_status()
    if "json" not in response.headers.get("Content-Type", ""):
        raise StoreError(
            f"{location} answers with a web page, not as an MLflow server. Check the address. If "
            "that is a login page, set MLFLOW_TRACKING_TOKEN."
        )


def _prepare_database(location: Location, create: bool) -> None:
    engine = engine_for(location)
    try:
        _within_deadline(lambda: engine.connect().close())
        with store_lock(location):  # another process may be creating the tables
            schema = schema_of(engine, location)
            if create and schema is Schema.ABSENT and engine.dialect.name == "mysql":
                _require_unicode(engine, location)
    finally:
        engine.dispose()
    if schema is Schema.OUTDATED:
        raise StoreError(
            f"The tables at {location} are not those of this MLflow, and gaexp migrates no "
            "database that it cannot copy first. If it holds no runs, drop it and create it "
            "again. Otherwise back it up, and run this with your credentials in the URI: "
            + command("db", "upgrade", location.public_uri, module="mlflow")
        )
    if schema is Schema.ABSENT:
        if not create:
            raise StoreError(f"There are no runs at {location}. Train first.")
        _log.info("Creating MLflow's tables in %s.", location)
        _create_tables_detached(location)


def _require_unicode(engine: Engine, location: Location) -> None:
    """Give an empty database the character set without which MLflow's setup fails half-way."""
    with engine.connect() as connection:
        if connection.exec_driver_sql("SELECT @@character_set_database").scalar() == "utf8mb4":
            return
        if inspect(connection).get_table_names():  # the setting is not ours alone to change
            raise StoreError(
                f"MLflow needs the character set utf8mb4, and {location} has another. Name an "
                "empty database."
            )
        connection.exec_driver_sql("ALTER DATABASE CHARACTER SET utf8mb4")


def _create_tables_detached(location: Location) -> None:
    """Create the tables in a process that outlives any kill, as MySQL cannot roll them back."""
    # subprocess.run() would kill the child on Ctrl-C.
    child = subprocess.Popen(
        [sys.executable, "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    _, errors = child.communicate(location.uri)
    if child.returncode:
        raise StoreError(errors.strip().rpartition("\n")[2] or "Creating the tables was cut off.")


def _create_tables(location: Location) -> None:
    try:
        with guard(location), store_lock(location):
            MlflowClient(location.uri)
    except StoreError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _create_tables(Location.of(sys.stdin.read()))
