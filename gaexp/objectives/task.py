"""A network, its training rows and the objective, laid out for the kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from gaexp import plugins
from gaexp.engine import forward
from gaexp.engine.program import Program
from gaexp.engine.scoring import OBJECTIVE, Scorer, score
from gaexp.engine.tiles import VECTORS, aligned_zeros, vector_length
from gaexp.errors import UserError
from gaexp.networks.lowering import lower, read_inputs
from gaexp.networks.model import Model
from gaexp.networks.network import Network
from gaexp.networks.preparing import prepare
from gaexp.networks.scaling import Scaling, wanted_outputs
from gaexp.problems.problem import Column, Problem, Rows
from gaexp.settings import Adjacent, Plugin, Settings, WeightDecay


@dataclass(frozen=True, eq=False)
class Task:
    """Read-only once built, so that seeds and threads can share it."""

    inputs: tuple[Column, ...]
    targets: tuple[Column, ...]
    rows: Rows
    network: Network
    scaling: Scaling
    loss: str
    penalty: Any
    precision: str
    _twins: dict[str, "Task"] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, problem: Problem, settings: Settings) -> "Task":
        rows, loss = problem.train, loss_for(problem, settings)
        network, scaling = prepare(settings.network, problem, loss)
        columns = problem.inputs, problem.targets
        return cls(*columns, rows, network, scaling, loss, settings.penalty, settings.precision)

    def but(self, **changes: Any) -> "Task":
        return replace(self, **changes)

    def exact(self) -> "Task":
        """This task in float64."""
        if self.precision == "float64":
            return self
        return self._twins.setdefault("float64", self.but(precision="float64"))

    def model(self, weights: np.ndarray) -> Model:
        softmax = self.loss == "cross_entropy"
        return Model(self.inputs, self.targets, self.network, weights, self.scaling, softmax)

    @cached_property
    def program(self) -> Program:
        return lower(self.network, self.scaling.features)

    @cached_property
    def wanted(self) -> np.ndarray:
        return wanted_outputs(self.targets, self.rows.y)

    @cached_property
    def scales(self) -> np.ndarray:
        return np.array([output.scale for output in self.scaling.outputs])

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.array([output.offset for output in self.scaling.outputs])

    @cached_property
    def unit(self) -> float:
        """Several targets count equally once scaled, so they share their mean square scale."""
        return 1.0 if self.loss == "relative" else float(np.mean(self.scales**2))

    @cached_property
    def error_of_range(self) -> float:
        """The error of missing every row by the target's whole range."""
        return float(self.unit * len(self.rows) * np.sum(self._spans**2))

    @cached_property
    def _spans(self) -> np.ndarray:
        if self.loss == "relative":
            return np.ones(len(self.scales))
        return (
            np.array([np.ptp(each.seen) or each.scale for each in self.scaling.outputs])
            / self.scales
        )

    def decay(self, strength: float) -> np.ndarray:
        """Each weight's factor in weight decay. Biases are exempt, and units do not matter."""
        return strength * self.unit * (self.network.positions[:, 2] > 0)

    @cached_property
    def work(self) -> int:
        """Roughly, the multiplications in one evaluation."""
        return len(self.rows) * (len(self.network.table) + 10 * self.program.slots)

    @cached_property
    def _matrices(self) -> tuple[np.ndarray, ...]:
        n, dtype, wanted = len(self.rows), self.precision, self.wanted
        emphasis = self.scales / np.abs(wanted) if self.loss == "relative" else np.ones_like(wanted)
        allowance = np.empty((0, n))
        if isinstance(self.penalty, Adjacent):
            with np.errstate(divide="ignore"):  # equal targets allow anything, as does row one
                allowance = 1 / np.abs(np.diff(wanted.T, prepend=wanted.T[:, :1]))
        return (
            read_inputs(self.program, self.scaling.features, self.rows.x, dtype),
            forward.padded(((wanted - self.offsets) / self.scales).T, n, dtype),
            forward.padded(emphasis.T, n, dtype, fill=0),
            forward.padded(allowance, n, dtype, fill=np.inf),
        )

    def scorer(self) -> Scorer:
        """Fresh working memory for scoring with built-in penalties."""
        inputs, targets, emphasis, allowance = self._matrices
        n, dtype, penalty = len(self.rows), self.precision, self.penalty
        lanes = vector_length(dtype)
        adjacent = (penalty.strength, penalty.epsilon) if isinstance(penalty, Adjacent) else (0, 0)
        machine = forward.machine(self.program, inputs, n)
        return Scorer(
            machine=machine,
            fewest_across=_fewest_across(n, lanes),
            softmax=self.loss == "cross_entropy",
            unit=self.unit,
            targets=targets,
            emphasis=emphasis,
            per_range=1 / (self._spans * self.wanted.size),
            deltas=aligned_zeros(machine.values.shape, dtype),
            decay=self.decay(float(penalty.strength))
            if isinstance(penalty, WeightDecay)
            else np.empty(0),
            adjacent=float(adjacent[0]),
            epsilon=float(adjacent[1]),
            scales=self.scales,
            allowance=allowance,
            trail=aligned_zeros((machine.outputs, 2 * lanes * VECTORS), dtype),
            folded=aligned_zeros((3, lanes), dtype),
            totals=np.zeros((3, lanes)),
        )

    def outputs(self, scorer: Scorer, weights: np.ndarray) -> np.ndarray:
        """Rows × outputs, in the targets' units."""
        nodes = forward.run(scorer.machine, weights)[:, : len(self.rows)]
        return self.offsets + self.scales * nodes.T

    @cached_property
    def _own_penalty(self) -> Callable:
        return plugins.load(self.penalty)

    def own_penalty(self, scorer: Scorer, weights: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            value = self._own_penalty(
                self.outputs(scorer, weights), self.wanted.copy(), weights.copy()
            )
        if not isinstance(value, int | float | np.number) or value < 0:
            raise UserError(f"'{self.penalty.import_path}' must return one number, 0 or more.")
        return float(value) if value < np.inf else np.inf

    def score(
        self, scorer: Scorer, weights: np.ndarray, which: np.ndarray, scores: np.ndarray
    ) -> None:
        """The `score` kernel, and then a user's own penalty."""
        score(scorer, weights, which, scores)
        for i in which if isinstance(self.penalty, Plugin) else ():
            scores[OBJECTIVE, i] += self.own_penalty(scorer, weights[i])

    def scores_of(self, weights: np.ndarray) -> np.ndarray:
        """3 × individuals, for a matrix of weights."""
        scores = np.empty((3, len(weights)))
        self.score(self.scorer(), np.array(weights, float), np.arange(len(weights)), scores)
        return scores

    def best_of(self, weights: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        return weights[self.scores_of(np.array(weights))[OBJECTIVE].argmin()]


def loss_for(problem: Problem, settings: Settings) -> str:
    loss = settings.loss
    if loss == "auto":
        loss = "cross_entropy" if problem.classes else "squared"
    if loss == "cross_entropy" and not problem.classes:
        raise UserError(
            "loss=cross_entropy is for classes, and the target is a number. Use loss=squared."
        )
    if loss == "relative" and (problem.classes or not (problem.train + problem.validation).y.all()):
        raise UserError(
            "loss=relative needs a numeric target that is never zero. Use loss=squared."
        )
    return loss


def _fewest_across(rows: int, lanes: int) -> int:
    if rows > 10_000:  # single individuals are then as quick, and share out evenly among threads
        return lanes + 1
    # Each way's tiles, with an allowance for loading the weights.
    for_a_vector, for_one = ceil(rows / VECTORS) + lanes / 2, ceil(rows / (lanes * VECTORS)) + 1
    return max(2, ceil(for_a_vector / for_one / 1.05))
