"""Checking a training's settings, and beginning it."""

import numpy as np
from typing_extensions import override

from gaexp import limits
from gaexp.errors import UserError
from gaexp.trainers.result import State
from gaexp.training.base import BaseSetup, search_memory
from gaexp.training.result import Result
from gaexp.training.settings import TrainingSettings
from gaexp.training.training import Training

LARGEST_SCALE = 1e150  # of a target; the sum of its squared errors must fit in float64


class Setup(TrainingSettings, BaseSetup[Result]):
    """The setup for a table."""

    @override
    def check(self) -> None:
        objective, init, start = self.objective, self.trainer.init, self.start
        limits.require_at_most(len(objective.rows), limits.ROWS, "rows", "Train on a sample.")
        if objective.loss == "squared" and objective.scales.max() > LARGEST_SCALE:
            raise UserError(
                "The target's values are too large to square. Give them in larger units, or set "
                "loss=absolute."
            )
        super().check()
        objective.load_plugins()
        if self.network.bounds and not self.network.formulas:
            raise UserError("network.bounds is for a formula's numbers. Add network.formula.")
        if self.network.formulas and self.trainer.prunes:
            raise UserError(
                f"trainer={self.trainer.kind} drops a network's connections, and network.formula "
                "has none to drop. Leave out one of them."
            )
        if start is not None and self.network.formulas:
            raise UserError(
                "A formula needs no starting weights. To steer its fit, set network.bounds."
            )
        if start is not None and self.selects_model:
            raise UserError(
                "Starting weights need a fixed network. Set network=product or network=mlp, "
                "network.hidden=[...] and penalty=none."
            )
        if init.fit or (self.starts_from_selection and self.selects_model):
            start = np.zeros(objective.size)  # stands for weights that are yet to be fitted
        self.trainer_for(objective).check(objective, start)

    @property
    @override
    def memory(self) -> int:
        objective, network = self.objective, self.objective.network
        numbers = len(objective.rows) * (network.inputs + 4 * network.outputs)
        search = search_memory(self.trainer_for(objective), objective)
        if objective.searched_size(getattr(self.trainer, "solve_output", False)) < objective.size:
            search += objective.buffers.solving_memory
        return search + 8 * (numbers + 50 * len(network.table))

    @override
    def training(self, seed: int, workers: int = 1, saved: State | None = None) -> Training:
        return Training(self, seed, workers, saved)
