"""A training's saved state: plain arrays in an .npz file, with no pickle."""

import io
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from gaexp import files
from gaexp.tracking.location import RUNS


def _folders() -> list[Path]:
    """The second is used only when the first is full or read-only."""
    return [(RUNS / "checkpoints").resolve(), platformdirs.user_state_path("gaexp") / "checkpoints"]


def save(name: str, arrays: dict[str, np.ndarray], model: str) -> Path | None:
    """Gives the folder that took it, if any. The model goes beside it, ready for `predict`."""
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, stamp=json.dumps(files.stamp("checkpoint")), **arrays)
    for folder in _folders():
        with suppress(OSError):
            files.write_atomically(folder / f"{name}.json", model.encode())
            files.write_atomically(folder / f"{name}.npz", content.getvalue())
            return folder
    return None


def load(name: str) -> dict[str, np.ndarray] | None:
    paths = [path for folder in _folders() if (path := folder / f"{name}.npz").is_file()]
    return read(max(paths, key=lambda path: path.stat().st_mtime)) if paths else None


def read(path: Path) -> dict[str, np.ndarray]:
    with files.opening(
        "checkpoint", str(path), "Delete it, and resume=true starts that run again."
    ):
        arrays = dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False))
        files.check_stamp(json.loads(arrays.pop("stamp").item()), "checkpoint", str(path))
        return arrays


def remove(name: str) -> None:
    for folder in _folders():
        for suffix in ("npz", "json"):
            with suppress(OSError):
                (folder / f"{name}.{suffix}").unlink()
