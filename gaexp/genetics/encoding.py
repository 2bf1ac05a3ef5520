"""Between genes and weights.

Genes are always float64, so one compiled loop serves every encoding. A binary or Gray gene is a
whole number whose bits, highest first, are that weight's stretch of the chromosome.
"""

from typing import NamedTuple

import numpy as np

from gaexp.engine.jit import slot
from gaexp.settings import Bits, Real


class Code(NamedTuple):
    bits: int  # 0 for real genes
    gray: bool
    bounded: bool
    step: np.ndarray  # weight = origin + step · gene
    origin: np.ndarray
    ranges: np.ndarray


def code_for(encoding: Bits | Real, ranges: np.ndarray, is_exponent: np.ndarray) -> Code:
    if isinstance(encoding, Real):
        step = np.where(is_exponent, encoding.exponent_scale, 1.0)
        return Code(0, False, encoding.bounded, step, np.zeros_like(step), ranges)
    step = 2 * ranges / (2**encoding.bits - 1)
    return Code(encoding.bits, encoding.kind == "gray", True, step, -ranges, ranges)


def random_genes(
    encoding: Bits | Real, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    if isinstance(encoding, Real):
        return rng.normal(encoding.mean, encoding.std, shape)
    return rng.integers(2**encoding.bits, size=shape).astype(float)


def encode(code: Code, weights: np.ndarray) -> np.ndarray:
    genes = (weights - code.origin) / code.step
    if not code.bits:
        return genes
    levels = np.clip(np.rint(genes), 0, 2**code.bits - 1).astype(np.int64)
    return (levels ^ (levels >> 1) if code.gray else levels).astype(float)


@slot
def decode(code: Code, genes: np.ndarray, weights: np.ndarray) -> None:
    """Fill the first columns of `weights`. Bounded real genes are pulled back into range."""
    step, origin, ranges = code.step, code.origin, code.ranges
    for i in range(len(genes)):
        if code.gray:
            for j in range(len(step)):
                level = np.int64(genes[i, j])
                for power in range(6):
                    level ^= level >> (1 << power)
                weights[i, j] = origin[j] + step[j] * level
            continue
        if code.bounded and not code.bits:
            for j in range(len(step)):
                genes[i, j] = min(max(genes[i, j], -ranges[j] / step[j]), ranges[j] / step[j])
        for j in range(len(step)):
            weights[i, j] = origin[j] + step[j] * genes[i, j]
