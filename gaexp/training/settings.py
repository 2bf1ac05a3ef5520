"""The settings of a training, and what follows from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gaexp.model_selection.auto import (
    may_search_structure,
    needs_selection,
    with_decay,
    with_hidden,
)
from gaexp.model_selection.cross_validation import is_truth_table
from gaexp.model_selection.optimisers import is_too_large, prefers_lbfgs, with_lbfgs
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.table import TableObjective
from gaexp.problems.problem import Problem
from gaexp.settings import ChosenLoss
from gaexp.trainers.hybrid import Hybrid
from gaexp.trainers.trainer import Trainer


@dataclass(frozen=True, eq=False)
class TrainingSettings:
    """Everything that decides a training's result, apart from the seed."""

    problem: Problem
    network: NetworkSpec
    trainer: Trainer
    loss: ChosenLoss
    penalty: Any
    precision: str
    fit_ridge: float = 0.0  # the ridge of the curve fit that init.fit asks for
    # After model selection, a trainer that starts from random weights leaves the validation rows
    # alone, so that its own error on them can be measured. With this it trains on them too.
    always_uses_validation_rows: bool = False

    @property
    def selects_model(self) -> bool:
        """Whether the network or its weight decay is chosen on validation rows."""
        return needs_selection(self.network, self.penalty)

    @cached_property
    def objective(self) -> TableObjective:
        """What the trainer minimises. If the network is yet to be chosen, it is a small one's."""
        spec = self.network
        spec = with_hidden(spec, [1] if spec.hidden == "auto" else spec.hidden)
        penalty = with_decay(self.penalty, 0)
        return TableObjective.of(self.problem, spec, self.loss, penalty, self.precision)

    @property
    def starts_from_selection(self) -> bool:
        """Whether the trainer refines model selection's fit. Any does so for a typed formula."""
        by_default = bool(self.network.formulas) and self.trainer.init.selected == "auto"
        return by_default or self.trainer.starts_from_selection

    @property
    def searches_structure(self) -> bool:
        """Whether formulas are evolved. A trainer that starts afresh could not train one."""
        is_open = may_search_structure(self.network, self.penalty) and self.starts_from_selection
        is_numeric = not (self.problem.classes or is_truth_table(self.problem))
        return is_open and is_numeric and not self.trainer.prunes

    def trainer_for(self, objective: TableObjective) -> Trainer:
        """The trainer, or the hybrid with L-BFGS if the network is large.

        Only the hybrid has Levenberg-Marquardt by default, so any other trainer was asked for it.
        Unless the hybrid refines a selected model, it keeps it for as long as that is bearable.
        """
        refines = self.selects_model and self.starts_from_selection
        is_large = prefers_lbfgs(objective) if refines else is_too_large(objective)
        if is_large and isinstance(self.trainer, Hybrid):
            return with_lbfgs(self.trainer, objective)
        return self.trainer
