"""Differential evolution (Storn & Price, 1997), and SHADE (Tanabe & Fukunaga, 2013)."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from typing_extensions import override

from gaexp.engine.jit import part, slot
from gaexp.engine.noise import new_key, uniform_pair
from gaexp.engine.scoring import OBJECTIVE
from gaexp.genetics.ranking import rank
from gaexp.genetics.selection import below
from gaexp.settings import Probability
from gaexp.trainers.compiled_search import (
    LARGEST_WEIGHT,
    CompiledSearch,
    GaussianStartTrainer,
    Generation,
    copy,
    loop_of,
    within,
)
from gaexp.trainers.progress import lowest
from gaexp.trainers.trainer import Context, Search

CLASSIC, BEST, SHADE = range(3)
VARIANTS = {"classic": CLASSIC, "best": BEST, "shade": SHADE}
F, CR = range(2)  # the papers' names for the differential weight and the crossover rate
# SHADE's constants.
MEMORY_LENGTH = 6
JITTER = 0.1  # the scale of the noise on a remembered F or CR
LEADING_SHARE = 0.2  # a trial heads for one of the best members, at most this share of them
LARGEST_GAIN = 1e150  # so that gains can be added up


class DE(GaussianStartTrainer):
    """Each member is challenged by a trial, which is made from the differences between others."""

    needs_four_individuals = True
    kind: Literal["de"] = "de"
    variant: Literal["classic", "best", "shade"]
    differential_weight: Annotated[float, Field(gt=0, le=2)]
    crossover_rate: Probability

    @override
    def search(self, context: Context) -> Search:
        count, adapts = self.population, self.variant == "shade"
        rates = np.array([self.differential_weight, self.crossover_rate], float)
        evolution = Evolution(
            variant=VARIANTS[self.variant],
            members=np.zeros((count * (1 + adapts), context.objective.size)),
            scores=np.full((3, count), np.inf),
            rates=np.tile(rates, (count, 1)),
            memory=np.tile(rates, (MEMORY_LENGTH, 1)),
            counts=np.zeros(2, np.int64),
            order=np.zeros((2, count), np.int64),
        )
        return CompiledSearch(self, context, evolution, _loop)


ARCHIVED, REMEMBERED = range(2)


class Evolution(NamedTuple):
    """The settings and arrays of one run."""

    variant: int
    members: np.ndarray  # the population, and after it SHADE's archive of beaten members
    scores: np.ndarray  # of the population
    rates: np.ndarray  # the F and CR of each trial
    memory: np.ndarray  # the mean F and CR of the successful trials, in SHADE's last generations
    counts: np.ndarray  # of ARCHIVED members and REMEMBERED generations
    order: np.ndarray  # the members, best first, and a row of scratch space


@slot
def _ask(e: Evolution, g: Generation, rng: np.random.Generator) -> None:
    count, size, best = len(g.weights), len(g.ranges), lowest(e.scores[OBJECTIVE])
    if e.variant == SHADE:
        rank(e.scores[OBJECTIVE], e.order[0], e.order[1])
    for i in range(count):
        # The mutant is base + F (goal - base) + F (plus - minus).
        if e.variant == SHADE:  # current-to-pbest/1
            _draw_rates(e.memory[below(len(e.memory), rng)], e.rates[i], rng)
            leaders = 2 + rng.random() * max(0.0, LEADING_SHARE * count - 2)
            base, goal = i, e.order[0, below(round(leaders), rng)]
        else:  # best/1 or rand/1
            base = goal = best if e.variant == BEST else _other(count, i, i, i, rng)
        plus = _other(count, i, base, base, rng)
        minus = _other(count + e.counts[ARCHIVED], i, base, plus, rng)
        a, b, c, d = e.members[base], e.members[goal], e.members[plus], e.members[minus]
        member, trial, weight, rate = e.members[i], g.weights[i], e.rates[i, F], e.rates[i, CR]
        key, forced = new_key(rng), below(size, rng)
        for j in range(size):  # binomial crossover, which takes at least one mutant weight
            mutant = within(LARGEST_WEIGHT, a[j] + weight * (b[j] - a[j] + c[j] - d[j]))
            kept = member[j]
            trial[j] = mutant if (uniform_pair(key, j)[0] < rate) | (j == forced) else kept


@part
def _other(count: int, a: int, b: int, c: int, rng: np.random.Generator) -> int:
    """A random index below `count` that is none of the three."""
    while True:
        index = below(count, rng)
        if (index != a) & (index != b) & (index != c):
            return index


@part
def _draw_rates(remembered: np.ndarray, rates: np.ndarray, rng: np.random.Generator) -> None:
    weight = 0.0
    while weight <= 0:
        weight = remembered[F] + JITTER * rng.standard_cauchy()
    rates[F] = min(weight, 1.0)
    rates[CR] = min(max(remembered[CR] + JITTER * rng.standard_normal(), 0.0), 1.0)


@slot
def _tell(e: Evolution, g: Generation, rng: np.random.Generator) -> None:
    """Keep the better of each member and its trial. The history then describes the survivors."""
    if e.variant == SHADE:
        _learn_from_successes(e, g.scores[OBJECTIVE], rng)
    for i in range(len(g.weights)):
        if g.scores[OBJECTIVE, i] <= e.scores[OBJECTIVE, i]:  # a tie moves on, across a plateau
            copy(g.weights[i], e.members[i])
            copy(g.scores[:, i], e.scores[:, i])
        else:
            copy(e.members[i], g.weights[i])
            copy(e.scores[:, i], g.scores[:, i])


@part
def _learn_from_successes(e: Evolution, errors: np.ndarray, rng: np.random.Generator) -> None:
    """Archive the beaten members, and remember the rates that beat them, weighted by the gain."""
    count = len(errors)
    gains = weights = squares = rates = 0.0
    for i in range(count):
        if errors[i] < e.scores[OBJECTIVE, i] < np.inf:
            gain = min(e.scores[OBJECTIVE, i] - errors[i], LARGEST_GAIN)
            gains += gain
            weights += gain * e.rates[i, F]
            squares += gain * e.rates[i, F] ** 2
            rates += gain * e.rates[i, CR]
            place = e.counts[ARCHIVED] if e.counts[ARCHIVED] < count else below(count, rng)
            copy(e.members[i], e.members[count + place])
            e.counts[ARCHIVED] = min(e.counts[ARCHIVED] + 1, count)
    if weights > 0:
        remembered = e.memory[e.counts[REMEMBERED] % len(e.memory)]
        remembered[F], remembered[CR] = squares / weights, rates / gains  # F's is a Lehmer mean
        e.counts[REMEMBERED] += 1


_loop = loop_of(_ask, _tell)
