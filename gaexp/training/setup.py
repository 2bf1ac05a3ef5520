"""Checking a training's settings, and beginning it."""

import numpy as np

from gaexp import limits
from gaexp.engine.blas import one_blas_thread
from gaexp.errors import UserError
from gaexp.trainers.progress import UNLIMITED
from gaexp.trainers.result import POINT, State
from gaexp.training.result import Result
from gaexp.training.settings import TrainingSettings
from gaexp.training.training import Training


class Setup(TrainingSettings):
    """A problem, a network and a trainer, ready to be checked and trained. Seeds can share one."""

    def check(self) -> None:
        """Refuse now whatever would fail later."""
        objective, init, start = self.objective, self.trainer.init, self.start
        limits.require_at_most(len(objective.rows), limits.ROWS, "rows", "Train on a sample.")
        limits.require_memory(self.memory, "Lower population, generations or network.hidden.")
        objective.load_plugins()
        if init.run is not None:
            raise UserError("In Python, give a stored model as Init(weights=model.weights).")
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
        self.trainer.check(objective, start)

    @property
    def memory(self) -> int:
        """Roughly how many bytes one seed needs."""
        trainer, objective, network = self.trainer, self.objective, self.objective.network
        points = trainer.generation_limit if trainer.generation_limit < UNLIMITED else 0
        numbers = len(objective.rows) * (network.inputs + 4 * network.outputs)
        return (
            trainer.memory(objective)
            + POINT.itemsize * points
            + 8 * (numbers + 50 * len(network.table))
        )

    def training(self, seed: int, workers: int = 1, saved: State | None = None) -> Training:
        """Begin one seed's training, or continue it from what it saved."""
        return Training(self, seed, workers, saved)

    def train(self, seed: int = 0, workers: int = 1) -> Result:
        """Train to the end."""
        training = self.training(seed, workers)
        with one_blas_thread():
            for _ in training.steps():
                pass
            return training.result()
