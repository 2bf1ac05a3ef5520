"""Candidates for tables that follow no short law: regularised networks of growing size."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from gaexp.engine.scoring import ERROR
from gaexp.model_selection.auto import chooses_decay, with_decay
from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.cross_validation import CrossValidation, WholeTable
from gaexp.model_selection.fitting import Fit, Fitter
from gaexp.model_selection.optimisers import curvature_cost, prefers_lbfgs
from gaexp.model_selection.pruning import prune
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.table import TableObjective
from gaexp.problems.problem import Rows

SIZES = (1, 2, 4, 8, 12, 18, 27)
DECAYS = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-7)
WEAKEST_FIRST_DECAY = 0.1  # for L-BFGS, which overfits from a random start under less
TRUTH_TABLE_DECAYS = (1e-3, 1e-4)  # there is no noise to smooth over
TRUTH_TABLE_MISS = 0.05  # a network this close to every row has learned the table
MOST_WEIGHTS = 280  # of a network, or for each of a classifier's outputs
SLOW_TO_PRUNE, TOO_SLOW_TO_PRUNE = 5e4, 8e5  # as the cost of the curvature, which each round needs
# A classifier is out of reach if its loss is this many times the best so far.
OUT_OF_REACH = 1.5
HOPEFUL_STEPS = 5  # but its decay is lowered while so many gains like the last would close the gap


def networks(
    cv: CrossValidation, families: dict[str, NetworkSpec], rivals: Sequence[Candidate]
) -> Iterator[Candidate]:
    """Growing networks of each family, which is named by its units; then its best two, pruned.

    `rivals` holds the candidates so far, and the caller adds each new one to it.
    """
    to_prune = []
    for unit_name, spec in families.items():
        winners = yield from _growing_networks(cv, unit_name, spec, rivals)
        to_prune += sorted(filter(_can_be_pruned, winners), key=lambda each: each.loss)[:2]
    reach = _reach(cv, rivals)
    for candidate in to_prune:
        if not (candidate.loss > reach or _underfits(cv, candidate, rivals)):
            yield from _pruned(cv, candidate, rivals)


def _reach(cv: CrossValidation, rivals: Sequence[Candidate]) -> float:
    """The loss beyond which more work on a candidate is wasted.

    Numeric targets have none, as their error can still fall by decades. Nor has a truth table.
    """
    if cv.loss != "cross_entropy" or isinstance(cv.folds, WholeTable):
        return inf
    return OUT_OF_REACH * min((each.loss for each in rivals), default=inf)


def _can_be_pruned(candidate: Candidate) -> bool:
    whole = candidate.whole
    is_too_slow = whole.loss == "cross_entropy" and curvature_cost(whole) > TOO_SLOW_TO_PRUNE
    return not (is_too_slow or whole.why_no_gradient)


def _underfits(cv: CrossValidation, candidate: Candidate, rivals: Sequence[Candidate]) -> bool:
    """Whether it fits its own rows worse than a rival fits held-out rows.

    Pruning cures only overfitting, so it would not make such a network win. This is asked only
    for several numeric targets, and where pruning is slow.
    """
    whole = candidate.whole
    is_slow = curvature_cost(whole) > SLOW_TO_PRUNE
    if not (is_slow and whole.output_count > 1 and cv.loss == "squared"):
        return False
    errors = [cv.fitter.scores(fit)[ERROR] / len(fit.objective.rows) for fit in candidate.fits]
    return bool(np.mean(errors) / whole.error_unit > min(each.loss for each in rivals))


def _growing_networks(
    cv: CrossValidation, unit_name: str, spec: NetworkSpec, rivals: Sequence[Candidate]
) -> Generator[Candidate, None, list[Candidate]]:
    """Larger and larger networks until two in a row gain nothing. Returns each size's best."""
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
        if prefers_lbfgs(objective) and decays[0] < WEAKEST_FIRST_DECAY:
            decays = DECAYS[DECAYS.index(WEAKEST_FIRST_DECAY) :]
        tried = []
        for candidate in decay_path(cv, name, objective, decays, _reach(cv, rivals)):
            tried.append(candidate)
            yield candidate
        place = min(range(len(tried)), key=lambda i: tried[i].loss)
        decays = DECAYS[max(0, DECAYS.index(decays[place]) - 2) :]  # a little above the best so far
        gained = all(tried[place].loss < 0.99 * each.loss for each in winners)
        setbacks = 0 if gained else setbacks + 1
        winners.append(tried[place])
    return winners


