"""File locks that tell which processes are writing to a store.

A process that trains is a *writer*. It holds a lock of its own, and tags its runs with the
lock's name. The system releases a lock however its process ends, so a run whose writer's lock
is free has been abandoned.
"""

import hashlib
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from gaexp.tracking.location import Location


def store_lock(location: Location) -> BaseFileLock:
    """The lock for changing a store's schema, or which writer a run has."""
    return _lock(_path(location, "lock"))


def summary_lock(location: Location) -> BaseFileLock:
    """The lock for writing a sweep's summary, which training need not wait for."""
    return _lock(_path(location, "summary"))


@contextmanager
def new_writer(location: Location, prefix: str) -> Iterator[str]:
    """Be a live writer inside the block, and give its name. Enter it under the store's lock."""
    name = f"{prefix}-{secrets.token_hex(6)}"
    path = _path(location, f"writer.{name}")
    try:
        with _lock(path):
            yield name
    finally:
        path.unlink(missing_ok=True)


def live_writers(location: Location) -> set[str]:
    """The names of the writers whose processes are running. Call it under the store's lock."""
    start, live = _path(location, "writer."), set()
    for path in start.parent.iterdir():
        if path.name.startswith(start.name):
            try:
                with _lock(path).acquire(blocking=False):
                    path.unlink(missing_ok=True)
            except Timeout:
                live.add(path.name.removeprefix(start.name))
    return live


def _lock(path: Path) -> BaseFileLock:
    return FileLock(path, mode=0o666)  # several users may share a store


def _path(location: Location, suffix: str) -> Path:
    """A lock's file: beside a SQLite store, and for any other store private to this user's home."""
    if location.database:
        return Path(f"{location.database}.{suffix}")
    digest = hashlib.sha256(f"{Path.home()} {location.public_uri}".encode()).hexdigest()[:16]
    return Path(tempfile.gettempdir(), f"gaexp-{digest}.{suffix}")
