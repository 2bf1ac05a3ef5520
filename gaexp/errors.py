"""The error that users are meant to see, and helpers for wording its messages."""

import re
import shlex
import sys
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Names a cause and its cure. The command line prints it without a traceback."""


class Unsuitable(UserError):
    """The trainer cannot train this problem at all, whatever its settings."""


def suggest(wrong: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(wrong.casefold(), by_folded, n=1, cutoff=likeness):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}."


def command(*arguments: object, module: str = "gaexp") -> str:
    """A command line that the user can paste into a shell, such as `command("ui", run_id)`.

    It names this interpreter in full. Under `make run` or `uv run`, the user's own shell finds
    another `python`, and no `gaexp` at all.
    """
    return shlex.join([sys.executable, "-m", module, *map(str, arguments)])


def redacted(text: str) -> str:
    """The text without the credentials of any URI in it."""
    text = re.sub(r"(?<=\w://)[^\s/'\"]\S*@", "***@", text)
    return re.sub(
        r"(?i)([?&][\w-]*(?:pass|pwd|token|secret|key|sig)[\w-]*=)[^&\s]+", r"\1***", text
    )
