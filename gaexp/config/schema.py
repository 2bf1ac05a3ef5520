"""A whole config as typed settings: the problem, how it is trained, the seeds and where runs go."""

from typing import Annotated, Any, overload

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from gaexp import limits
from gaexp.genetics.crossover import AnyCrossover
from gaexp.genetics.encoding import AnyEncoding
from gaexp.genetics.migration import Islands
from gaexp.genetics.mutation import AnyMutation
from gaexp.genetics.selection import AnySelection
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.penalties import AnyPenalty
from gaexp.problems.problem import Problem
from gaexp.problems.settings import PROBLEMS
from gaexp.settings import (
    Amount,
    Count,
    Loss,
    PositiveCount,
    Precision,
    Section,
    explain,
    kind_of,
    one_of,
    with_whole_numbers,
)
from gaexp.tasks.settings import TASKS
from gaexp.tasks.task import Task
from gaexp.trainers.ask_tell import AskTell
from gaexp.trainers.catalogue import TRAINERS
from gaexp.trainers.trainer import Generations, Init, Population, SolveOutput, Stop
from gaexp.training import AnySetup, Setup, TaskSetup
from gaexp.units import UNIT_KINDS

# The top-level keys that are handed to each trainer that has a field of their name.
TRAINER_KEYS = frozenset(key for each in TRAINERS.values() for key in each.model_fields) - {"kind"}


class Tracking(Section):
    """Where runs are logged."""

    uri: str | None
    experiment: Annotated[str, Field(min_length=1, max_length=200)]
    sweep: Annotated[str, Field(pattern=r"^[\w.-]{1,100}$")] | None


class Config(Section):
    """The keys of conf/config.yaml, with each group's option as its settings class."""

    population: Population
    generations: Generations
    elitism: Count
    islands: Islands = Field(default_factory=Islands)  # configs of release 0.1.0 have none
    precision: Precision
    loss: Loss
    solve_output: SolveOutput
    ridge: Amount
    stop: Stop
    init: Init
    network: NetworkSpec
    encoding: AnyEncoding
    selection: AnySelection
    crossover: AnyCrossover
    mutation: AnyMutation
    penalty: AnyPenalty
    problem: Annotated[Any, one_of(**PROBLEMS, **TASKS)]
    seed: Count
    repeats: Annotated[int, Field(ge=1, le=limits.RUNS)]
    workers: PositiveCount | None
    resume: bool
    skip_unsuitable: bool = False
    tracking: Tracking
    trainer: Annotated[Any, one_of(*TRAINERS.values())]  # last, as it takes from the keys above

    @field_validator("trainer", mode="before")
    @classmethod
    def _hand_down_keys(cls, section: Any, info: ValidationInfo) -> Any:
        trainer = TRAINERS.get(kind_of(section) or "")
        if not (trainer and isinstance(section, dict)):
            return section
        shared = {key: info.data[key] for key in trainer.model_fields if key in info.data}
        if trainer is AskTell:
            return shared | {"kind": "own", "optimiser": section}
        for key in shared.keys() & section.keys():
            raise ValueError(f"'{key}' is a top-level key. Set it there, and not under `trainer`.")
        return shared | section

    @overload
    def setup(self, problem: Problem) -> Setup: ...
    @overload
    def setup(self, problem: Task) -> TaskSetup: ...
    def setup(self, problem: Problem | Task) -> AnySetup:
        """The training that this config describes, once its problem has been loaded."""
        settings = self.network, self.trainer, self.loss, self.penalty, self.precision
        if isinstance(problem, Task):
            return TaskSetup(problem, *settings, self.workers or limits.cores())
        return Setup(problem, *settings, self.ridge)

    def uses(self, key: str) -> bool:
        """Whether a key can have any effect. Those of the GA have none on trainer=bp, say."""
        root = key.partition(".")[0]
        if root == "ridge" and self.init.fit:
            return True
        if key in ("network.exponent_range", "network.powers"):
            layers = self.network.layers
            has_products = any(UNIT_KINDS[each.kind].combines_by == "product" for each in layers)
            return has_products or self.network.standard_logs
        has_field = root in type(self.trainer).model_fields or root not in TRAINER_KEYS
        return has_field and key not in self.trainer.unused_keys()


def validate(tree: dict[str, Any], known_keys: list[str]) -> Config:
    """The Config for these resolved values. `known_keys` are offered in place of a wrong one."""
    try:
        return with_whole_numbers(Config.model_validate, tree)
    except ValidationError as error:
        raise explain(error, tree, known_keys) from None
