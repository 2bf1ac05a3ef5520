"""Structure search as a stage of training, with a budget, a history and a saved state."""

import json
from collections.abc import Iterator
from math import inf

import numpy as np

from gaexp.engine import clock
from gaexp.engine.least_squares import EVALUATIONS_PER_PASS
from gaexp.model_selection.fitting import Fitter
from gaexp.problems.problem import Problem
from gaexp.settings import ROBUST_LOSSES, ChosenLoss
from gaexp.structure.history import point_of
from gaexp.structure.search import StructureSearch
from gaexp.structure.variables import ScaledTable
from gaexp.trainers.progress import UNLIMITED
from gaexp.trainers.result import POINT, State

SHARE = 0.5  # of model selection's budget
HISTORY = "structure_history"  # its name in a checkpoint


class StructureStage:
    """The searches for a problem's targets, which take turns. It can be saved at any pause."""

    def __init__(
        self,
        problem: Problem,
        loss: ChosenLoss,
        seed: int,
        workers: int = 1,
        generations: int = UNLIMITED,
    ) -> None:
        rows, self.most_generations = problem.merged().train, generations
        self.targets = problem.targets
        tables = (
            ScaledTable(problem.inputs, rows, k, problem.is_grouped)
            for k in range(len(problem.targets))
        )
        is_relative, is_robust = loss == "relative", loss in ROBUST_LOSSES
        self.searches = [
            StructureSearch(table, is_relative, seed, workers, is_robust) for table in tables
        ]
        self.history = np.empty(0, POINT)
        self.seconds, self.was_cut_short = 0.0, False

    @property
    def evaluations(self) -> int:
        """The work of all searches so far."""
        return EVALUATIONS_PER_PASS * sum(search.passes for search in self.searches)

    @property
    def has_formulas(self) -> bool:
        """Whether there is a formula for every target."""
        return all(search.population.front for search in self.searches)

    @property
    def saw_all_inputs(self) -> bool:
        """Whether the table is narrow enough for the searches to use all its inputs."""
        return all(search.table.has_all_variables for search in self.searches)

    @property
    def share_done(self) -> float:
        """A rough estimate from 0 to 1, for a progress display."""
        return float(np.mean([search.share_done for search in self.searches]))

    def steps(self, fitter: Fitter) -> Iterator[None]:
        """Search within a share of the fitter's budget, and pause after each generation."""
        share = fitter.share(SHARE, SHARE)
        budget = inf if share.budget == UNLIMITED else share.budget // EVALUATIONS_PER_PASS
        seconds = share.seconds_left
        fitter.deadline -= self.seconds  # which were spent before it was saved
        for search in self.searches:
            search.most_passes = budget / len(self.searches)
        while active := [each for each in self.searches if self._goes_on(each, seconds)]:
            began = clock.now()
            for search in active:
                search.advance((seconds - self.seconds) / len(active))
            self.seconds += clock.now() - began
            if self.has_formulas:
                self.history = np.append(self.history, point_of(self.searches, self.evaluations))
            yield
        fitter.spent += self.evaluations

    def _goes_on(self, search: StructureSearch, seconds: float) -> bool:
        if search.has_ended or search.generations >= self.most_generations:
            return False
        has_budget = search.most_passes - search.passes >= 2 and self.seconds < seconds
        self.was_cut_short |= not has_budget
        return has_budget

    def save(self) -> State:
        """All that `restore` needs."""
        document = json.dumps([self.seconds, [search.state() for search in self.searches]])
        return {"structure": np.frombuffer(document.encode(), np.uint8), HISTORY: self.history}

    def restore(self, saved: State) -> None:
        """Continue from what `save` gave."""
        self.seconds, states = json.loads(saved["structure"].tobytes())
        for search, state in zip(self.searches, states, strict=True):
            search.restore(state)
        self.history = saved[HISTORY]
