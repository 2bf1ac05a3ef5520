"""The shipped config files, which hold every default."""

from functools import cache
from pathlib import Path
from typing import Any

from gaexp.errors import UserError, suggest

_PACKAGE = Path(__file__).resolve().parent
# Inside the package once installed, and beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = (
    "problem",
    "network",
    "encoding",
    "selection",
    "crossover",
    "mutation",
    "penalty",
    "trainer",
    "experiment",
)


def options(group: str) -> list[str]:
    """The names of a config group's shipped options."""
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


@cache
def _parsed(name: str) -> Any:
    """A shipped file, parsed once. Merging it makes a copy, and nothing else may change it."""
    from omegaconf import OmegaConf  # not at start-up, which must be quick

    return OmegaConf.load(CONF / f"{name}.yaml")


@cache
def problem_keys(option: str) -> dict[str, Any]:
    """The `problem` keys of a shipped problem, without its defaults for other groups."""
    from omegaconf import OmegaConf

    merged = OmegaConf.merge(_parsed("config"), _parsed(f"problem/{option}"))
    values: Any = OmegaConf.to_container(merged.problem, resolve=True)
    return values


def register_resolvers() -> None:
    """Let YAML files write `${unless_budget:500}`: 500, or null when stop.evaluations is set."""
    from omegaconf import OmegaConf

    def unless_budget(limit: int, *, _root_: Any) -> int | None:
        return None if _root_.stop.evaluations else limit

    OmegaConf.register_new_resolver("unless_budget", unless_budget, replace=True)


def defaults(group: str = "", option: str = "", /, **changes: Any) -> dict[str, Any]:
    """The values in config.yaml with one option chosen, for the Python API, which has no Hydra.

    Every other group has the name of its default option. `changes` are merged in before any
    interpolation is resolved.
    """
    from omegaconf import OmegaConf

    register_resolvers()
    root = _parsed("config")
    chosen = [each for each in root.defaults if each != "_self_"]
    names = {key: each[key] for each in chosen for key in each if key in GROUPS and key not in root}
    names.pop(group, None)
    parts = [{group: each} for each in _files_of(group, option)] if group else []
    merged: Any = OmegaConf.merge(root, names, *parts, changes)
    del merged["hydra"], merged["defaults"]
    if group:
        merged[group].pop("defaults", None)
    values: Any = OmegaConf.to_container(merged, resolve=True)
    return values


def _files_of(group: str, name: str) -> list[Any]:
    """The files that an option builds on, and then its own."""
    if name not in options(group):
        raise UserError(f"There is no {group}={name}. {suggest(str(name), options(group))}")
    own = _parsed(f"{group}/{name}")
    bases = [base for base in own.get("defaults", []) if base != "_self_"]
    return [*(file for base in bases for file in _files_of(group, base)), own]
