"""One seed's training: model selection if any is needed, then the search, then the errors."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gaexp import limits
from gaexp.engine import clock
from gaexp.engine.scoring import OBJECTIVE
from gaexp.errors import UserError
from gaexp.model_selection.auto import with_decay
from gaexp.model_selection.fitting import Fit, Fitter, OutOfBudget
from gaexp.model_selection.formulas import best_fit
from gaexp.model_selection.front import CandidateSummary
from gaexp.model_selection.optimisers import lbfgs_note
from gaexp.model_selection.pruned_front import choose_member
from gaexp.model_selection.selection import ModelSelection, select_model
from gaexp.model_selection.short_formulas import short_formulas
from gaexp.model_selection.structure_stage import HISTORY, StructureStage
from gaexp.model_selection.uncertainty import MOST_ROWS, with_held_out_errors, with_standard_errors
from gaexp.networks.model import Model
from gaexp.networks.wiring import pruned, size_metrics
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.objectives.losses import lacks_gradient, stand_in
from gaexp.objectives.metrics import model_errors
from gaexp.settings import Plugin
from gaexp.trainers.driver import Driver
from gaexp.trainers.format_1 import is_format_1, upgraded
from gaexp.trainers.progress import UNLIMITED
from gaexp.trainers.result import POINT, ParetoFront, SearchResult, State
from gaexp.training.result import Result
from gaexp.training.settings import TrainingSettings

PREPARATION_SHARE = 0.5  # of the budgets, at most, goes on model selection and a starting fit
STRUCTURE_SHARE = 0.8  # of the progress display
SAME_ERROR = 1e-9  # as a share of the error
NO_ERROR = 1e-28  # as a share of the error of a useless answer


class Training:
    """One seed's training in progress. It can be saved at any pause, once it `has_model`."""

    def __init__(
        self, setup: TrainingSettings, seed: int, workers: int = 1, saved: State | None = None
    ):
        self.setup, self.seed, self.workers = setup, seed, workers
        self.saved = upgraded(saved) if saved else {}
        self.problem, self.objective = setup.problem, setup.objective
        self.selection: ModelSelection | None = None
        self.structure: StructureStage | None = None  # until the model is selected
        self.earlier = self.saved.get(HISTORY, np.empty(0, POINT))  # that stage's history
        self.short_formulas: list[CandidateSummary] = []
        self.driver: Driver | None = None
        self.fit_seconds = 0.0  # of the curve fit that init.fit asks for
        self.notes: tuple[str, ...] = ()

    def steps(self) -> Iterator[None]:
        """Train, pausing often."""
        setup, start = self.setup, self.setup.trainer.init.given_weights
        fitter = self._fitter_for_preparation()
        if setup.selects_model:
            restored = ModelSelection.restored(self.saved, self.objective.loss)
            self.selection = restored or (yield from self._select_model(fitter))
            fitter.spent = self.selection.evaluations
            start = self._adopt(self.selection)
        trainer = setup.trainer_for(self.objective)
        if trainer is not setup.trainer:
            self.notes = (lbfgs_note(setup.trainer, trainer, self.objective),)
        if self.selection:  # the setup was checked with a smaller network
            limits.require_memory(trainer.memory(self.objective), "Set network.hidden.")
        began = clock.now()
        if trainer.init.fit:
            with suppress(OutOfBudget):
                smooth = self.objective.but(loss=stand_in(self.problem, self.objective.loss))
                start = fitter.starting_fit(
                    smooth, (self.seed, 1), setup.fit_ridge, trainer.stays_within_ranges
                )
        self.fit_seconds = clock.now() - began
        seconds = self.fit_seconds + (self.selection.seconds if self.selection else 0.0)
        driver = Driver(
            trainer, self.objective, (self.seed,), start, self.workers, fitter.spent, seconds
        )
        if "history" in self.saved:
            self._require_same_objective()
            driver.restore(self.saved)
        self.driver = driver
        yield from driver.steps()
        if not self.has_model:
            raise UserError(
                "No network had a finite error. Keep network.scale_inputs=true, use "
                "precision=float64, or lower network.exponent_range or encoding.std. If the "
                "trainer or an operator is your own, check that it gives no NaN."
            )

    def _select_model(self, fitter: Fitter) -> Generator[None, None, ModelSelection]:
        setup, seed, workers = self.setup, self.seed, self.workers
        if setup.searches_structure:
            self.structure = StructureStage(setup.problem, setup.loss, seed, workers)
            if self.saved:
                self.structure.restore(self.saved)
        settings = setup.problem, setup.network, setup.loss, setup.penalty
        selection = yield from select_model(*settings, fitter, seed, workers, self.structure)
        if self.structure:
            self.earlier, self.structure = self.structure.history, None
        return selection

    def find_short_formulas(self) -> Iterator[None]:
        """After training, seek a few short formulas to offer beside a long model."""
        setup = self.setup
        if not (setup.searches_structure or setup.trainer.prunes or setup.trainer.stop.seconds):
            found = short_formulas(
                setup.problem, setup.network, self.objective, self.seed, self.workers
            )
            self.short_formulas = yield from found

    def _require_same_objective(self) -> None:
        """Refuse a checkpoint of release 0.1.0 if its settings now give another objective."""
        # A user's penalty may draw random numbers, and then never gives the same error twice.
        if not is_format_1(self.saved) or isinstance(self.setup.penalty, Plugin):
            return
        stored = self.saved["best_scores"][OBJECTIVE, 0]
        (now,) = self.objective.errors(self.saved["best_weights"])
        if not np.isclose(now, stored, rtol=1e-2, atol=1e-6 * self.objective.error_of_range):
            raise UserError(
                "Its checkpoint was written by release 0.1.0, which scaled this network or its "
                "penalty differently. Train it anew, without resume=true."
            )

    def _fitter_for_preparation(self) -> Fitter:
        trainer, stop = self.setup.trainer, self.setup.trainer.stop
        evaluations = UNLIMITED
        if stop.evaluations:
            spare = stop.evaluations - trainer.least_evaluations(self.objective)
            evaluations = min(int(PREPARATION_SHARE * stop.evaluations), spare)
        return Fitter(evaluations, PREPARATION_SHARE * (stop.seconds or np.inf))

    def _adopt(self, selection: ModelSelection) -> np.ndarray | None:
        """Go on with the chosen network, and give the weights to start from."""
        continues = self.setup.starts_from_selection
        model = selection.chosen.model if continues else selection.unpruned
        floor = selection.error_floor
        if continues or self.setup.always_uses_validation_rows:
            self.problem = self.problem.merged()
        self.objective = self.objective.but(
            rows=self.problem.train,
            network=model.network,
            scaling=model.scaling,
            loss=selection.loss,
            error_sizes=None if floor is None else ErrorSizes(selection.chosen.model, floor),
            penalty=with_decay(self.setup.penalty, selection.decay),
        )
        return model.weights if continues else None

    @property
    def has_model(self) -> bool:
        """Whether any weights so far had a finite error."""
        if self.structure:
            return len(self.structure.history) > 0
        return self.driver is not None and self.driver.has_finite_error

    @property
    def points(self) -> int:
        """How long the history is."""
        earlier = self.structure.history if self.structure else self.earlier
        return len(earlier) + (self.driver.points if self.driver else 0)

    @property
    def progress(self) -> float:
        """A rough estimate from 0 to 1."""
        if structure := self.structure:  # another thread may be asking
            return STRUCTURE_SHARE * structure.share_done
        before = STRUCTURE_SHARE * bool(len(self.earlier))
        return before + (1 - before) * (self.driver.share_done if self.driver else 0.0)

    def save(self) -> State:
        """The arrays from which a new Training continues this one."""
        if self.structure:
            return self.structure.save()
        assert self.driver is not None
        earlier = (
            {"selection": self.selection.saved, HISTORY: self.earlier} if self.selection else {}
        )
        return self.driver.save() | earlier

    def _unless_no_better(self, found: SearchResult) -> SearchResult:
        """Go back to a formula's selected numbers if the trainer's numbers fit no better.

        An evolved formula also goes back if the trainer has changed a number's sign. It was checked
        for poles with the signs that it had, and a pole between the rows can lower the error.
        """
        objective, weights = self.objective, found.weights
        if not (self.selection and objective.network.form and self.setup.starts_from_selection):
            return found
        chosen = self.selection.chosen.model.weights
        before, after = objective.errors([chosen, weights])
        is_alias = before <= after * (1 + SAME_ERROR) + NO_ERROR * objective.error_of_range
        is_settled = not (self.setup.network.formulas or lacks_gradient(objective.loss))
        if not is_alias and is_settled and (chosen * weights < 0).any():
            note = "The trainer changed a sign, which can make a pole, so its step was undone."
            return replace(found, weights=chosen, error=float(before), notes=(*found.notes, note))
        return replace(found, weights=chosen) if is_alias else found

    @property
    def _refines_selection(self) -> bool:
        """Whether the model stays so near the selected one that they share validation errors."""
        return self.setup.starts_from_selection and not self.setup.trainer.prunes

    def _with_uncertainty(self, model: Model) -> Model:
        if model.form:
            return with_standard_errors(Fit(self.objective, model.weights))
        if self.selection and self._refines_selection:
            return replace(model, uncertainty=self.selection.chosen.model.uncertainty)
        if model.classes or not len(rows := self.problem.validation.sample(MOST_ROWS)):
            return model
        return with_held_out_errors(model, rows, model.outputs(rows.x))

    def _result_of_structure_search(self, structure: StructureStage) -> Result:
        problem, history = self.problem.merged(), structure.history
        fit = best_fit(
            structure, self.objective.but(problem=problem, rows=problem.train.sample(MOST_ROWS))
        )
        assert fit is not None  # a constant cannot overflow
        metrics = {"evaluations": float(structure.evaluations), "train_seconds": structure.seconds}
        found = fit.weights, float(history["best_objective"][-1]), history, "interrupted", metrics
        return Result(*found, (), fit.model, problem, fit.objective.loss, None)

    def _chosen_from_front(
        self, found: SearchResult, pareto: ParetoFront
    ) -> tuple[SearchResult, Model, tuple[CandidateSummary, ...]]:
        member, offered, note = choose_member(pareto, self.objective, self.problem.validation)
        model = self._with_uncertainty(offered.chosen.model)
        candidates = tuple(
            each._replace(model=model) if each is offered.chosen else each
            for each in offered.candidates
        )
        metrics = found.metrics | size_metrics(model.network)
        found = replace(found.taking(member), metrics=metrics, notes=(*found.notes, note))
        return found, model, candidates

    def _metrics_of(self, selection: ModelSelection) -> dict[str, float]:
        metrics = {
            "choice_evaluations": float(selection.evaluations),
            "choice_seconds": selection.seconds,
            "from_chosen_weights": float(self.setup.starts_from_selection),
            "chosen_decay": selection.decay,
        }
        if selection.cut_short:
            metrics["choice_cut_short"] = 1.0
        if selection.error_floor is not None:
            metrics["chosen_error_floor"] = selection.error_floor
        return metrics | (selection.validation_errors if self._refines_selection else {})

    def result(self, errors: bool = True) -> Result:
        """The outcome so far. With `errors` it is measured on all rows, which takes longer."""
        if self.structure:
            return self._result_of_structure_search(self.structure)
        assert self.driver is not None
        found, selection, loss = self.driver.result(), self.selection, self.objective.loss
        candidates = (*(selection.candidates if selection else ()), *self.short_formulas)
        if found.front and errors:
            found, model, candidates = self._chosen_from_front(found, found.front)
        else:
            found = self._unless_no_better(found)
            model = self.objective.model(found.weights)
            if found.front:  # only a snapshot, which must be quick
                model, candidates = pruned(model), ()
            model = self._with_uncertainty(model) if errors else model
        notes = (*self.notes, *found.notes)
        metrics = found.metrics | {
            "train_seconds": found.metrics["train_seconds"] + self.fit_seconds,
            "train_rows": float(len(self.problem.train)),
            "test_rows": float(len(self.problem.test)),
        }
        metrics |= model_errors(self.problem, model, loss) if errors else {}
        if selection:
            metrics |= self._metrics_of(selection)
            if not self.setup.starts_from_selection:
                notes = (
                    "The trainer started from random weights, on that network unpruned.",
                    *notes,
                )
            notes = (*selection.notes, *notes)
        if generations := len(self.earlier):
            found = replace(found, history=np.concatenate([self.earlier, found.history]))
            metrics["structure_generations"] = float(generations)
            if "handover" in metrics:
                metrics["handover"] += generations
        fields: dict[str, Any] = vars(found) | {"metrics": metrics, "notes": notes}
        fields["candidates"] = candidates
        return Result(**fields, model=model, problem=self.problem, loss=loss, selection=selection)
