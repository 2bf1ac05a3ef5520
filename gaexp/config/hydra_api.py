"""Every use of Hydra. No other file imports it, so an upgrade of Hydra touches only this one."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, cast

from hydra import initialize_config_dir
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from gaexp import limits
from gaexp.errors import UserError, command, suggest
from gaexp.settings import UnknownKey
from gaexp.shipped import CONF, GROUPS, register_resolvers

_parser = cache(OverridesParser.create)


@dataclass(frozen=True)
class Override:
    """One `key=value` of a command, or one key with several values."""

    line: str  # in Hydra's grammar
    prefix: str  # "+", "++", "~" or nothing
    key: str
    value: Any  # None for a sweep
    choices: tuple[str, ...] | None = None  # a discrete sweep's values, in Hydra's grammar
    ends: tuple[str, ...] | None = None  # the first and last value of a range or an interval

    @property
    def is_sweep(self) -> bool:
        """Whether it has several values."""
        return self.choices is not None or self.ends is not None

    @property
    def is_group(self) -> bool:
        """Whether it chooses an option of a config group."""
        is_option = not isinstance(self.value, dict)
        return (self.key in GROUPS and is_option) or self.key.startswith("hydra/")

    def at(self, value: str) -> "Override":
        """This key with one value, which is in Hydra's grammar."""
        return parse_override(f"{self.prefix}{self.key}={value}")


def parse_override(line: str, options: Callable[[str], list[str]] | None = None) -> Override:
    """Parse one override. `options` lists a group's options, for a sweep such as `glob(*)`."""
    try:
        if "sort(" in line:  # Hydra sorts a range wrongly if its step overshoots its end
            line = re.sub(r"\brange\([^()]*\)", _as_choice, line)
        parsed: Any = _parser().parse_override(line)
        prefix = parsed.get_key_element().removesuffix(key := parsed.key_or_group)
        if parsed.package:
            prefix, key = "", parsed.get_key_element()
        if not parsed.is_sweep_override():
            return Override(line, prefix, key, parsed.value())
        if parsed.is_interval_sweep():
            whole = "int" in line.partition("interval")[0].partition("=")[2]
            bounds = parsed.value().start, parsed.value().end
            return Override(
                line, prefix, key, None, ends=tuple(str(int(e) if whole else e) for e in bounds)
            )
        if hasattr(glob := parsed.value(), "filter"):
            choices = tuple(glob.filter(options(key) if options else []))
        else:
            choices = tuple(islice(parsed.sweep_string_iterator(), limits.RUNS + 1))
    except (HydraException, ValueError) as error:
        raise UserError(
            f"Cannot read '{line}'. Write key=value, or key=a,b with -m; put special "
            "characters inside inner quotes, as in \"key='a (b)'\"."
        ) from error
    ends = choices[:1] + choices[-1:] if parsed.is_range_sweep() else None
    return Override(line, prefix, key, None, choices, ends)


def _as_choice(call: re.Match) -> str:
    return f"choice({','.join(parse_override(f'key={call[0]}').choices or ())})"


def quoted(text: str) -> str:
    """The text as one value in Hydra's grammar."""
    return QuotedString(text, Quote.single).with_quotes()


