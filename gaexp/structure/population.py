"""Who survives and who breeds: the most accurate few genomes at each price."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from random import Random

from gaexp.structure.genome import Sum, choices_in, numbers_in, signature, skeleton

NICHE_WIDTH = 6  # in price
PER_NICHE = 6
PER_SKELETON = 2  # in one niche
MOST_CHILDREN = 100  # after so many a parent retires, so that the search moves on
# Most laws are a change or two away from a formula of about this price. Far cheaper ones hold too
# little of the law, and far dearer ones only approximate it.
FERTILE_PRICE = 34
MOST_CORRECTION = 3  # in nats
PROGRESS = 0.98  # the same formula counts as new if its error has fallen to this share


@dataclass(eq=False)
class Individual:
    """A fitted and tidy genome. Its errors are weighted sums of squares.

    For rows in groups, `error` is the equivalent error, and `plain_error` the sum of squares.
    """

    genome: Sum
    price: float
    error: float
    sample_error: float  # on the first rows, by which its children are judged at first
    mean_miss: float  # the mean absolute error, without the sizes of the errors
    children: int = 0
    plain_error: float | None = None

    @cached_property
    def signature(self) -> str:
        """Equal for two individuals that differ only in their fitted numbers."""
        return signature(self.genome)

    @cached_property
    def skeleton(self) -> str:
        """Equal for two individuals that differ only in their variables and numbers."""
        return skeleton(self.genome)

    @cached_property
    def numbers(self) -> int:
        """How many numbers are fitted."""
        return numbers_in(self.genome)

    @cached_property
    def niche(self) -> int:
        """Individuals compete only with others of about their price."""
        return int(self.price / NICHE_WIDTH)


class Population:
    """The parents, and the front of price against error among all safe individuals so far."""

    def __init__(self, rows: float, is_safe: Callable[[Individual], bool]) -> None:
        self.rows, self.is_safe = rows, is_safe
        self.parents: list[Individual] = []  # the most accurate first
        self.front: list[Individual] = []  # the cheapest first
        self.retired: dict[str, float] = {}  # each signature's error
        self.revised: set[str] = set()  # signatures that may not come back to the front

    def description_length(self, individual: Individual) -> float:
        """How many nats it takes to describe the rows with its help, beyond a constant's.

        Each fitted number can zero one residual, so that row is no evidence.
        """
        share = individual.error / self.front[0].error
        return (self.rows - individual.numbers) / 2 * log(share) + individual.price

    @property
    def best(self) -> Individual:
        """The safe individual with the shortest description."""
        return min(self.front, key=self.description_length)

    @property
    def everyone(self) -> list[Individual]:
        """The parents and the front, each once."""
        return list(dict.fromkeys(self.front + self.parents))

    def admit(self, children: Iterable[Individual]) -> None:
        """Let the children compete for a place among the parents, and on the front."""
        for each in self.parents:
            if each.children >= MOST_CHILDREN:
                self.retired[each.signature] = each.error
        known = {each.signature: each for each in self.parents}
        children = list(children)
        for child in children:
            rival = known.get(child.signature)
            if rival is None or child.error < PROGRESS * rival.error:
                known[child.signature] = child
        self.parents, counts = [], Counter[object]()
        for each in sorted(known.values(), key=lambda each: each.error):
            kind = each.niche, each.skeleton
            has_room = counts[each.niche] < PER_NICHE and counts[kind] < PER_SKELETON
            if has_room and each.error < PROGRESS * self.retired.get(each.signature, float("inf")):
                counts.update((each.niche, kind))
                self.parents.append(each)
        old, self.front = self.front, []
        for each in sorted(old + children, key=lambda each: (round(each.price, 6), each.error)):
            is_better = not self.front or each.error < 0.999 * self.front[-1].error
            if is_better and (each in old or self._may_lead(each)):
                self.front.append(each)

    def _may_lead(self, individual: Individual) -> bool:
        return individual.signature not in self.revised and self.is_safe(individual)

    def revise(self, old: Individual, new: Individual) -> None:
        """Admit a polished individual. If it only corrects exponents, it replaces the old one."""
        is_correction = (
            (new.skeleton, choices_in(new.genome)) == (old.skeleton, choices_in(old.genome))
            and new.numbers != old.numbers
            and self.description_length(new) < self.description_length(old) + MOST_CORRECTION
        )
        if is_correction and old in self.front[1:] and self._may_lead(new):
            self.front.remove(old)
            self.revised.add(old.signature)
        self.admit([new])

    def choose(self, count: int, rng: Random) -> list[Individual]:
        """Draw parents: the better ones of each niche, from the fertile niches and the best's."""
        pool = sorted(self.everyone, key=lambda each: each.error)
        ranks, chances, best = Counter[int](), [], self.best
        near_best = 0.3 * min(1, (2 * FERTILE_PRICE / best.price) ** 3)
        for each in pool:
            ranks[each.niche] += 1
            fertility = exp(-2 * log(each.price / FERTILE_PRICE) ** 2)
            fertility += near_best * 0.5 ** abs(each.niche - best.niche)
            chances.append(fertility / ranks[each.niche] ** 1.3 / (1 + each.children / 50))
        return rng.choices(pool, chances, k=count)
