"""Composing the YAML groups with Hydra, with messages in place of its exceptions."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from hydra import initialize_config_dir
from hydra._internal.callbacks import Callbacks
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from gaexp.errors import UserError, suggest
from gaexp.problems.settings import Csv
from gaexp.settings import genes_needed
from gaexp.shipped import CONF, GROUPS

# What a group falls back on when another explicit choice rules its default out.
FITTING = {
    "bits": {"encoding": "binary", "mutation": "bit_flip", "crossover": "two_point"},
    "real": {"encoding": "real", "mutation": "gaussian", "crossover": "two_point"},
}
EXTRAS = "joblib, slurm and optuna, as in: pip install '.[joblib]'"


@contextmanager
def hydra_with(config_dir: Path | None) -> Iterator[Any]:
    """Hydra, on the shipped configs and the user's."""
    outer = GlobalHydra.instance().hydra  # a notebook's, or a launcher's
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(CONF), job_name="gaexp", version_base="1.3"):
            hydra: Any = GlobalHydra.instance().hydra
            if config_dir:
                _check_folder(config_dir)
                search_path = hydra.config_loader.get_search_path()
                theirs = f"file://{config_dir.resolve()}"
                search_path.prepend("command-line", theirs, SearchPathQuery(provider="schema"))
                hydra.config_loader.repository.initialize_sources(search_path)
            find_own_code_in(config_dir)
            yield hydra
    finally:
        GlobalHydra.instance().hydra = outer


def launcher_for(hydra: Any, config: DictConfig, task: Callable) -> Any:
    """The launcher plugin that the config names, set up to run this task."""
    context = HydraContext(config_loader=hydra.config_loader, callbacks=Callbacks(config))
    return Plugins.instance().instantiate_launcher(context, task, config)


def find_own_code_in(config_dir: Path | None) -> None:
    """Appended, so that a user's file never hides an installed module."""
    folders = [str(folder.resolve()) for folder in (config_dir, Path.cwd()) if folder]
    sys.path.extend(folder for folder in folders if folder not in sys.path)


def _check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise UserError(f"--config-dir {folder} is not a folder.")
    for shipped in CONF.rglob("*.yaml"):
        theirs = folder / shipped.relative_to(CONF)
        if theirs.is_file() and theirs.read_bytes() != shipped.read_bytes():
            raise UserError(
                f"{theirs} is named like a shipped config, which would hide it. Rename it, for "
                f"instance to my_{theirs.name}, and choose it by that name."
            )


def is_group(key: str) -> bool:
    return key.lstrip("+~") in GROUPS or key.startswith("hydra/")


def compose(hydra: Any, overrides: list[str], mode: RunMode = RunMode.RUN) -> DictConfig:
    try:
        return hydra.compose_config("config", overrides, mode)
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError) as error:
        raise UserError(_explain(hydra, error, overrides)) from None


def with_implied(hydra: Any, overrides: list[str]) -> list[str]:
    """Add the choices that follow from the explicit ones, so that none has to be restated."""
    groups = _groups_in(overrides)
    named = {each.partition("=")[0] for each in groups}
    if not named & FITTING["real"].keys():
        return overrides
    chosen = compose(hydra, groups)
    needs = {group: genes_needed(chosen.get(group) or {}) for group in FITTING["real"]}
    genes = next(
        (need for group, need in needs.items() if group in named and need in FITTING), None
    )
    if genes is None:
        return overrides
    unfit = [
        group for group, need in needs.items() if group not in named and need not in (None, genes)
    ]
    return overrides + [f"{group}={FITTING[genes][group]}" for group in unfit]


def resolve(config: DictConfig) -> dict[str, Any]:
    """The config as plain data, without the parts that only serve to compose it."""
    try:
        values = {str(key): config[key] for key in config if key not in ("hydra", "suggested")}
        return {
            key: OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
            if OmegaConf.is_config(value)
            else value
            for key, value in values.items()
        }
    except OmegaConfBaseException as error:
        raise UserError(
            f"Cannot resolve '{error.full_key}': {str(error).splitlines()[0]}."
        ) from None


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= (
            flatten(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else {f"{prefix}{key}": value}
        )
    return flat


def _explain(hydra: Any, error: Exception, overrides: list[str]) -> str:
    text = str(error)
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.rpartition("/")
        if group.startswith("hydra") and option not in (error.options or ()):
            return f"Hydra has no {group}={option}. Its plugins are the extras {EXTRAS}."
        return f"There is no {group}={option}. {suggest(option, error.options or ())}"
    unknown = re.match(r"Could not override '([^']+)'", text)
    if unknown and not is_group(unknown[1]):
        return _no_such_key(compose(hydra, _groups_in(overrides)), unknown[1])
    cause = f" {str(error.__cause__).splitlines()[0]}" if error.__cause__ else ""
    return f"Cannot compose the config: {' '.join(text.split())[:400]}{cause}"


def _no_such_key(config: Any, key: str) -> str:
    group, tree = key.partition(".")[0], cast(dict, OmegaConf.to_container(config))
    known = [each for each in flatten(tree) if each.startswith("hydra.") == (group == "hydra")]
    if group not in GROUPS:
        return f"There is no key '{key}'. {suggest(key, [*known, *GROUPS])}"
    if (
        key in (f"problem.{each}" for each in Csv.model_fields)
        and config.problem.get("kind") != "public"
    ):
        return f"'{key}' is for your own table. Add problem=csv."
    siblings = [each for each in known if each.startswith(f"{group}.")]
    option = config.hydra.runtime.choices.get(group)
    return f"{group}={option} has no key '{key}'. {suggest(key, siblings, likeness=0.8)}"


def _groups_in(overrides: list[str]) -> list[str]:
    return [each for each in overrides if is_group(each.partition("=")[0])]
