"""Where the runs are kept."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from gaexp.errors import UserError, redacted

RUNS = Path("runs")


@dataclass(frozen=True)
class Location:
    uri: str
    database: Path | None  # for a SQLite store

    @classmethod
    def of(cls, uri: str | None) -> "Location":
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI")
        if not uri:
            return cls.sqlite(RUNS / "mlflow.db")
        if uri.startswith("sqlite:///"):
            return cls.sqlite(Path(unquote(uri.removeprefix("sqlite:///"))))
        if uri.startswith("file:") or ("://" not in uri and uri != "databricks"):
            raise UserError(
                f"The tracking URI '{uri.rpartition('@')[2]}' names neither a server nor a "
                "database. Write http://HOST:PORT or sqlite:///PATH/mlflow.db."
            )
        return cls(uri, None)

    @classmethod
    def sqlite(cls, database: Path) -> "Location":
        database = database.expanduser().resolve()
        # Unquoted, a ? or a % would open some other file.
        path = "".join(
            quote(letter) if letter in "%?" else letter for letter in database.as_posix()
        )
        return cls(f"sqlite:///{path}", database)

    @property
    def artifacts(self) -> Path | None:
        """The folder for a SQLite store's artifacts. It moves with the store."""
        return self.database.parent / "artifacts" if self.database else None

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http:", "https:"))

    def __str__(self) -> str:
        return str(self.database or redacted(self.uri))
