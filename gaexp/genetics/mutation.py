"""Mutation. Its cost follows the number of changes, not the number of genes."""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine.jit import slot
from gaexp.genetics.selection import below

KINDS = ("none", "bit_flip", "gaussian")
NONE, BIT_FLIP, GAUSSIAN = range(3)


class Mutation(NamedTuple):
    kind: int
    rate: float
    mean: float
    std: float
    bits: int
    flipped: np.ndarray  # a mask for each gene


def mutation_for(settings: Any, bits: int, genes: int) -> Mutation:
    rate, mean, std = (float(getattr(settings, key, 0)) for key in ("rate", "mean", "std"))
    flipped = np.zeros(genes if bits else 0, np.int64)
    return Mutation(KINDS.index(settings.kind), rate, mean, std, bits, flipped)


@slot
def mutate(how: Mutation, genes: np.ndarray, rng: np.random.Generator) -> None:
    if how.kind == NONE or how.rate == 0:
        return
    pool, flipped = genes.flat, how.flipped
    if how.kind == BIT_FLIP:  # Janson & Frenzel: a constant number, anywhere in the population
        left = max(1, round(how.rate * genes.size * how.bits))
        while left:
            gene, bit = below(genes.size, rng), 1 << below(how.bits, rng)
            if not flipped[gene] & bit:
                flipped[gene] |= bit
                pool[gene] = np.int64(pool[gene]) ^ bit
                left -= 1
        for gene in range(genes.size):
            flipped[gene] = 0
    else:  # each gene with probability `rate`, so the gaps between them are geometric
        mean_gap, gene = -1 / np.log1p(-how.rate), -1
        while True:
            gene += 1 + int(min(rng.standard_exponential() * mean_gap, genes.size))
            if gene >= genes.size:
                break
            pool[gene] += how.mean + how.std * rng.standard_normal()
