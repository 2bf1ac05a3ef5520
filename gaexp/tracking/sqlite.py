"""Preparing a SQLite store: creating it, migrating it, and following it when its folder moves."""

import itertools
import logging
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import mlflow
from mlflow.utils.file_utils import local_file_uri_to_path

from gaexp import files
from gaexp.tracking.guard import StoreError
from gaexp.tracking.location import Location
from gaexp.tracking.locks import store_lock
from gaexp.tracking.runs import EXPERIMENT_NAME_TAG
from gaexp.tracking.schema import Schema, engine_for, migrate, schema_of

BUSY_SECONDS = 20  # how long to wait for another process's write, as MLflow does

_log = logging.getLogger(__name__)


def prepare(location: Location, database: Path, create: bool) -> None:
    """Make the file ready for MLflow to open. A kill at any moment leaves it whole."""
    if _is_empty(database):
        if not create:
            raise StoreError(
                f"There are no runs at {location}. Train first, go to the folder that holds "
                "runs/, or name the store with --uri."
            )
        database.parent.mkdir(parents=True, exist_ok=True)
        with store_lock(location):
            if _is_empty(database):  # another process may have been quicker
                _create(database)
    elif _scratch(database).exists() or _schema(location) is not Schema.CURRENT:
        with store_lock(location):  # waits for a migration that is under way
            shutil.rmtree(_scratch(database), ignore_errors=True)  # left by one that was killed
            schema = _schema(location)
            if schema is Schema.ABSENT and not create:
                raise StoreError(f"{location} is not an MLflow store. Name another with --uri.")
            if schema is not Schema.CURRENT:
                _migrate_a_copy(database)
    # A store that cannot be written keeps its old paths. gaexp itself finds its artifacts anyway.
    with suppress(sqlite3.OperationalError), closing(_connect(database)) as connection, connection:
        _follow_move(connection, database.parent / "artifacts")
        _reunite_experiments(connection)


def _is_empty(database: Path) -> bool:
    return not (database.exists() and database.stat().st_size)


def _scratch(database: Path) -> Path:
    return database.with_name(f".{database.name}.migration")


def _connect(database: Path) -> sqlite3.Connection:
    return sqlite3.connect(database, timeout=BUSY_SECONDS)


def _schema(location: Location) -> Schema:
    engine = engine_for(location)
    try:
        return schema_of(engine, location)
    finally:
        engine.dispose()


def _create(database: Path) -> None:
    """Make the store elsewhere and move it in whole, as a half-made one never opens again."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        draft = Path(folder, "mlflow.db")
        mlflow.MlflowClient(Location.sqlite(draft).uri)
        files.write_atomically(database, draft.read_bytes())


def _migrate_a_copy(database: Path) -> None:
    """Migrate a copy, keep the old file beside the store, and then swap the copy in."""
    _log.warning("Migrating a copy of %s to MLflow %s.", database, mlflow.__version__)
    scratch = _scratch(database)
    old, new = scratch / "old.db", scratch / "new.db"
    scratch.mkdir()
    try:
        # Closing any handle on the file drops SQLite's locks, so `content` outlives `live`.
        with database.open("rb") as content, closing(_connect(database)) as live:
            # Until the swap, keep out other programs, whose writes would reach neither file.
            live.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT; PRAGMA wal_checkpoint"
            )
            with old.open("wb") as copy:
                shutil.copyfileobj(content, copy)
            shutil.copymode(database, old)
            shutil.copyfile(old, new)
            migrate(Location.sqlite(new))
            kept = old.replace(_unused_backup_path(database))
            # SQLite's backup is one transaction, and unlike a rename it suits open connections.
            with closing(_connect(new)) as migrated:
                migrated.backup(live)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    _log.warning("The store is migrated. The old file, for older MLflows, is kept as %s.", kept)


def _unused_backup_path(database: Path) -> Path:
    stem = f"{database}.before-mlflow-{mlflow.__version__}"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for path in map(Path, names) if not path.exists())


def _follow_move(connection: sqlite3.Connection, artifacts: Path) -> None:
    """Point gaexp's experiments and runs at this folder of artifacts.

    MLflow stores absolute paths, and has no call that changes them.
    """
    values = {"tag": EXPERIMENT_NAME_TAG, "root": artifacts.as_uri()}
    ours = "experiment_id IN (SELECT experiment_id FROM experiment_tags WHERE key = :tag)"
    moved = f"{ours} AND artifact_location LIKE 'file:%' AND artifact_location != :root"
    if connection.execute(f"SELECT 1 FROM experiments WHERE {moved}", values).fetchall():
        connection.execute(
            f"UPDATE experiments SET artifact_location = :root WHERE {moved}", values
        )
    elsewhere = connection.execute(
        f"SELECT run_uuid, artifact_uri FROM runs WHERE {ours} AND artifact_uri LIKE 'file:%' "
        "AND instr(artifact_uri, :root || '/') != 1",
        values,
    )
    for run_id, uri in elsewhere.fetchall():
        here = artifacts / run_id / "artifacts"
        # If the database was moved without its artifacts, the old path is still the right one.
        if here.is_dir() or not _is_reachable(uri):
            connection.execute(
                "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", (here.as_uri(), run_id)
            )


def _is_reachable(uri: str) -> bool:
    try:
        return Path(local_file_uri_to_path(uri)).is_dir()
    except PermissionError:  # the store came from another user's home
        return False


def _reunite_experiments(connection: sqlite3.Connection) -> None:
    """Join the two experiments that release 0.1.0 made of one when its store was moved."""
    active = "SELECT name, experiment_id FROM experiments WHERE lifecycle_stage = 'active'"
    ids = dict(connection.execute(active).fetchall())
    for name, old in ids.items():
        renamed = re.fullmatch(r"(.+) \(before move \d{19}\)", name)
        if renamed and renamed[1] in ids:
            connection.execute(
                "UPDATE runs SET experiment_id = ? WHERE experiment_id = ?", (ids[renamed[1]], old)
            )
            connection.execute(
                "UPDATE experiments SET lifecycle_stage = 'deleted' WHERE experiment_id = ?", (old,)
            )
