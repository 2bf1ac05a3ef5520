"""A training's saved state: plain arrays in an .npz file, with no pickle."""

import io
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from gaexp import files


def _places(path: Path) -> list[Path]:
    """Where a checkpoint may be. The second place serves if the first is full or read-only."""
    return [path, platformdirs.user_state_path("gaexp") / "checkpoints" / path.name]


def save(path: Path, arrays: dict[str, np.ndarray], model: str) -> Path | None:
    """Write a checkpoint, and beside it the best model so far, ready for `predict`.

    Returns the folder that took them, or None if no disk did.
    """
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, stamp=json.dumps(files.stamp("checkpoint")), **arrays)
    for place in _places(path):
        with suppress(OSError):
            files.write_atomically(place.with_suffix(".json"), model.encode())
            files.write_atomically(place, content.getvalue())
            return place.parent
    return None


def load(path: Path) -> dict[str, np.ndarray] | None:
    """The newest checkpoint that was saved for this path, if there is one."""
    places = [place for place in _places(path) if place.is_file()]
    return read(max(places, key=lambda place: place.stat().st_mtime)) if places else None


def read(path: Path) -> dict[str, np.ndarray]:
    """The arrays in one checkpoint file."""
    with files.opening(
        "checkpoint", str(path), "Delete it, and resume=true starts that run again."
    ):
        arrays = dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False))
        files.check_stamp(json.loads(arrays.pop("stamp").item()), "checkpoint", str(path))
        return arrays


def remove(path: Path) -> None:
    """Delete a checkpoint and its model, wherever they were saved."""
    for place in _places(path):
        for file in (place, place.with_suffix(".json")):
            with suppress(OSError):
                file.unlink()
