"""Encodings, which turn genes into weights and back.

Genes are always float64, so one compiled loop serves every encoding. A binary or Gray gene is a
whole number whose bits, highest first, are that weight's stretch of the chromosome.
"""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from typing_extensions import override

from gaexp.engine.jit import slot
from gaexp.settings import Amount, Number, Option, Positive, one_of


class CompiledEncoding(NamedTuple):
    """An encoding of one network's weights, in the form that the kernel takes."""

    bits: int  # of each gene; 0 for real genes
    gray: bool
    bounded: bool
    step: np.ndarray  # weight = origin + step · gene
    origin: np.ndarray
    ranges: np.ndarray


class Encoding(Option):
    """A way of writing weights as genes."""

    group: ClassVar[str] = "encoding"
    genes: ClassVar[str]  # "real" or "bits"

    def compiled(self, ranges: np.ndarray, is_exponent: np.ndarray) -> CompiledEncoding:
        """These settings as the argument of `encode` and `decode`."""
        raise NotImplementedError

    def random_genes(self, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
        """A first population, as individuals × genes."""
        raise NotImplementedError


class Real(Encoding):
    """Each weight is one real gene, drawn at first from a Gaussian."""

    genes = "real"
    kind: Literal["real"] = "real"
    mean: Number
    std: Amount
    exponent_scale: Positive
    bounded: bool

    @override
    def compiled(self, ranges: np.ndarray, is_exponent: np.ndarray) -> CompiledEncoding:
        step = np.where(is_exponent, self.exponent_scale, 1.0)
        return CompiledEncoding(0, False, self.bounded, step, np.zeros_like(step), ranges)

    @override
    def random_genes(self, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
        return rng.normal(self.mean, self.std, shape)


class _Bits(Encoding):
    genes = "bits"
    bounded: ClassVar[bool] = True
    bits: Annotated[int, Field(ge=1, le=52)]  # a float64 holds each gene exactly

    @override
    def compiled(self, ranges: np.ndarray, is_exponent: np.ndarray) -> CompiledEncoding:
        step = 2 * ranges / (2**self.bits - 1)
        return CompiledEncoding(self.bits, self.kind == "gray", True, step, -ranges, ranges)

    @override
    def random_genes(self, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
        return rng.integers(2**self.bits, size=shape).astype(float)


class Binary(_Bits):
    """Each weight is a plain binary number that spans the weight's range."""

    kind: Literal["binary"] = "binary"


class Gray(_Bits):
    """Each weight is a number in Gray code, in which neighbouring values differ in one bit."""

    kind: Literal["gray"] = "gray"


AnyEncoding = Annotated[Any, one_of(Binary, Gray, Real)]


def encode(code: CompiledEncoding, weights: np.ndarray) -> np.ndarray:
    """The genes that come nearest to these weights."""
    genes = (weights - code.origin) / code.step
    if not code.bits:
        return genes
    levels = np.clip(np.rint(genes), 0, 2**code.bits - 1).astype(np.int64)
    return (levels ^ (levels >> 1) if code.gray else levels).astype(float)


@slot
def decode(code: CompiledEncoding, genes: np.ndarray, weights: np.ndarray) -> None:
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
