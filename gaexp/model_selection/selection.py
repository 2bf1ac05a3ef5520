"""Model selection: the stage that settles whatever is left at `auto`. Test rows play no part."""

import json
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaexp.engine import clock
from gaexp.model_selection import noise
from gaexp.model_selection.approximators import decay_path, growing_networks
from gaexp.model_selection.candidates import Candidate, simplest_good
from gaexp.model_selection.cross_validation import CrossValidation, WholeTable, folds_for
from gaexp.model_selection.fitting import Fit, Fitter, OutOfBudget
from gaexp.model_selection.laws import is_sum_of_products, linear_law, power_laws
from gaexp.model_selection.typed.search import fit_typed_form
from gaexp.model_selection.uncertainty import with_held_out_errors
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.objectives.metrics import errors
from gaexp.objectives.penalties import WeightDecay
from gaexp.objectives.table import loss_for
from gaexp.problems.problem import Problem
from gaexp.settings import LayerSpec, NetworkSpec

SEARCH_SHARE = 0.8  # of the budget; the rest is for fitting the chosen candidate to all rows


class CandidateSummary(NamedTuple):
    """A candidate as model selection reports it."""

    description: str
    size: float  # in weights
    validation_rmse: float
    model: Model  # as it was fitted to the first fold


@dataclass(frozen=True, eq=False)
class ModelSelection:
    """Every candidate, the chosen one, and what it cost to choose."""

    candidates: list[CandidateSummary]
    chosen: CandidateSummary  # its model is fitted to the training and validation rows together
    unpruned: Model  # the chosen network before any weight was pruned or snapped; all weights are 0
    loss: str
    error_floor: float | None  # that of the ErrorSizes, if the errors grow with the target
    decay: float
    validation_errors: dict[str, float]  # of the chosen candidate, over all folds
    evaluations: int
    seconds: float
    cut_short: bool  # by the budget
    notes: tuple[str, ...]

    @cached_property
    def saved(self) -> np.ndarray:
        """All of it as bytes, for a checkpoint."""
        tried = [
            [*each[:-1], model_file.dumps(each.model)] for each in (self.chosen, *self.candidates)
        ]
        rest = {name: getattr(self, name) for name in self.__dataclass_fields__}
        document = rest | {
            "chosen": tried[0],
            "candidates": tried[1:],
            "unpruned": model_file.dumps(self.unpruned),
        }
        return np.frombuffer(json.dumps(document).encode(), np.uint8)

    @classmethod
    def restored(cls, saved: dict[str, np.ndarray], loss: str) -> "ModelSelection | None":
        """The selection in a checkpoint, if any. `loss` is for format 1, which stored none."""

        def tried(description: str, size: float, rmse: float, model: str) -> CandidateSummary:
            return CandidateSummary(
                description, size, rmse, model_file.loads(model, allow_code=True)
            )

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
        fields["candidates"] = [tried(*each) for each in fields["candidates"]]
        return cls(**fields | {"chosen": tried(*fields["chosen"]), "notes": tuple(fields["notes"])})


