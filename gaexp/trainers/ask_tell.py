"""Training with any optimiser that has `ask` and `tell`, such as a user's plug-in."""

import inspect
import zlib
from array import array
from collections.abc import Callable
from typing import Any, Literal, Protocol, Self

import numpy as np
from pydantic import model_validator
from typing_extensions import override

from gaexp import plugins
from gaexp.engine.scoring import OBJECTIVE, score
from gaexp.errors import UserError
from gaexp.objectives.objective import Objective
from gaexp.settings import Plugin
from gaexp.trainers.progress import record_generation
from gaexp.trainers.result import State, StopReason
from gaexp.trainers.trainer import Context, PopulationTrainer, Search


class Optimiser(Protocol):
    """What an optimiser must offer. If it also has `converged()`, a true value ends the run."""

    def ask(self) -> Any:
        """The weights to score next, as individuals × size."""

    def tell(self, weights: np.ndarray, errors: np.ndarray) -> None:
        """Take the errors of those weights. Lower is better, and an error may be infinite."""


class AskTellSearch(Search):
    """Scores what an optimiser asks for.

    Its state is the errors that the optimiser was told. To resume, a new optimiser is told them
    again, so no optimiser has to save anything and nothing is pickled.
    """

    def __init__(
        self, trainer: PopulationTrainer, context: Context, optimiser: Optimiser, name: str
    ) -> None:
        self.context, self.optimiser, self.name = context, optimiser, name
        self.scorer = trainer.scorer(context)
        self.ranges = context.objective.ranges[
            : context.objective.searched_size(trainer.solve_output)
        ]
        self.told = array("d")
        self.checksum = 0  # of all the weights that were scored, to check the replay by

    @override
    def advance(self, steps: int) -> int:
        context, counters = self.context, self.context.counters
        for step in range(1, steps + 1):
            asked = self._ask()
            if counters["evaluations"] + len(asked) > context.rules.evaluations:
                if not counters["points"]:
                    raise UserError(
                        f"stop.evaluations does not cover the {len(asked)} individuals that "
                        f"'{self.name}' first asks for. Raise the budget."
                    )
                counters["stop"] = StopReason.EVALUATION_BUDGET
                return step
            weights, scores = (
                np.zeros((len(asked), context.objective.size)),
                np.empty((3, len(asked))),
            )
            weights[:, : len(self.ranges)] = asked
            score(self.scorer, weights, np.arange(len(asked)), scores)
            self._tell(asked, scores[OBJECTIVE].copy())
            sums = np.empty((2, len(self.ranges)))
            # The next generation may be of any size, so only one evaluation is sure to be needed.
            record_generation(
                context.progress, context.rules, weights, scores, self.ranges, sums, 1
            )
            if not counters["stop"] and getattr(self.optimiser, "converged", lambda: False)():
                counters["stop"] = StopReason.CONVERGED
            if counters["stop"]:
                return step
        return steps

    def _ask(self) -> np.ndarray:
        asked, size = self.optimiser.ask(), len(self.ranges)
        try:
            weights = np.array(asked, float, order="C")
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape[1:] != (size,) or not len(weights):
            found = (
                f"the shape {weights.shape}" if weights.ndim and weights.size else repr(asked)[:60]
            )
            raise UserError(
                f"The ask() of '{self.name}' must return an array with a row of {size} numbers "
                f"for each individual, and it returned {found}."
            )
        return weights

    def _tell(self, weights: np.ndarray, errors: np.ndarray) -> None:
        self.told.frombytes(errors.tobytes())
        self.checksum = zlib.crc32(weights.tobytes(), self.checksum)
        self.optimiser.tell(weights, errors)

    @override
    def state(self) -> State:
        return {"told": np.array(self.told), "checksum": np.array(self.checksum)}

    @override
    def restore(self, state: State) -> None:
        told = state["told"].ravel()
        while (first := len(self.told)) < len(told):
            asked = self._ask()
            if first + len(asked) > len(told):
                break
            self._tell(asked, told[first : first + len(asked)].copy())
            getattr(self.optimiser, "converged", lambda: False)()  # in case it changes the state
        if len(self.told) < len(told) or state.get("checksum", self.checksum) != self.checksum:
            raise UserError(
                f"'{self.name}' asked for other weights than before the run was cut, so it cannot "
                "be resumed. Draw every random number from `rng`, or seed a library from it. "
                "Without resume=true, the run starts again."
            )


