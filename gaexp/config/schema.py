"""A whole config: the training's settings, plus the problem, the seeds and where runs go."""

from typing import Annotated, Any

from pydantic import Field, ValidationError

from gaexp import limits
from gaexp.errors import UserError, suggest
from gaexp.problems.settings import PROBLEMS
from gaexp.settings import Count, PositiveCount, Section, Settings


class Tracking(Section):
    uri: str | None
    experiment: Annotated[str, Field(min_length=1, max_length=200)]
    sweep: Annotated[str, Field(pattern=r"^[\w.-]{1,100}$")] | None


class Config(Settings):
    problem: Annotated[Any, PROBLEMS]
    seed: Count
    repeats: Annotated[int, Field(ge=1, le=limits.RUNS)]
    workers: PositiveCount | None
    resume: bool
    tracking: Tracking


def validate(tree: dict[str, Any], known_keys: list[str]) -> Config:
    try:
        return Config.model_validate(tree)
    except ValidationError as error:
        raise UserError(explain(error, tree, known_keys)) from None


def explain(error: ValidationError, tree: dict[str, Any], known_keys: list[str]) -> str:
    """The first fault, under the key that the user would type."""
    faults = [(_key(fault["loc"], tree, fault["type"]), fault) for fault in error.errors()]
    key, first = faults[0]
    if first["type"] == "value_error":
        return str(first["ctx"]["error"])
    if first["type"] == "extra_forbidden":
        return f"There is no key '{key}'. {suggest(key, set(known_keys) - {key})}"
    if first["type"] == "missing":
        return f"'{key}' is not set. Add it to your config file, or start from a shipped option."
    if first["type"].startswith("union_tag"):
        return f"'{key}' needs a shipped `kind` or a `_target_`. See docs/extending.md."
    wanted = dict.fromkeys(
        fault["msg"].removeprefix("Input should be ") for each, fault in faults if each == key
    )
    return f"{key}={first['input']!r} is not allowed. It should be {' or '.join(wanted)}."


def _key(location: tuple, tree: Any, fault: str) -> str:
    """A location without the names that pydantic gives to the members of a union."""
    parts = []
    for part in location:
        if (isinstance(tree, dict) and part in tree) or (
            isinstance(tree, list) and isinstance(part, int)
        ):
            parts.append(str(part))
            tree = tree[part]
    return ".".join([*parts, *([location[-1]] if fault == "missing" else [])])
