"""Model selection: the stage that settles whatever is left at `auto`. Test rows play no part."""

import json
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gaexp.engine import clock
from gaexp.model_selection.auto import linear
from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.contest import Contest
from gaexp.model_selection.cross_validation import CrossValidation, WholeTable, folds_for
from gaexp.model_selection.fitting import Fit, Fitter, OutOfBudget, compile_kernels
from gaexp.model_selection.formulas import notes_on_outliers
from gaexp.model_selection.front import CandidateSummary
from gaexp.model_selection.intercepts import with_intercepts
from gaexp.model_selection.structure_stage import StructureStage
from gaexp.model_selection.uncertainty import with_held_out_errors
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.networks.preparing import prescribes_form
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.losses import lacks_gradient, loss_for, loss_name, stand_in
from gaexp.objectives.metrics import errors, ranking_kind
from gaexp.objectives.penalties import WeightDecay
from gaexp.problems.problem import Problem
from gaexp.settings import ROBUST_LOSSES, ChosenLoss, Plugin

SEARCH_SHARE = 0.8  # of the budget; the rest is for fitting the chosen candidate to all rows
CUT_SHORT = "The budget cut model selection short. A larger one may find a better model."


@dataclass(frozen=True, eq=False)
class ModelSelection:
    """Every candidate, the chosen one, and what it cost to choose."""

    candidates: list[CandidateSummary]
    chosen: CandidateSummary  # its model is fitted to the training and validation rows together
    unpruned: Model  # the chosen network before any weight was pruned or snapped; all weights are 0
    loss: ChosenLoss
    error_floor: float | None  # that of the ErrorSizes, if the errors grow with the target
    decay: float
    validation_errors: dict[str, float]  # of the chosen candidate, over all folds
    evaluations: int
    seconds: float
    cut_short: bool  # by the budget
    notes: tuple[str, ...]

    @cached_property
    def saved(self) -> np.ndarray:
        """The whole selection as bytes, for a checkpoint."""
        tried = [
            [*each[:3], model_file.dumps(each.model), each.score]
            for each in (self.chosen, *self.candidates)
        ]
        rest = {name: getattr(self, name) for name in self.__dataclass_fields__}
        document = rest | {
            "chosen": tried[0],
            "candidates": tried[1:],
            "unpruned": model_file.dumps(self.unpruned),
            "loss": None if isinstance(self.loss, Plugin) else self.loss,
        }
        return np.frombuffer(json.dumps(document).encode(), np.uint8)

    @classmethod
    def restored(cls, saved: dict[str, np.ndarray], loss: ChosenLoss) -> "ModelSelection | None":
        """The selection in a checkpoint, if any. `loss` is used if the checkpoint stored none."""

        def tried(
            description: str, size: float, rmse: float, model: str, score: Any = None
        ) -> CandidateSummary:
            loaded = model_file.loads(model, allow_code=True)
            return CandidateSummary(description, size, rmse, loaded, score and tuple(score))

        if "choice" in saved:  # format 1 had only the chosen model
            model, note, metrics = json.loads(saved["choice"].item())
            decay, seconds = metrics.pop("chosen_decay"), metrics.pop("choice_seconds")
            chosen = tried(note, np.nan, metrics.get("validation_rmse", np.nan), model)
            return cls(
                [], chosen, chosen.model, loss, None, decay, metrics, 0, seconds, False, (note,)
            )
        if "selection" not in saved:
            return None
        fields = json.loads(saved["selection"].tobytes())
        fields["unpruned"] = model_file.loads(fields["unpruned"], allow_code=True)
        fields["loss"] = fields["loss"] or loss
        fields["candidates"] = [tried(*each) for each in fields["candidates"]]
        return cls(**fields | {"chosen": tried(*fields["chosen"]), "notes": tuple(fields["notes"])})


