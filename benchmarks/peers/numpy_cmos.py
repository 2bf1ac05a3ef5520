"""The main job in vectorised NumPy: Janson & Frenzel's GA on the CMOS network, with the penalty."""

import numpy as np


def run(x: np.ndarray, y: np.ndarray, seed: int, size: int = 100, generations: int = 500) -> float:
    rng, logs = np.random.default_rng(seed), np.log(x.T)
    logs -= logs.mean(axis=1, keepdims=True)
    conductance, allowance = np.exp(logs[2]), 1 / np.abs(np.diff(y))
    ranges = np.r_[np.full(24, 2.0), np.full(13, 16.0)]
    genes = rng.integers(2**32, size=(size, 37), dtype=np.uint32)
    units, sums = np.empty((20 * 12, len(y))), np.empty((size, 2, 1, len(y)))
    first_bits, best = 32 * np.arange(37), (np.inf, np.inf)
    for _ in range(generations):
        weights = (genes / (2**32 - 1) * 2 - 1) * ranges
        for i in range(0, size, 20):  # twenty at a time stay in cache
            some = weights[i : i + 20]
            np.exp(np.matmul(some[:, :24].reshape(-1, 2), logs[:2], out=units), out=units)
            np.matmul(
                some[:, 24:36].reshape(20, 2, 1, 6),
                units.reshape(20, 2, 6, -1),
                out=sums[i : i + 20],
            )
        outputs = conductance * sums[:, 0, 0] / sums[:, 1, 0] - weights[:, 36:]
        errors = np.vecdot(outputs - y, outputs - y)
        objectives = errors + 100 * np.maximum(
            1 / (np.abs(np.diff(outputs)) + 1e-6) - allowance, 0
        ).sum(axis=1)
        order = objectives.argsort()
        best = min(best, (objectives[order[0]], errors[order[0]]))
        genes = genes[rng.permutation(np.r_[order[: size // 5], order[: -size // 5]])]
        cuts = rng.integers(37 * 32 + 1, size=(2, size // 2, 1))
        tails = (0xFFFFFFFF >> np.clip(cuts - first_bits, 0, 32)).astype(np.uint32)
        swap = (genes[0::2] ^ genes[1::2]) & (tails[0] ^ tails[1])
        genes[0::2] ^= swap
        genes[1::2] ^= swap
        flips = rng.integers(genes.size * 32, size=round(0.001 * genes.size * 32))
        genes.ravel()[flips // 32] ^= (1 << flips % 32).astype(np.uint32)
    return float(np.sqrt(best[1] / len(y)))
