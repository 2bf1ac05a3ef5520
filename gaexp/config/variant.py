"""One point of a sweep: a config that is run once for each of its seeds."""

import hashlib
import inspect
import json
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gaexp.config.composing import flatten
from gaexp.config.overrides import escaped
from gaexp.config.schema import Config
from gaexp.errors import UserError
from gaexp.problems import catalogue
from gaexp.problems.problem import Problem
from gaexp.settings import Plugin, Settings
from gaexp.tracking.models import open_model
from gaexp.training import Setup

LONGEST_PARAM = 6000  # MLflow's limit; the config artifact holds every value whole


@dataclass(frozen=True, eq=False)
class Variant:
    label: str
    varied: tuple[str, ...]  # the keys that differ between the sweep's variants
    config: Config
    tree: dict[str, Any]  # the resolved config, without credentials
    choices: dict[str, str]  # each group's option
    # The problems loaded so far, with their digests. A sweep's variants share them.
    loaded: dict[str, tuple[Problem, str]] = field(default_factory=dict, repr=False)

    def _load(self) -> tuple[Problem, str]:
        if (key := repr(self.config.problem)) not in self.loaded:
            problem = catalogue.load(self.config.problem)
            self.loaded[key] = problem, problem.digest()[:24]
        return self.loaded[key]

    @property
    def problem(self) -> Problem:
        return self._load()[0]

    @property
    def data_digest(self) -> str:
        return self._load()[1]

    @cached_property
    def settings(self) -> Settings:
        return _with_start(self, self.problem)

    def setup(self) -> Setup:
        """Everything needed to train this variant. Its seeds can share one."""
        return Setup(self.problem, self.settings)

    @cached_property
    def memory(self) -> int:
        return self.setup().memory

    @cached_property
    def digest(self) -> str:
        """Equal for two variants only if the same seed gives both the same result."""
        settings = self.settings.model_dump(
            include=set(Settings.model_fields), exclude={"init": {"run"}}, warnings=False
        )
        content = json.dumps(
            [self.data_digest, settings, list(_own_sources(self.settings))], sort_keys=True
        )
        return hashlib.sha256(content.encode()).hexdigest()[:24]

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


def checked(variants: list[Variant]) -> list[Variant]:
    """Load each variant's data, and refuse now whatever would fail later."""
    for variant in variants:
        try:
            variant.setup().check()
        except UserError as error:
            raise UserError(
                f"{variant.label}: {error}" if len(variants) > 1 else str(error)
            ) from None
    return variants


def _with_start(variant: Variant, problem: Problem) -> Settings:
    config = variant.config
    if config.init.run is None:
        return config
    # Only its weights are used, so none of its code is imported.
    model = open_model(config.init.run, config.tracking.uri, allow_code=True, as_start=True)
    task = Setup(problem, config).task
    same_wiring = np.array_equal(model.network.table, task.network.table, equal_nan=True)
    if not same_wiring or model.scaling != task.scaling:
        raise UserError(
            f"init.run={config.init.run} has another network or other training rows. Use the "
            "problem and network settings of that run."
        )
    return config.but(init=config.init.but(weights=model.weights.tolist(), run=None))


def _own_sources(value: Any) -> Iterator[str]:
    """Edits to a user's own operator count as a changed config."""
    if isinstance(value, Plugin):
        source = getattr(
            inspect.getmodule(pkgutil.resolve_name(value.import_path)), "__file__", None
        )
        yield hashlib.sha256(Path(source).read_bytes()).hexdigest() if source else ""
    elif isinstance(value, list) or hasattr(type(value), "model_fields"):
        for each in value if isinstance(value, list) else dict(value).values():
            yield from _own_sources(each)
