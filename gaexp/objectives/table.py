"""The error of a network on a table's training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import override

from gaexp.engine.gradients import differentiate
from gaexp.engine.scoring import OBJECTIVE
from gaexp.errors import UserError
from gaexp.networks.model import Model
from gaexp.networks.network import Network
from gaexp.networks.preparing import prepare
from gaexp.networks.scaling import Scaling
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives import parallel
from gaexp.objectives.buffers import TableBuffers
from gaexp.objectives.calibration import calibrated
from gaexp.objectives.differentiation import TableDifferentiator
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.objectives.losses import lacks_gradient, loss_for, loss_name, stand_in
from gaexp.objectives.metrics import baseline_errors
from gaexp.objectives.objective import NetworkObjective
from gaexp.objectives.plugin_penalty import PluginPenalty
from gaexp.problems.problem import Problem, Rows
from gaexp.settings import LEAST_SQUARES, ROBUST_LOSSES, ChosenLoss, Plugin
from gaexp.units import has_gradient

# In multiplications.
WORK_PER_THREAD = 1e7  # less than this does not repay waking a thread
WORK_PER_BATCH = 1e9  # a time limit is checked at least this often
MOST_IN_PYTHON = 64  # individuals between those checks, where a user's code takes an unknown time


@dataclass(frozen=True, eq=False)
class TableObjective(NetworkObjective):
    """A network's loss on some rows of a problem, plus a penalty. Threads can share one."""

    problem: Problem
    rows: Rows
    network: Network
    scaling: Scaling
    loss: ChosenLoss
    penalty: Any
    precision: str
    error_sizes: ErrorSizes | None = None  # for a relative loss, in place of the targets' own sizes

    @classmethod
    def of(
        cls, problem: Problem, spec: NetworkSpec, loss: ChosenLoss, penalty: Any, precision: str
    ) -> "TableObjective":
        """Build the network for the problem, and learn its scaling from the training rows."""
        loss = loss_for(problem, loss)
        network, scaling = prepare(spec, problem, stand_in(problem, loss))
        return cls(problem, problem.train, network, scaling, loss, penalty, precision)

    def but(self, **changes: Any) -> "TableObjective":
        """A copy with these changes."""
        return replace(self, **changes)

    @override
    def model(self, weights: ArrayLike) -> Model:
        """The network with these weights, ready to predict new rows.

        Where the loss leaves the size of the log-odds open, the output layer is calibrated.
        """
        problem, softmax, vector = self.problem, self.buffers.softmax, self._vector_of(weights)
        is_auc_of_two = self.loss == "auc" and self.network.outputs == 1
        if is_auc_of_two or self.loss == "error_rate":
            rows = self.in_float64.outputs(vector), self.wanted, self.rows.weights
            vector = calibrated(self.network, vector, *rows, may_shift=is_auc_of_two)
        columns = problem.inputs, problem.targets
        return Model(*columns, self.network, vector, self.scaling, softmax, problem.table_format)

    @override
    def errors(self, weights: ArrayLike) -> np.ndarray:
        return self.scores(weights)[OBJECTIVE]

    def scores(self, weights: ArrayLike) -> np.ndarray:
        """For each row of weights, a column: error plus penalty, error, and normalised error."""
        matrix = self._matrix_of(weights)
        scores = np.empty((3, len(matrix)))
        self.buffers.score(self.buffers.scorer(), matrix, np.arange(len(matrix)), scores)
        return scores

    def outputs(self, weights: ArrayLike) -> np.ndarray:
        """The network's outputs on the rows, as rows × outputs in the targets' units."""
        vector = self._vector_of(weights)
        return self.buffers.outputs(self.buffers.scorer(), vector)

    @override
    def gradient(self, weights: ArrayLike) -> np.ndarray:
        if lacks_gradient(self.loss):
            raise UserError(f"There is no gradient: {self.why_no_gradient}. Use `errors` instead.")
        vector = self._vector_of(weights)
        gradient = np.empty(self.size)
        differentiate(self.differentiator().slot, vector, gradient, np.empty((3, 1)))
        return gradient

    def load_plugins(self) -> None:
        """Load a user's loss, penalty and activations now, so that a fault is found early."""
        _ = self.buffers.program
        if isinstance(self.loss, Plugin):  # it must cope with the rows of every split
            baseline_errors(self.problem, (), self.loss)

    @cached_property
    def buffers(self) -> TableBuffers:
        """The rows and the network as the engine takes them."""
        penalty = PluginPenalty(self.penalty) if isinstance(self.penalty, Plugin) else None
        return TableBuffers(
            self.problem,
            self.rows,
            self.network,
            self.scaling,
            self.loss,
            self.penalty,
            penalty,
            "float64" if self.network.form else self.precision,  # its values are not scaled
            self.error_sizes,
        )

    @property
    def wanted(self) -> np.ndarray:
        """The outputs that would have no error, as rows × outputs."""
        return self.buffers.wanted

    @property
    def scales(self) -> np.ndarray:
        """The size of each output, in its target's units."""
        return self.buffers.scales

    @property
    def divisors(self) -> np.ndarray:
        """What the loss divides each output's error by."""
        return self.buffers.divisors

    @property
    def residual_factors(self) -> np.ndarray:
        """What a squared loss would multiply each residual by, as rows × outputs."""
        weights = np.ones(len(self.rows)) if self.rows.weights is None else self.rows.weights
        return np.sqrt(weights)[:, None] / self.divisors

    def factors_near(self, residuals: np.ndarray) -> np.ndarray:
        """The residuals' factors in the least-squares problem that stands for the loss here."""
        if self.loss not in ROBUST_LOSSES:
            return self.residual_factors
        return self.residual_factors * np.sqrt(self.buffers.reweighting(residuals / self.scales))

    @property
    def error_unit(self) -> float:
        """The factor from an error on scaled targets to the error in the targets' own units."""
        return self.buffers.error_unit

    @property
    @override
    def why_no_gradient(self) -> str | None:
        if lacks_gradient(self.loss):
            return f"{loss_name(self.loss)} has none"
        if form := self.network.form:
            return "a step's place is fitted" if form.has_fitted_step(self.problem.inputs) else None
        flat = [
            each.activation for each in self.network.layers if not has_gradient(each.activation)
        ]
        return f"the {flat[0]} activation has none" if flat else None

    @property
    @override
    def has_curvature(self) -> bool:
        return True

    @override
    def searched_size(self, solve_output: bool | str) -> int:
        last = self.network.layers[-1]
        inner = self.size - int(np.isnan(last.weights).sum())
        linear = last.kind == "sum" and last.activation == "linear"
        solvable = linear and inner and self.loss in LEAST_SQUARES
        if solve_output is True and not solvable:
            raise UserError(
                "solve_output=true needs hidden units, a linear summing output and a squared "
                "or relative loss. Set it to false or auto."
            )
        return inner if solve_output and solvable else self.size

    @override
    def decay(self, strength: float) -> np.ndarray:
        return self.buffers.decay(strength)

    @property
    @override
    def error_of_range(self) -> float:
        return self.buffers.error_of_range

    @property
    @override
    def mean_factor(self) -> float:
        return 1 / (self.error_unit * len(self.rows))

    @property
    @override
    def output_count(self) -> int:
        return self.network.outputs

    @override
    def scorer(
        self, population: int, workers: int, solve: bool, out_of_time: Callable[[], bool] | None
    ) -> Any:
        buffers = self.buffers
        in_python, each = buffers.keeps_outputs, buffers.work + solve * buffers.solving_work
        threads = max(1, min(workers, int(population * each / WORK_PER_THREAD)))
        in_batches = out_of_time is not None and population * each > WORK_PER_BATCH
        if threads == 1 and not (in_python or in_batches):
            return buffers.scorer(solve)  # so the trainer's whole loop can run compiled
        scorers = [partial(buffers.score, buffers.scorer(solve)) for _ in range(threads)]
        threaded = parallel.on_threads(scorers, buffers.individuals_at_once)
        if out_of_time is None:
            return threaded
        most = min(WORK_PER_BATCH / each, MOST_IN_PYTHON if in_python else np.inf)
        together = threads * buffers.individuals_at_once
        return parallel.until(out_of_time, threaded, together * max(1, int(most / together)))

    @override
    def differentiator(self, in_float64: bool = False) -> TableDifferentiator:
        objective = self.in_float64 if in_float64 else self
        return TableDifferentiator(objective, objective.buffers)

    @property
    def in_float64(self) -> "TableObjective":
        """This objective, computed in float64."""
        return self if self.precision == "float64" else self._float64_copy

    @cached_property
    def _float64_copy(self) -> "TableObjective":
        return self.but(precision="float64")
