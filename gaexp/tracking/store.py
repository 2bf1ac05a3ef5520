"""An MLflow store: opening it safely, and finding its experiments, runs and artifacts."""

import logging
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from itertools import chain, islice
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path

from gaexp.errors import UserError, command, suggest
from gaexp.files import write_atomically
from gaexp.tracking import latest, remote, sqlite
from gaexp.tracking.api_backend import ApiBackend, Batch
from gaexp.tracking.guard import StoreError, guard, mlflow_settings
from gaexp.tracking.location import RUNS, Location
from gaexp.tracking.locks import live_writers, store_lock
from gaexp.tracking.runs import EXPERIMENT_NAME_TAG, SUMMARY_TAG, USER_TAG, WRITER_TAG, StoredRun

CHECKED_RELEASES = {("3", "19")}  # of MLflow, on whose private code sql_backend.py has been tested
GAEXP_RUNS = "tags.gaexp_version LIKE '%'"
FINISHED, RUNNING = "attributes.status = 'FINISHED'", "attributes.status = 'RUNNING'"

_log = logging.getLogger(__name__)


class Store:
    """The runs that gaexp keeps in one MLflow store. Other tools' runs are never seen."""

    def __init__(
        self, uri: str | None = None, *, create: bool = False, folder: Path | None = None
    ) -> None:
        """Open the store. A missing one is made only with `create`.

        `uri` is by default MLFLOW_TRACKING_URI, or else SQLite at runs/mlflow.db. A relative path
        starts at `folder`, which by default is the current one.
        """
        self.folder = (folder or Path.cwd()).resolve()
        self.location = location = Location.of(uri, self.folder)
        self._reported_damage: set[str] = set()
        with self.guard():
            if location.database:
                sqlite.prepare(location, location.database, create)
            else:
                remote.prepare(location, create)
            self.client = MlflowClient(location.uri)
            self.backend = self._best_backend()
        if location.database:
            with suppress(StoreError):  # a store that cannot be written can still be read
                self._mark_abandoned_runs()

    def guard(self) -> AbstractContextManager[None]:
        """Use `client` and `backend` only inside this, which turns failures into a StoreError."""
        return guard(self.location)

    def _best_backend(self) -> ApiBackend:
        is_checked = tuple(mlflow.__version__.split(".")[:2]) in CHECKED_RELEASES
        if not (is_checked and (self.location.database or self.location.is_database_server)):
            return ApiBackend(self.client)
        # Only now, because a server's client need not wait for MLflow's SQL store to be imported.
        from gaexp.tracking.sql_backend import backend_for

        return backend_for(self.client)

    def _mark_abandoned_runs(self) -> None:
        """Mark as KILLED the runs that a process left RUNNING when it was killed outright."""
        if not next(self.search(RUNNING, only_tags=True), None):
            return
        with self.guard(), store_lock(self.location):
            live = live_writers(self.location)
            for run in list(self.search(RUNNING, only_tags=True)):
                if run.tags.get(WRITER_TAG) not in live:
                    end = Batch(tags={"stop_reason": "interrupted"}, status="KILLED")
                    self.backend.log(run.id, end)

    # Experiments

    def all_experiments(self) -> list[Experiment]:
        """Every experiment, the summaries of sweeps among them."""
        with self.guard():
            return self.client.search_experiments(max_results=10_000)

    def experiments(self, name: str | None = None) -> list[Experiment]:
        """The experiments other than summaries; with `name`, those that have or had that name."""
        found = (each for each in self.all_experiments() if SUMMARY_TAG not in each.tags)
        return [e for e in found if name in (None, e.name, e.tags.get(EXPERIMENT_NAME_TAG))]

    def experiment_for_new_runs(self, name: str) -> str:
        """The id of the experiment with this name, which is created if there is none."""
        with self.guard(), store_lock(self.location):
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                return self.create_experiment(name, {})
        if SUMMARY_TAG in experiment.tags:
            raise UserError(
                f"The experiment '{name}' summarises a sweep. Choose another with "
                "tracking.experiment=NAME."
            )
        if experiment.lifecycle_stage == "deleted":
            restore = "experiments", "restore", "-x", experiment.experiment_id
            uri = shlex.quote(self.location.public_uri)
            raise UserError(
                f"The experiment '{name}' was deleted, and MLflow keeps its name. Choose another "
                "with tracking.experiment=NAME, or restore it: "
                f"MLFLOW_TRACKING_URI={uri} {command(*restore, module='mlflow')}"
            )
        return experiment.experiment_id

    def create_experiment(self, name: str, tags: dict[str, str]) -> str:
        """Create an experiment with these further tags, and give its id. Call it in `guard`."""
        folder = self.location.artifacts or self.folder / RUNS / "artifacts"
        artifacts = None if self.location.is_server else folder.as_uri()
        # Without this kind, the UI opens on its view for language models.
        kind = {"mlflow.experimentKind": "custom_model_development", EXPERIMENT_NAME_TAG: name}
        try:
            return self.client.create_experiment(name, artifacts, kind | tags)
        except MlflowException:  # another machine may have been quicker
            if experiment := self.client.get_experiment_by_name(name):
                return experiment.experiment_id
            raise

    # Runs

    def search(
        self,
        *conditions: str,
        experiment: str | None = None,
        page_size: int = 2000,
        only_tags: bool = False,
    ) -> Iterator[StoredRun]:
        """The runs that meet all these MLflow filters, newest first. Damaged runs are left out.

        `only_tags` is quicker, but the runs may then lack their params and metrics.
        """
        ids = [each.experiment_id for each in self.experiments(experiment)]
        condition = " AND ".join([GAEXP_RUNS, *conditions])
        pages = self.backend.search(ids, condition, page_size, only_tags)
        while ids:
            with self.guard():
                page = next(pages, None)
            if page is None:
                return
            for run in page:
                if not run.damage:
                    yield run
                elif run.id not in self._reported_damage:
                    self._reported_damage.add(run.id)
                    _log.warning("Run %s is left out, because %s.", run.id, run.damage)

    def run(self, name: str) -> StoredRun:
        """The run with this id or start of an id, or else the one that `latest` means."""
        if name == "latest":
            return self._latest_run()
        found = self._by_id(name)
        if not found and (runs := self.sweep(name, only_tags=True)):
            raise UserError(
                f"'{name}' is a sweep, and this takes one run. Give a run's id, such as "
                f"{runs[0].id}. To list them: {self.location.command('runs', name)}"
            )
        if len(found) != 1:
            raise UserError(
                f"'{name}' matches {len(found)} runs in {self.location}. Give a run's id, "
                "or `latest`."
            )
        return found[0]

    def _by_id(self, start: str) -> list[StoredRun]:
        is_id = re.fullmatch(r"[0-9a-f]{6,32}", start)
        return list(self.search(f"attributes.run_id LIKE '{start}%'")) if is_id else []

    def sweep(self, name: str, only_tags: bool = False) -> list[StoredRun]:
        """A sweep's runs, including those of other sweeps that it took over on resuming."""
        if not re.fullmatch(r"[\w.-]+", name):
            return []
        own, adopted = f"tags.sweep = '{name}'", f"tags.`variant.{name}` LIKE '%'"
        members = chain(*(self.search(each, only_tags=only_tags) for each in (own, adopted)))
        return list({run.id: run.as_member_of(name) for run in members}.values())

    def sweeps(self, only_tags: bool = False) -> dict[str, list[StoredRun]]:
        """The runs of every sweep, by its name. The sweep with the newest run comes last."""
        found = defaultdict(list)
        for run in self.search(only_tags=only_tags):
            for name in run.sweeps:
                found[name].append(run.as_member_of(name))
        return dict(reversed(found.items()))

    def named(self, name: str | None) -> list[StoredRun]:
        """The runs of a sweep, an experiment or a run id; by default, of the user's last sweep."""
        if name is None or name == "latest":
            return self._latest_sweep()
        if runs := self.sweep(name) or list(self.search(experiment=name)) or self._by_id(name):
            return runs
        names = [
            *(each.name for each in self.experiments()),
            *(run.sweep for run in islice(self.search(only_tags=True), 2000)),
        ]
        raise UserError(
            f"No sweep, experiment or run named '{name}' has runs. {suggest(name, names)}"
        )

    def set_tags(self, run: StoredRun, tags: dict[str, str]) -> None:
        """Add these tags to a run, or change them."""
        with self.guard():
            self.backend.log(run.id, Batch(tags=tags))

    # What `latest` means

    def last_command(self) -> latest.LastCommand | None:
        """This user's last training command. Release 0.1.0 recorded none."""
        return latest.last_command(self.experiments(), self.location)

    def record_command(self, experiment_id: str, last: latest.LastCommand) -> None:
        """Make this the user's last training command."""
        with self.guard():
            key = latest.tag_key(self.location)
            self.client.set_experiment_tag(experiment_id, key, last.model_dump_json())

    def last_completed_run(self) -> StoredRun:
        """The run of the last of this user's commands that came to its end."""
        last = self.last_command()
        found = self._by_id(last.run_id) if last and last.run_id else []
        if last and last.complete and not found:  # that run has been deleted or damaged
            found = [run for run in self.sweep(last.sweep) if run.is_finished]
        return found[0] if found else self._newest_of_user(FINISHED)

    def _latest_run(self) -> StoredRun:
        last = self.last_command()
        if last is None or last.complete:
            return self.last_completed_run()
        finished = (run for run in self.sweep(last.sweep) if run.is_finished)
        if recent := [run for run in finished if (run.ended or 0) >= last.started]:
            return recent[0]
        earlier = f", such as that of the one before it, {last.run_id}" if last.run_id else ""
        raise UserError(
            f"Your last command (sweep {last.sweep}) has not finished any run. Let it end, "
            f"complete it with resume=true, or give a run's id{earlier}."
        )

    def _latest_sweep(self) -> list[StoredRun]:
        last = self.last_command()
        if last and (runs := self.sweep(last.sweep)):
            return runs
        if last and not last.complete:
            raise UserError(
                f"Your last command (sweep {last.sweep}) has stored no run. Let it end, complete "
                "it with resume=true, or name another sweep."
            )
        return self.sweep(self._newest_of_user().sweep)

    def _newest_of_user(self, *conditions: str) -> StoredRun:
        """This user's newest run. One of release 0.1.0 names no user, so it is everyone's."""
        user, newest = latest.user_id(self.location), None
        for run in self.search(*conditions, page_size=100):
            if run.tags.get(USER_TAG, user).startswith(user):
                return run
            newest = newest or run
        if newest:
            raise UserError(
                f"The runs in {self.location} are other users'. Train one, or name one of theirs: "
                f"the newest is run {newest.id}, of sweep {newest.sweep}."
            )
        raise UserError(f"No run has finished in {self.location}. Train first.")

    # Artifacts

    def artifact(self, run: StoredRun, name: str) -> bytes:
        """The content of one of a run's files."""
        try:
            if folder := self._local_folder(run):
                return (folder / name).read_bytes()
            with tempfile.TemporaryDirectory() as scratch, mlflow_settings(self.location):
                return Path(self.client.download_artifacts(run.id, name, scratch)).read_bytes()
        except Exception as error:
            cure = "Restore it from a copy" if run.is_finished else "Finish it with resume=true"
            raise UserError(
                f"Cannot get {name} of run {run.id}, which is {run.status}. {cure}."
            ) from error

    def has_artifact(self, run: StoredRun, name: str) -> bool:
        """Whether the run has a file of this name."""
        if folder := self._local_folder(run):
            return (folder / name).is_file()
        with self.guard():
            return any(each.path == name for each in self.client.list_artifacts(run.id))

    def write_artifacts(self, run: StoredRun, contents: dict[str, bytes]) -> None:
        """Store these files with a run. They are given by their paths among its artifacts."""
        with self.guard():
            if folder := self._local_folder(run):
                _write_files(folder, contents)
                return
            with tempfile.TemporaryDirectory() as scratch:
                _write_files(Path(scratch), contents)
                self.client.log_artifacts(run.id, scratch)

    def _local_folder(self, run: StoredRun) -> Path | None:
        """The folder of a run's artifacts, if they are on this machine."""
        # The path that MLflow has is stale if the store moved and cannot be written.
        if (root := self.location.artifacts) and (root / run.id).is_dir():
            return root / run.id / "artifacts"
        is_local = run.artifact_uri.startswith("file:")
        return Path(local_file_uri_to_path(run.artifact_uri)) if is_local else None


def _write_files(folder: Path, contents: dict[str, bytes]) -> None:
    for name, content in contents.items():
        write_atomically(folder / name, content, waits_for_disk=False)
