"""Stored files: written whole or not at all, and opened only if their format is known."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from pydantic import ValidationError
from pydantic_core import to_json

from gaexp.errors import UserError

VERSIONS = {
    "model": 5,
    "history": 2,
    "predictions": 2,
    "checkpoint": 3,
    "candidates": 1,
    "episode": 1,
    "explanation": 1,
    "inputs": 1,
}
_SIGNS_OF_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    EOFError,
    BadZipFile,
)


def write_atomically(path: Path, content: bytes, waits_for_disk: bool = True) -> None:
    """Write the file so that readers see either all of the new content or none of it.

    Waiting for the disk is slow, and makes that hold after a power cut too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            if waits_for_disk:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def stamp(kind: str) -> dict[str, Any]:
    """The `format` and `version` keys that a new file of this kind carries."""
    return {"format": f"gaexp-{kind}", "version": VERSIONS[kind]}


def stamped_json(kind: str, content: dict[str, Any]) -> bytes:
    """The content as a JSON file of this kind, with null for a number that is not finite."""
    return to_json(stamp(kind) | content, inf_nan_mode="null")


def check_stamp(document: dict[str, Any], kind: str, source: str) -> None:
    """Refuse a file of another kind, or one from a newer gaexp. Call it inside `opening`."""
    if document["format"] != f"gaexp-{kind}":
        raise UserError(f"{source} is not a gaexp {kind}.")
    if type(document["version"]) is not int or document["version"] < 1:
        raise ValueError("its version is not a whole number from 1 up")
    if document["version"] > VERSIONS[kind]:
        raise UserError(
            f"{source} has {kind} format {document['version']}, and this gaexp reads up to "
            f"{VERSIONS[kind]}. Upgrade gaexp."
        )


@contextmanager
def opening(kind: str, source: str, cure: str = "Restore it from a copy.") -> Iterator[None]:
    """Turn whatever a damaged file raises into one message."""
    try:
        yield
    except UserError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        message = f"{source} is damaged, or not a gaexp {kind} ({_reason(error)}). {cure}"
        raise UserError(message) from error


def _reason(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg'].removeprefix('Value error, ')}"
    if isinstance(error, KeyError):
        return f"it has no {error}"
    return str(error).splitlines()[0] if str(error) else type(error).__name__