class AskTell(PopulationTrainer):
    """A user's optimiser as a trainer: `AskTell(optimiser=Mine, population=30, key=value)`.

    The class is made as `Mine(size=..., population=..., rng=..., **keys)`. It also gets
    `start`, `ranges` and `error_scale`, if it has parameters of those names.
    """

    kind: Literal["own"] = "own"
    optimiser: Plugin

    @classmethod
    @override
    def option_file(cls) -> str:
        return "ga"  # it has no keys of its own either

    @model_validator(mode="before")
    @classmethod
    def _gather_keys(cls, given: Any) -> Any:
        """Every key that is not one of this class's goes to the optimiser."""
        if not isinstance(given, dict):
            return given
        ours = {key: value for key, value in given.items() if key in cls.model_fields}
        theirs = {key: value for key, value in given.items() if key not in cls.model_fields}
        if (code := ours.get("optimiser")) is None:
            raise ValueError("Name your class, as in AskTell(optimiser=YourClass).")
        return ours | {"optimiser": Plugin.of(code, **theirs)} if callable(code) else given

    @model_validator(mode="after")
    def _refuse_reserved_keys(self) -> Self:
        plugin = self.optimiser
        keys = {*(plugin.model_extra or ()), *(["genes"] if plugin.genes else [])}
        for key in keys & {"size", "population", "rng", "genes"}:
            raise ValueError(
                f"'{plugin.import_path}' cannot have a key '{key}' of its own. gaexp passes it "
                "size, rng and the top-level population. Remove the key, or rename it."
            )
        return self

    @override
    def search(self, context: Context) -> Search:
        plugin = self.optimiser
        arguments = self._arguments(context.objective, context.rng, context.start)
        made = plugins.guarded(plugins.code_of(plugin), plugin)(**arguments)
        return AskTellSearch(self, context, _Guarded(made, plugin), plugin.import_path)

    def _arguments(
        self, objective: Objective, rng: Any, start: np.ndarray | None
    ) -> dict[str, Any]:
        size = objective.searched_size(self.solve_output)
        offered = {
            "start": None if start is None else start[:size].copy(),
            "ranges": objective.ranges[:size].copy(),
            "error_scale": objective.error_of_range,
        }
        asked = {name: offered[name] for name in offered.keys() & self._signature().parameters}
        required = {"size": size, "population": self.population, "rng": rng}
        return asked | (self.optimiser.model_extra or {}) | required

    def _signature(self) -> inspect.Signature:
        return inspect.signature(plugins.code_of(self.optimiser))

    @override
    def check(self, objective: Objective, start: np.ndarray | None) -> None:
        super().check(objective, start)
        code, name = plugins.code_of(self.optimiser), self.optimiser.import_path
        if not all(callable(getattr(code, method, None)) for method in ("ask", "tell")):
            raise UserError(f"'{name}' must be a class with ask() and tell(weights, errors).")
        try:
            self._signature().bind(**self._arguments(objective, None, start))
        except TypeError as error:
            raise UserError(
                f"Cannot make '{name}': {error}. Its constructor must take size, population, rng "
                "and the keys of its config file."
            ) from None
        if start is not None and "start" not in self._signature().parameters:
            raise UserError(
                f"'{name}' cannot start from given weights. Give its constructor a parameter "
                "`start`, or leave the init keys unset."
            )

    @override
    def memory(self, objective: Objective) -> int:
        return 8 * 4 * self.population * objective.size


class _Guarded:
    """A user's optimiser, whose exceptions become messages."""

    def __init__(self, optimiser: Any, plugin: Plugin) -> None:
        self.ask: Callable = plugins.guarded(optimiser.ask, plugin)
        self.tell: Callable = plugins.guarded(optimiser.tell, plugin)
        self.converged = plugins.guarded(getattr(optimiser, "converged", lambda: False), plugin)
