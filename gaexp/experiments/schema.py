"""A whole config: the training's settings, plus the problem, the seeds and where runs go."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from gaexp import limits
from gaexp.errors import UserError, suggest
from gaexp.settings import Count, Fraction, Own, Plain, PositiveCount, Section, Settings, one_of

Columns = str | int | list[str | int] | None


class Parity(Plain):
    bits: Annotated[int, Field(ge=1, le=20)]


class ContinuousXor(Plain):
    rows: Annotated[int, Field(ge=2, le=limits.ROWS // 10)]


class Splits(Plain):
    test_fraction: Fraction
    validation_fraction: Fraction
    split_seed: Count


class Public(Splits):
    name: Literal["iris", "wine", "breast_cancer", "diabetes"]


class Csv(Splits):
    path: str | None
    target: Columns
    inputs: Columns
    task: Literal["auto", "regression", "classes"]
    test_path: str | None
    categories: Columns
    separator: str | None
    decimal: str | None
    header: Count | None
    sheet: str | int | None
    encoding: str
    missing: str | float | list[str | float] | None


class Tracking(Section):
    uri: str | None
    experiment: Annotated[str, Field(min_length=1, max_length=200)]
    sweep: Annotated[str, Field(pattern=r"^[\w.-]{1,100}$")] | None


PROBLEMS = one_of(
    cmos=Plain,
    xor=Plain,
    spirals=Plain,
    parity=Parity,
    continuous_xor=ContinuousXor,
    public=Public,
    csv=Csv,
    own=Own,
)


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
