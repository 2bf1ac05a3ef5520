"""The control tasks with compiled physics: what a policy sees and does, and where it starts."""

from dataclasses import dataclass
from math import pi, radians
from typing import NamedTuple

import numpy as np

from gaexp.tables.description import Column
from gaexp.tasks.settings import Control, DoublePole
from gaexp.tasks.task import Split, Task, generator


@dataclass(frozen=True, eq=False, kw_only=True)
class SimulatedTask(Task):
    """A task in the simulator of its name, in engine/simulators.py."""

    starts: dict[Split, np.ndarray]  # episodes × state variables
    steps: int  # the most in an episode


class _Rules(NamedTuple):
    observations: dict[str, float]  # each with the size that it is divided by
    action: Column
    bounds: tuple[float, float]
    steps: int
    threshold: float
    start_within: tuple[float, ...] = ()  # each state variable is drawn uniformly within ± this


_RULES = {
    "cartpole": _Rules(
        {"position": 2.4, "velocity": 2, "angle": 0.2, "angular_velocity": 2},
        Column("action", ("0", "1")),
        bounds=(0, 1),
        steps=500,
        threshold=475,
        start_within=(0.05,) * 4,
    ),
    "pendulum": _Rules(
        {"cos_angle": 1, "sin_angle": 1, "angular_velocity": 4},
        Column("torque"),
        bounds=(-2, 2),
        steps=200,
        threshold=-200,  # Gymnasium has none. To reach it, a policy must always swing up
        start_within=(pi, 1),
    ),
    "acrobot": _Rules(
        dict.fromkeys(("cos_shoulder", "sin_shoulder", "cos_elbow", "sin_elbow"), 1)
        | {"shoulder_velocity": 3, "elbow_velocity": 6},
        Column("action", ("0", "1", "2")),
        bounds=(0, 1),
        steps=500,
        threshold=-100,
        start_within=(0.1,) * 4,
    ),
    "double_pole": _Rules(
        {"position": 4.8, "velocity": 2}
        | {"long_angle": 0.52, "long_velocity": 2, "short_angle": 0.52, "short_velocity": 2},
        Column("force"),
        bounds=(-10, 10),
        steps=100_000,
        threshold=100_000,
    ),
}


def control(settings: Control) -> SimulatedTask:
    """One of Gymnasium's tasks, with start states drawn as it draws them."""
    within = np.array(_RULES[settings.name].start_within)

    def draw(split: Split, count: int) -> np.ndarray:
        return generator(settings.split_seed, split).uniform(-within, within, (count, len(within)))

    train, test = draw("train", settings.episodes), draw("test", settings.test_episodes)
    return _task(settings.name, settings, {"train": train, "test": test}, judged_on="test")


def double_pole(settings: DoublePole) -> SimulatedTask:
    """As in the literature, one start is trained on and judged. The test has other tilts."""
    train, test = np.zeros((1, 6)), np.zeros((settings.test_episodes, 6))
    train[0, 2] = tilt = radians(settings.start_angle)
    test[:, 2] = generator(settings.split_seed, "test").uniform(-tilt, tilt, len(test))
    return _task("double_pole", settings, {"train": train, "test": test}, judged_on="train")


def _task(
    name: str, settings: Control | DoublePole, starts: dict[Split, np.ndarray], judged_on: Split
) -> SimulatedTask:
    rules = _RULES[name]
    return SimulatedTask(
        name=name,
        inputs=tuple(map(Column, rules.observations)),
        targets=(rules.action,),
        centers=np.zeros(len(rules.observations)),
        spreads=np.array(list(rules.observations.values()), float),
        bounds=np.array([rules.bounds], float),
        target_reward=settings.target_reward,
        threshold=rules.threshold,
        judged_on=judged_on,
        identity=settings.model_dump_json(),
        starts=starts,
        steps=rules.steps,
    )
