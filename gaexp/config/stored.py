"""From a stored run back to its variant, wherever its folder and its table have moved."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from gaexp import files
from gaexp.config import schema
from gaexp.config.variant import Variant
from gaexp.errors import UserError
from gaexp.tracking import artifacts
from gaexp.tracking.provenance import Environment

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

TABLE_KEYS = ("path", "test_path")  # under `problem`


def stored_tree(store: "Store", run: "StoredRun", allow_code: bool) -> dict[str, Any]:
    """A run's config as plain data. One that names any code is refused without `allow_code`."""
    source = f"The config of run {run.id}"
    with files.opening("config", source):
        try:
            tree = dict(_unescaped(yaml.safe_load(store.artifact(run, artifacts.CONFIG))))
        except yaml.YAMLError as error:
            raise ValueError(error) from error
        for section in ("problem", "init", "stop"):
            tree[section] = dict(tree[section])
        if tree["trainer"].get("kind") == "cmaes":  # release 0.1.0 had only the library's
            tree["trainer"].setdefault("library", True)
    if (code := next(code_in(tree), None)) and not allow_code:
        raise UserError(
            f"{source} names '{code}', and importing it would run that code. If you trust it, "
            "add --allow-code."
        )
    return tree


def stored_variant(
    store: "Store", run: "StoredRun", tree: dict[str, Any], given: Mapping[str, str] | None = None
) -> Variant:
    """The variant that a run's `tree` describes, with its rows loaded.

    Of the files that may be its table, we take the one that has the run's rows, or else the first
    that can be read; `has_same_data` tells which. `given` has paths for any of TABLE_KEYS.
    """
    problem, given = tree["problem"], given or {}
    keys = [key for key in TABLE_KEYS if problem.get("kind") == "csv" and problem.get(key)]
    for key in given.keys() - keys:
        raise UserError(f"Run {run.id} has no problem.{key}. Leave that out.")
    places = [[given[key]] if key in given else _places(store, run, key, problem) for key in keys]
    variants, errors = [], []
    for paths in product(*places):
        moved = tree | {"problem": problem | dict(zip(keys, paths, strict=True))}
        variant = Variant(run.variant, (), schema.validate(moved, []), moved, {})
        try:
            if has_same_data(variant, run):
                return variant
            variants.append(variant)
        except UserError as error:
            errors.append(error)
    if not variants:
        raise UserError(f"Cannot load the data of run {run.id}. {errors[0]}")
    return variants[0]


def has_same_data(variant: Variant, run: "StoredRun") -> bool:
    """Whether the variant has the very rows and splits that the run had."""
    return variant.data_digest.startswith(run.tags["data_digest"])


class TableNotFound(UserError):
    """A run's table is not where it was, nor anywhere that a moved folder would have put it."""

    def __init__(self, run: "StoredRun", key: str, path: str) -> None:
        """`key` is the one of TABLE_KEYS that held `path`."""
        super().__init__(
            f"Cannot find '{path}', the table of run {run.id}. The store holds no copy of it. "
            "Go to the folder that holds it."
        )
        self.key = key


def code_in(value: Any) -> Iterator[str]:
    """The import paths of all the code that a config names."""
    if isinstance(value, dict):
        if value.get("_target_"):
            yield str(value["_target_"])
        if value.get("kind") == "gym" and ":" in str(value.get("env")):  # Gymnasium imports it
            yield str(value["env"]).partition(":")[0]
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from code_in(each)


def _places(store: "Store", run: "StoredRun", key: str, problem: dict[str, Any]) -> list[str]:
    """The files that may be the run's table.

    We try each ending of its old path, such as data/a.csv and a.csv, in the folders by the store.
    """
    written, then = Path(str(problem[key])).expanduser(), Environment.recorded(run.tags)
    old = Path(then.folder if then else "", written)
    endings = [written, *(Path(*old.parts[start:]) for start in range(1, len(old.parts)))]
    database = store.location.database
    roots = [store.folder, *(database.parents[:2] if database else ())]
    places = [*(root / ending for ending in endings for root in roots), old]
    if found := list(dict.fromkeys(str(each.resolve()) for each in places if _is_file(each))):
        return found
    raise TableNotFound(run, key, problem[key])


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # the run came from another user's home
        return False


def _unescaped(value: Any) -> Any:
    """Undoes overrides.escaped. OmegaConf would too, but would also run any resolver it found."""
    if isinstance(value, str):
        return re.sub(r"(\\*)\1\\\$\{", r"\1${", value)
    if isinstance(value, dict):
        return dict(zip(value, _unescaped(list(value.values())), strict=True))
    return list(map(_unescaped, value)) if isinstance(value, list) else value
