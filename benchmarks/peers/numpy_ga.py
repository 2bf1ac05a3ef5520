"""A vectorised NumPy GA. Its fitness works in chunks that stay in cache, and allocates nothing."""

from collections.abc import Callable

import numpy as np
from workloads import CROSSOVER, MUTATION_RATE, MUTATION_STD, START_STD, Workload

CACHE_BYTES = 300_000


def batched_errors(work: Workload, dtype: str) -> Callable[[np.ndarray], np.ndarray]:
    x, y = work.data()
    x = np.log(x.T) if work.product else np.vstack([x.T, np.ones(work.rows)])
    cells = CACHE_BYTES // np.dtype(dtype).itemsize // max(work.sizes[1:])
    rows = min(work.rows, cells)
    chunk = max(1, min(work.population, cells // rows))
    blocks = [
        (x[:, i : i + rows].astype(dtype, "C"), y.T[:, i : i + rows].astype(dtype, "C"))
        for i in range(0, work.rows, rows)
    ]
    spans = work.spans()
    buffers = [np.empty(chunk * units * rows, dtype) for _, _, units, _ in spans]

    def errors(genes: np.ndarray) -> np.ndarray:
        total = np.zeros(len(genes), dtype)
        layers = [
            np.ascontiguousarray(genes[:, a:b], dtype).reshape(-1, units, inputs)
            for a, b, units, inputs in spans
        ]
        for inputs, wanted in blocks:
            for i in range(0, len(genes), chunk):
                values = inputs
                for depth, (layer, buffer) in enumerate(zip(layers, buffers, strict=True)):
                    w = layer[i : i + chunk]
                    out = buffer[: len(w) * w.shape[1] * inputs.shape[1]].reshape(
                        len(w), w.shape[1], -1
                    )
                    if depth:
                        np.matmul(w[..., :-1], values, out=out)
                        out += w[..., -1:]
                    else:  # the inputs are shared, so one matrix product serves the chunk
                        np.matmul(
                            w.reshape(-1, w.shape[2]), values, out=out.reshape(-1, out.shape[2])
                        )
                    values = (
                        out
                        if depth == len(layers) - 1
                        else (np.exp if work.product else np.tanh)(out, out=out)
                    )
                values -= wanted
                flat = values.reshape(len(values), -1)
                total[i : i + chunk] += np.vecdot(flat, flat)
        return total

    return errors


def prepare(work: Workload, dtype: str) -> Callable[[], list[float]]:
    errors_of, size, count = batched_errors(work, dtype), work.population, work.weights
    places, pairs = np.arange(count), size // 2

    def run() -> list[float]:
        rng = np.random.default_rng(0)
        genes, history = rng.normal(0, START_STD, (size, count)).astype(dtype), []
        for _ in range(work.generations):
            errors = errors_of(genes)
            fitness, order = 1 / (1 + errors), errors.argsort()
            history.append((fitness[order[0]], fitness.mean()))
            elite = genes[order[0]]
            genes = genes[order[rng.integers(size, size=(3, size)).min(axis=0)]]
            cuts = rng.integers(count + 1, size=(2, pairs, 1)) * (
                rng.random((pairs, 1)) < CROSSOVER
            )
            swap = (places < cuts[0]) ^ (places < cuts[1])
            a, b = genes[:pairs], genes[pairs : 2 * pairs]
            shift = (b - a) * swap
            a += shift
            b -= shift
            mutated = rng.integers(genes.size, size=int(MUTATION_RATE * genes.size))
            genes.ravel()[mutated] += MUTATION_STD * rng.standard_normal(len(mutated), dtype)
            genes[0] = elite
        return [float(errors.min())]

    return run
