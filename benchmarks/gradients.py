"""Levenberg-Marquardt beside SciPy, and Adam beside scikit-learn, on one core."""

import time
import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
import ours
from scipy.optimize import least_squares
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits
from timing import best_of, heading, on_one_core, row, with_native_blas
from workloads import MAIN, Workload

from gaexp.training import Setup

ITERATIONS, EPOCHS, STARTS = 30, 200, 3


def residuals_and_jacobian(work: Workload):
    x, y = work.data()
    x = np.log(x) if work.product else np.c_[np.ones(len(x)), x]
    (_, split, units, _), outputs = work.spans()[0], work.sizes[-1]

    def layers(weights):
        hidden = (np.exp if work.product else np.tanh)(x @ weights[:split].reshape(units, -1).T)
        return hidden, weights[split:].reshape(outputs, -1)

    def residuals(weights):
        hidden, top = layers(weights)
        return (hidden @ top[:, 1:].T + top[:, 0] - y).ravel()

    def jacobian(weights):
        hidden, top = layers(weights)
        slopes = (hidden if work.product else 1 - hidden**2)[:, None] * top[:, 1:]
        lower = (slopes[..., None] * x[:, None, None]).reshape(len(x), outputs, -1)
        upper = (
            np.eye(outputs)[:, :, None] * np.c_[np.ones(len(x)), hidden][:, None, None]
        ).reshape(len(x), outputs, -1)
        return np.concatenate([lower, upper], axis=2).reshape(y.size, -1)

    return residuals, jacobian


def scipy_trace(work: Workload, start: np.ndarray, method: str) -> np.ndarray:
    """(seconds, SSE) at each evaluation."""
    (residuals, jacobian), trace, began = residuals_and_jacobian(work), [], time.perf_counter()

    def watched(weights):
        values = residuals(weights)
        trace.append((time.perf_counter() - began, values @ values))
        return values

    with suppress(ValueError):
        least_squares(watched, start, jacobian, method=method, max_nfev=ITERATIONS, x_scale=1.0)
    return np.array(trace)


def marquardt(name: str) -> None:
    """From the same starts, to the lowest error that both of SciPy's methods reach."""
    ready, own, peer = (
        ours.plan(*ours.overrides(name), "trainer=bp", "trainer.optimizer=lm"),
        0.0,
        0.0,
    )
    for seed in range(STARTS):
        start = np.random.default_rng(seed).normal(0, ready.objective.initial_spreads)
        traces = [scipy_trace(MAIN[name], start, method) for method in ("lm", "trf")]
        target = max(trace[:, 1].min() for trace in traces)
        peer += min(trace[trace[:, 1] <= target][0, 0] for trace in traces)

        def plan(iterations: int, start: np.ndarray = start) -> Setup:
            init = ready.trainer.init.but(weights=start)
            return replace(ready, trainer=ready.trainer.but(init=init, iterations=iterations))

        needed = plan(
            1
            + int(
                np.flatnonzero(
                    plan(10 * ITERATIONS if name != "wide" else 2 * ITERATIONS)
                    .train()
                    .series("best_error")
                    <= target
                )[0]
            )
        )
        own += best_of(2, lambda needed=needed: needed.train())
    row(
        name,
        "Levenberg-Marquardt, to the same error",
        1000 * own / STARTS,
        1000 * peer / STARTS,
        peer / own,
    )


def adam(name: str) -> None:
    work, lines = (
        MAIN[name],
        ("trainer=bp", "trainer.optimizer=adam", f"trainer.iterations={EPOCHS}"),
    )
    ready, (x, y) = ours.plan(*ours.overrides(name), *lines), work.data()
    peers = (
        MLPRegressor(
            hidden_layer_sizes=work.sizes[1:-1],
            activation="tanh",
            batch_size=size,
            max_iter=EPOCHS,
            n_iter_no_change=EPOCHS,
            shuffle=False,
        )
        for size in ("auto", work.rows)
    )
    own, peer = (
        best_of(5, lambda: ready.train()),
        min(best_of(3, lambda each=each: each.fit(x, y.squeeze())) for each in peers),
    )
    row(name, "Adam, an epoch", 1000 * own / EPOCHS, 1000 * peer / EPOCHS, peer / own)


if __name__ == "__main__":
    with_native_blas()
    on_one_core()
    warnings.simplefilter("ignore")
    heading("Workload", "Method", "gaexp, ms", "SciPy or scikit-learn, ms", "Speed-up")
    with threadpool_limits(1):
        for method in (marquardt, adam):
            for workload in ("iris", "product", "wide"):
                method(workload)
