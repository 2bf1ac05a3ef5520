"""A generation's new genomes, each as a task that any thread can do with the same result."""

from collections.abc import Callable
from math import inf, nan
from random import Random

from gaexp.structure.development import Bars, develop
from gaexp.structure.fitting import Workspace
from gaexp.structure.genome import Factor, Sum, Term
from gaexp.structure.parts import Parts
from gaexp.structure.population import Individual, Population
from gaexp.structure.variables import ScaledTable
from gaexp.structure.variation import child, newcomer

CHILDREN = 100  # in a generation
NEWCOMERS = 0.3  # the share of them that have no parent
NEWCOMER_PRICE, NEWCOMER_SLACK = 50, 10  # their error may be so many times the best at this price
NEAR_THE_BEST = 1.1  # times its error

FitTask = Callable[[Workspace], Individual | None]


def founders(table: ScaledTable, rng: Random) -> list[FitTask]:
    """A constant, a power law, a line, an exponential, and then random genomes."""
    parts = Parts(table.variables, (), rng)
    line = tuple(Term(nan, ((variable, 1.0),)) for variable in range(len(table.variables)))
    power_law = Term(nan, tuple((variable, nan) for variable in parts.positive))
    genomes: list[Sum] = [(Term(nan),)]
    if table.variables:
        genomes += [(power_law,), (Term(nan), *line), (Term(nan), power_law)]
        genomes += [(power_law._replace(factors=(Factor("exp", line),)),)] * 2
        genomes += [newcomer(parts) for _ in range(CHILDREN // 4)]
    return [_development(genome, Bars(inf, inf), rng) for genome in genomes]


def offspring(population: Population, space: Workspace, rng: Random) -> list[FitTask]:
    """Children of the population, and some newcomers that are built from its parts."""
    best, parents, tasks = population.best, population.choose(2 * CHILDREN, rng), []
    rival = min(each.sample_error for each in population.front if each.price < NEWCOMER_PRICE)
    near_the_best = NEAR_THE_BEST * best.sample_error
    for parent, mate in zip(parents[::2], parents[1::2], strict=True):
        donor = rng.choice((parent, parent, mate, mate, best))
        parts = Parts(space.table.variables, donor.genome, rng)
        if rng.random() < NEWCOMERS:
            genome, bar = newcomer(parts), NEWCOMER_SLACK * rival
        else:
            parent.children += 1
            # Where noise or rounding is all that is left, a simpler child is as good.
            bar = max(parent.sample_error, near_the_best + space.least_error)
            genome = child(parts, parent.genome)
        tasks.append(_development(genome, Bars(bar, near_the_best), rng))
    return tasks


def _development(genome: Sum, bars: Bars, rng: Random) -> FitTask:
    seed = rng.getrandbits(64)
    return lambda space: develop(space, genome, bars, Random(seed))
