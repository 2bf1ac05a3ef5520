"""From overrides to a validated config. The command line, `run` and the estimators all use it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gaexp.config.hydra_api import Hydra, Override
from gaexp.errors import UserError, redacted, suggest
from gaexp.networks.spec import NetworkSpec
from gaexp.problems.settings import Csv, Public
from gaexp.settings import UnknownKey, flatten
from gaexp.shipped import GROUPS

if TYPE_CHECKING:
    from gaexp.config.schema import Config

GENE_GROUPS = {"encoding", "mutation", "crossover"}  # their options must suit one another


class Composed(NamedTuple):
    """A config in each of the forms that are needed of it."""

    config: "Config"
    tree: dict[str, Any]  # the resolved values, without credentials
    choices: dict[str, str]  # each group's option


class Composer:
    """Composes configs. Those that differ only in plain values share one slow call of Hydra."""

    def __init__(self, hydra: Hydra) -> None:
        self.hydra = hydra
        self._composed: dict[tuple[str, ...], DictConfig | UnknownKey] = {}

    def compose(self, overrides: Sequence[Override]) -> Composed:
        """The config under these overrides, none of which is a sweep."""
        without_plain_values = tuple(
            f"{each.prefix}{each.key}" if _is_plain(each) else each.line for each in overrides
        )
        if without_plain_values not in self._composed:
            self._composed[without_plain_values] = self._call_hydra(overrides)
        if isinstance(config := self._composed[without_plain_values], UnknownKey):
            raise config
        for place, each in enumerate(overrides):
            if _is_plain(each) and not any(_removes(later, each) for later in overrides[place:]):
                OmegaConf.update(config, each.key, each.value, merge=False)

        from gaexp.config.schema import validate  # it imports Numba, which a typo need not wait for

        tree = _resolved(config)
        validated = validate(tree, [*flatten(tree), *GROUPS])
        _check_network_keys(config, overrides)
        tree["tracking"]["uri"] = validated.tracking.uri and redacted(validated.tracking.uri)
        chosen = config.hydra.runtime.choices
        return Composed(
            validated, tree, {group: chosen[group] for group in GROUPS if chosen.get(group)}
        )

    def _call_hydra(self, overrides: Sequence[Override]) -> DictConfig | UnknownKey:
        groups = [each for each in overrides if each.is_group]
        implied = self._implied(groups)
        try:
            return self.hydra.compose_job([*(each.line for each in overrides), *implied])
        except UnknownKey as error:
            config = self.hydra.compose_job([*(each.line for each in groups), *implied])
            return UnknownKey(error.key, _no_such_key(config, error.key))

    def _implied(self, groups: list[Override]) -> list[str]:
        """The options that the chosen ones need, such as mutation=bit_flip for encoding=gray."""
        if not (named := {each.key for each in groups} & GENE_GROUPS):
            return []
        from gaexp.genetics.compatibility import implied_options

        config = self.hydra.compose_job([each.line for each in groups])
        options = {
            group: _resolved(config, group)[group] for group in GENE_GROUPS if group in config
        }
        return [f"{group}={name}" for group, name in implied_options(options, named).items()]


def _is_plain(override: Override) -> bool:
    """Whether it only replaces one value, and can so be applied again to a composed config."""
    if override.is_group or override.prefix == "~" or override.key.startswith("hydra"):
        return False
    if isinstance(override.value, list):  # such as network.hidden=[6,3]
        return not override.prefix and all(isinstance(each, int) for each in override.value)
    return not isinstance(override.value, dict)


def _removes(override: Override, other: Override) -> bool:
    return override.prefix == "~" and f"{other.key}.".startswith(f"{override.key}.")


def _resolved(config: DictConfig, *only: str) -> dict[str, Any]:
    """The config as plain data, without the parts that only serve to compose it."""
    keys = only or [str(key) for key in config if key not in ("hydra", "suggested")]
    try:
        return {
            key: OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
            if OmegaConf.is_config(value := config[key])
            else value
            for key in keys
        }
    except OmegaConfBaseException as error:
        raise UserError(
            f"Cannot resolve '{error.full_key}': {str(error).splitlines()[0]}."
        ) from None


def _no_such_key(config: Any, key: str) -> str:
    """The message for a key that this config lacks, with the likeliest cure."""
    group, tree = key.partition(".")[0], cast(dict, OmegaConf.to_container(config))
    known = [each for each in flatten(tree) if each.startswith("hydra.") == (group == "hydra")]
    if group not in GROUPS:
        return f"There is no key '{key}'. {suggest(key, [*known, *GROUPS])}"
    if group == "problem" and (message := _key_of_other_problems(key, config.problem.get("kind"))):
        return message
    siblings = [each for each in known if each.startswith(f"{group}.")]
    option = config.hydra.runtime.choices.get(group)
    return f"{group}={option} has no key '{key}'. {suggest(key, siblings, likeness=0.8)}"


def _key_of_other_problems(key: str, kind: str | None) -> str | None:
    """The message for a `problem` key that tables have, and this kind of problem lacks."""
    name = key.removeprefix("problem.")
    if name in ("folds", "fold"):
        if kind in ("public", "csv"):
            return f"This problem's file does not list '{key}'. Write +{key} to add it."
        return (
            f"'{key}' is for problem=csv and the public data sets, such as problem=iris. This "
            "problem sets its own test, so leave the key out."
        )
    if name in Csv.model_fields and not (kind == "public" and name in Public.model_fields):
        return f"'{key}' is for your own table. Add problem=csv."
    return None


def _check_network_keys(config: DictConfig, overrides: Sequence[Override]) -> None:
    """A network may have keys of its own, so the schema cannot tell a new one from a typo."""
    for override in overrides:
        group, _, key = override.key.partition(".")
        is_new = group == "network" and key.isidentifier() and key not in NetworkSpec.model_fields
        if is_new and "+" in override.prefix and f"network.{key}}}" not in str(config.network):
            known = [f"network.{each}" for each in config.network if each != key]
            message = f"No layer uses 'network.{key}'. {suggest(override.key, known)}"
            raise UnknownKey(override.key, message)
