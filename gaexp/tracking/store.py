"""Opening an MLflow store safely, and finding its experiments."""

import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path

from gaexp import files
from gaexp.errors import UserError, redacted
from gaexp.tracking.location import RUNS, Location

PATIENCE_SECONDS = 6
FIRST_NAME = "gaexp.name"  # an experiment's tag, which outlasts renaming


class StoreError(UserError):
    """The store cannot be reached or written."""


class Store:
    def __init__(self, location: Location, create: bool = False) -> None:
        self.location, database = location, location.database
        if database and not create and not database.exists():
            raise UserError(
                f"There are no runs at {location}. Train first, go to the folder that holds runs/, "
                "or name the store with --uri."
            )
        with self.guard():
            if database and not (database.exists() and database.stat().st_size):
                self._create(database)
            self.client = MlflowClient(location.uri) if database else self._connect()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Servers, drivers and disks each fail in their own way; users get one kind of message."""
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            cause = redacted((str(error) or type(error).__name__).splitlines()[0])[:300]
            cure = (
                "that the server is up"
                if self.location.is_server
                else "its path, permissions and free space"
            )
            raise StoreError(
                f"Cannot use the store at {self.location}: {cause.rstrip('.')}. Check {cure}."
            ) from None

    def _lock(self) -> AbstractContextManager:
        database = self.location.database
        return FileLock(f"{database}.lock") if database else nullcontext()

    def _create(self, database: Path) -> None:
        """A half-made store never opens again, so it is made elsewhere and moved in whole."""
        database.parent.mkdir(parents=True, exist_ok=True)
        with self._lock(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            if not (database.exists() and database.stat().st_size):
                draft = Path(folder, "mlflow.db")
                MlflowClient(Location.sqlite(draft).uri)
                files.write_atomically(database, draft.read_bytes())

    def _connect(self) -> MlflowClient:
        answer: Future[MlflowClient] = Future()

        def knock() -> None:
            try:
                client = MlflowClient(self.location.uri)
                client.search_experiments(max_results=1)
                answer.set_result(client)
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=knock, daemon=True).start()
        try:
            return answer.result(PATIENCE_SECONDS)
        except TimeoutError:
            raise TimeoutError(f"no answer in {PATIENCE_SECONDS} seconds") from None

    def experiment_for_new_runs(self, name: str) -> str:
        with self.guard(), self._lock():
            experiment = self.client.get_experiment_by_name(name)
            if experiment and experiment.lifecycle_stage == "deleted":
                raise UserError(
                    f"The experiment '{name}' was deleted, and MLflow keeps its name. Choose "
                    "another with tracking.experiment=NAME, or restore it: MLFLOW_TRACKING_URI="
                    f"'{redacted(self.location.uri)}' mlflow experiments restore "
                    f"-x {experiment.experiment_id}"
                )
            if experiment and self._has_moved(experiment):
                # MLflow cannot change where an experiment's artifacts go, so it needs a successor.
                self.client.rename_experiment(
                    experiment.experiment_id, f"{name} (before move {time.time_ns()})"
                )
            elif experiment:
                return experiment.experiment_id
            return self._create_experiment(name)

    def _has_moved(self, experiment: Experiment) -> bool:
        folder = self.location.artifacts
        ours = FIRST_NAME in experiment.tags and experiment.artifact_location.startswith(
            ("file:", "/")
        )
        return bool(
            folder and ours and Path(local_file_uri_to_path(experiment.artifact_location)) != folder
        )

    def _create_experiment(self, name: str) -> str:
        folder = (
            None
            if self.location.is_server
            else self.location.artifacts or (RUNS / "artifacts").resolve()
        )
        # Without this kind, the UI opens on its view for language models.
        tags = {"mlflow.experimentKind": "custom_model_development", FIRST_NAME: name}
        try:
            return self.client.create_experiment(name, folder.as_uri() if folder else None, tags)
        except MlflowException:  # another machine may have been quicker
            if experiment := self.client.get_experiment_by_name(name):
                return experiment.experiment_id
            raise

    def experiments(self, name: str | None = None) -> list[Experiment]:
        """All of them, or those that have or had this name."""
        with self.guard():
            found = self.client.search_experiments(max_results=10_000)
        return [each for each in found if name in (None, each.name, each.tags.get(FIRST_NAME))]
