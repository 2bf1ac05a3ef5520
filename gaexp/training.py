"""One seed's training, from a Problem and Settings to a Result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaexp import limits, plugins
from gaexp.engine.blas import one_blas_thread
from gaexp.engine.scoring import OBJECTIVE
from gaexp.errors import UserError
from gaexp.model_selection.auto import needs_choice, trial_settings
from gaexp.model_selection.choosing import Choice, choose
from gaexp.objectives.metrics import model_errors
from gaexp.objectives.task import Task
from gaexp.problems.problem import Problem
from gaexp.settings import Gradient, Plugin, Settings
from gaexp.trainers.bp import bp, iteration_cost
from gaexp.trainers.cma import cma
from gaexp.trainers.fitting import curve_fit
from gaexp.trainers.ga import check_start, code_of, ga
from gaexp.trainers.hybrid import hybrid
from gaexp.trainers.result import SERIES, STOP_REASONS, Result
from gaexp.trainers.search import Saved, Search, generator

TRAINERS: dict[str, Callable[[Search], Iterator[None]]] = {
    "ga": ga,
    "bp": bp,
    "hybrid": hybrid,
    "cmaes": cma,
}


@dataclass(frozen=True, eq=False)
class Setup:
    """What all seeds of a variant share."""

    problem: Problem
    settings: Settings

    @cached_property
    def task(self) -> Task:
        """If the network is yet to be chosen, this is one of the candidates."""
        return Task.of(self.problem, trial_settings(self.settings))

    @property
    def start(self) -> np.ndarray | None:
        given = self.settings.init.weights
        return None if given is None else np.array(given, float)

    def check(self) -> None:
        """Refuse now whatever would fail later."""
        settings, task, trainer = self.settings, self.task, self.settings.trainer
        count, budget = task.network.free_count, settings.stop.evaluations
        limits.require_at_most(len(task.rows), limits.ROWS, "rows", "Train on a sample.")
        limits.require_memory(self.memory, "Lower population, generations or network.hidden.")
        for _, section in settings:
            if isinstance(section, Plugin):
                plugins.load(section)
        _ = task.program, code_of(task, settings)
        if self.start is not None:
            if needs_choice(settings):
                raise UserError(
                    "Starting weights need a fixed network. Set network=product or network=mlp, "
                    "network.hidden=[...] and penalty=none."
                )
            if len(self.start) != count:
                raise UserError(
                    f"The network has {count} free weights, and init gives {len(self.start)}."
                )
            if trainer.kind in ("ga", "hybrid"):
                check_start(code_of(task, settings), self.start)
        if trainer.kind == "bp" and budget:
            cost = iteration_cost(trainer.optimizer, task.network.outputs)
            if budget < cost:
                raise UserError(f"One iteration costs {cost} evaluations. Raise stop.evaluations.")

    @property
    def memory(self) -> int:
        """Bytes for one seed, roughly."""
        settings, task, trainer = self.settings, self.task, self.settings.trainer
        count = task.network.free_count
        square = trainer.kind == "cmaes" or (
            isinstance(trainer, Gradient) and trainer.optimizer == "lm"
        )
        numbers = (
            (0 if trainer.kind == "bp" else 7 * settings.population * count)
            + (5 * count**2 if square else 0)
            + (settings.generations * len(SERIES))
            + len(task.rows) * (task.network.inputs + 4 * task.network.outputs)
            + 50 * len(task.network.table)
        )
        return 8 * numbers


class Training:
    def __init__(
        self, plan: Setup, seed: int, workers: int = 1, saved: Saved | None = None
    ) -> None:
        self.plan, self.seed, self.workers, self.saved = plan, seed, workers, dict(saved or {})
        self.problem = plan.problem
        self.choice: Choice | None = None
        self.search: Search | None = None

    def steps(self) -> Iterator[None]:
        """Train, pausing often. At each pause the training can be saved, or left."""
        settings, task, start = self.plan.settings, self.plan.task, self.plan.start
        if needs_choice(settings):
            if "choice" in self.saved:
                self.choice = Choice.loads(self.saved.pop("choice").item())
            else:
                self.choice = yield from choose(self.problem, settings, self.seed, self.workers)
            # With the choice made, the validation rows are free to be trained on.
            self.problem = self.problem.merged()
            task, start, settings = self.choice.apply(task.but(rows=self.problem.train), settings)
        if settings.init.fit and not self.saved:
            bounds = task.network.ranges if code_of(task, settings).bounded else None
            start = curve_fit(task, settings, (self.seed, 1), bounds=bounds, iterations=10)
        search = Search(task, settings, generator(self.seed), self.workers, start)
        if self.saved:
            search.restore(self.saved)
        self.search = search
        yield from TRAINERS[settings.trainer.kind](search)
        if not self.has_model:
            raise UserError(
                "No network had a finite error. Keep network.scale_inputs=true, use "
                "precision=float64, or lower network.exponent_range or encoding.std."
            )

    @property
    def has_model(self) -> bool:
        return self.search is not None and self.search.log.best_scores[OBJECTIVE, 0] < np.inf

    @property
    def points(self) -> int:
        return int(self.search.tally["points"]) if self.search else 0

    @property
    def progress(self) -> float:
        """From 0 to 1, roughly."""
        if self.search is None:
            return 0.0
        tally, settings = self.search.tally, self.search.settings
        shares = (
            tally["points"] / settings.generations,
            tally["evaluations"] / (settings.stop.evaluations or np.inf),
            tally["seconds"] / (settings.stop.seconds or np.inf),
        )
        return min(0.99, max(shares))

    def save(self) -> Saved:
        assert self.search is not None
        return self.search.save() | (
            {"choice": np.array(self.choice.dumps())} if self.choice else {}
        )

    def result(self, errors: bool = True) -> Result:
        """The outcome so far. Its errors take a pass over all rows."""
        assert self.search is not None
        search, tally = self.search, self.search.tally
        model = replace(
            search.task.model(search.log.best_weights.copy()),
            table_format=self.problem.table_format,
        )
        metrics = {
            "evaluations": float(tally["evaluations"]),
            "train_seconds": float(tally["seconds"]),
        }
        metrics |= {key: float(tally[key]) for key in ("iterations", "handover") if tally[key]}
        metrics |= model_errors(self.problem, model) if errors else {}
        notes = _stuck_at_bounds(search)
        if self.choice:
            metrics |= self.choice.metrics
            notes = (self.choice.note, *notes)
        return Result(
            model, search.history, list(STOP_REASONS)[tally["stop"]], metrics, self.problem, notes
        )


def train(plan: Setup, seed: int = 0, workers: int = 1) -> Result:
    training = Training(plan, seed, workers)
    with one_blas_thread():
        for _ in training.steps():
            pass
        return training.result()


def _stuck_at_bounds(search: Search) -> tuple[str, ...]:
    if (
        search.settings.trainer.kind != "ga"
        or not (code := code_of(search.task, search.settings)).bounded
    ):
        return ()
    stuck = np.flatnonzero(
        np.abs(search.log.best_weights[: len(code.ranges)]) > 0.999 * code.ranges
    )
    if not len(stuck):
        return ()
    names = ", ".join(np.array(search.task.network.weight_names())[stuck[:5]])
    names += ", ..." * (len(stuck) > 5)
    return (
        f"Weights at the end of their range: {len(stuck)} ({names}). A wider "
        "network.weight_range or network.exponent_range may help.",
    )
