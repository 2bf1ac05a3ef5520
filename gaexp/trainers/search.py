"""One search in progress. All of its state is arrays and one generator, so it can be resumed."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gaexp.engine import clock
from gaexp.objectives.task import Task
from gaexp.settings import Settings
from gaexp.trainers import logbook
from gaexp.trainers.logbook import Rules, new_logbook

SLICE_SECONDS = 0.05
NEVER = 2**62
Saved = dict[str, np.ndarray]


class Search:
    def __init__(
        self,
        task: Task,
        settings: Settings,
        rng: np.random.Generator,
        workers: int = 1,
        start: np.ndarray | None = None,
    ) -> None:
        self.task, self.settings, self.rng, self.workers, self.start = (
            task,
            settings,
            rng,
            workers,
            start,
        )
        self.log = new_logbook(0, task.network.free_count)
        self.tally = self.log.tally[0]
        self.arrays: Saved = {}

    def keep(self, name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
        """An array that is saved with the search: made now, unless it was restored."""
        if name not in self.arrays:
            self.arrays[name] = make()
        return self.arrays[name]

    def make_room(self, points: int) -> None:
        used = self.tally["points"]
        if used + points > len(self.log.history):
            history = np.empty((2 * used + points, self.log.history.shape[1]))
            history[:used] = self.history
            self.log = self.log._replace(history=history)

    @property
    def history(self) -> np.ndarray:
        return self.log.history[: self.tally["points"]]

    def rules(self, share: float = 1.0) -> Rules:
        """The stops, for a phase that may use this share of the evaluations."""
        stop = self.settings.stop
        return Rules(
            target=-1.0 if stop.error is None else float(stop.error),
            points=self.settings.generations,
            stall=stop.stall or NEVER,
            tolerance=float(stop.tolerance),
            evaluations=int(share * stop.evaluations) if stop.evaluations else NEVER,
            error_of_range=self.task.error_of_range,
        )

    def slices(self, advance: Callable[[int], Any], share: float = 1.0) -> Iterator[None]:
        """Call `advance(steps)` until the search stops, pausing often. Results never depend on
        where the pauses fall."""
        budget = (self.settings.stop.seconds or np.inf) * share
        steps = 1
        while not self.tally["stop"]:
            began = clock.now()
            advance(steps)
            taken = clock.now() - began
            self.tally["seconds"] += taken
            left = budget - self.tally["seconds"]
            if left <= 0 and not self.tally["stop"]:
                self.tally["stop"] = logbook.TIME
            steps = max(
                1, min(int(steps * min(SLICE_SECONDS, left) / (taken + 1e-6)), 64 * steps, 5000)
            )
            yield

    def save(self) -> Saved:
        state = json.dumps(self.rng.bit_generator.state, default=np.ndarray.tolist)
        arrays = self.arrays | self.log._asdict()
        copies = {name: array.copy() for name, array in arrays.items() if name != "history"}
        return copies | {"history": self.history, "rng": np.array(state)}

    def restore(self, saved: Saved) -> None:
        self.arrays = {name: array.copy() for name, array in saved.items()}
        self.rng.bit_generator.state = json.loads(self.arrays.pop("rng").item())
        self.log = logbook.Logbook(*(self.arrays.pop(name) for name in self.log._fields))
        self.tally = self.log.tally[0]


def generator(*seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(seed))
