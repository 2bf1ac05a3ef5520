"""Stored files: written whole or not at all, and opened only if their format is known."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from gaexp.errors import UserError

VERSIONS = {"model": 1, "history": 1, "predictions": 1, "checkpoint": 1}


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def stamp(kind: str) -> dict[str, Any]:
    return {"format": f"gaexp-{kind}", "version": VERSIONS[kind]}


def check_stamp(document: dict[str, Any], kind: str, source: str) -> None:
    if document["format"] != f"gaexp-{kind}":
        raise UserError(f"{source} is not a gaexp {kind}.")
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
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, BadZipFile) as error:
        reason = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise UserError(f"{source} is damaged, or not a gaexp {kind} ({reason}). {cure}") from error
