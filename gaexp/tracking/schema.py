"""Whether a database has the tables that the installed MLflow expects.

MLflow creates or migrates tables as soon as it opens a database, and a cut leaves them unusable.
So gaexp looks first. MLflow has no public functions for that, so this uses its private ones.
"""

from enum import Enum, auto

from alembic.script import ScriptDirectory
from mlflow.store.db import utils
from sqlalchemy import Engine, inspect

from gaexp.tracking.guard import StoreError
from gaexp.tracking.location import Location


class Schema(Enum):
    """The state of MLflow's tables in a database."""

    ABSENT = auto()
    OUTDATED = auto()
    CURRENT = auto()


def engine_for(location: Location) -> Engine:
    """An engine with MLflow's connection settings. It does not connect, and never retries."""
    return utils.create_sqlalchemy_engine(location.uri)


def revision_of(engine: Engine) -> str | None:
    """The name of the last migration that the database has had."""
    return utils._get_schema_version(engine)


def schema_of(engine: Engine, location: Location) -> Schema:
    """Look at the tables without changing them. Raises if no migration could make them usable."""
    tables = inspect(engine).get_table_names()
    if not utils._has_mlflow_tables(engine) and "alembic_version" not in tables:
        return Schema.ABSENT
    if "experiments" not in tables:
        raise StoreError(
            f"{location} holds another program's tables, or the start of a store that was never "
            "completed. Name an empty database."
        )
    revision = revision_of(engine)
    scripts = ScriptDirectory.from_config(utils._get_alembic_config(""))
    if revision == scripts.get_current_head():
        return Schema.CURRENT
    if revision and revision not in {each.revision for each in scripts.walk_revisions()}:
        raise StoreError(f"The store at {location} was made by a newer MLflow. Upgrade MLflow.")
    return Schema.OUTDATED


def migrate(location: Location) -> None:
    """Create or migrate the tables in place. This must not be interrupted."""
    engine = engine_for(location)
    try:
        utils._initialize_tables(engine)
    finally:
        engine.dispose()
