"""What a run records of how it came about: its command, and the software and processor."""

import hashlib
import platform
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

import gaexp
from gaexp.errors import redacted

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun

COMMAND_TAG = "command"
ENVIRONMENT_TAG = "gaexp.environment"
RESUMED_TAG = "gaexp.resumed"  # the environment in which a cut run was last continued
COMMIT_TAG = "mlflow.source.git.commit"  # MLflow's UI shows this one
LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "scikit-learn", "pandas", "cmaes", "gymnasium")
LONGEST_COMMAND = 5000  # every MLflow store keeps a tag of this length
SECRET_WORDS = "password|passwd|pwd|token|secret|api_?key|access_?key"
GIT_SECONDS = 5


class Environment(BaseModel):
    """Whatever outside a run's config can change its result, and where it was started."""

    versions: dict[str, str]
    processor: str
    folder: str
    commit: str | None = None  # of the git repository that holds the folder
    uncommitted_changes: bool = False

    @classmethod
    def here(cls, folder: Path) -> "Environment":
        """The environment of this process, for a command in this folder."""
        from llvmlite import binding  # not needed to read a store

        status = _git_status(folder)
        commit = re.search(r"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE)
        return cls(
            versions=_versions(),
            processor=f"{platform.machine()} {binding.get_host_cpu_name()}",
            folder=_storable(str(folder)),
            commit=commit[1] if commit else None,
            uncommitted_changes=any(not line.startswith("#") for line in status.splitlines()),
        )

    @classmethod
    def recorded(cls, tags: dict[str, str], key: str = ENVIRONMENT_TAG) -> "Environment | None":
        """The environment that a run's tags record. Release 0.1.0 recorded none."""
        try:
            return cls.model_validate_json(tags.get(key, ""))
        except ValidationError:  # a tag can also be edited in the UI
            return None

    @property
    def tags(self) -> dict[str, str]:
        """The tags that record it in a new run."""
        commit = {COMMIT_TAG: self.commit} if self.commit else {}
        return {ENVIRONMENT_TAG: self.model_dump_json(), **commit}

    def changes_to(self, later: "Environment") -> Iterator[str]:
        """A sentence on each version that differs, and on the processor if that does."""
        before, after = (
            each.versions | {"The processor": each.processor} for each in (self, later)
        )
        yield from changed_versions(before, after)


def changed_versions(before: dict[str, str], after: dict[str, str]) -> Iterator[str]:
    """A sentence on each package that both have, in different versions."""
    for name, version in before.items():
        if after.get(name, version) != version:
            yield f"{name} was {version}, and became {after[name]}."


def commands_of(runs: Iterable["StoredRun"]) -> list[str]:
    """The commands that trained these runs, the oldest first."""
    by_start = sorted(runs, key=lambda run: run.started)
    return list(dict.fromkeys(filter(None, (run.tags.get(COMMAND_TAG) for run in by_start))))


def command_line(arguments: Sequence[str]) -> str:
    """The `gaexp` command with these arguments, as a shell takes it, and without credentials."""
    line = shlex.join(["gaexp", *map(_without_credentials, arguments)])
    return _storable(line if len(line) <= LONGEST_COMMAND else f"{line[: LONGEST_COMMAND - 4]} ...")


def _without_credentials(argument: str) -> str:
    # Within one argument, a password may hold spaces.
    argument = re.sub(r"(?<=\w://)[^/].*@", "***@", argument, flags=re.DOTALL)
    # Hydra's own keys can set any variable of a job's environment, under any name.
    argument = re.sub(r"(?s)^(\W*hydra[^=]*(?:setup|env_set)[^=]*=).*", r"\1***", argument)
    secret = rf"""(?i)((?:{SECRET_WORDS})\w*\\?[=:])('[^']*'|"[^"]*"|[^\s,&'"\]}}]+)"""
    return redacted(re.sub(secret, r"\1***", argument))


def _storable(text: str) -> str:
    """The text as valid Unicode, which a tag must be and a path need not be."""
    return text.encode(errors="replace").decode()


@cache
def _versions() -> dict[str, str]:
    # Between two releases gaexp's number stays the same, so its source has a digest too.
    source = hashlib.sha256()
    for path in sorted(Path(gaexp.__file__).parent.rglob("*.py")):
        source.update(path.read_bytes())
    versions = {
        "gaexp": f"{gaexp.__version__} (source {source.hexdigest()[:8]})",
        "python": platform.python_version(),
    }
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _git_status(folder: Path) -> str:
    """The output of `git status`. It is empty if there is no git, or no repository."""
    status = "git --no-optional-locks status --porcelain=v2 --branch --untracked-files=no"
    try:
        done = subprocess.run(status.split(), cwd=folder, capture_output=True, timeout=GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")
