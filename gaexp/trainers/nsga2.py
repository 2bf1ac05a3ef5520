"""NSGA-II: the GA with another survival step, which trades a network's error against its size."""

from typing import Literal

import numpy as np
from typing_extensions import override

from gaexp.engine.scoring import NORMALISED, OBJECTIVE
from gaexp.errors import UserError
from gaexp.genetics.encoding import decode, encode
from gaexp.genetics.migration import Islands
from gaexp.genetics.survival import Pool
from gaexp.genetics.switches import Switches, apply_switches
from gaexp.networks.network import Network
from gaexp.networks.wiring import Wiring
from gaexp.objectives.objective import Objective
from gaexp.settings import PositiveCount, Probability
from gaexp.trainers.evolution import Pruning
from gaexp.trainers.genetic_search import GeneticSearch, GeneticTrainer
from gaexp.trainers.progress import UNLIMITED
from gaexp.trainers.result import ParetoFront, State, StopReason
from gaexp.trainers.trainer import Context, Search

NEW_WEIGHT_SPREAD = 1 / 16  # the standard deviation of an added weight, as a share of its range


class NSGA2(GeneticTrainer):
    """Evolves which weights exist along with their values, for the least error at each size.

    Size is the number of non-zero weights. If the objective has a `network`, only those that reach
    an output count. The method is that of Deb, Pratap, Agarwal & Meyarivan (2002).
    """

    prunes = True
    continues_model_selection = True  # pruning a good fit beats finding one with a GA alone
    kind: Literal["nsga2"] = "nsga2"
    rewiring: Probability
    patience: PositiveCount

    @override
    def search(self, context: Context) -> Search:
        return ParetoSearch(self.but(solve_output=False), context)

    @override
    def memory(self, objective: Objective) -> int:
        return 2 * super().memory(objective)

    @override
    def check(self, objective: Objective, start: np.ndarray | None) -> None:
        if self.solve_output is True:
            raise UserError(
                "solve_output=true would connect every hidden unit to the output, and "
                "trainer=nsga2 chooses those connections. Set it to false or auto."
            )
        GeneticTrainer.check(self.but(solve_output=False), objective, start)

    @override
    def unused_keys(self) -> set[str]:
        return super().unused_keys() | {"solve_output", "stop.stall", "stop.tolerance"}


class ParetoSearch(GeneticSearch):
    """One run of NSGA-II."""

    pruning: Pruning

    def __init__(self, trainer: NSGA2, context: Context) -> None:
        super().__init__(trainer, context, elitism=0, islands=Islands(count=1))
        # Smaller networks go on improving after the most accurate one has stopped.
        self.rules = context.rules._replace(error=-np.inf, stall=UNLIMITED)
        network = getattr(context.objective, "network", None)
        size, shape = context.objective.size, self.population.genes.shape
        wiring = Wiring.of(network) if isinstance(network, Network) else Wiring.flat(size)
        # All start whole. Small networks learn sooner, and would crowd out the large ones for good.
        on = np.ones(shape, bool)
        if context.start is not None:
            on[0, 0] = context.start != 0  # bits cannot spell a zero
        small = context.rng.normal(0, NEW_WEIGHT_SPREAD * self.encoding.ranges, shape[1:])
        switches = Switches(on, wiring, trainer.rewiring, encode(self.encoding, small))
        self.pruning = Pruning(switches, Pool.empty(2 * shape[1]))
        self.patience = trainer.patience
        self.size_at_target = np.array(np.inf)  # the least that reached stop.error, when last seen

    @override
    def advance(self, steps: int) -> int:
        counters = self.context.counters
        taken = super().advance(min(steps, self.patience - int(counters["points"]) % self.patience))
        is_due = counters["points"] % self.patience == 0
        if is_due and (front := self.front()) and front.reaches_target.any():
            if front.sizes[front.preferred] >= self.size_at_target:
                counters["stop"] = StopReason.ERROR_TARGET
            self.size_at_target[...] = front.sizes[front.preferred]
        return taken

    @override
    def state(self) -> State:
        switches, pool = self.pruning
        parents = {name: getattr(pool, name) for name in ("errors", "sizes", "standings")}
        own = {"switches": switches.on, "size_at_target": self.size_at_target}
        return super().state() | parents | own

    @override
    def front(self) -> ParetoFront | None:
        (switches, pool), population = self.pruning, self.population
        count, turn = len(population.order), (self.context.counters["points"] - 1) % 2
        members = np.flatnonzero((pool.standings[count:] < 1) & np.isfinite(pool.errors[count:]))
        if not len(members):
            return None
        members = members[np.argsort(pool.sizes[count + members])]
        weights, sizes = np.empty_like(population.weights), np.empty(count)
        decode(self.encoding, population.genes[turn], weights)
        apply_switches(switches, turn, weights, sizes)
        weights, sizes = weights[members], sizes[members]
        scores = population.scores[turn][:, members]
        reaches_target = scores[NORMALISED] <= self.context.rules.error
        return ParetoFront(weights, scores[OBJECTIVE], sizes.astype(int), reaches_target)

    @override
    def note_on_selection(self) -> list[str]:
        return []  # selection goes by fronts and crowding, which have no unit
