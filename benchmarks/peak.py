"""How near the forward pass comes to the processor's peak rate of multiply-adds, on one core."""

import numpy as np
import ours
from numba import njit
from timing import best_of, heading, row
from workloads import MAIN

from gaexp.engine.elementary import times_plus
from gaexp.engine.jit import OPTIONS
from gaexp.engine.scoring import score
from gaexp.engine.tiles import VECTORS, load, store, vector_length

ROUNDS = 1_000_000


@njit(**OPTIONS)
def spin(values):
    """Independent multiply-adds in registers, and nothing else."""
    a, b, c, d, x = (
        load(values, 0),
        load(values, 1),
        load(values, 2),
        load(values, 3),
        load(values, 4),
    )
    for _ in range(ROUNDS):
        a, b, c, d = (
            times_plus(x, x, a),
            times_plus(x, x, b),
            times_plus(x, x, c),
            times_plus(x, x, d),
        )
    store(values, 0, a + b + c + d)


def main() -> None:
    work = MAIN["wide"]
    heading("Precision", "Activation", "GFLOP/s in the weights", "Peak GFLOP/s", "Share")
    for dtype in ("float32", "float64"):
        values = np.zeros((5, VECTORS * vector_length(dtype)), dtype)
        peak = 4 * values.shape[1] * ROUNDS / best_of(50, lambda values=values: spin(values))
        for activation in ("linear", "tanh"):
            objective = ours.plan(
                *ours.overrides("wide"), f"precision={dtype}", f"network.activation={activation}"
            ).objective
            weights = np.random.default_rng(0).normal(size=(work.population, work.weights))
            call = (
                objective.buffers.scorer(),
                weights,
                np.arange(work.population),
                np.empty((3, work.population)),
            )
            rate = weights.size * work.rows / best_of(50, lambda call=call: score(*call))
            row(dtype, activation, 2 * rate / 1e9, 2 * peak / 1e9, f"{rate / peak:.0%}")


if __name__ == "__main__":
    main()
