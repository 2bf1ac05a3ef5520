"""Getting a trained model from wherever the user points."""

import re
from pathlib import Path

from gaexp.errors import UserError
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.tracking.artifacts import MODEL
from gaexp.tracking.location import Location


def open_model(name: str, uri: str | None = None, allow_code: bool = False) -> Model:
    """From a JSON file, an exported folder, a run's id, or `latest`."""
    path = Path(name).expanduser()
    for file in (path, path / MODEL, path / "artifacts" / MODEL):
        if file.is_file():
            return model_file.loads(file.read_bytes(), str(file), allow_code)
    if not re.fullmatch(r"latest|[0-9a-f]{6,32}", name):
        raise UserError(
            f"There is no model at '{name}'. Give an exported model, a run's id, or `latest`."
        )
    # Only now, because MLflow takes a second to import.
    from gaexp.tracking.reader import Reader
    from gaexp.tracking.store import Store

    reader = Reader(Store(Location.of(uri)))
    run = reader.run(name)
    return model_file.loads(reader.artifact(run, MODEL), f"The model of run {run.id}", allow_code)
