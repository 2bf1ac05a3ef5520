"""What a user's last command trained. It is kept in the store, as a tag of an experiment."""

import getpass
import hashlib
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress

import platformdirs
from mlflow.entities import Experiment
from mlflow.utils.credentials import read_mlflow_creds
from pydantic import BaseModel, ValidationError

from gaexp.tracking.location import Location


class LastCommand(BaseModel):
    """One user's last training command on one store."""

    started: int  # in milliseconds since the epoch
    sweep: str
    complete: bool = False  # whether it came to its end with at least one finished run
    run_id: str | None = None  # its last finished run; until it is complete, its predecessor's


def login_name() -> str:
    """This user's name on this machine."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have only a number
        return str(os.getuid())


def user_id(location: Location) -> str:
    """Digests of the login name and of the account on the server, which is not to be stored.

    Without an account it is a prefix of every id of this login, so compare with `startswith`.
    A command that gaexp prints holds no credentials, and must still find the user's runs.
    """
    account = None if location.database else location.account or read_mlflow_creds()[0]
    return f"{_digest(login_name())}.{_digest(account) if account else ''}"


def tag_key(location: Location) -> str:
    """The experiment tag that holds this user's last command."""
    # Many people on one server may all be called root or ubuntu, but each has their own home.
    home = "local" if location.database else _home_id()
    return f"gaexp.latest.{home}.{user_id(location)}"


def last_command(experiments: Iterable[Experiment], location: Location) -> LastCommand | None:
    """This user's last command in any of these experiments."""
    ours, commands = tag_key(location), []
    for experiment in experiments:
        for key, value in experiment.tags.items():
            if key.startswith(ours):
                with suppress(ValidationError):  # a tag can be edited in the UI
                    commands.append(LastCommand.model_validate_json(value))
    return max(commands, key=lambda command: command.started, default=None)


def _home_id() -> str:
    """A random name for this home folder, made on first use."""
    path = platformdirs.user_state_path("gaexp") / "home-id"
    with suppress(OSError):  # it exists, or the home cannot be written
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x") as file:
            file.write(secrets.token_hex(16))
    with suppress(OSError):
        return _digest(path.read_text())
    return "homeless"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
