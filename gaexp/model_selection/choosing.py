"""Settling whatever the settings leave at `auto`. Test rows play no part."""

import json
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from gaexp.engine import clock
from gaexp.model_selection.approximators import growing, regularised
from gaexp.model_selection.auto import with_decay
from gaexp.model_selection.laws import linear_law, power_laws
from gaexp.model_selection.trial import Trial
from gaexp.model_selection.validating import Candidate, Folds, simplest_good
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.objectives.metrics import errors
from gaexp.objectives.task import Task
from gaexp.problems.problem import Problem
from gaexp.settings import LayerSpec, Settings, WeightDecay


@dataclass(frozen=True, eq=False)
class Choice:
    model: Model
    note: str
    metrics: dict[str, float]

    def apply(self, task: Task, settings: Settings) -> tuple[Task, np.ndarray | None, Settings]:
        """The task, starting weights and settings of the final fit."""
        settings = with_decay(settings, self.metrics["chosen_decay"]).but(ridge=0)
        if settings.stop.seconds:
            left = max(settings.stop.seconds - self.metrics["choice_seconds"], 1e-3)
            settings = settings.but(stop=settings.stop.but(seconds=left))
        task = task.but(
            network=self.model.network, scaling=self.model.scaling, penalty=settings.penalty
        )
        return task, self.model.weights if _builds_on_choice(settings) else None, settings

    def dumps(self) -> str:
        return json.dumps([model_file.dumps(self.model), self.note, self.metrics])

    @classmethod
    def loads(cls, text: str) -> "Choice":
        model, *rest = json.loads(text)
        return cls(model_file.loads(model, allow_code=True), *rest)


def _builds_on_choice(settings: Settings) -> bool:
    """Choosing is itself hybrid work. Other trainers get the bare network, to be judged fairly."""
    return settings.trainer.kind == "hybrid"


def choose(
    problem: Problem, settings: Settings, seed: int, workers: int
) -> Generator[None, None, Choice]:
    began, folds, tried = clock.now(), Folds(problem, workers), list[Candidate]()
    for candidate in _candidates(
        Trial(problem.merged(), settings.but(precision="float64", ridge=0), folds, seed)
    ):
        tried = [candidate] if candidate.exact else [*tried, candidate]
        if candidate.exact or clock.now() - began > (settings.stop.seconds or np.inf) / 2:
            break
        yield
    chosen = simplest_good(tried)
    task, weights = chosen.bare, np.zeros(chosen.bare.network.free_count)
    metrics = {}
    if _builds_on_choice(settings):  # or the validation errors would be those of another model
        task, weights = chosen.finish()
        metrics = errors(problem, "validation", folds.held_out, chosen.outputs)
    decay = task.penalty.strength if isinstance(task.penalty, WeightDecay) else 0.0
    metrics |= {"choice_seconds": clock.now() - began, "chosen_decay": float(decay)}
    note = f"Chose {chosen.description}, by cross-validation."
    return Choice(task.model(weights), note, metrics)


def _candidates(trial: Trial) -> Iterator[Candidate]:
    """Simplest first."""
    spec, numeric = trial.settings.network, not trial.problem.classes
    layers = [(layer.kind, layer.activation) for layer in spec.layers]
    is_product = layers == [("product", "linear"), ("sum", "linear")]
    if trial.has_linear:
        linear = spec.but(layers=[LayerSpec(name="output", units="outputs")])
        yield from linear_law(trial, linear) if numeric else ()
        yield from regularised(trial, "a linear model", trial.task(linear, []))
    if is_product:
        yield from power_laws(trial) if numeric else ()
        yield from growing(trial, "product", spec.but(standard_logs=True))
    else:
        yield from growing(trial, "hidden", spec)
    if spec.any_family:
        hidden = spec.layers[0].but(kind="sum", activation="tanh")
        yield from growing(
            trial, "tanh", spec.but(layers=[hidden, *spec.layers[1:]], standard_logs=True)
        )
