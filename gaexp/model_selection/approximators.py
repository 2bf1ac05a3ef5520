"""Candidates for tables that follow no short law: regularised networks of growing size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from gaexp.model_selection.auto import chooses_decay, with_decay
from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.cross_validation import CrossValidation, WholeTable
from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.model_selection.pruning import prune
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.table import TableObjective
from gaexp.problems.problem import Rows

SIZES = (1, 2, 4, 8, 12, 18, 27)
DECAYS = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-7)
TRUTH_TABLE_DECAYS = (1e-3, 1e-4)  # there is no noise to smooth over
TRUTH_TABLE_MISS = 0.05  # a network this close to every row has learned the table
MOST_WEIGHTS = 280


def growing_networks(cv: CrossValidation, unit_name: str, spec: NetworkSpec) -> Iterator[Candidate]:
    """Larger and larger networks until two in a row gain nothing; then the best two, pruned."""
    decays: tuple[float, ...] = DECAYS
    winners: list[Candidate] = []
    setbacks = 0
    for hidden in cv.sizes(SIZES):
        objective = cv.objective(spec, hidden)
        is_first_candidate = not (winners or cv.tries_linear)
        if not is_first_candidate and _is_hopeless(cv, objective, bool(winners), setbacks):
            break
        name = f"{'+'.join(map(str, hidden))} {unit_name} unit{'' if hidden == [1] else 's'}"
        name = name if hidden else "the given network"
        tried = []
        for candidate in decay_path(cv, name, objective, decays):
            tried.append(candidate)
            yield candidate
        place = min(range(len(tried)), key=lambda i: tried[i].loss)
        decays = DECAYS[max(0, DECAYS.index(decays[place]) - 2) :]  # a little above the best so far
        gained = all(tried[place].loss < 0.99 * each.loss for each in winners)
        setbacks = 0 if gained else setbacks + 1
        winners.append(tried[place])
    for winner in sorted(winners, key=lambda each: each.loss)[:2]:
        if not winner.whole.why_no_gradient:
            yield _pruned(cv, winner)


def _is_hopeless(
    cv: CrossValidation, objective: TableObjective, has_smaller: bool, setbacks: int
) -> bool:
    """Whether a network is too large for the rows, or smaller ones have stopped gaining."""
    weights, cells = objective.size, objective.wanted.size
    if isinstance(cv.folds, WholeTable):
        return weights > MOST_WEIGHTS
    too_large = weights > min(MOST_WEIGHTS, 0.75 * cells) if has_smaller else 2 * weights > cells
    return too_large or setbacks == 2


def decay_path(
    cv: CrossValidation, name: str, objective: TableObjective, decays: tuple[float, ...] = DECAYS
) -> Iterator[Candidate]:
    """One network under weaker and weaker decay, for as long as that helps."""
    if any(layer.kind == "product" for layer in objective.network.layers):
        guarded = objective.scaling.guarded(outputs=objective.loss != "cross_entropy")
        objective = objective.but(scaling=guarded)
    is_truth_table = isinstance(cv.folds, WholeTable)
    decays = TRUTH_TABLE_DECAYS if is_truth_table else decays
    fits: list[Fit] = []
    best, setbacks = np.inf, 0
    for decay in decays if chooses_decay(cv.penalty) else (0.0,):
        objective = objective.but(penalty=with_decay(cv.penalty, decay))
        fits = cv.on_each_fold(partial(_fit_fold, cv, objective, fits))
        description = f"{name} with weight decay {decay:g}" if decay else name
        candidate = cv.judge(description, objective, fits, partial(_fit_all_rows, objective, fits))
        if is_truth_table and (abs(candidate.outputs - objective.wanted) < TRUTH_TABLE_MISS).all():
            candidate = replace(candidate, is_exact=True)
        yield candidate
        setbacks = 0 if candidate.loss < 0.995 * best else setbacks + 1
        if setbacks == 2 or candidate.loss > 1.02 * best:
            return
        best = min(best, candidate.loss)


def _fit_fold(
    cv: CrossValidation,
    objective: TableObjective,
    earlier: list[Fit],
    fitter: Fitter,
    fold: int,
    rows: Rows,
) -> Fit:
    """Each fit starts from the fold's fit under the decay before, if there is one."""
    objective, seed, start = objective.but(rows=rows), (cv.seed, fold), None
    # Small random weights may put a prescribed form's pole inside the data, or parity on a flat.
    needs_search = isinstance(cv.folds, WholeTable) or not (earlier or objective.scaling.may_guard)
    if needs_search or objective.why_no_gradient:
        return Fit(objective, fitter.global_fit(objective, seed))
    if earlier:  # stronger decay may have silenced units, which then have no gradient
        start = np.random.default_rng(seed).normal(earlier[fold].weights, 0.03)
    return Fit(objective, fitter.curve_fit(objective, start, seed, iterations=60))


def _fit_all_rows(objective: TableObjective, fits: list[Fit], fitter: Fitter) -> Fit:
    start = fitter.best_of(objective, [fit.weights for fit in fits])
    return Fit(objective, fitter.curve_fit(objective, start))


def _pruned(cv: CrossValidation, candidate: Candidate) -> Candidate:
    return cv.judge(
        f"what pruning left of {candidate.description}",
        candidate.whole,
        cv.on_each_fold(lambda fitter, fold, _: prune(fitter, candidate.fits[fold])),
        lambda fitter: prune(fitter, candidate.fit_to_all_rows(fitter)),
    )
