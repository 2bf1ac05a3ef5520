"""Getting a trained model from wherever the user points."""

import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING

from gaexp.errors import UserError
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.tracking.artifacts import MODEL

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

_log = logging.getLogger(__name__)


def open_model(
    name: str, uri: str | None = None, allow_code: bool = False, *, as_start: bool = False
) -> Model:
    """Load a model from a JSON file, an exported folder, a run's id, or `latest`.

    `latest` is the run that this user's last command trained or showed. With `as_start` it is
    that of the last command that came to its end, so `init.run=latest` names the same run in
    every job of a sweep, and again when that sweep is resumed.
    """
    path = Path(name).expanduser()
    for file in (path, path / MODEL, path / "artifacts" / MODEL):
        if file.is_file():
            return model_file.loads(file.read_bytes(), str(file), allow_code)
    if not re.fullmatch(r"latest|[0-9a-f]{6,32}", name):
        raise UserError(
            f"There is no model at '{name}'. Give an exported model, a run's id, or `latest`."
        )
    from gaexp.tracking.store import Store  # only now, because MLflow takes a second to import

    store = Store(uri)
    run = store.last_completed_run() if as_start and name == "latest" else store.run(name)
    if name == "latest":
        data = run.params.get("problem.path") or run.params.get("problem", "")
        source = "" if data in run.variant else f", trained on {data}"
        _log.info("Using run %s (%s seed=%s%s).", run.id, run.variant, run.seed, source)
    return model_of(store, run, allow_code)


def model_of(store: "Store", run: "StoredRun", allow_code: bool = False) -> Model:
    """The model that is stored with a run. It may import plug-ins only with `allow_code`."""
    return model_file.loads(store.artifact(run, MODEL), f"The model of run {run.id}", allow_code)
