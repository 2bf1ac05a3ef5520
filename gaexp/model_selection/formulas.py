"""The formulas that structure search has found, as candidates in the user's units."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaexp.model_selection.auto import linear
from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.model_selection.forms import formula_fit, refined
from gaexp.model_selection.structure_stage import StructureStage
from gaexp.model_selection.uncertainty import with_standard_errors
from gaexp.networks.spelling import unused_names
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.objectives.table import TableObjective
from gaexp.problems.rows import count
from gaexp.structure.genome import Sum, choices_in
from gaexp.structure.residuals import EXACT, is_close_to_every_row
from gaexp.structure.unscaling import NEAR_ONE, in_users_units
from gaexp.structure.variables import evidence_in
from gaexp.structure.writing import Writer

SUPPORT = 2  # in nats: a coefficient becomes 1 only within two standard errors
FEW_DECADES = 1e-5  # below this floor, rounding in the largest rows swamps the smallest ones
ROUNDING = 1e-26  # as a share of the error of a useless answer


def best_fit(stage: StructureStage, like: TableObjective) -> Fit | None:
    """The best formula so far, with the numbers that the search gave it."""
    return next(filter(None, (_written(stage, like, each)[0] for each in _finalists(stage))), None)


def _finalists(stage: StructureStage) -> Iterator[list[Sum]]:
    """A genome for each target: first the best ones, and last the constants."""
    finalists = [search.finalists() for search in stage.searches]
    for rank in range(max(map(len, finalists))):
        yield [each[min(rank, len(each) - 1)] for each in finalists]


def growing_errors(stage: StructureStage, like: TableObjective) -> ErrorSizes | None:
    """The sizes of the errors, if the searches found that they grow with every target."""
    floors = [
        search.noise.floor / np.abs(search.table.y).max()
        for search in stage.searches
        if search.noise.floor is not None
    ]
    if len(floors) < len(stage.searches) or (_is_exact(stage) and min(floors) > FEW_DECADES):
        return None
    fit = best_fit(stage, like)
    return ErrorSizes(fit.model, float(min(floors))) if fit else None


def formulas(cv: CrossValidation, stage: StructureStage) -> Iterator[Candidate]:
    """The best formula, and then shorter and shorter ones."""
    like = cv.objective(linear(cv.spec), [])
    for rank, genomes in enumerate(_finalists(stage)):
        fit = _with_plain_coefficients(cv.fitter, stage, like, genomes)
        # The search and the folds may have seen only a sample of the rows.
        if fit and np.isfinite(fit.model.outputs(cv.problem.train.x)).all():
            choices = sum(map(choices_in, genomes))
            candidate = _judged(cv, fit, choices)
            yield candidate if rank else _with_standing(cv, candidate, stage, choices)


def notes_on_outliers(stage: StructureStage, is_robust: bool) -> Iterator[str]:
    """A sentence for each target that has rows far from its formula."""
    effect = (
        "They count in the errors, and barely move the fitted numbers."
        if is_robust
        else "They count in the fitted numbers and the errors, so correct or remove any that is a "
        "mistake."
    )
    for search, target in zip(stage.searches, stage.targets, strict=True):
        if outliers := list(search.noise.outliers):
            values = ", ".join(f"{y:.6g}" for y in search.table.size * search.table.y[outliers[:5]])
            yield (
                f"Far from the formula and from their neighbours: {count(len(outliers))}, with "
                f"{target.name} = {values}{', ...' * (len(outliers) > 5)}. {effect}"
            )


def _is_exact(stage: StructureStage) -> bool:
    return all(search.standing.is_exact for search in stage.searches)


def _written(
    stage: StructureStage, like: TableObjective, genomes: Sequence[Sum], plain: Collection[int] = ()
) -> tuple[Fit | None, Writer]:
    """The genomes as one form. There is none if a number overflows in the user's units."""
    problem = like.problem
    names = unused_names(column.name for column in problem.inputs + problem.targets)
    writer, tables = Writer(problem.inputs, names, plain), [each.table for each in stage.searches]
    with suppress(OverflowError):
        pairs = zip(genomes, tables, strict=True)
        texts = [writer.write(in_users_units(genome, table), table) for genome, table in pairs]
        fit = formula_fit(like, texts, writer.values)
        if np.isfinite(fit.model.outputs(like.rows.x)).all():
            return fit, writer
    return None, writer


def _with_plain_coefficients(
    fitter: Fitter, stage: StructureStage, like: TableObjective, genomes: Sequence[Sum]
) -> Fit | None:
    """The fitted form, without the coefficients that the rows cannot tell from 1."""
    fit, writer = _written(stage, like, genomes)
    if fit is None:
        return None
    fit, plain = refined(fitter, fit), list[int]()
    floor = ROUNDING * like.error_of_range
    allowed = (fitter.scores(fit)[0] + floor) * np.exp(2 * SUPPORT / like.wanted.size)
    is_exact = _is_exact(stage)
    for place, (size, is_a_ratio) in reversed(list(enumerate(writer.coefficients))):
        gap = NEAR_ONE if is_a_ratio else EXACT * is_exact  # others are measured constants
        if abs(size - 1) >= gap or len(fit.weights) == 1:  # training needs one weight
            continue
        plainer = _written(stage, like, genomes, [*plain, place])[0]
        if plainer and fitter.scores(plainer := refined(fitter, plainer))[0] <= allowed:
            fit, plain = plainer, [*plain, place]
    return fit


def _judged(cv: CrossValidation, fit: Fit, choices: int) -> Candidate:
    objective, weights = fit
    fits = cv.on_each_fold(
        lambda fitter, _, rows: refined(fitter, Fit(objective.but(rows=rows), weights))
    )
    description = f"a formula with {count(len(weights), 'fitted number')}"
    description = description if choices else "a constant"
    candidate = cv.judge(description, objective, fits, lambda _: fit)
    return replace(candidate, model=with_standard_errors(fit))


def _with_standing(
    cv: CrossValidation, best: Candidate, stage: StructureStage, choices: int
) -> Candidate:
    """The best formula, marked as exact, established or a law if its searches found it so."""
    standings = [search.standing for search in stage.searches]
    rows, is_exact = cv.problem.train, _is_exact(stage)
    saw_all = all(
        len(each.table) - len(each.noise.outliers) == len(rows) for each in stage.searches
    )
    if is_exact and best.model and not saw_all:
        cv.fitter.spend(1)
        is_exact = is_close_to_every_row(best.model.outputs(rows.x) - rows.y, rows.y)
    is_law = all(each.is_law for each in standings)
    # The folds fit the numbers anew, but the structure has seen their rows. So unless it is a law,
    # each of its choices costs what Akaike's criterion charges for a fitted number.
    optimism = np.exp(2 * choices / (evidence_in(cv.folds.rows) * len(standings)))
    return replace(
        best,
        losses=best.losses * (1 if is_law else optimism),
        is_established=all(each.is_established for each in standings),
        description=best.description + " that reproduces every row" * is_exact,
        is_law=is_law or all(each.is_law_within_groups for each in stage.searches),
        is_exact=is_exact,
    )
