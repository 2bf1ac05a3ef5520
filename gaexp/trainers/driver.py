"""The one driver of every trainer: it owns the budgets, the history, pauses and checkpoints."""

import json
from collections.abc import Iterator

import numpy as np

from gaexp.engine import clock
from gaexp.engine.scoring import OBJECTIVE
from gaexp.objectives.objective import Objective
from gaexp.trainers.progress import UNLIMITED, Progress, StopRules
from gaexp.trainers.result import POINT, SearchResult, State, StopReason
from gaexp.trainers.trainer import Context, Trainer

SECONDS_BETWEEN_PAUSES = 0.05
MOST_STEPS_BETWEEN_PAUSES = 5000


class Driver:
    """Runs one search. At each pause it can be saved, and later resumed with the same result.

    `spent_evaluations` and `spent_seconds` went on earlier work, and count against the budgets.
    """

    def __init__(
        self,
        trainer: Trainer,
        objective: Objective,
        seed: tuple[int, ...],
        start: np.ndarray | None = None,
        workers: int = 1,
        spent_evaluations: int = 0,
        spent_seconds: float = 0.0,
    ) -> None:
        stop = trainer.stop
        rules = StopRules(
            error=-1.0 if stop.error is None else float(stop.error),
            generations=trainer.generation_limit,
            stall=stop.stall or UNLIMITED,
            tolerance=float(stop.tolerance),
            evaluations=stop.evaluations or UNLIMITED,
            error_of_range=objective.error_of_range,
            is_reward=objective.is_reward,
        )
        progress = Progress.empty(objective.size)
        progress.counters["evaluations"] = spent_evaluations
        seconds = (stop.seconds or np.inf) - spent_seconds
        self.context = Context(
            objective, generator(*seed), start, workers, rules, progress, seconds
        )
        self.search = trainer.search(self.context)

    def steps(self) -> Iterator[None]:
        """Advance the search until it stops, and pause about twenty times a second."""
        context, counters, steps = self.context, self.context.counters, 1
        while not counters["stop"]:
            self._make_room(steps)
            began = clock.now()
            context.deadline = began + context.seconds - counters["seconds"]
            taken = self.search.advance(steps)
            seconds = clock.now() - began
            counters["seconds"] += seconds
            left = context.seconds - counters["seconds"]
            if left <= 0 and not counters["stop"]:
                counters["stop"] = StopReason.TIME_BUDGET
            wanted = min(SECONDS_BETWEEN_PAUSES, context.seconds / 20, left)
            fitting = int(taken * wanted / (seconds + 1e-6))
            steps = max(1, min(fitting, 64 * taken, MOST_STEPS_BETWEEN_PAUSES))
            yield
        self._make_room(1)
        self.search.finish()

    def run(self) -> SearchResult:
        """Search to the end."""
        for _ in self.steps():
            pass
        return self.result()

    def _make_room(self, points: int) -> None:
        progress, used = self.context.progress, self.points
        if used + points > len(progress.history):
            history = np.empty(2 * used + points, POINT)
            history[:used] = progress.history[:used]
            self.context.progress = progress._replace(history=history)

    @property
    def points(self) -> int:
        """How long the history is."""
        return int(self.context.counters["points"])

    @property
    def has_finite_error(self) -> bool:
        """Whether any weights so far had a finite error."""
        return bool(self.context.progress.best_scores[OBJECTIVE, 0] < np.inf)

    @property
    def share_done(self) -> float:
        """A rough estimate from 0 to 1, for a progress display."""
        context, counters = self.context, self.context.counters
        shares = (
            counters["points"] / context.rules.generations,
            counters["evaluations"] / context.rules.evaluations,
            counters["seconds"] / max(context.seconds, 1e-9),
        )
        return min(0.99, max(shares))

    def result(self) -> SearchResult:
        """The outcome so far."""
        progress, counters = self.context.progress, self.context.counters
        metrics = {
            "evaluations": float(counters["evaluations"]),
            "train_seconds": float(counters["seconds"]),
        }
        found = SearchResult(
            weights=progress.best_weights.copy(),
            error=float(progress.best_scores[OBJECTIVE, 0]),
            history=progress.history[: self.points],
            stop_reason=StopReason(counters["stop"]).name.lower()
            if counters["stop"]
            else "interrupted",
            metrics=metrics | self.search.metrics(),
            notes=self.search.notes(),
            front=self.search.front(),
        )
        return found.taking(found.front.preferred) if found.front else found

    def save(self) -> State:
        """Everything that `restore` needs, as arrays that later steps leave unchanged."""
        context = self.context
        arrays = self.search.state() | context.progress._asdict()
        copies = {name: array.copy() for name, array in arrays.items() if name != "history"}
        rng = json.dumps(context.rng.bit_generator.state, default=np.ndarray.tolist)
        return copies | {"history": context.progress.history[: self.points], "rng": np.array(rng)}

    def restore(self, saved: State) -> None:
        """Continue from what `save` gave, in place of the first step."""
        context = self.context
        context.progress = context.progress._replace(history=saved["history"].astype(POINT))
        for name in ("best_weights", "best_scores", "counters"):
            getattr(context.progress, name)[...] = saved[name]
        self.search.restore(saved)
        context.rng.bit_generator.state = json.loads(saved["rng"].item())


def generator(*seed: int) -> np.random.Generator:
    """The random generator of a run with this seed."""
    return np.random.Generator(np.random.SFC64(seed))
