"""Where the runs are kept."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from gaexp.errors import UserError, command, redacted

RUNS = Path("runs")
DATABASES = ("sqlite", "mysql", "postgresql", "mssql")  # those that MLflow supports
_FORMS = "Write http://HOST:PORT, sqlite:///PATH/mlflow.db, or a database's SQLAlchemy URL."


@dataclass(frozen=True)
class Location:
    """A store's address. Its paths are absolute, so a later change of folder does not move it."""

    uri: str = field(repr=False)  # may hold credentials
    database: Path | None = None  # the file of a SQLite store
    needs_flag: bool = field(default=True, compare=False)  # whether a later command needs --uri

    @classmethod
    def of(cls, uri: str | None, folder: Path | None = None) -> "Location":
        """The store that `uri` names; by default MLFLOW_TRACKING_URI, or else runs/mlflow.db.

        A relative path starts at `folder`, which by default is the current one.
        """
        folder = folder or Path.cwd()
        if uri:
            return cls._parse(uri, folder)
        if uri := os.environ.get("MLFLOW_TRACKING_URI"):
            # The variable may have been set for this command alone, so a later command is told
            # the URI, unless it holds credentials that cannot be printed.
            location = cls._parse(uri, folder)
            return replace(location, needs_flag=location.uri == location.public_uri)
        return replace(cls.sqlite(folder / RUNS / "mlflow.db"), needs_flag=False)

    @classmethod
    def sqlite(cls, database: Path, options: dict | None = None) -> "Location":
        """The SQLite store in this file. `options` are those of its URI, such as `timeout`."""
        from sqlalchemy import URL  # slow to import, and not needed for a model in a file

        database = database.expanduser().resolve()
        url = URL.create("sqlite", database=database.as_posix(), query=options or {})
        return cls(url.render_as_string(), database)

    @classmethod
    def _parse(cls, uri: str, folder: Path) -> "Location":
        from sqlalchemy import make_url
        from sqlalchemy.exc import ArgumentError

        problem = f"The tracking URI '{redacted(uri).rpartition('@')[2]}'"
        if uri.startswith("file:") or ("://" not in uri and uri != "databricks"):
            raise UserError(f"{problem} names neither a server nor a database. {_FORMS}")
        try:
            if not uri.startswith(DATABASES):
                _ = urlsplit(uri).port  # raises if the host or the port is malformed
                return cls(uri)
            url = make_url(uri)
        except (ArgumentError, ValueError):
            raise UserError(f"{problem} is malformed. {_FORMS}") from None
        if "@" in (url.host or ""):
            raise UserError(f"{problem} has an @ in its password. Write that character as %40.")
        if url.get_backend_name() != "sqlite":
            return cls(uri)
        if url.host or url.database in (None, "", ":memory:") or "uri" in url.query:
            raise UserError(f"{problem} names no plain file to keep the runs in. {_FORMS}")
        return cls.sqlite(folder / Path(str(url.database)).expanduser(), dict(url.query))

    @property
    def artifacts(self) -> Path | None:
        """The folder for a SQLite store's artifacts. It moves with the store."""
        return self.database.parent / "artifacts" if self.database else None

    @property
    def is_server(self) -> bool:
        """Whether this is an MLflow tracking server."""
        return self.uri.startswith(("http:", "https:"))

    @property
    def is_database_server(self) -> bool:
        """Whether this is a database other than SQLite, such as MySQL or PostgreSQL."""
        return self.database is None and self.uri.startswith(DATABASES)

    @property
    def account(self) -> str:
        """The user name in a server's URI, if it has one."""
        credentials = self.uri.partition("://")[2].rpartition("@")[0]
        return "" if self.database else credentials.partition(":")[0]

    @property
    def public_uri(self) -> str:
        """The URI without its secrets. Only a database's user name stays, as it is no token."""
        scheme, separator, rest = self.uri.partition("://")
        user = f"{self.account}@" if self.is_database_server and self.account else ""
        return scheme + separator + user + redacted(rest.rpartition("@")[2])

    def command(self, *arguments: object) -> str:
        """A gaexp command on this store that the user can paste, with --uri if it is needed."""
        return command(*arguments, *(("--uri", self.public_uri) if self.needs_flag else ()))

    def __str__(self) -> str:
        """The store as messages name it, without any secret."""
        return str(self.database or self.public_uri)