def select_model(
    problem: Problem,
    spec: NetworkSpec,
    loss: str,
    penalty: Any,
    fitter: Fitter,
    seed: int = 0,
    workers: int = 1,
) -> Generator[None, None, ModelSelection]:
    """Try candidates, simplest first and within the fitter's budget, pausing after each."""
    began = clock.now()
    search = fitter.share(SEARCH_SHARE, SEARCH_SHARE)
    cv = CrossValidation(
        problem.merged(),
        folds_for(problem),
        spec,
        loss_for(problem, loss),
        penalty,
        search,
        seed,
        workers,
    )
    if fitter.seconds_left < np.inf:
        _compile_kernels(cv)
    tried: list[Candidate] = []
    laws: list[Candidate] = []  # fitted to relative errors
    relative, cut_short, notes = cv, False, []
    try:
        if spec.formulas:
            tried.append((yield from fit_typed_form(cv)))
        else:
            yield from _collect(_candidates(cv), tried)
        may_grow = loss == "auto" and not (problem.classes or spec.formulas or tried[-1].is_exact)
        if may_grow and (sizes := noise.growing_errors(cv, simplest_good(tried))):
            relative = replace(cv, loss="relative", error_sizes=sizes)
            yield from _collect(_laws(relative), laws)
    except OutOfBudget:
        cut_short = True
        notes.append("The budget cut model selection short. A larger one may find a better model.")
    fitter.spent += search.spent
    if chosen := noise.better_law(relative, laws, tried):
        notes.append("The errors grow with the target, so they were measured relative to it.")
    elif tried:
        chosen = tried[-1] if tried[-1].is_exact else simplest_good(tried)

    fit = _final_fit(cv, fitter, chosen)
    candidates = [_reported(cv, each) for each in (*tried, *laws)]
    final = (
        _reported(cv, chosen)
        if chosen
        else CandidateSummary(
            "the simplest network", fit.objective.network.weight_count, np.nan, fit.model
        )
    )
    held_out = chosen and not isinstance(cv.folds, WholeTable)
    method = (
        ", by cross-validation"
        if held_out
        else ", which fits the whole truth table"
        if chosen and chosen.is_exact
        else ""
    )
    model = fit.model
    if chosen and held_out and not model.form:
        model = with_held_out_errors(model, cv.folds.held_out, chosen.outputs)
    penalty, whole = fit.objective.penalty, chosen.whole if chosen else fit.objective
    return ModelSelection(
        candidates=candidates,
        chosen=final._replace(model=model),
        unpruned=whole.model(np.zeros(whole.size)),
        loss=whole.loss,
        error_floor=whole.error_sizes.floor if whole.error_sizes else None,
        decay=float(penalty.strength) if isinstance(penalty, WeightDecay) else 0.0,
        validation_errors=_validation_errors(cv, chosen) if chosen and held_out else {},
        evaluations=fitter.spent,
        seconds=clock.now() - began,
        cut_short=cut_short,
        notes=(f"Chose {final.description}{'' if spec.formulas else method}.", *notes),
    )


def _collect(candidates: Iterable[Candidate], tried: list[Candidate]) -> Iterator[None]:
    """Add each candidate to `tried` and pause, until one reproduces every row."""
    for candidate in candidates:
        tried.append(candidate)
        if candidate.is_exact:
            return
        yield


def _candidates(cv: CrossValidation) -> Iterator[Candidate]:
    spec, numeric = cv.spec, not cv.problem.classes
    if cv.tries_linear:
        yield from linear_law(cv, _linear(spec)) if numeric else ()
        yield from decay_path(cv, "a linear model", cv.objective(_linear(spec), []))
    if is_sum_of_products(spec):
        yield from power_laws(cv) if numeric else ()
        yield from growing_networks(cv, "product", spec.but(standard_logs=True))
    else:
        yield from growing_networks(cv, "hidden", spec)
    if spec.any_family:
        layers = [spec.layers[0].but(kind="sum", activation="tanh"), *spec.layers[1:]]
        yield from growing_networks(cv, "tanh", spec.but(layers=layers, standard_logs=True))


def _laws(cv: CrossValidation) -> Iterator[Candidate]:
    yield from linear_law(cv, _linear(cv.spec)) if cv.tries_linear else ()
    yield from power_laws(cv) if is_sum_of_products(cv.spec) else ()


def _linear(spec: NetworkSpec) -> NetworkSpec:
    return spec.but(layers=[LayerSpec(name="output", units="outputs")])


def _simplest(cv: CrossValidation) -> Fit:
    """The first network that would be tried, with small random weights."""
    objective = cv.objective(_linear(cv.spec) if cv.tries_linear else cv.spec, cv.sizes((1,))[0])
    return Fit(objective, np.random.default_rng(cv.seed).normal(0, objective.initial_spreads))


def _compile_kernels(cv: CrossValidation) -> None:
    """The clock leaves out compiling only on this thread, and the folds are fitted on others."""
    objective, weights = _simplest(cv)
    objective = objective.but(rows=objective.rows[:1])
    objective.differentiator().curvature(weights)
    Fitter(evaluations=1 + 5 + 2 * objective.output_count).curve_fit(objective, weights)


def _final_fit(cv: CrossValidation, fitter: Fitter, chosen: Candidate | None) -> Fit:
    if chosen is None:
        return _simplest(cv)
    with suppress(OutOfBudget):
        return chosen.fit_to_all_rows(fitter)
    return chosen.fits[0]


def _validation_errors(cv: CrossValidation, candidate: Candidate) -> dict[str, float]:
    loss = candidate.whole.loss
    return errors(cv.problem, "validation", cv.folds.held_out, candidate.outputs, loss)


def _reported(cv: CrossValidation, candidate: Candidate) -> CandidateSummary:
    rmse = _validation_errors(cv, candidate)["validation_rmse"]
    return CandidateSummary(candidate.description, candidate.size, rmse, candidate.fits[0].model)
