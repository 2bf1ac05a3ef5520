"""From the `problem` part of a config to a Task."""

from collections.abc import Callable
from typing import Any

from gaexp.tasks.gym import gym
from gaexp.tasks.own_fitness import own_fitness
from gaexp.tasks.settings import TaskSettings
from gaexp.tasks.simulated import control, double_pole
from gaexp.tasks.task import Task

_LOADERS: dict[str, Callable[[Any], Task]] = {
    "control": control,
    "double_pole": double_pole,
    "gym": gym,
    "fitness": own_fitness,
}


def load(settings: TaskSettings) -> Task:
    """The task that the validated settings describe."""
    return _LOADERS[settings.kind](settings)