def select_model(
    problem: Problem,
    spec: NetworkSpec,
    loss: ChosenLoss,
    penalty: Any,
    fitter: Fitter,
    seed: int = 0,
    workers: int = 1,
    structure: StructureStage | None = None,
) -> Generator[None, None, ModelSelection]:
    """Try candidates, simplest first and within the fitter's budget, pausing after each.

    The formulas of a `structure` search, which is run first, take the place of the power laws.
    """
    if structure:
        yield from structure.steps(fitter)
    began = clock.now() - (structure.seconds if structure else 0.0)
    search = fitter.share(SEARCH_SHARE, SEARCH_SHARE)
    cv = CrossValidation(
        problem.merged(),
        folds_for(problem),
        spec,
        stand_in(problem, loss),
        penalty,
        search,
        seed,
        workers,
    )
    if fitter.seconds_left < np.inf:
        # The clock leaves out compiling only on this thread, and the folds are fitted on others.
        compile_kernels(_simplest(cv))
    contest = Contest(cv, errors_may_grow=loss == "auto" and not problem.classes)
    cut_short = bool(structure and structure.was_cut_short)
    try:
        yield from contest.enter_all(structure)
    except OutOfBudget:
        cut_short = True
    fitter.spent += search.spent
    loss = loss_for(problem, loss)
    chosen = contest.winner(loss)
    notes = [CUT_SHORT] * cut_short + list(_notes_on_loss(cv, chosen, loss))
    if structure and chosen and chosen.model:
        notes += notes_on_outliers(structure, loss in ROBUST_LOSSES)

    fit = _final_fit(cv, fitter, chosen)
    is_settled = problem.classes or spec.formulas or prescribes_form(spec)
    if lacks_gradient(loss) and chosen and not (is_settled or chosen.is_exact):
        fit = with_intercepts(fit)
    candidates = [summarised(cv, each, loss) for each in contest.entrants]
    final = (
        summarised(cv, chosen, loss)
        if chosen
        else CandidateSummary(
            "the simplest network", fit.objective.network.weight_count, np.nan, fit.model
        )
    )
    held_out = chosen and not isinstance(cv.folds, WholeTable)
    if chosen and chosen.is_exact:
        method = "" if held_out else ", which fits the whole truth table"
    else:
        method = ", by cross-validation" if held_out and not spec.formulas else ""
    model = fit.model
    # Training on another loss moves the predictions away from those whose errors are known.
    if chosen and held_out and not (model.form or lacks_gradient(loss)):
        model = with_held_out_errors(model, cv.folds.held_out, chosen.outputs)
    penalty, whole = fit.objective.penalty, chosen.whole if chosen else fit.objective
    loss = loss if lacks_gradient(loss) else whole.loss
    return ModelSelection(
        candidates=candidates,
        chosen=final._replace(model=model, size=model.network.free_count),
        unpruned=whole.model(np.zeros(whole.size)),
        loss=loss,
        error_floor=whole.error_sizes.floor if whole.error_sizes else None,
        decay=float(penalty.strength) if isinstance(penalty, WeightDecay) else 0.0,
        validation_errors=_validation_errors(cv, chosen, loss) if chosen and held_out else {},
        evaluations=fitter.spent,
        seconds=clock.now() - began,
        cut_short=cut_short,
        notes=(f"Chose {final.description}{method}.", *notes),
    )


def _simplest(cv: CrossValidation) -> Fit:
    """The first network that would be tried, with small random weights."""
    objective = cv.objective(linear(cv.spec) if cv.tries_linear else cv.spec, cv.sizes((1,))[0])
    return Fit(objective, np.random.default_rng(cv.seed).normal(0, objective.initial_spreads))


def _notes_on_loss(
    cv: CrossValidation, chosen: Candidate | None, loss: ChosenLoss
) -> Iterator[str]:
    if lacks_gradient(loss):
        yield (
            f"As {loss_name(loss)} has no gradient, the candidates were fitted with "
            f"loss={cv.loss}. It then judged them, and the trainer minimised it. Validation "
            "errors are from before that training."
        )
    if chosen and chosen.whole.error_sizes and not chosen.is_exact:
        yield "The errors grow with the target, so they were measured relative to it."


def _final_fit(cv: CrossValidation, fitter: Fitter, chosen: Candidate | None) -> Fit:
    if chosen is None:
        return _simplest(cv)
    with suppress(OutOfBudget):
        return chosen.fit_to_all_rows(fitter)
    return chosen.fits[0]


def _validation_errors(
    cv: CrossValidation, candidate: Candidate, loss: ChosenLoss
) -> dict[str, float]:
    return errors(cv.problem, "validation", cv.folds.held_out, candidate.outputs, loss)


def summarised(cv: CrossValidation, candidate: Candidate, loss: ChosenLoss) -> CandidateSummary:
    """The candidate as it is reported. Only a formula is cheap to fit to all the rows."""
    found = _validation_errors(cv, candidate, loss)
    rmse, score = found["validation_rmse"], score_by(loss, "validation", found)
    model = candidate.model or candidate.fits[0].model
    return CandidateSummary(candidate.description, model.network.free_count, rmse, model, score)


def score_by(loss: ChosenLoss, split: str, metrics: dict[str, float]) -> tuple[str, float] | None:
    """The loss's own metric on a split and its value, as in `("validation_huber", 0.1)`, if any."""
    metric = f"{split}_{ranking_kind(loss)}"
    return (metric, metrics[metric]) if metric in metrics else None
