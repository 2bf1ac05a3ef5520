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
def problem_keys(option: str) -> dict[str, Any]:
    """The `problem` keys of a shipped problem, without its defaults for other groups."""
    from omegaconf import OmegaConf

    files = CONF / "config.yaml", CONF / "problem" / f"{option}.yaml"
    merged = OmegaConf.merge(*map(OmegaConf.load, files))
    values: Any = OmegaConf.to_container(merged.problem, resolve=True)
    return values


def register_resolvers() -> None:
    """Let YAML files write `${unless_budget:500}`: 500, or null when stop.evaluations is set."""
    from omegaconf import OmegaConf  # not at start-up, which must be quick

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
    root: Any = OmegaConf.load(CONF / "config.yaml")
    del root["hydra"]
    chosen = [each for each in root.pop("defaults") if each != "_self_"]
    names = {key: each[key] for each in chosen for key in each if key in GROUPS and key not in root}
    names.pop(group, None)
    merged = OmegaConf.merge(root, names, {group: _option(group, option)} if group else {}, changes)
    values: Any = OmegaConf.to_container(merged, resolve=True)
    return values


def _option(group: str, name: str) -> Any:
    from omegaconf import OmegaConf

    if name not in options(group):
        raise UserError(f"There is no {group}={name}. {suggest(str(name), options(group))}")
    values: Any = OmegaConf.load(CONF / group / f"{name}.yaml")
    bases = (_option(group, base) for base in values.pop("defaults", []) if base != "_self_")
    return OmegaConf.merge(*bases, values)
