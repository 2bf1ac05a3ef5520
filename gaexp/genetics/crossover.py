"""Breeding: neighbours swap parts of their chromosomes. An odd one out passes unchanged."""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.jit import part, slot
from gaexp.genetics.selection import below

KINDS = ("none", "one_point", "two_point", "uniform", "blend")
NONE, ONE_POINT, TWO_POINT, UNIFORM, BLEND = range(5)


class Crossover(NamedTuple):
    kind: int
    probability: float
    alpha: float
    bits: int  # 0 for real genes


def crossover_for(settings: Any, bits: int) -> Crossover:
    probability, alpha = (getattr(settings, key, 0.0) for key in ("probability", "alpha"))
    return Crossover(KINDS.index(settings.kind), float(probability), float(alpha), bits)


@slot
def cross(how: Crossover, genes: np.ndarray, rng: np.random.Generator) -> None:
    count, bits = genes.shape[1], how.bits
    length = count * max(bits, 1)
    for i in range(0, len(genes) - 1, 2):
        if rng.random() >= how.probability:
            continue
        a, b = genes[i], genes[i + 1]
        if how.kind == BLEND:  # BLX-α: anywhere between the parents, and α beyond each
            for j in range(count):
                shift = (b[j] - a[j]) * (rng.random() * (1 + 2 * how.alpha) - how.alpha)
                a[j], b[j] = a[j] + shift, b[j] - shift
        elif how.kind == UNIFORM and bits:
            for j in range(count):
                _swap_bits(a, b, j, below(1 << bits, rng))
        elif how.kind == UNIFORM:
            coins = 0
            for j in range(count):
                coins = coins >> 1 if j % 32 else below(1 << 32, rng)
                a[j], b[j] = (b[j], a[j]) if coins & 1 else (a[j], b[j])
        elif how.kind == ONE_POINT:
            _swap_stretch(a, b, bits, 1 + below(length - 1, rng), length)
        else:  # two different cuts
            cut, other = below(length + 1, rng), below(length, rng)
            _swap_stretch(a, b, bits, min(cut, other), max(cut, other + (other >= cut)))


@part
def _swap_stretch(a: np.ndarray, b: np.ndarray, bits: int, start: int, end: int) -> None:
    if bits:
        # Swap whole genes between the cuts, then toggle the bits before each cut in its gene.
        for cut in (start, end):
            if cut % bits:
                _swap_bits(a, b, cut // bits, -1 << (bits - cut % bits))
        start, end = start // bits, end // bits
    a, b = a[start:end], b[start:end]
    for j in range(len(a)):
        a[j], b[j] = b[j], a[j]


@part
def _swap_bits(a: np.ndarray, b: np.ndarray, j: int, mask: int) -> None:
    x, y = np.int64(a[j]), np.int64(b[j])
    differing = (x ^ y) & mask
    a[j], b[j] = x ^ differing, y ^ differing