class Hydra:
    """Hydra, on the shipped configs and the user's. `hydra_with` makes one."""

    def __init__(self, instance: Any) -> None:
        self._instance = instance

    def compose(self, lines: list[str], for_sweep: bool = False) -> DictConfig:
        """The config under these overrides. With `for_sweep`, Hydra's own part is a sweep's."""
        mode = RunMode.MULTIRUN if for_sweep else RunMode.RUN
        with _explaining_errors():
            return self._instance.compose_config("config", lines, mode)

    def compose_job(self, lines: list[str]) -> DictConfig:
        """Like `compose`, but it may leave out all of `hydra` except `hydra.runtime.choices`.

        Those settings take most of the time, and only a user's file or override can need them.
        """
        providers = {source.provider for source in self._instance.config_loader.get_sources()}
        if providers - {"hydra", "main", "schema"} or any("hydra" in line for line in lines):
            return self.compose(lines)
        with _explaining_errors():
            return _composed_from_shipped_files(lines)

    def options(self, group: str) -> list[str]:
        """A group's options, the user's included."""
        return self._instance.config_loader.get_group_options(group)

    def launch(self, config: DictConfig, task: Callable, jobs: list[list[str]]) -> list[Any]:
        """Run the task once for each list of overrides, through the config's launcher."""
        context = HydraContext(
            config_loader=self._instance.config_loader, callbacks=Callbacks(config)
        )
        launcher = Plugins.instance().instantiate_launcher(context, task, config)
        return list(launcher.launch(jobs, initial_job_idx=0))

    def sweep(self, task: Callable, lines: list[str]) -> None:
        """Run the task on whatever the sweeper that these overrides name chooses."""
        self._instance.multirun("config", task, lines)

    def complete(self, lines: list[str]) -> None:
        """Answer a shell's request for tab completion."""
        self._instance.shell_completion("config", lines)


@cache
def _shipped_files() -> tuple[ConfigLoaderImpl, CachingConfigRepository]:
    """Hydra's loader for the shipped files, and a repository that parses each of them once."""
    loader = ConfigLoaderImpl(create_config_search_path(f"file://{CONF}"))
    return loader, CachingConfigRepository(loader.repository)


def _composed_from_shipped_files(lines: list[str]) -> DictConfig:
    """The steps of Hydra's `load_configuration`, without those for its own settings."""
    loader, files = _shipped_files()
    overrides = _parser().parse_overrides(lines)
    found = create_defaults_list(
        files, "config", overrides, prepend_hydra=False, skip_missing=False
    )
    parts = [loader._load_single_config(each, files).config for each in found.defaults]
    choices = {"hydra": {"runtime": {"choices": found.overrides.known_choices}}}
    config = cast(DictConfig, OmegaConf.merge(*parts, choices))  # it leaves the parts unchanged
    OmegaConf.set_struct(config, True)
    loader._apply_overrides_to_config(found.config_overrides, config)
    return config


@contextmanager
def hydra_with(config_dir: Path | None) -> Iterator[Hydra]:
    """Hydra with this folder on its search path. A notebook's own Hydra is put back afterwards."""
    register_resolvers()
    outer = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(CONF), job_name="gaexp", version_base="1.3"):
            instance: Any = GlobalHydra.instance().hydra
            if config_dir:
                _check_folder(config_dir)
                search_path = instance.config_loader.get_search_path()
                theirs = f"file://{config_dir.resolve()}"
                search_path.prepend("command-line", theirs, SearchPathQuery(provider="schema"))
                instance.config_loader.repository.initialize_sources(search_path)
            yield Hydra(instance)
    finally:
        GlobalHydra.instance().hydra = outer


def job_overrides() -> list[str]:
    """The overrides of the job that a launcher or a sweeper is running."""
    return cast(list[str], OmegaConf.to_container(HydraConfig.get().overrides.task, resolve=False))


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


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError) as error:
        raise _explained(error) from None


def _explained(error: Exception) -> UserError:
    text = str(error)
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.rpartition("/")
        if group.startswith("hydra") and option not in (error.options or ()):
            install = command("install", ".[joblib]", module="pip")
            return UserError(
                f"Hydra has no {group}={option}. Its plugins come with gaexp's extras joblib, "
                f"slurm and optuna. In the checkout, run for instance: {install}"
            )
        return UserError(
            f"There is no {group}={option}. {suggest(option, error.options or ())} For an option "
            "of your own, name its folder with --config-dir."
        )
    unknown = re.match(r"Could not override '([^']+)'", text)
    if unknown and unknown[1] not in GROUPS and not unknown[1].startswith("hydra/"):
        return UnknownKey(unknown[1], f"There is no key '{unknown[1]}'.")
    cause = f" {str(error.__cause__).splitlines()[0]}" if error.__cause__ else ""
    return UserError(f"Cannot compose the config: {' '.join(text.split())[:400]}{cause}")
