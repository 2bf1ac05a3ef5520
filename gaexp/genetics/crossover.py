"""Breeding: neighbours swap parts of their chromosomes. An odd one out passes unchanged."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from gaexp.engine.jit import part, slot
from gaexp.genetics.selection import below
from gaexp.settings import Option, Plugin, Probability, one_of

NONE, ONE_POINT, TWO_POINT, UNIFORM, BLEND = range(5)


class CompiledCrossover(NamedTuple):
    """A crossover's settings, in the form that the kernel takes."""

    kind: int
    bits: int  # of each gene; 0 for real genes
    probability: float = 0.0
    alpha: float = 0.0


class Crossover(Option):
    """A built-in way of mixing two parents' genes."""

    group: ClassVar[str] = "crossover"
    code: ClassVar[int]
    genes: ClassVar[str | None] = None  # "real" or "bits", if it works on only one of them

    def compiled(self, bits: int) -> CompiledCrossover:
        """These settings as the argument of `cross`."""
        return CompiledCrossover(self.code, bits, **self.model_dump(exclude={"kind"}))


class NoCrossover(Crossover):
    """Children are copies of their parents."""

    code = NONE
    kind: Literal["none"] = "none"


class OnePoint(Crossover):
    """A pair swaps everything after one cut."""

    code = ONE_POINT
    kind: Literal["one_point"] = "one_point"
    probability: Probability


class TwoPoint(Crossover):
    """A pair swaps the stretch between two cuts."""

    code = TWO_POINT
    kind: Literal["two_point"] = "two_point"
    probability: Probability


class Uniform(Crossover):
    """A pair swaps each bit, or each real gene, on the toss of a coin."""

    code = UNIFORM
    kind: Literal["uniform"] = "uniform"
    probability: Probability


class Blend(Crossover):
    """BLX-α: each real gene is drawn between its parents' values, or up to α beyond them."""

    code, genes = BLEND, "real"
    kind: Literal["blend"] = "blend"
    probability: Probability
    alpha: Annotated[float, Field(ge=0, le=10)]


AnyCrossover = Annotated[Any, one_of(TwoPoint, OnePoint, Uniform, Blend, NoCrossover, Plugin)]


@slot
def cross(how: CompiledCrossover, genes: np.ndarray, rng: np.random.Generator) -> None:
    """Cross rows 0 and 1 in place, then rows 2 and 3, and so on."""
    count, bits = genes.shape[1], how.bits
    length = count * max(bits, 1)
    for i in range(0, len(genes) - 1, 2):
        if rng.random() >= how.probability:
            continue
        a, b = genes[i], genes[i + 1]
        if how.kind == BLEND:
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
        elif how.kind == TWO_POINT:  # the two cuts differ
            cut, other = below(length + 1, rng), below(length, rng)
            _swap_stretch(a, b, bits, min(cut, other), max(cut, other + (other >= cut)))
        else:
            raise ValueError("unknown kind of crossover")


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
