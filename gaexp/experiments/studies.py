"""Variants made ready to run: their data loaded, and everything checked that can be."""

import hashlib
import inspect
import json
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gaexp.errors import UserError
from gaexp.experiments.models import open_model
from gaexp.experiments.variant import Variant
from gaexp.problems import catalogue
from gaexp.problems.problem import Problem
from gaexp.settings import Own, Settings
from gaexp.training import Plan


@dataclass(frozen=True, eq=False)
class Study:
    variant: Variant
    problem: Problem
    data_digest: str
    settings: Settings
    memory: int

    @cached_property
    def digest(self) -> str:
        """Equal for two studies only if the same seed gives both the same result."""
        settings = self.settings.model_dump(
            include=set(Settings.model_fields), exclude={"init": {"run"}}, warnings=False
        )
        content = json.dumps(
            [self.data_digest, settings, list(_own_sources(self.settings))], sort_keys=True
        )
        return hashlib.sha256(content.encode()).hexdigest()[:24]


def prepare(variants: list[Variant]) -> list[Study]:
    loaded: dict[str, tuple[Problem, str]] = {}
    studies = []
    for variant in variants:
        try:
            if (key := repr(variant.config.problem)) not in loaded:
                problem = catalogue.load(variant.config.problem)
                loaded[key] = problem, problem.digest()[:24]
            problem, digest = loaded[key]
            plan = Plan(problem, _with_start(variant, problem))
            plan.check()
        except UserError as error:
            raise UserError(
                f"{variant.label}: {error}" if len(variants) > 1 else str(error)
            ) from None
        studies.append(Study(variant, problem, digest, plan.settings, plan.memory))
    return studies


def _with_start(variant: Variant, problem: Problem) -> Settings:
    config = variant.config
    if config.init.run is None:
        return config
    # Only its weights are used, so none of its code is imported.
    model = open_model(config.init.run, config.tracking.uri, allow_code=True)
    task = Plan(problem, config).task
    same_wiring = np.array_equal(model.network.table, task.network.table, equal_nan=True)
    if not same_wiring or model.scaling != task.scaling:
        raise UserError(
            f"init.run={config.init.run} has another network or other training rows. Use the "
            "problem and network settings of that run."
        )
    return config.but(init=config.init.but(weights=model.weights.tolist(), run=None))


def _own_sources(value: Any) -> Iterator[str]:
    """Edits to a user's own operator count as a changed config."""
    if isinstance(value, Own):
        source = getattr(
            inspect.getmodule(pkgutil.resolve_name(value.import_path)), "__file__", None
        )
        yield hashlib.sha256(Path(source).read_bytes()).hexdigest() if source else ""
    elif isinstance(value, list) or hasattr(type(value), "model_fields"):
        for each in value if isinstance(value, list) else dict(value).values():
            yield from _own_sources(each)
