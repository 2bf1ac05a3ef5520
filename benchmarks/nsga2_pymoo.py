"""trainer=nsga2 against pymoo's NSGA-II: the hypervolume of error against size, at equal work.

Both evolve a gene and a switch for each weight, and score them with the same code. pymoo runs once
with gaexp's operators, written anew in NumPy, and once with its own.
"""

import numpy as np
import ours
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.optimize import minimize
from scipy.stats import mannwhitneyu
from timing import heading, row

from gaexp.genetics.switches import NODE_SHARE
from gaexp.networks.wiring import Wiring, cut_dead_ends
from gaexp.trainers.nsga2 import NEW_WEIGHT_SPREAD

SEEDS, GENERATIONS = 30, 200
READY = ours.plan(
    "problem=breast_cancer",
    "trainer=nsga2",
    "selection=tournament",
    "selection.size=2",
    "stop.error=null",
    f"generations={GENERATIONS}",
)
OBJECTIVE, TRAINER = READY.objective, READY.trainer
WIRING = Wiring.of(OBJECTIVE.network)
# The hypervolume is a share of the box up to the whole network's size and the error of no network.
WORST = np.array([OBJECTIVE.errors(np.zeros(OBJECTIVE.size))[0], OBJECTIVE.size])


class ErrorAgainstSize(Problem):
    """The variables alternate: a weight, and then its switch, which is on above 0."""

    def __init__(self) -> None:
        limits = np.column_stack([OBJECTIVE.ranges, np.ones(OBJECTIVE.size)]).ravel()
        super().__init__(n_var=len(limits), n_obj=2, xl=-limits, xu=limits)

    def _evaluate(self, x: np.ndarray, out: dict, *_: object, **__: object) -> None:
        weights = x[:, ::2] * (x[:, 1::2] > 0)
        sizes = [cut_dead_ends(WIRING, each) for each in weights]
        out["F"] = np.column_stack([OBJECTIVE.errors(weights), sizes])


class SameMutation(Mutation):
    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self.rng = rng

    def _do(self, problem: Problem, x: np.ndarray, **_: object) -> np.ndarray:
        x, rng, mutation = x.copy(), self.rng, TRAINER.mutation
        genes, switches = x[:, ::2], x[:, 1::2]
        _, nodes, weights = WIRING.links.T
        for i in np.flatnonzero(rng.random(len(x)) < TRAINER.rewiring):
            if rng.random() < NODE_SHARE:
                switches[i, weights[(nodes == rng.choice(nodes)) & (nodes >= 0)]] = -1
            elif len(alike := np.flatnonzero(switches[i] == rng.choice([-1, 1]))):
                j = rng.choice(alike)
                switches[i, j] *= -1
                genes[i, j] = rng.normal(0, NEW_WEIGHT_SPREAD * OBJECTIVE.ranges[j])
        genes += rng.normal(0, mutation.std, genes.shape) * (
            rng.random(genes.shape) < mutation.rate
        )
        return x


def in_pymoo(seed: int, same_operators: bool) -> np.ndarray:
    rng, problem = np.random.default_rng(seed), ErrorAgainstSize()
    first = np.ones((TRAINER.population, problem.n_var))
    first[:, ::2] = TRAINER.encoding.random_genes(first[:, ::2].shape, rng)
    crossover = TwoPointCrossover(prob=TRAINER.crossover.probability)
    operators = {"crossover": crossover, "mutation": SameMutation(rng)} if same_operators else {}
    if not same_operators:  # its small steps would hardly ever turn off a switch that starts at 1
        first[:, 1::2] = rng.uniform(-1, 1, first[:, 1::2].shape)
        first = first.clip(problem.xl, problem.xu)
    method = NSGA2(pop_size=TRAINER.population, sampling=first, **operators)
    return minimize(problem, method, ("n_eval", GENERATIONS * TRAINER.population), seed=seed).F


def in_gaexp(seed: int) -> np.ndarray:
    front = READY.train(seed).front
    return np.column_stack([front.errors, front.sizes])


if __name__ == "__main__":
    heading("NSGA-II", "Median hypervolume", "Quartiles", "p against gaexp")
    methods = {
        "gaexp": in_gaexp,
        "pymoo, the same operators": lambda seed: in_pymoo(seed, True),
        "pymoo, its own operators": lambda seed: in_pymoo(seed, False),
    }
    volumes = {}
    for name, method in methods.items():
        volumes[name] = [HV(ref_point=np.ones(2))(method(seed) / WORST) for seed in range(SEEDS)]
        low, median, high = np.quantile(volumes[name], [0.25, 0.5, 0.75])
        p = mannwhitneyu(volumes[name], volumes["gaexp"]).pvalue
        row(name, median, f"{low:.3f} to {high:.3f}", p)
