"""Networks as the functions that a task's Python code is handed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from gaexp.engine.policies import Policy, respond

WORK_PER_THREAD = 1e6  # weights × rows; less than this does not repay waking a thread


class Responder:
    """Computes the outputs of one shape of network, for any weights. It has a policy per thread."""

    def __init__(self, policies: list[Policy], inputs: int, bounds: np.ndarray) -> None:
        self.policies, self.inputs = policies, inputs
        self.bounds = bounds.T.copy() if np.isfinite(bounds).any() else None
        self.outputs = len(bounds)
        self.pool = ThreadPoolExecutor(len(policies))

    def __call__(self, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Individuals × rows × outputs, for inputs as `respond` takes them."""
        outputs = np.empty((len(weights), x.shape[1], self.outputs))
        threads = min(len(self.policies), int(weights.size * x.shape[1] / WORK_PER_THREAD))
        if threads > 1:
            inputs = np.array_split(x, threads) if len(x) > 1 else [x] * threads
            parts = np.array_split(weights, threads), inputs, np.array_split(outputs, threads)
            list(self.pool.map(respond, self.policies, *parts))
        else:
            respond(self.policies[0], weights, x, outputs)
        if self.bounds is None:
            return outputs
        return np.minimum(np.maximum(outputs, self.bounds[0]), self.bounds[1])


class OneNetwork:
    """A network with its weights, as a function of its inputs."""

    def __init__(self, responder: Responder, weights: np.ndarray) -> None:
        self._responder, self._weights = responder, weights[None]

    @property
    def weights(self) -> np.ndarray:
        """A copy of the weights."""
        return self._weights[0].copy()

    def __call__(self, inputs: ArrayLike) -> np.ndarray:
        """A vector of outputs for a vector of inputs, or rows × outputs for rows × inputs."""
        x, count = np.array(inputs, float, order="C", ndmin=1), self._responder.inputs
        if x.shape[-1] != count or x.ndim > 2:
            raise ValueError(
                f"the network takes {count} inputs, or rows × {count} inputs, and was given the "
                f"shape {x.shape}"
            )
        outputs = self._responder(self._weights, x.reshape(1, -1, count))[0]
        return outputs if x.ndim == 2 else outputs[0]


class Networks:
    """Networks of one shape, each with its own weights, that are called all at once."""

    def __init__(self, responder: Responder, weights: np.ndarray) -> None:
        self._responder, self._weights = responder, weights

    def __len__(self) -> int:
        return len(self._weights)

    def __iter__(self) -> Iterator[OneNetwork]:
        return (OneNetwork(self._responder, row) for row in self._weights)

    @property
    def weights(self) -> np.ndarray:
        """A copy of the weights, as individuals × weights."""
        return self._weights.copy()

    def __call__(self, inputs: ArrayLike) -> np.ndarray:
        """The outputs, as individuals × rows × outputs.

        The inputs are rows × inputs for all individuals alike, or individuals × rows × inputs.
        """
        x, count = np.array(inputs, float, order="C"), self._responder.inputs
        if x.ndim < 2 or x.shape[-1] != count or x.shape[:-2] not in ((), (len(self),)):
            raise ValueError(
                f"the population takes rows × {count} inputs, or {len(self)} individuals × rows × "
                f"{count} inputs, and was given the shape {x.shape}"
            )
        return self._responder(self._weights, x if x.ndim == 3 else x[None])
