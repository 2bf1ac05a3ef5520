"""Particle swarm optimisation (Kennedy & Eberhart, 1995), with inertia (Shi & Eberhart, 1998)."""

from typing import Literal, NamedTuple

import numpy as np
from typing_extensions import override

from gaexp.engine.jit import slot
from gaexp.engine.noise import fill_uniform
from gaexp.engine.scoring import OBJECTIVE
from gaexp.settings import Amount, Positive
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


class PSO(GaussianStartTrainer):
    """Each particle is pulled towards its own best weights, and towards the swarm's."""

    kind: Literal["pso"] = "pso"
    inertia: Amount
    cognitive: Amount
    social: Amount
    max_speed: Positive | None
    factors: Literal["particle", "weight"]

    @override
    def search(self, context: Context) -> Search:
        size = context.objective.searched_size(self.solve_output)
        swarm = Swarm(
            inertia=float(self.inertia),
            cognitive=float(self.cognitive),
            social=float(self.social),
            max_speed=float(self.max_speed or LARGEST_WEIGHT),
            factors_by_weight=self.factors == "weight",
            velocities=np.zeros((self.population, size)),
            bests=np.zeros((self.population, size)),
            best_errors=np.full(self.population, np.inf),
        )
        return CompiledSearch(self, context, swarm, _loop)


class Swarm(NamedTuple):
    """The settings and arrays of one run. The particles' positions are the generation's weights."""

    inertia: float
    cognitive: float
    social: float
    max_speed: float
    factors_by_weight: bool
    velocities: np.ndarray
    bests: np.ndarray  # the best position that each particle has had
    best_errors: np.ndarray


@slot
def _ask(s: Swarm, g: Generation, rng: np.random.Generator) -> None:
    leader, ranges = s.bests[lowest(s.best_errors)], g.ranges
    pairs = len(ranges) if s.factors_by_weight else 1  # of random factors, for each particle
    fill_uniform(g.noise, len(g.weights) * pairs, rng)
    for i in range(len(g.weights)):
        position, velocity, own = g.weights[i], s.velocities[i], s.bests[i]
        to_own, to_leader = g.noise[0, i * pairs :], g.noise[1, i * pairs :]
        first_pair = to_own[0], to_leader[0]
        for j in range(len(own)):
            a, b = (to_own[j], to_leader[j]) if s.factors_by_weight else first_pair
            pull = s.cognitive * a * (own[j] - position[j])
            pull += s.social * b * (leader[j] - position[j])
            velocity[j] = within(s.max_speed * ranges[j], s.inertia * velocity[j] + pull)
            position[j] = within(LARGEST_WEIGHT, position[j] + velocity[j])


@slot
def _tell(s: Swarm, g: Generation, rng: np.random.Generator) -> None:
    for i in range(len(g.weights)):
        if g.scores[OBJECTIVE, i] <= s.best_errors[i]:  # a tie moves it on, across a plateau
            s.best_errors[i] = g.scores[OBJECTIVE, i]
            copy(g.weights[i], s.bests[i])


_loop = loop_of(_ask, _tell)
