"""The keys of the options of the `problem` group that have no table. Their files explain them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gaexp import limits
from gaexp.settings import Count, Number, Plain, Plugin, PositiveCount, as_option

Episodes = Annotated[int, Field(ge=1, le=100_000)]
Width = Annotated[int, Field(ge=1, le=limits.WEIGHTS)]


class TaskSettings(Plain):
    """The keys of every problem without a table."""

    split_seed: Count


class Control(TaskSettings):
    """The keys of the control tasks that gaexp simulates."""

    name: Literal["cartpole", "pendulum", "acrobot"]
    episodes: Episodes
    test_episodes: Episodes
    target_reward: Number | None


class DoublePole(TaskSettings):
    """The keys of problem=double_pole."""

    start_angle: Annotated[float, Field(gt=0, lt=36)]
    test_episodes: Episodes
    target_reward: Number | None


class Gym(TaskSettings):
    """The keys of problem=gym."""

    env: str | None
    options: dict[str, Any]
    steps: PositiveCount | None
    episodes: Episodes
    test_episodes: Episodes
    threshold: Number | None
    target_reward: Number | Literal["auto"] | None


def _as_function(given: Any) -> Any:
    if isinstance(given, str):
        raise ValueError(f"Name the function as problem.function._target_={given}.")
    if given in (None, {"_target_": None}):
        raise ValueError(
            "problem=fitness needs your function, and the size of its network. Add "
            "problem.function._target_=MODULE.FUNCTION problem.inputs=N problem.outputs=N."
        )
    return as_option(given)


class Fitness(TaskSettings):
    """The keys of problem=fitness."""

    function: Annotated[Plugin, BeforeValidator(_as_function)]
    inputs: Width | Annotated[list[str], Field(min_length=1)]
    outputs: Width | Annotated[list[str], Field(min_length=1)]
    target_reward: Number | None


TASKS: dict[str, type[TaskSettings]] = {
    "control": Control,
    "double_pole": DoublePole,
    "gym": Gym,
    "fitness": Fitness,
}
