"""A table, a network and a loss, laid out as the engine's kernels take them."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from gaexp.engine import forward, linear_outputs, scoring
from gaexp.engine.program import Program
from gaexp.engine.scoring import ERROR, OBJECTIVE, Scorer, score
from gaexp.engine.tiles import VECTORS, aligned_zeros, vector_length
from gaexp.networks.lowering import lower, read_inputs
from gaexp.networks.model import probabilities
from gaexp.networks.network import Network
from gaexp.networks.scaling import Scaling, wanted_outputs
from gaexp.objectives.auc import auc
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.objectives.losses import huber_thresholds, lacks_gradient
from gaexp.objectives.penalties import Adjacent, WeightDecay
from gaexp.objectives.plugin_loss import PluginLoss
from gaexp.objectives.plugin_penalty import PluginPenalty
from gaexp.problems.problem import Problem, Rows
from gaexp.settings import ROBUST_LOSSES, ChosenLoss, Plugin

KERNEL_LOSSES = {
    "squared": scoring.SQUARED,
    "relative": scoring.SQUARED,
    "absolute": scoring.HUBER,
    "huber": scoring.HUBER,
    "worst": scoring.WORST,
    "cross_entropy": scoring.CROSS_ENTROPY,
    "error_rate": scoring.ERROR_RATE,
}
NO_THRESHOLD = 2.0**-100  # it makes Huber's loss the absolute one, and float32 holds its inverse
TIE_BREAK = 1e-7  # less than one row, or one pair of rows, adds to a flat loss
KEPT_CELLS = 50_000  # so many outputs are kept at a time, and stay in cache


@dataclass(frozen=True, eq=False)
class TableBuffers:
    """The arrays that all threads share. `scorer` makes the scratch arrays of one thread."""

    problem: Problem
    rows: Rows
    network: Network
    scaling: Scaling
    loss: ChosenLoss
    penalty: Any
    penalty_function: PluginPenalty | None
    precision: str
    error_sizes: ErrorSizes | None

    @cached_property
    def program(self) -> Program:
        """The network as the steps that the kernels interpret."""
        return lower(self.network, self.scaling.features)

    @cached_property
    def wanted(self) -> np.ndarray:
        """The outputs that would have no error, as rows × outputs."""
        return wanted_outputs(self.problem.targets, self.rows.y)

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
    def softmax(self) -> bool:
        """Whether the outputs are log-odds."""
        return bool(self.problem.classes) and self.loss != "squared"

    @cached_property
    def has_loss_in_python(self) -> bool:
        """Whether the loss needs all rows at once, so that the kernel cannot add it up."""
        return isinstance(self.loss, Plugin) or self.loss == "auc"

    @cached_property
    def keeps_outputs(self) -> bool:
        """Whether the kernel keeps every row's outputs, for a loss or a penalty in Python."""
        return self.has_loss_in_python or self.penalty_function is not None

    @cached_property
    def plugin_loss(self) -> PluginLoss:
        """The user's loss, loaded."""
        assert isinstance(self.loss, Plugin)
        return PluginLoss(self.loss)

    @cached_property
    def thresholds(self) -> np.ndarray:
        """Huber's threshold for each scaled output."""
        if self.loss == "huber":
            return huber_thresholds(self.problem) / self.scales
        return np.full(len(self.scales), NO_THRESHOLD)

    @cached_property
    def error_unit(self) -> float:
        """What a scaled miss of 1 in one row adds to the error. Penalties are in this unit too.

        Several targets count equally once scaled, so they share their root-mean-square scale. The
        worst miss and a user's loss are shared out among the rows, so a penalty weighs as usual.
        """
        if isinstance(self.loss, Plugin):
            mean = np.average(self.wanted, axis=0, weights=self.rows.weights)
            always = np.tile(mean, (len(self.rows), 1))
            (useless,) = self.plugin_loss([always], self.wanted, self.rows.weights)
            return (float(useless) if 0 < useless < np.inf else 1.0) / len(self.rows)
        if self.loss in (*ROBUST_LOSSES, "worst"):
            scale = float(np.hypot.reduce(self.scales, initial=0) / np.sqrt(len(self.scales)))
            return scale / len(self.rows) if self.loss == "worst" else scale
        return float(np.mean(self.scales**2)) if self.loss == "squared" else 1.0

    @property
    def error_of_range(self) -> float:
        """The error of an answer that misses every row by its target's range."""
        whole = self.error_unit * len(self.rows)
        if self.loss == "worst":
            return float(whole * self.spans.max())
        if lacks_gradient(self.loss):
            return whole
        return float(whole * np.sum(self.spans if self.loss in ROBUST_LOSSES else self.spans**2))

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

    @cached_property
    def solving_work(self) -> int:
        """Roughly how many more it takes to solve for the output layer."""
        unknowns = self.network.layers[-1].weights.shape[1]
        return self._systems * unknowns**2 * (len(self.rows) + unknowns)

    @property
    def solving_memory(self) -> int:
        """Roughly how many bytes one thread needs for that."""
        return linear_outputs.memory(self.network.layers[-1].weights.shape[1], self._systems)

    @cached_property
    def _systems(self) -> int:
        """Outputs share their equations if they have the same free weights and weigh rows alike."""
        is_free = np.isnan(self.network.layers[-1].weights)
        are_alike = (is_free == is_free[0]).all() and self.loss != "relative"
        return 1 if are_alike else self.network.outputs

    @property
    def individuals_at_once(self) -> int:
        """Cutting a population at multiples of this changes no score, not even by rounding."""
        lanes = vector_length(self.precision)
        return lanes if self._fewest_across <= lanes else 1

    @cached_property
    def _fewest_across(self) -> int:
        """From how many individuals on it is quicker to give each a lane than each row one."""
        rows, lanes = len(self.rows), vector_length(self.precision)
        # With many rows, single individuals are as quick, and share out evenly among threads.
        if rows > 10_000 or self.keeps_outputs:
            return lanes + 1
        # Each way's tiles, with an allowance for loading the weights.
        for_a_vector = ceil(rows / VECTORS) + lanes / 2
        for_one = ceil(rows / (lanes * VECTORS)) + 1
        return max(2, ceil(for_a_vector / for_one / 1.05))

    @cached_property
    def row_factors(self) -> np.ndarray:
        """The squared losses square their factor, and the others take it as it is."""
        weights = np.ones(len(self.rows)) if self.rows.weights is None else self.rows.weights
        if self.loss == "worst":  # a row's weight stands for its copies, which miss by no more
            return np.sign(weights)
        return np.sqrt(weights) if self._kernel_loss == scoring.SQUARED else weights

    @cached_property
    def _kernel_loss(self) -> int:
        """Where Python computes the loss, the kernel still finds overflows and the mean miss."""
        if self.has_loss_in_python:
            return scoring.CROSS_ENTROPY if self.softmax else scoring.HUBER
        return KERNEL_LOSSES[str(self.loss)]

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

    def _solver(self, machine: forward.Machine) -> linear_outputs.Solver:
        """Scratch arrays for solving the free weights of the last layer, which come last."""
        is_free = np.isnan(self.network.layers[-1].weights)
        places = np.full(is_free.shape, -1)
        places[is_free] = self.network.free_count + np.arange(-is_free.sum(), 0)
        lanes = vector_length(self.precision)
        tiles = ceil(
            len(self.rows) / (VECTORS if self._fewest_across <= lanes else VECTORS * lanes)
        )
        return linear_outputs.solver(machine, places, tiles, self._systems)

    def scorer(self, solve: bool = False) -> Scorer:
        """Fresh scratch arrays, with which one thread can score the loss and a built-in penalty.

        With `solve`, scoring first sets the output layer's weights by least squares.
        """
        inputs, targets, residual_factors, allowance = self._matrices
        n, dtype, penalty = len(self.rows), self.precision, self.penalty
        lanes = vector_length(dtype)
        adjacent = (penalty.strength, penalty.epsilon) if isinstance(penalty, Adjacent) else (0, 0)
        decays = isinstance(penalty, WeightDecay)
        machine = forward.machine(self.program, inputs, n)
        unit = self.error_unit * n if self.loss == "worst" else self.error_unit
        kept = (max(1, KEPT_CELLS // targets.size), *targets.shape)
        return Scorer(
            machine=machine,
            solver=self._solver(machine) if solve else None,
            fewest_across=self._fewest_across,
            loss=self._kernel_loss,
            thresholds=self.thresholds,
            tie_break=TIE_BREAK if self.loss in ("error_rate", "auc") else 0.0,
            error_unit=0.0 if self.has_loss_in_python else unit,
            targets=targets,
            residual_factors=residual_factors,
            per_range=1 / (self.spans * (self.row_factors.sum() * len(self.scales))),
            deltas=aligned_zeros(machine.values.shape, dtype),
            decay=self.decay(float(penalty.strength)) if decays else np.empty(0),
            adjacent=float(adjacent[0]) * self.error_unit,
            epsilon=float(adjacent[1]),
            allowance=allowance,
            trail=aligned_zeros((machine.outputs, 2 * lanes * VECTORS), dtype),
            peaks=aligned_zeros((1, lanes * VECTORS), dtype),
            kept=aligned_zeros(kept if self.keeps_outputs else (0, 0, 0), float),
            units=np.array([self.offsets, self.scales]),
            folded=aligned_zeros((3, lanes), dtype),
            totals=np.zeros((3, lanes)),
        )

    def nodes(self, scorer: Scorer, weights: np.ndarray) -> np.ndarray:
        """The output nodes before they are scaled, as [individuals ×] outputs × rows."""
        return forward.run(scorer.machine, weights)[..., : len(self.rows)]

    def outputs(self, scorer: Scorer, weights: np.ndarray) -> np.ndarray:
        """The outputs in the targets' units, as [individuals ×] rows × outputs."""
        return self.offsets + self.scales * self.nodes(scorer, weights).mT

    def plugin_penalties(self, scorer: Scorer, weights: np.ndarray) -> np.ndarray:
        """The user's penalty for each row of weights, which it may change."""
        assert self.penalty_function is not None
        return self.penalty_function(self.outputs(scorer, weights), self.wanted, weights)

    def score(
        self, scorer: Scorer, weights: np.ndarray, which: np.ndarray, scores: np.ndarray
    ) -> None:
        """Run the `score` kernel on the listed individuals, and add what Python computes."""
        if not self.keeps_outputs:
            score(scorer, weights, which, scores)
            return
        for first in range(0, len(which), len(scorer.kept)):
            some = which[first : first + len(scorer.kept)]
            score(scorer, weights, some, scores)
            outputs = scorer.kept[: len(some)].copy()[:, :, : len(self.rows)].mT
            with np.errstate(all="ignore"):
                if self.has_loss_in_python:
                    scores[ERROR, some] = self._losses(outputs, scores[OBJECTIVE, some] < np.inf)
                    scores[OBJECTIVE, some] += scores[ERROR, some]
                if self.penalty_function:
                    penalties = self.penalty_function(outputs, self.wanted, weights[some])
                    scores[OBJECTIVE, some] += penalties

    def _losses(self, all_outputs: np.ndarray, is_finite: np.ndarray) -> np.ndarray:
        outputs, wanted, weights = all_outputs[is_finite], self.wanted, self.rows.weights
        losses = np.full(len(is_finite), np.inf)
        if self.loss == "auc":  # a lone output ranks the rows as its probability does
            ranked = outputs if outputs.shape[2] == 1 else probabilities(outputs)
            areas = np.nan_to_num(auc(ranked.mT, wanted, weights), nan=0.5)
            losses[is_finite] = len(wanted) * (1 - areas)  # as large as a count of wrong rows
        else:
            given = probabilities(outputs) if self.softmax else outputs
            losses[is_finite] = self.plugin_loss(given, wanted, weights)
        return losses

    def reweighting(self, scaled_misses: np.ndarray) -> np.ndarray:
        """For a robust loss, the weights that make squared misses touch it at these misses.

        Such parabolas lie above the loss, so whatever lowers their sum lowers the loss too. The
        misses and the weights are rows × outputs, and the rows' own weights are left out.
        """
        return 0.5 / np.maximum(np.abs(scaled_misses), np.maximum(self.thresholds, 1e-12))
