"""From a new genome to an individual: fitted, simplified, tidied and scored."""

from contextlib import suppress
from math import inf
from random import Random
from typing import NamedTuple

from gaexp.structure.fitting import Fitting, TooLarge, Workspace
from gaexp.structure.genome import Sum, numbers_in, price
from gaexp.structure.population import Individual
from gaexp.structure.tidying import tidy
from gaexp.structure.variation import with_free_exponents

SAMPLE_ROWS = 96  # enough to judge a formula that is still far from the noise
MANY_ROWS = 512  # enough for one that is near it
MOST_PRICE = 150
ROWS_PER_NUMBER = 3


class Bars(NamedTuple):
    """Errors on the sample rows that decide how much work a new genome is worth."""

    to_live: float = inf  # a genome with a larger error is dropped
    to_use_many_rows: float = 0.0  # one with a smaller error is fitted to MANY_ROWS


def develop(space: Workspace, genome: Sum, bars: Bars, rng: Random) -> Individual | None:
    """The individual that grows from this genome, unless it fits too badly or is too large."""
    table = space.table
    with suppress(TooLarge):
        fitting, rows = Fitting(space, genome), table.first(SAMPLE_ROWS)
        fitting.explore(rng)
        error = fitting.descend(rows, 60, 2e-2)
        if not error < bars.to_live:
            return None
        if fitting.functions:  # prices and phases depend on them
            fitting = Fitting(space, fitting.genome)
        if error < bars.to_use_many_rows:
            fitting.descend(rows := table.first(MANY_ROWS), 15, 3e-3)
        # Thirds and fifths would fill the population with near copies, so they wait for `polish`.
        fitting.snap(rows, min(table.evidence, rng.choice((rows, rows, rows, 30))))
        return scored(space, tidy(fitting.genome, table.variables))
    return None


def polish(space: Workspace, genome: Sum) -> Individual | None:
    """Free every exponent, and snap again only those that all the rows support."""
    table = space.table
    with suppress(TooLarge):
        fitting = Fitting(space, with_free_exponents(genome, table.variables))
        fitting.descend(len(table), 200, 1e-4)
        fitting.snap(len(table), table.evidence, is_strict=True)
        return scored(space, tidy(fitting.genome, table.variables), 100, 1e-6)
    return None


def scored(
    space: Workspace, genome: Sum | None, steps: int = 8, tolerance: float = 1e-2
) -> Individual | None:
    """A tidy genome with its numbers fitted to all rows, if it has a finite error."""
    table = space.table
    if genome is None or (cost := price(genome, table.variable_price)) > MOST_PRICE:
        return None
    if (numbers := numbers_in(genome)) > max(table.evidence - 2, 1):
        return None
    fitting = Fitting(space, genome)
    if fitting.descend(len(table), steps, tolerance) == inf:
        return None
    predictions = fitting.predictions()
    misses = predictions - table.y
    squares = (misses * space.factors) ** 2
    error, sample_error = float(squares.sum()), float(squares[:SAMPLE_ROWS].sum())
    plain_error = error if table.groups else None
    if table.groups:
        jacobian = fitting.jacobian(predictions)
        error = table.groups.equivalent_error(table.y, predictions, jacobian, space.factors)
    # Few rows say little about many numbers, unless the rows that are to spare fit exactly.
    is_lavish = numbers > max(table.evidence / ROWS_PER_NUMBER, 2)
    if not error < (space.least_error if is_lavish else inf):
        return None
    mean_miss = float(abs(misses) @ table.weights) / len(table)
    error += space.least_error
    return Individual(fitting.genome, cost, error, sample_error, mean_miss, plain_error=plain_error)
