"""The interface between trainers and whatever they minimise."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import override

from gaexp.engine.scoring import OBJECTIVE
from gaexp.errors import UserError
from gaexp.networks.model import Model
from gaexp.networks.network import Network
from gaexp.settings import default_values


class Objective(ABC):
    """A function of `size` weights for a trainer to minimise.

    A subclass needs only `size` and `errors`. With `gradient` too, gradient descent and Adam can
    train it. Every other member has a default that suits weights of about the size of 1.
    """

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of weights."""

    @abstractmethod
    def errors(self, weights: ArrayLike) -> np.ndarray:
        """The error, 0 or more, of each row of a matrix of weights. It includes any penalty."""

    def gradient(self, weights: ArrayLike) -> np.ndarray:
        """The gradient of the error at one vector of weights."""
        raise NotImplementedError

    @property
    def why_no_gradient(self) -> str | None:
        """The reason why gradient methods cannot be used, or None if they can."""
        has_one = type(self).gradient is not Objective.gradient
        return None if has_one else f"{type(self).__name__} has none"

    @property
    def has_curvature(self) -> bool:
        """Whether its differentiator gives the curvature that Levenberg-Marquardt needs."""
        return False

    # What trainers know about the weights.

    @property
    def ranges(self) -> np.ndarray:
        """How far each weight may be from zero, for the encodings that have bounds."""
        return np.full(self.size, float(default_values()["network"]["weight_range"]))

    @property
    def is_exponent(self) -> np.ndarray:
        """Which weights are exponents, and so need gentler changes."""
        return np.zeros(self.size, bool)

    @property
    def initial_spreads(self) -> np.ndarray:
        """The standard deviation of each weight in a small random start."""
        return np.ones(self.size)

    def weight_names(self) -> list[str]:
        """A name for each weight, for messages."""
        return [f"w{number}" for number in range(1, self.size + 1)]

    def searched_size(self, solve_output: bool | str) -> int:
        """How many of the weights a search must find. The scorer solves for those after them."""
        if solve_output is True:
            raise UserError("solve_output=true needs a table. Set it to false or auto.")
        return self.size

    def decay(self, strength: float) -> np.ndarray:
        """The factor of each squared weight in a weight decay of this strength."""
        return np.full(self.size, float(strength))

    # What trainers know about the errors, so that no setting depends on the errors' unit.

    @property
    def is_reward(self) -> bool:
        """Whether each error is minus a reward. It can then be negative, and fitness is reward."""
        return False

    @property
    def error_of_range(self) -> float:
        """The error of a useless answer, against which stop.tolerance is measured."""
        return 1.0

    @property
    def mean_factor(self) -> float:
        """The factor that turns the error into a mean of about 1, for the learning rate."""
        return 1.0

    @property
    def output_count(self) -> int:
        """How many backward passes a Jacobian takes."""
        return 1

    # Scoring in a trainer's loop.

    def scorer(
        self, population: int, workers: int, solve: bool, out_of_time: Callable[[], bool] | None
    ) -> Any:
        """What a trainer passes to `engine.scoring.score` to score a generation.

        With `solve`, scoring also fills in the weights that are not searched. Once `out_of_time`
        is true, the individuals that are left may be given an infinite error.
        """

        def score(weights: np.ndarray, which: np.ndarray, scores: np.ndarray) -> None:
            if len(which):
                scores[:, which] = self._checked_errors(weights[which])

        return score

    def differentiator(self, in_float64: bool = False) -> "Differentiator":
        """What a gradient method computes with. Each thread needs its own."""
        return Differentiator(self)

    def _checked_errors(self, weights: np.ndarray) -> np.ndarray:
        errors = np.asarray(self.errors(weights), float)
        if errors.shape != (len(weights),) or (errors < 0).any():
            raise UserError(
                f"{type(self).__name__}.errors must give one number, 0 or more, for each of the "
                f"{len(weights)} rows of weights."
            )
        return np.where(np.isnan(errors), np.inf, errors)


class NetworkObjective(Objective):
    """An objective whose weights are the free ones of a network."""

    network: Network

    @property
    @override
    def size(self) -> int:
        return self.network.free_count

    @property
    @override
    def ranges(self) -> np.ndarray:
        return self.network.ranges

    @property
    @override
    def is_exponent(self) -> np.ndarray:
        return self.network.is_exponent

    @property
    @override
    def initial_spreads(self) -> np.ndarray:
        network = self.network
        fan_ins = np.array([layer.weights.shape[1] for layer in network.layers])
        return np.where(network.is_exponent, 0.5, 1.0) / np.sqrt(fan_ins[network.positions[:, 0]])

    @override
    def weight_names(self) -> list[str]:
        return self.network.weight_names()

    @abstractmethod
    def model(self, weights: ArrayLike) -> Model:
        """The network with these weights, ready for new inputs."""

    def _vector_of(self, weights: ArrayLike) -> np.ndarray:
        if len(matrix := self._matrix_of(weights)) != 1:
            raise UserError(f"Give one vector of weights here, and not {len(matrix)} of them.")
        return matrix[0]

    def _matrix_of(self, weights: ArrayLike) -> np.ndarray:
        """The kernels check no index, so weights from outside are checked here."""
        matrix = np.array(weights, float, ndmin=2, order="C")
        if matrix.shape[1:] != (self.size,):
            raise UserError(
                f"The network has {self.size} free weights, and these have the shape "
                f"{np.shape(weights)}. Give one vector of that length, or a row for each."
            )
        return matrix


class Differentiator:
    """Computes an objective's scores and derivatives at one point after another."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.slot: Any = self._differentiate  # the first argument of engine.gradients.differentiate

    def score(self, weights: np.ndarray, scores: np.ndarray) -> None:
        """Put the scores of these weights in the one column of `scores`."""
        scores[:] = self.objective._checked_errors(weights[None].copy())

    def curvature(
        self, weights: np.ndarray, out_of_time: Callable[[], bool] | None = None
    ) -> np.ndarray | None:
        """The Gauss-Newton approximation of the Hessian, or None if the time ran out."""
        raise NotImplementedError

    def _differentiate(self, weights: np.ndarray, gradient: np.ndarray, scores: np.ndarray) -> None:
        self.score(weights, scores)
        if scores[OBJECTIVE, 0] < np.inf:
            gradient[:] = self.objective.gradient(weights.copy())
