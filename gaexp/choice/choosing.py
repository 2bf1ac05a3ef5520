"""Settling whatever the settings leave at `auto`. Test rows play no part."""

import json
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from gaexp.choice.candidates import Candidates, chooses_decay, sized, with_decay
from gaexp.choice.simplifying import is_exact
from gaexp.choice.validating import Folds, simplest_good
from gaexp.compiled import clock
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.problems.problem import Problem
from gaexp.settings import Settings, WeightDecay
from gaexp.trainers.metrics import errors
from gaexp.trainers.task import Task


@dataclass(frozen=True, eq=False)
class Choice:
    model: Model
    decay: float
    note: str
    metrics: dict[str, float]

    def apply(self, task: Task, settings: Settings) -> tuple[Task, np.ndarray | None, Settings]:
        """The task, starting weights and settings of the final fit."""
        settings = with_decay(settings, self.decay).but(ridge=0)
        if settings.stop.seconds:
            left = max(settings.stop.seconds - self.metrics["choice_seconds"], 1e-3)
            settings = settings.but(stop=settings.stop.but(seconds=left))
        task = task.but(
            network=self.model.network, scaling=self.model.scaling, penalty=settings.penalty
        )
        return task, self.model.weights if _builds_on_choice(settings) else None, settings

    def dumps(self) -> str:
        return json.dumps([model_file.dumps(self.model), self.decay, self.note, self.metrics])

    @classmethod
    def loads(cls, text: str) -> "Choice":
        model, *rest = json.loads(text)
        return cls(model_file.loads(model, allow_code=True), *rest)


def _builds_on_choice(settings: Settings) -> bool:
    """The choice is itself hybrid work. Other trainers get the bare network, to be judged fairly."""
    return settings.trainer.kind == "hybrid"


def needs_choice(settings: Settings) -> bool:
    return (
        settings.network.hidden == "auto" or settings.network.any_family or chooses_decay(settings)
    )


def trial_settings(settings: Settings) -> Settings:
    """These settings with something in place of each `auto`."""
    spec = settings.network
    return with_decay(settings, 0).but(
        network=sized(spec, [1] if spec.hidden == "auto" else spec.hidden)
    )


def choose(
    problem: Problem, settings: Settings, seed: int, workers: int
) -> Generator[None, None, Choice]:
    began, folds, tried = clock.now(), Folds(problem, workers), []
    for candidate in Candidates(problem, settings, folds, seed):
        tried.append(candidate)
        if not problem.classes and is_exact(candidate.task, candidate.weights):
            tried = [candidate]
            break
        if clock.now() - began > (settings.stop.seconds or np.inf) / 2:
            break
        yield
    chosen = simplest_good(tried)
    task = chosen.task if _builds_on_choice(settings) else chosen.whole
    weights = chosen.weights if task is chosen.task else np.zeros(task.network.free_count)
    decay = task.penalty.strength if isinstance(task.penalty, WeightDecay) else 0.0
    metrics = errors(problem, "validation", folds.held_out, chosen.outputs)
    metrics["choice_seconds"] = clock.now() - began
    note = f"Chose {chosen.description} on validation rows, then trained on those too."
    return Choice(task.model(weights), decay, note, metrics)
