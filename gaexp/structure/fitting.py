"""Fitting a genome to a table on the engine: from several starts, and then with snapping."""

from random import Random

import numpy as np

from gaexp.engine import forward
from gaexp.engine.least_squares import LeastSquares, Unknowns, descend
from gaexp.engine.program import OPCODE, OPCODES
from gaexp.engine.snapping import Snapping, snap
from gaexp.engine.tiles import VECTORS, aligned_zeros, vector_length
from gaexp.structure.genome import Sum
from gaexp.structure.lowering import Lowered
from gaexp.structure.residuals import Noise
from gaexp.structure.starts import draw_starts
from gaexp.structure.variables import ScaledTable

MOST_WEIGHTS, MOST_FREE, MOST_SLOTS = 160, 44, 160
ROUNDING = 1e-11  # a relative error below this is only the arithmetic's
START_ROWS = 64
STEP = 1e-7  # of a finite difference, relative to the weight


class TooLarge(Exception):
    """The genome needs more memory than a workspace has."""


class Workspace:
    """The memory in which genomes are fitted to one table. Each thread needs its own."""

    def __init__(self, table: ScaledTable, noise: Noise) -> None:
        self.table, lanes, roots = table, vector_length(float), np.sqrt(table.weights)
        self.machine = forward.Machine(
            steps=np.empty((0, 0), np.int64),
            links=np.empty(0, np.int64),
            places=np.arange(MOST_WEIGHTS),
            table=aligned_zeros((MOST_WEIGHTS, lanes), float),
            values=aligned_zeros((MOST_SLOTS, lanes * VECTORS), float),
            inputs=table.inputs,
            rows=len(table),
            output=0,
            outputs=1,
        )
        roots[list(noise.outliers)] = 0
        self.factors = roots / noise.sizes
        self.scratch = self._scratch(table.y, self.factors)
        self.passes = self.scratch.passes
        self.least_error = float(np.sum((ROUNDING * table.y * self.factors) ** 2)) + 1e-200
        self.in_logarithms = None
        if table.has_one_sign and np.ptp(noise.sizes):
            logarithms = self._scratch(np.log(np.abs(table.y)), roots)
            self.in_logarithms = logarithms._replace(passes=self.passes)

    def _scratch(self, targets: np.ndarray, factors: np.ndarray) -> LeastSquares:
        lines = (forward.padded([each], len(targets), float, fill=0) for each in (targets, factors))
        return LeastSquares.of(next(lines), next(lines), self.machine, MOST_FREE)


class Fitting:
    """One genome on the engine. The methods change its `weights`, and use the first `rows`."""

    def __init__(self, space: Workspace, genome: Sum, in_logarithms: bool = False) -> None:
        self.space, self.lowered = space, Lowered(genome, space.table)
        self.functions: tuple[str, ...] = ()  # those that were drawn for ANY
        lowered = self.lowered
        owners = lowered.take_logarithm() if in_logarithms else lowered.owners
        self.scratch = (in_logarithms and space.in_logarithms) or space.scratch
        facts = np.array(lowered.facts).T.copy()
        self.weights, self.states, self.roles, lower, upper, self.savings = facts
        self.free = self.states.nonzero()[0]
        if len(owners) > MOST_WEIGHTS or len(self.free) > MOST_FREE or lowered.slots > MOST_SLOTS:
            raise TooLarge
        self.unknowns = Unknowns(lower, upper, np.array(owners))
        steps, links = np.array(lowered.steps), np.array(lowered.links, np.int64)
        self.machine = forward.Machine(steps, links, *space.machine[2:-2], lowered.output, 1)

    @property
    def genome(self) -> Sum:
        """The genome with the present weights."""
        return self.lowered.with_weights(self.weights.tolist(), self.functions)

    def explore(self, rng: Random) -> None:
        """Draw what is unknown several times, fit each to a few rows, and keep the best."""
        trial, lowered = self, self.lowered
        # A fit of the logarithms copes with starts that are decades off.
        if self.space.in_logarithms and rng.random() < 0.3:
            trial = Fitting(self.space, lowered.genome, in_logarithms=True)
        starts, functions = draw_starts(trial.lowered, trial.weights, trial.unknowns.owners, rng)
        free = np.array([j for j in trial.free.tolist() if j not in lowered.open_exponents])
        arrays, rows = (
            (trial.scratch, trial.machine, trial.unknowns),
            self.space.table.first(START_ROWS),
        )
        errors = []
        for start, names in zip(starts, functions, strict=True):
            trial._use(names)
            errors.append(descend(*arrays, start, free, rows, 15, 3e-2))
        best = errors.index(min(errors))
        self.weights[:] = starts[best, : len(self.weights)]
        self._use(functions[best])

    def _use(self, functions: tuple[str, ...]) -> None:
        self.functions = functions
        for step, name in zip(self.lowered.open_steps, functions, strict=True):
            self.machine.steps[step, OPCODE] = OPCODES[name]

    def descend(self, rows: int, steps: int, tolerance: float) -> float:
        """Fit by Levenberg-Marquardt, and give the squared error."""
        arrays = self.scratch, self.machine, self.unknowns, self.weights, self.free
        return descend(*arrays, rows, steps, tolerance)

    def snap(self, rows: int, evidence: float, is_strict: bool = False) -> float:
        """Simplify the weights as far as `evidence` rows would allow, and give the error."""
        parents = np.array(self.lowered.parents)
        scratch = np.array([self.states] * 2), np.empty_like(self.weights)
        snapping = Snapping(is_strict, self.roles, self.savings, parents, *scratch)
        arrays = self.scratch, self.machine, self.unknowns, snapping, self.weights
        return snap(*arrays, rows, float(evidence), self.space.least_error)

    def slots(self, inputs: np.ndarray) -> np.ndarray:
        """The value of every slot on these inputs, as slots × rows with the padding."""
        self.space.passes[0] += 1
        machine = self.machine._replace(inputs=inputs)
        return forward.run(machine, self.weights, np.arange(self.lowered.slots))

    def predictions(self) -> np.ndarray:
        """The value in each row of the table."""
        self.space.passes[0] += 1
        return self._predictions_with(self.weights)

    def jacobian(self, predictions: np.ndarray) -> np.ndarray:
        """The derivatives of the predictions by the free weights. They belong to the same pass."""
        steps = np.diag(STEP * np.maximum(np.abs(self.weights), 0.01))[self.free]
        changes = [self._predictions_with(self.weights + step) - predictions for step in steps]
        return np.column_stack(changes) / steps.sum(axis=1)

    def _predictions_with(self, weights: np.ndarray) -> np.ndarray:
        return forward.run(self.machine, weights)[0, : len(self.space.table)]
