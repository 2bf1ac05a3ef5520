"""Mutation. Its cost follows the number of changes, not the number of genes."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np

from gaexp.engine.jit import slot
from gaexp.genetics.selection import below
from gaexp.settings import Amount, Number, Option, Plugin, Probability, one_of

NONE, BIT_FLIP, GAUSSIAN = range(3)


class CompiledMutation(NamedTuple):
    """A mutation's settings and scratch array, in the form that the kernel takes."""

    kind: int
    bits: int  # of each gene; 0 for real genes
    flipped: np.ndarray  # for each gene, a mask of the bits that this generation has flipped
    rate: float
    mean: float = 0.0
    std: float = 0.0


class Mutation(Option):
    """A built-in way of changing genes at random."""

    group: ClassVar[str] = "mutation"
    code: ClassVar[int]
    genes: ClassVar[str | None] = None  # "real" or "bits", if it works on only one of them
    rate: Probability

    def compiled(self, bits: int, gene_count: int) -> CompiledMutation:
        """These settings as the argument of `mutate`, for a population with this many genes."""
        flipped = np.zeros(gene_count if bits else 0, np.int64)
        return CompiledMutation(self.code, bits, flipped, **self.model_dump(exclude={"kind"}))


class NoMutation(Mutation):
    """No gene changes, whatever the rate."""

    code = NONE
    kind: Literal["none"] = "none"


class BitFlip(Mutation):
    """Janson & Frenzel's mutation: a constant share of all the population's bits is flipped."""

    code, genes = BIT_FLIP, "bits"
    kind: Literal["bit_flip"] = "bit_flip"


class Gaussian(Mutation):
    """Seiffert's mutation: each real gene has the chance `rate` of getting Gaussian noise."""

    code, genes = GAUSSIAN, "real"
    kind: Literal["gaussian"] = "gaussian"
    mean: Number
    std: Amount


AnyMutation = Annotated[Any, one_of(BitFlip, Gaussian, NoMutation, Plugin)]


@slot
def mutate(how: CompiledMutation, genes: np.ndarray, rng: np.random.Generator) -> None:
    """Mutate the genes in place."""
    if how.kind == NONE or how.rate == 0:
        return
    pool, flipped = genes.flat, how.flipped
    if how.kind == BIT_FLIP:
        left = max(1, round(how.rate * genes.size * how.bits))
        while left:
            gene, bit = below(genes.size, rng), 1 << below(how.bits, rng)
            if not flipped[gene] & bit:
                flipped[gene] |= bit
                pool[gene] = np.int64(pool[gene]) ^ bit
                left -= 1
        for gene in range(genes.size):
            flipped[gene] = 0
    elif how.kind == GAUSSIAN:  # the gaps between mutated genes have a geometric distribution
        mean_gap, gene = -1 / np.log1p(-how.rate), -1
        while True:
            gene += 1 + int(min(rng.standard_exponential() * mean_gap, genes.size))
            if gene >= genes.size:
                break
            pool[gene] += how.mean + how.std * rng.standard_normal()
    else:
        raise ValueError("unknown kind of mutation")
