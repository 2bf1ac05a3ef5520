"""A table, a network and a loss, laid out as the engine's kernels take them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from gaexp.engine import forward
from gaexp.engine.program import Program
from gaexp.engine.scoring import OBJECTIVE, Scorer, score
from gaexp.engine.tiles import VECTORS, aligned_zeros, vector_length
from gaexp.errors import UserError
from gaexp.networks.lowering import lower, read_inputs
from gaexp.networks.network import Network
from gaexp.networks.scaling import Scaling, wanted_outputs
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.objectives.penalties import Adjacent, WeightDecay
from gaexp.problems.problem import Column, Rows


@dataclass(frozen=True, eq=False)
class TableBuffers:
    """The arrays that all threads share. `scorer` makes the scratch arrays of one thread."""

    targets: tuple[Column, ...]
    rows: Rows
    network: Network
    scaling: Scaling
    loss: str
    penalty: Any
    penalty_function: Callable | None  # of a plug-in
    precision: str
    error_sizes: ErrorSizes | None

    @cached_property
    def program(self) -> Program:
        """The network as the steps that the kernels interpret."""
        return lower(self.network, self.scaling.features)

    @cached_property
    def wanted(self) -> np.ndarray:
        """The outputs that would have no error, as rows × outputs."""
        return wanted_outputs(self.targets, self.rows.y)

    @cached_property
    def scales(self) -> np.ndarray:
        """In its target's units, an output is offset + scale · node."""
        return np.array([output.scale for output in self.scaling.outputs])

    @cached_property
    def offsets(self) -> np.ndarray:
        """See `scales`."""
        return np.array([output.offset for output in self.scaling.outputs])

    @cached_property
    def divisors(self) -> np.ndarray:
        """What the loss divides each output's error by."""
        if self.loss != "relative":
            return self.scales
        return self.error_sizes.of(self.rows) if self.error_sizes else np.abs(self.wanted)

    @cached_property
    def error_unit(self) -> float:
        """Several targets count equally once scaled, so they share their mean square scale."""
        return 1.0 if self.loss == "relative" else float(np.mean(self.scales**2))

    @cached_property
    def spans(self) -> np.ndarray:
        """Each target's range, in the units in which the loss measures it."""
        if self.loss == "relative":
            return np.ones(len(self.scales))
        ranges = [np.ptp(each.seen) or each.scale for each in self.scaling.outputs]
        return np.array(ranges) / self.scales

    def decay(self, strength: float) -> np.ndarray:
        """Each weight's factor in weight decay. Biases are exempt, and units do not matter."""
        return strength * self.error_unit * (self.network.positions[:, 2] > 0)

    @cached_property
    def work(self) -> int:
        """Roughly how many multiplications one evaluation takes."""
        return len(self.rows) * (len(self.network.table) + 10 * self.program.slots)

    @property
    def individuals_at_once(self) -> int:
        """Cutting a population at multiples of this changes no score, not even by rounding."""
        lanes = vector_length(self.precision)
        return lanes if _fewest_across(len(self.rows), lanes) <= lanes else 1

    @cached_property
    def row_factors(self) -> np.ndarray:
        """The squared losses square their factor, and cross-entropy takes it as it is."""
        weights = np.ones(len(self.rows)) if self.rows.weights is None else self.rows.weights
        return weights if self.loss == "cross_entropy" else np.sqrt(weights)

    @cached_property
    def _matrices(self) -> tuple[np.ndarray, ...]:
        n, dtype, wanted = len(self.rows), self.precision, self.wanted
        factors = np.broadcast_to(self.scales / self.divisors, wanted.shape)
        scaled = ((wanted - self.offsets) / self.scales).T
        allowance = np.empty((0, n))
        if isinstance(self.penalty, Adjacent):
            with np.errstate(divide="ignore"):  # equal targets allow anything, as does row one
                allowance = 1 / np.abs(np.diff(scaled, prepend=scaled[:, :1]))
        return (
            read_inputs(self.program, self.scaling.features, self.rows.x, dtype),
            forward.padded(scaled, n, dtype),
            forward.padded(factors.T * self.row_factors, n, dtype, fill=0),
            forward.padded(allowance, n, dtype, fill=np.inf),
        )

    def scorer(self) -> Scorer:
        """Fresh scratch arrays, with which one thread can score the loss and a built-in penalty."""
        inputs, targets, residual_factors, allowance = self._matrices
        n, dtype, penalty = len(self.rows), self.precision, self.penalty
        lanes = vector_length(dtype)
        adjacent = (penalty.strength, penalty.epsilon) if isinstance(penalty, Adjacent) else (0, 0)
        decays = isinstance(penalty, WeightDecay)
        machine = forward.machine(self.program, inputs, n)
        return Scorer(
            machine=machine,
            fewest_across=_fewest_across(n, lanes),
            softmax=self.loss == "cross_entropy",
            error_unit=self.error_unit,
            targets=targets,
            residual_factors=residual_factors,
            per_range=1 / (self.spans * (self.row_factors.sum() * len(self.scales))),
            deltas=aligned_zeros(machine.values.shape, dtype),
            decay=self.decay(float(penalty.strength)) if decays else np.empty(0),
            adjacent=float(adjacent[0]) * self.error_unit,
            epsilon=float(adjacent[1]),
            allowance=allowance,
            trail=aligned_zeros((machine.outputs, 2 * lanes * VECTORS), dtype),
            folded=aligned_zeros((3, lanes), dtype),
            totals=np.zeros((3, lanes)),
        )

    def nodes(self, scorer: Scorer, weights: np.ndarray) -> np.ndarray:
        """The output nodes before they are scaled to the targets' units, as outputs × rows."""
        return forward.run(scorer.machine, weights)[:, : len(self.rows)]

    def outputs(self, scorer: Scorer, weights: np.ndarray) -> np.ndarray:
        """The outputs in the targets' units, as rows × outputs."""
        return self.offsets + self.scales * self.nodes(scorer, weights).T

    def plugin_penalty(self, scorer: Scorer, weights: np.ndarray) -> float:
        """The value of the user's penalty at these weights."""
        assert self.penalty_function is not None
        with np.errstate(all="ignore"):
            outputs = self.outputs(scorer, weights)
            value = self.penalty_function(outputs, self.wanted.copy(), weights.copy())
        if not isinstance(value, int | float | np.number) or value < 0:
            raise UserError(f"'{self.penalty.import_path}' must return one number, 0 or more.")
        return float(value) if value < np.inf else np.inf

    def score(
        self, scorer: Scorer, weights: np.ndarray, which: np.ndarray, scores: np.ndarray
    ) -> None:
        """Run the `score` kernel on the listed individuals, and add a user's penalty."""
        score(scorer, weights, which, scores)
        for i in which if self.penalty_function else ():
            scores[OBJECTIVE, i] += self.plugin_penalty(scorer, weights[i])


def _fewest_across(rows: int, lanes: int) -> int:
    """From how many individuals on it is quicker to give each a lane than to give each row one."""
    if rows > 10_000:  # single individuals are then as quick, and share out evenly among threads
        return lanes + 1
    # Each way's tiles, with an allowance for loading the weights.
    for_a_vector, for_one = ceil(rows / VECTORS) + lanes / 2, ceil(rows / (lanes * VECTORS)) + 1
    return max(2, ceil(for_a_vector / for_one / 1.05))
