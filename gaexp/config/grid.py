"""From a command's overrides to its variants, every one of them validated."""

from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from gaexp import limits
from gaexp.config import schema
from gaexp.config.composing import compose, flatten, hydra_with, is_group, resolve, with_implied
from gaexp.config.overrides import parse
from gaexp.config.variant import Variant, checked
from gaexp.errors import UserError, redacted, suggest
from gaexp.settings import NetworkSpec
from gaexp.shipped import GROUPS

UNNAMED = ("hydra", "tracking", "repeats", "workers", "resume", "seed")  # unless they vary


@dataclass(frozen=True)
class Command:
    """The overrides, with those of a preset's sweep."""

    overrides: list[Override]
    launcher: bool = False  # one of Hydra's plugins runs the jobs
    sweeper: bool = False  # one of Hydra's plugins chooses them

    @property
    def fixed(self) -> list[str]:
        return [each.input_line or "" for each in self.overrides if not each.is_sweep_override()]

    @property
    def steering(self) -> list[str]:
        """The overrides that can change Hydra's own settings."""
        return [
            line for line in self.fixed if line.lstrip("+").startswith(("hydra", "experiment="))
        ]

    @property
    def varied(self) -> list[str]:
        return [each.key_or_group for each in self.overrides if each.is_sweep_override()]


def variants_for(
    *overrides: str, multirun: bool = False, config_dir: str | Path | None = None
) -> list[Variant]:
    with hydra_with(Path(config_dir) if config_dir else None) as hydra:
        command = read_command(hydra, list(overrides), multirun)
        if command.launcher or command.sweeper:
            raise UserError("Hydra's launchers and sweepers run from the command line only.")
        return checked(variants(hydra, command))


def read_command(hydra: Any, arguments: list[str], sweeping: bool) -> Command:
    overrides = parse(arguments, sweeping)
    if not sweeping and (varied := Command(overrides).varied):
        raise UserError(
            f"'{varied[0]}' has several values. Add -m to sweep them, or write a list as [a,b]."
        )
    if not (steering := Command(overrides).steering):
        return Command(_last_of_each(overrides))
    settings = compose(hydra, steering, RunMode.MULTIRUN).hydra
    preset = parse(
        [f"{key}={values}" for key, values in (settings.sweeper.get("params") or {}).items()], True
    )
    launcher, sweeper = (
        settings.runtime.choices[f"hydra/{plugin}"] != "basic" for plugin in ("launcher", "sweeper")
    )
    return Command(_last_of_each(preset + overrides), launcher, sweeper)


def _last_of_each(overrides: list[Override]) -> list[Override]:
    return list({each.get_key_element(): each for each in overrides}.values())


def variants(hydra: Any, command: Command) -> list[Variant]:
    swept = [each for each in command.overrides if each.is_sweep_override()]
    axes = [_axis(each, command.sweeper) for each in swept]
    limits.require_at_most(prod(map(len, axes)), limits.RUNS, "variants", "Sweep fewer values.")
    # Composing is slow, so variants that differ only in plain values share one composition.
    composed: dict[tuple[str, ...], DictConfig] = {}
    found: dict[tuple[str, int], Variant] = {}
    loaded: dict = {}
    for point in product(*axes):
        lines = [each.input_line or "" for each in point]
        plain = [each for each in point if _is_plain(each)]
        shared = tuple(line for line, each in zip(lines, point, strict=True) if not _is_plain(each))
        if shared not in composed:
            composed[shared] = compose(hydra, with_implied(hydra, command.fixed + lines))
        for each in plain:
            OmegaConf.update(composed[shared], each.key_or_group, each.value(), merge=False)
        variant = replace(
            variant_of(composed[shared], command.overrides, list(point)), loaded=loaded
        )
        found[variant.label, variant.config.seed] = variant
    if len({variant.config.tracking.uri for variant in found.values()}) > 1:
        raise UserError("A sweep logs to one store. Give tracking.uri one value.")
    runs = sum(variant.config.repeats for variant in found.values())
    limits.require_at_most(runs, limits.RUNS, "runs", "Lower repeats, or sweep fewer values.")
    return list(found.values())


def _is_plain(override: Override) -> bool:
    return not is_group(override.key_or_group) and not isinstance(override.value(), dict)


def _axis(override: Override, ends_only: bool) -> list[Override]:
    if override.is_discrete_sweep():
        values = list(islice(override.sweep_string_iterator(), limits.RUNS + 1))
        values = values[:1] + values[-1:] if ends_only and override.is_range_sweep() else values
    elif ends_only:
        interval: Any = override.value()
        whole = "int" in (override.input_line or "").partition("interval")[0].partition("=")[2]
        values = [str(int(end) if whole else end) for end in (interval.start, interval.end)]
    else:
        raise UserError(
            f"'{override.input_line}' needs a sweeper. Add hydra/sweeper=optuna, or list values."
        )
    if not 0 < len(values) <= limits.RUNS:
        raise UserError(f"'{override.input_line}' must have from 1 to {limits.RUNS:,} values.")
    return parse(
        [f"{override.get_key_element()}={value}" for value in values], False, protect=False
    )


def variant_of(composed: DictConfig, overrides: list[Override], point: list[Override]) -> Variant:
    """`point` holds this variant's values of the keys that vary."""
    tree = resolve(composed)
    known = [*flatten(tree), *GROUPS]
    config = schema.validate(tree, known)
    _check_network_keys(composed, overrides)
    tree["tracking"]["uri"] = config.tracking.uri and redacted(config.tracking.uri)
    choices = {
        group: choice for group in GROUPS if (choice := composed.hydra.runtime.choices.get(group))
    }
    values = flatten(tree) | choices
    # Swept seeds of single runs are repeats by another name.
    varied = [each for each in point if each.key_or_group != "seed" or config.repeats > 1]
    named = varied or [each for each in overrides if not each.key_or_group.startswith(UNNAMED)]
    keys = [each.key_or_group for each in named if each.key_or_group in values]
    label = " ".join(f"{key}={_shown(values[key])}" for key in keys)
    return Variant(label[:200] or "defaults", tuple(keys if varied else ()), config, tree, choices)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_shown, value))}]"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _check_network_keys(composed: DictConfig, overrides: list[Override]) -> None:
    """A network may have knobs of its own, so the schema cannot tell a new one from a typo."""
    for override in overrides:
        group, _, key = override.key_or_group.partition(".")
        added = group == "network" and key.isidentifier() and key not in NetworkSpec.model_fields
        if (
            added
            and override.get_key_element().startswith("+")
            and f"network.{key}}}" not in str(composed.network)
        ):
            known = [f"network.{each}" for each in composed.network if each != key]
            raise UserError(f"No layer uses 'network.{key}'. {suggest(f'network.{key}', known)}")
