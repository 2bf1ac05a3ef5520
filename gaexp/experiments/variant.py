"""One point of a sweep: a config that is run once for each of its seeds."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import yaml

from gaexp.experiments.composing import flatten
from gaexp.experiments.overrides import escaped
from gaexp.experiments.schema import Config

LONGEST_PARAM = 6000  # MLflow's limit; the config artifact holds every value whole


@dataclass(frozen=True, eq=False)
class Variant:
    label: str
    varied: tuple[str, ...]  # the keys that differ between the sweep's variants
    config: Config
    tree: dict[str, Any]  # the resolved config, without credentials
    choices: dict[str, str]  # each group's option

    @property
    def seeds(self) -> range:
        return range(self.config.seed, self.config.seed + self.config.repeats)

    @cached_property
    def _seedless(self) -> dict[str, Any]:
        return {key: value for key, value in self.tree.items() if key != "seed"}

    @cached_property
    def params(self) -> dict[str, str]:
        """All but the seed."""
        values = flatten(self._seedless) | self.choices
        texts = {
            key: json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
            for key, value in values.items()
        }
        return {key: text[:LONGEST_PARAM] for key, text in texts.items()}

    @cached_property
    def _yaml(self) -> str:
        return yaml.safe_dump(escaped(self._seedless), sort_keys=False, allow_unicode=True)

    def yaml(self, seed: int) -> str:
        return f"seed: {seed}\n{self._yaml}"
