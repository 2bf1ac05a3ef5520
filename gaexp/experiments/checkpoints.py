"""A training's saved state: plain arrays in an .npz file, with no pickle."""

import io
import json
from pathlib import Path

import numpy as np

from gaexp import files


def save(path: Path, arrays: dict[str, np.ndarray]) -> None:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, stamp=json.dumps(files.stamp("checkpoint")), **arrays)
    files.write_atomically(path, content.getvalue())


def load(path: Path) -> dict[str, np.ndarray] | None:
    if not path.exists():
        return None
    cure = "Delete it, and resume=true starts that run again."
    with (
        files.opening("checkpoint", str(path), cure),
        np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as stored,
    ):
        arrays = dict(stored)
        files.check_stamp(json.loads(arrays.pop("stamp").item()), "checkpoint", str(path))
        return arrays
