"""Finding runs in a store, and their artifacts."""

import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from mlflow.entities import Run
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from gaexp.errors import UserError, suggest
from gaexp.tracking.store import Store
from gaexp.tracking.upgrading import final_metrics

GAEXP_RUNS = "tags.gaexp_version LIKE '%'"


@dataclass(frozen=True)
class StoredRun:
    id: str
    experiment_id: str
    status: str
    started: int
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]

    @classmethod
    def of(cls, run: Run) -> "StoredRun":
        info, data = run.info, run.data
        return cls(
            info.run_id,
            info.experiment_id,
            info.status,
            info.start_time,
            data.params,
            final_metrics(data.metrics),
            data.tags,
        )

    @property
    def seed(self) -> int:
        return int(self.tags["seed"])

    @property
    def sweep(self) -> str:
        return self.tags["sweep"]

    @property
    def variant(self) -> str:
        return self.tags["variant"]


class Reader:
    def __init__(self, store: Store) -> None:
        self.store, self.client = store, store.client

    def search(
        self, condition: str = GAEXP_RUNS, experiment: str | None = None, most: int | None = None
    ) -> list[StoredRun]:
        """Newest first."""
        experiments = [each.experiment_id for each in self.store.experiments(experiment)]
        runs: list[StoredRun] = []
        token = None
        with self.store.guard():
            while experiments:
                page = self.client.search_runs(
                    experiments, condition, max_results=most or 2000, page_token=token
                )
                runs += map(StoredRun.of, page)
                if most or not (token := page.token):
                    break
        return runs

    def run(self, name: str) -> StoredRun:
        """A run by its id or the start of it; `latest` is the newest finished one."""
        if name == "latest":
            if not (
                newest := self.search(f"{GAEXP_RUNS} AND attributes.status = 'FINISHED'", most=1)
            ):
                raise UserError(
                    f"No run has finished in {self.store.location}. Train one, or give a run id."
                )
            return newest[0]
        found = self._by_id(name)
        if len(found) != 1:
            raise UserError(
                f"'{name}' matches {len(found)} runs in {self.store.location}. Give a run's id, "
                "or `latest`."
            )
        return found[0]

    def _by_id(self, start: str) -> list[StoredRun]:
        is_id = re.fullmatch(r"[0-9a-f]{6,32}", start)
        return self.search(f"{GAEXP_RUNS} AND attributes.run_id LIKE '{start}%'") if is_id else []

    def sweep(self, name: str) -> list[StoredRun]:
        """Its own runs, and those of other sweeps that it took over on resuming."""
        if not re.fullmatch(r"[\w.-]+", name):
            return []
        runs = {run.id: run for run in self.search(f"tags.sweep = '{name}'")}
        for run in self.search(f"tags.`variant.{name}` LIKE '%'"):
            ours = {
                "sweep": name,
                "variant": run.tags[f"variant.{name}"],
                "varied": run.tags[f"varied.{name}"],
            }
            runs[run.id] = replace(run, tags=run.tags | ours)
        return list(runs.values())

    def named(self, name: str | None) -> list[StoredRun]:
        """The runs of a sweep, an experiment or a run id; by default, of the last sweep."""
        if name is None or name == "latest":
            if not (newest := self.search(most=1)):
                raise UserError(f"There are no runs in {self.store.location}. Train first.")
            return self.sweep(newest[0].sweep)
        if runs := self.sweep(name) or self.search(experiment=name) or self._by_id(name):
            return runs
        names = [
            *(each.name for each in self.store.experiments()),
            *(run.sweep for run in self.search(most=2000)),
        ]
        raise UserError(
            f"No sweep, experiment or run named '{name}' has runs. {suggest(name, names)}"
        )

    def _folder(self, run: StoredRun) -> Path | None:
        """A local store may have moved since MLflow noted the absolute path of its artifacts."""
        root = self.store.location.artifacts
        return root / run.id / "artifacts" if root and (root / run.id).is_dir() else None

    def artifact(self, run: StoredRun, name: str) -> bytes:
        try:
            if folder := self._folder(run):
                return (folder / name).read_bytes()
            with tempfile.TemporaryDirectory() as scratch:
                return Path(self.client.download_artifacts(run.id, name, scratch)).read_bytes()
        except Exception as error:
            cure = (
                "Restore it from a copy"
                if run.status == "FINISHED"
                else "Finish the run with resume=true"
            )
            raise UserError(
                f"Cannot get {name} of run {run.id}, which is {run.status}. {cure}."
            ) from error

    def attach(self, run: StoredRun, folder: Path, under: str | None = None) -> None:
        with self.store.guard():
            if local := self._folder(run):
                LocalArtifactRepository(local.as_uri()).log_artifacts(str(folder), under)
            else:
                self.client.log_artifacts(run.id, str(folder), under)