def _is_hopeless(
    cv: CrossValidation, objective: TableObjective, has_smaller: bool, setbacks: int
) -> bool:
    """Whether a network is too large for the rows, or smaller ones have stopped gaining."""
    weights, cells = objective.size, objective.wanted.size
    if isinstance(cv.folds, WholeTable):
        return weights > MOST_WEIGHTS
    # Many classes need many units. Product units gain nothing from that, as they are hard to fit.
    may_be_large = objective.loss == "cross_entropy" and not _has_products(objective)
    most = MOST_WEIGHTS * (objective.output_count if may_be_large else 1)
    too_large = weights > min(most, 0.75 * cells) if has_smaller else 2 * weights > cells
    return too_large or setbacks == 2


def _has_products(objective: TableObjective) -> bool:
    return any(layer.kind == "product" for layer in objective.network.layers)


def decay_path(
    cv: CrossValidation,
    name: str,
    objective: TableObjective,
    decays: tuple[float, ...] = DECAYS,
    reach: float = inf,
) -> Iterator[Candidate]:
    """One network under weaker and weaker decay, for as long as that helps enough."""
    if _has_products(objective):
        guarded = objective.scaling.guarded(outputs=objective.loss != "cross_entropy")
        objective = objective.but(scaling=guarded)
    is_truth_table = isinstance(cv.folds, WholeTable)
    decays = TRUTH_TABLE_DECAYS if is_truth_table else decays
    fits: list[Fit] = []
    best, setbacks = inf, 0
    for decay in decays if chooses_decay(cv.penalty) else (0.0,):
        objective = objective.but(penalty=with_decay(cv.penalty, decay))
        fits = cv.on_each_fold(partial(_fit_fold, cv, objective, fits))
        description = f"{name} with weight decay {decay:g}" if decay else name
        candidate = cv.judge(description, objective, fits, partial(_fit_all_rows, objective, fits))
        if is_truth_table and (abs(candidate.outputs - objective.wanted) < TRUTH_TABLE_MISS).all():
            candidate = replace(candidate, is_exact=True)
        yield candidate
        setbacks = 0 if candidate.loss < 0.995 * best else setbacks + 1
        hope = candidate.loss - HOPEFUL_STEPS * (best - candidate.loss)
        if setbacks == 2 or candidate.loss > 1.02 * best or hope > reach:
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


def _pruned(
    cv: CrossValidation, candidate: Candidate, rivals: Sequence[Candidate]
) -> Iterator[Candidate]:
    """The candidate after pruning, unless that is slow and its first fold puts it out of reach."""
    done: dict[int, Fit] = {}
    if _reach(cv, rivals) < inf and curvature_cost(candidate.whole) > SLOW_TO_PRUNE:
        done[0] = prune(cv.fitter, candidate.fits[0])
        # The other folds are taken to go as well as the leader's did.
        outputs, part = min(rivals, key=lambda each: each.loss).outputs.copy(), cv.folds.parts[0]
        cv.fitter.spend(1)
        outputs[: len(part)] = done[0].model.outputs(cv.folds.rows.x[part])
        if cv.losses(outputs, candidate.whole.scales).mean() > _reach(cv, rivals):
            return
    yield cv.judge(
        f"what pruning left of {candidate.description}",
        candidate.whole,
        cv.on_each_fold(lambda fitter, k, _: done.get(k) or prune(fitter, candidate.fits[k])),
        lambda fitter: prune(fitter, candidate.fit_to_all_rows(fitter)),
    )
