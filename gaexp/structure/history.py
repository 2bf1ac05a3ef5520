"""A generation of structure search as a point of a run's history."""

from collections.abc import Sequence
from math import exp, nan

import numpy as np

from gaexp.structure.population import Individual
from gaexp.structure.search import StructureSearch
from gaexp.trainers.result import POINT


@np.errstate(all="ignore")
def point_of(searches: Sequence[StructureSearch], evaluations: int) -> np.ndarray:
    """The best and the average parent, added up over the targets.

    The penalty stands for a formula's price: it multiplies the error by exp(2 · price / rows).
    """
    best = np.sum([_scores(each, [each.population.best])[0] for each in searches], axis=0)
    parents = [_scores(each, each.population.everyone) for each in searches]
    count = min(map(len, parents))
    objectives, errors, normalised = np.sum([each[:count] for each in parents], axis=0).T
    point = np.full(1, nan, POINT)
    point["best_objective"], point["best_error"] = best[:2]
    point["best_normalised_error"] = best[2] / len(searches)
    point["mean_normalised_error"] = normalised.mean() / len(searches)
    point["best_fitness"] = 1 / (1 + best[0])
    point["avg_fitness"] = min(np.mean(1 / (1 + objectives)), 1 / (1 + best[0]))
    point["mean_error"], point["evaluations"] = errors.mean(), evaluations
    return point


def _scores(search: StructureSearch, individuals: list[Individual]) -> np.ndarray:
    """Each one's objective, error and normalised error, for all rows and in the loss's units."""
    table = search.table
    is_relative = search.is_relative or search.noise.floor is not None
    unit = table.all_rows / len(table) * (1 if is_relative else np.float64(table.size) ** 2)
    penalties = [exp(2 * each.price / len(table)) for each in individuals]
    ranked = unit * np.array([each.error for each in individuals])
    errors = unit * np.array([each.plain_error or each.error for each in individuals])
    normalised = np.array([each.mean_miss for each in individuals]) / (np.ptp(table.y) or 1)
    return np.column_stack([ranked * penalties, errors, normalised])
