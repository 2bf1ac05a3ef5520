"""Getting a trained model, or its candidates, from wherever the user points."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gaexp.errors import UserError
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.tracking.artifacts import CANDIDATES, MODEL

if TYPE_CHECKING:
    from gaexp.model_selection.front import Front
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

_log = logging.getLogger(__name__)


def open_model(
    name: str,
    uri: str | None = None,
    allow_code: bool = False,
    *,
    pick: int | None = None,
    as_start: bool = False,
) -> Model:
    """Load a model from a JSON file, an exported folder, a run's id, or `latest`.

    `pick` is the number of one of its candidates, as `gaexp formula --all` lists them.

    `latest` is the run that this user's last command trained or showed. With `as_start` it is
    that of the last command that came to its end, so `init.run=latest` names the same run in
    every job of a sweep, and again when that sweep is resumed.
    """
    if pick is not None:
        return open_candidates(name, uri, allow_code).picking(pick).chosen.model
    if file := _model_file(name):
        if file.suffix in (".py", ".c", ".onnx"):
            raise UserError(
                f"{file} is for use without gaexp, which cannot read it back. Give the run's id, "
                "or a model that was exported as .json or as a folder."
            )
        return model_file.loads(file.read_bytes(), str(file), allow_code)
    return model_of(*_find_run(name, uri, as_start), allow_code)


def open_candidates(name: str, uri: str | None = None, allow_code: bool = False) -> "Front":
    """The candidates of what `open_model` opens. Without any stored, the model is the only one."""
    if file := _model_file(name):
        beside = file.with_name(CANDIDATES)
        is_kept = Path(name).expanduser().is_dir() and beside.is_file()
        content = beside.read_bytes() if is_kept else None
        return _front(open_model(name, uri, allow_code), {}, content, str(beside), allow_code)
    store, run = _find_run(name, uri)
    model, source = model_of(store, run, allow_code), f"{CANDIDATES} of run {run.id}"
    content = store.artifact(run, CANDIDATES) if store.has_artifact(run, CANDIDATES) else None
    return _front(model, run.metrics, content, source, allow_code)


def model_of(store: "Store", run: "StoredRun", allow_code: bool = False) -> Model:
    """The model that is stored with a run. It may import plug-ins only with `allow_code`."""
    return model_file.loads(store.artifact(run, MODEL), f"The model of run {run.id}", allow_code)


def _model_file(name: str) -> Path | None:
    path = Path(name).expanduser()
    return next(filter(Path.is_file, (path, path / MODEL, path / "artifacts" / MODEL)), None)


def _find_run(name: str, uri: str | None, as_start: bool = False) -> tuple["Store", "StoredRun"]:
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
    return store, run


def _front(
    model: Model, metrics: Mapping[str, float], content: bytes | None, source: str, allow_code: bool
) -> "Front":
    # Only now, because these import all of training, which opening a model does not need.
    from gaexp.exports.candidates import as_candidate
    from gaexp.model_selection.front import front
    from gaexp.tracking.candidates_file import load_candidates

    if content is not None:
        stored = load_candidates(content, source, allow_code)
        # Otherwise the file is left from an earlier export to the same folder.
        if model_file.dumps(stored.chosen.model) == model_file.dumps(model):
            return stored
    return front([], as_candidate(model, metrics))
