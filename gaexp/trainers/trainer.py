"""The interface of every training method.

A method is a Trainer, which holds its settings, and a Search, which holds the state of one run.
The driver advances the search a few steps at a time, and does everything else.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator
from typing_extensions import override

from gaexp import limits
from gaexp.engine import clock
from gaexp.errors import UserError
from gaexp.objectives.objective import Objective
from gaexp.settings import Amount, Defaulted, Option, Positive, PositiveCount, default_values
from gaexp.trainers.progress import UNLIMITED, Progress, StopRules
from gaexp.trainers.result import ParetoFront, State

Population = Annotated[int, Field(ge=2, le=limits.POPULATION)]
Generations = Annotated[int, Field(ge=1, le=limits.GENERATIONS)] | None
SolveOutput = bool | Literal["auto"]


class Stop(Defaulted):
    """When a run ends, apart from the trainer's limit on generations or iterations."""

    error: Amount | None
    stall: PositiveCount | None
    tolerance: Amount
    evaluations: PositiveCount | None
    seconds: Positive | None

    @classmethod
    @override
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        return default_values()["stop"]


class Init(Defaulted):
    """Where a run starts, if not from random weights."""

    weights: list[float] | None
    run: str | None
    fit: bool
    selected: bool | Literal["auto"]
    share: Annotated[float, Field(gt=0, le=1)]
    spread: Amount

    @classmethod
    @override
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        return default_values()["init"]

    @property
    def given_weights(self) -> np.ndarray | None:
        """`weights` as an array."""
        return None if self.weights is None else np.array(self.weights, float)

    @model_validator(mode="after")
    def _require_one_start(self) -> Self:
        if (self.weights is not None) + (self.run is not None) + self.fit > 1:
            raise ValueError("Set only one of init.weights, init.run and init.fit.")
        return self


@dataclass
class Context:
    """What the driver gives a search to work with."""

    objective: Objective
    rng: np.random.Generator  # the search's only source of randomness
    start: np.ndarray | None  # weights to start from
    workers: int
    rules: StopRules
    progress: Progress  # the driver replaces it as the history grows, so a search must not keep it
    seconds: float  # the time budget; infinite if there is none
    deadline: float = np.inf  # when that budget runs out, by engine.clock

    @property
    def out_of_time(self) -> Callable[[], bool] | None:
        """A check for steps that may be long, or None if there is no time budget."""
        return (lambda: clock.now() > self.deadline) if self.seconds < np.inf else None

    @property
    def counters(self) -> np.void:
        """The progress's counters, by name. Setting `stop` ends the search."""
        return self.progress.counters[0]


class Search(ABC):
    """One run of a method. Its results must not depend on how its steps are cut into calls."""

    @abstractmethod
    def advance(self, steps: int) -> int:
        """Take up to this many generations or iterations, record each, and say how many it took."""

    @abstractmethod
    def state(self) -> State:
        """The arrays that must be saved for the search to be resumed."""

    def restore(self, state: State) -> None:
        """Continue from a saved state. By default it is copied into the arrays of `state()`."""
        for name, array in self.state().items():
            array[...] = state[name]

    def finish(self) -> None:  # noqa: B027 (most searches have nothing to do)
        """Complete the history after the last step."""

    def metrics(self) -> dict[str, float]:
        """Any final metrics that only this method has."""
        return {}

    def front(self) -> ParetoFront | None:
        """The front of error against size, if the method seeks one."""
        return None

    def notes(self) -> tuple[str, ...]:
        """Sentences for the summary about what the user may want to change."""
        return ()


class Trainer(Option):
    """A training method's settings.

    A field that is named like a top-level config key, such as `population` or `mutation`, gets
    that key's value. The others come from the option's file in conf/trainer/.
    """

    group: ClassVar[str] = "trainer"
    continues_model_selection: ClassVar[bool] = False  # what init.selected=auto means for it
    prunes: ClassVar[bool] = False  # whether it drops weights, and its result has a front
    stop: Stop
    init: Init
    _given: dict[str, Any] | None = PrivateAttr(None)

    @override
    def remember(self, keys: dict[str, Any]) -> None:
        self._given = keys

    @override
    def but(self, **changes: Any) -> Self:
        # Some defaults depend on other keys, so those that were never given are filled in anew.
        return type(self)(**(dict(self) if self._given is None else self._given) | changes)

    @classmethod
    @override
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        stop = given.get("stop")
        has_budget = (dict(stop) if isinstance(stop, dict | Stop) else {}).get("evaluations")
        values = default_values("trainer", cls.option_file(), bool(has_budget))
        return values | values["trainer"] | {"kind": cls.model_fields["kind"].default}

    @abstractmethod
    def search(self, context: Context) -> Search:
        """Begin a run."""

    @abstractmethod
    def least_evaluations(self, objective: Objective) -> int:
        """What the shortest possible run costs."""

    @abstractmethod
    def memory(self, objective: Objective) -> int:
        """Roughly how many bytes a run needs, apart from the objective and the history."""

    def check(self, objective: Objective, start: np.ndarray | None) -> None:
        """Refuse now whatever would make a run on this objective fail."""
        if start is not None and len(start) != objective.size:
            raise UserError(
                f"The network has {objective.size} free weights, and init gives {len(start)}."
            )

    def unused_keys(self) -> set[str]:
        """The config keys among its fields that have no effect with these settings."""
        return set()

    @property
    def starts_from_selection(self) -> bool:
        """Whether it refines the model that model selection fitted, or trains its shape anew."""
        selected = self.init.selected
        return self.continues_model_selection if selected == "auto" else selected

    @property
    def stays_within_ranges(self) -> bool:
        """Whether starting weights must be within the objective's ranges."""
        return False

    @property
    def generation_limit(self) -> int:
        """The most generations that a run may take."""
        return UNLIMITED


class PopulationTrainer(Trainer):
    """A method that scores a whole population in each generation."""

    population: Population
    generations: Generations
    solve_output: SolveOutput

    @model_validator(mode="after")
    def _require_an_end(self) -> Self:
        stop = self.stop
        if stop.evaluations is not None and stop.evaluations < self.population:
            raise ValueError(
                f"stop.evaluations={stop.evaluations} does not cover one generation of "
                f"population={self.population}. Raise the budget."
            )
        require_an_end(self.generations, stop)
        return self

    @override
    def least_evaluations(self, objective: Objective) -> int:
        return self.population

    @override
    def check(self, objective: Objective, start: np.ndarray | None) -> None:
        super().check(objective, start)
        objective.searched_size(self.solve_output)

    @property
    @override
    def generation_limit(self) -> int:
        return self.generations or UNLIMITED

    def scorer(self, context: Context) -> Any:
        """What this run passes to `engine.scoring.score`."""
        objective = context.objective
        solve = objective.searched_size(self.solve_output) < objective.size
        return objective.scorer(self.population, context.workers, solve, context.out_of_time)


def require_an_end(limit: int | None, stop: Stop) -> None:
    """Refuse settings under which a run could go on for ever."""
    if limit is None and stop.evaluations is None and stop.seconds is None:
        raise ValueError(
            "With generations=null, nothing would end the run. Set generations, "
            "stop.evaluations or stop.seconds."
        )
