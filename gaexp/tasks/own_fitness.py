"""A user's function that is handed a network, or a population of them, and returns a score."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from typing_extensions import override

from gaexp import plugins
from gaexp.errors import UserError
from gaexp.settings import Plugin
from gaexp.tables.description import Column
from gaexp.tasks.callables import Networks
from gaexp.tasks.scripted import Judge, ScriptedTask
from gaexp.tasks.settings import Fitness
from gaexp.tasks.task import Split, generator, numbered


@dataclass(frozen=True, eq=False, kw_only=True)
class FitnessTask(ScriptedTask):
    """A user's fitness function. If it takes `rng`, the test gives it other random numbers."""

    function: Plugin
    split_seed: int

    @override
    def judge(self) -> Judge:
        function = plugins.load(self.function)

        def call(argument: Any, split: Split, count: int) -> np.ndarray:
            # Every call draws the same numbers, so that luck does not decide who survives.
            keys = {"rng": generator(self.split_seed, split)} if "test" in self.splits else {}
            return self._checked(function(argument, **keys), count)

        def judge(networks: Networks, split: Split) -> np.ndarray:
            with np.errstate(all="ignore"):  # random networks overflow as a matter of course
                if self.takes_whole_population:
                    return call(networks, split, len(networks))
                return np.concatenate([call(each, split, 1) for each in networks])

        return judge

    def _checked(self, returned: Any, count: int) -> np.ndarray:
        try:
            scores = np.asarray(returned)
        except ValueError:
            scores = np.empty(0)
        if scores.dtype.kind not in "biuf" or scores.size != count:
            wanted = f"one number for each of the {count} networks" if count > 1 else "one number"
            found = f"the shape {scores.shape}" if scores.size > 1 else repr(returned)[:60]
            raise UserError(
                f"'{self.function.import_path}' must return {wanted}, and it returned {found}. "
                "A higher number is better."
            )
        return scores.astype(float).ravel()


def own_fitness(settings: Fitness) -> FitnessTask:
    """The task of the function that the settings name."""
    function, name = settings.function, settings.function.import_path
    signature = inspect.signature(plugins.load(function))
    random = {"rng": None} if "rng" in signature.parameters else {}
    try:
        signature.bind(None, **random)
    except TypeError as error:
        raise UserError(
            f"Cannot call '{name}': {error}. It must take `network` or `population`, and may take "
            "`rng`. Give any other parameter a value, as in +problem.function.NAME=VALUE."
        ) from None
    inputs, outputs = _columns(settings.inputs, "x"), _columns(settings.outputs, "y")
    if len({*inputs, *outputs}) < len(inputs) + len(outputs):
        raise UserError("problem.inputs and problem.outputs have a name twice. Rename one.")
    first = next(iter(signature.parameters))
    if first.startswith(("pop", "nets", "networks")) and first != "population":
        raise UserError(
            f"'{name}' takes `{first}`. Name that parameter `population` to be handed all the "
            "networks at once, or `network` to be handed one."
        )
    code = [] if function.code else plugins.refresh(function)
    return FitnessTask(
        name=name,
        inputs=inputs,
        targets=outputs,
        centers=np.zeros(len(inputs)),
        spreads=np.ones(len(inputs)),
        bounds=np.tile([-np.inf, np.inf], (len(outputs), 1)),
        target_reward=settings.target_reward,
        threshold=settings.target_reward,
        judged_on="train",
        splits=("train", "test") if random else ("train",),
        identity=repr((settings.model_dump(), code)),
        import_paths=(name,),
        takes_whole_population=first == "population",
        function=function,
        split_seed=settings.split_seed,
    )


def _columns(given: int | list[str], name: str) -> tuple[Column, ...]:
    return numbered(name, given) if isinstance(given, int) else tuple(map(Column, given))
