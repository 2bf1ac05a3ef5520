"""Tasks whose rewards come from Python code."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaexp.tasks.callables import Networks, OneNetwork
from gaexp.tasks.task import Episode, Split, Task

Judge = Callable[[Networks, Split], np.ndarray]  # gives each network's reward


@dataclass(frozen=True, eq=False, kw_only=True)
class ScriptedTask(Task, ABC):
    """A task that Python code judges. It can be sent to another process."""

    import_paths: tuple[str, ...]  # of the user's code
    takes_whole_population: bool = False  # if not, the individuals can be judged in any portions

    @abstractmethod
    def judge(self) -> Judge:
        """Load the code. Each thread and each process needs a judge of its own."""

    def episode(self, network: OneNetwork) -> Episode | None:
        """The network's first test episode, if the task has episodes."""
        return None
