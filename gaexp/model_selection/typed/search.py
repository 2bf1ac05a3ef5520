"""The search for a typed formula's numbers: many cheap descents, half bred from the best."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaexp.errors import UserError
from gaexp.model_selection.candidates import Candidate
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.fitting import Fit, Fitter, OutOfBudget
from gaexp.model_selection.forms import form_fit, refined
from gaexp.model_selection.typed.descents import Descents
from gaexp.model_selection.typed.natural import Naturalness
from gaexp.model_selection.typed.starts import draw_starts
from gaexp.model_selection.typed.undefined import refuse_undefined_row
from gaexp.networks.form import Form
from gaexp.objectives.table import TableObjective
from gaexp.problems.problem import Rows
from gaexp.settings import ROBUST_LOSSES

SEARCH_SHARE = 0.7  # of the budget; the rest is for polishing and for the folds
SEARCH_ROWS = 512
ROBUST_SEARCHES = 2
TRUSTED_MISSES = 4  # a row that misses by this many median misses has half the weight
STARTS = 96  # in each round
MOST_ROUNDS = 150
KEPT = 24  # of the best fits, and as many of the most natural
ROUGH = 40, 1e-4  # the steps and the tolerance of a descent
FINE = 400, 1e-13
NEAR, EQUAL = 1e-3, 1e-8  # as shares of the error, after a rough descent and after a fine one


def fit_typed_form(cv: CrossValidation) -> Generator[None, None, Candidate]:
    """The spec's formula at its best numbers, judged on the folds. It pauses after each round."""
    whole, rng = cv.objective(cv.spec, []), np.random.default_rng(cv.seed)
    form = whole.network.form
    assert form is not None
    if is_robust := whole.loss in ROBUST_LOSSES:
        values, starts = yield from _robust_search(cv.fitter, whole, form, rng)
    else:
        values, starts = yield from _search(cv.fitter, whole, form, rng)
    found, train = form_fit(whole, form, values), cv.problem.train
    # The search saw only a sample of the rows that the final fit will have.
    if len(undefined := train[~np.isfinite(found.model.outputs(train.x)).all(axis=1)]):
        refuse_undefined_row(Descents(whole.but(rows=undefined), form))

    def fit_to(fitter: Fitter, rows: Rows) -> Fit:
        if is_robust:
            return refined(fitter, form_fit(whole.but(rows=rows), form, values))
        return _polished(fitter, whole.but(rows=rows), form, values)

    return cv.judge(
        f"your formula's numbers from {starts:,} starts",
        found.objective,
        cv.on_each_fold(lambda fitter, _, rows: fit_to(fitter, rows)),
        lambda fitter: refined(fitter, fit_to(fitter, cv.problem.train)),
    )


def _search(
    budget: Fitter,
    whole: TableObjective,
    form: Form,
    rng: np.random.Generator,
    share: float = SEARCH_SHARE,
) -> Generator[None, None, tuple[np.ndarray, int]]:
    """The numbers with the least squared error, and how many starts were tried."""
    search = _Search(Descents(whole.but(rows=whole.rows.sample(SEARCH_ROWS)), form), rng)
    fitter = budget.share(share, share)
    try:
        yield from search.rounds(fitter)
    except OutOfBudget:
        if not len(search.errors):
            raise
    finally:
        budget.spent += fitter.spent
    if not len(search.errors):
        refuse_undefined_row(search.descents)
        raise UserError(
            f"The formula has no value in some rows, from any of {search.starts:,} starts. Look "
            "for a division by 0, or a logarithm, root or power of a negative number. "
            "network.bounds can narrow the search."
        )
    fitter = budget.share(0.5, 0.5)
    values = search.most_natural(fitter, Descents(whole, form))
    budget.spent += fitter.spent
    return values, search.starts


def _robust_search(
    budget: Fitter, whole: TableObjective, form: Form, rng: np.random.Generator
) -> Generator[None, None, tuple[np.ndarray, int]]:
    """Search under a robust loss, by least squares with little weight on rows that seem wrong.

    At first those are the rows far from the median, and then those far from the fit before.
    """
    rows, found, starts = whole.rows, list[tuple[float, np.ndarray]](), 0
    misses = rows.y - np.median(rows.y, axis=0)
    for _ in range(ROBUST_SEARCHES):
        trust = _trust(misses) * (1 if rows.weights is None else rows.weights)
        trusted = whole.but(rows=replace(rows, weights=trust), loss="squared")
        try:
            values, tried = yield from _search(budget, trusted, form, rng, SEARCH_SHARE / 3)
            fit = refined(budget, form_fit(whole, form, values))
            error, misses = budget.scores(fit)[0], budget.misses(fit)
        except OutOfBudget:
            if not found:
                raise
            break
        found.append((error, np.array(list(fit.model.numbers.values()))))
        starts += tried
    return min(found, key=lambda each: each[0])[1], starts


def _trust(misses: np.ndarray) -> np.ndarray:
    """Each row's weight: about 1 for a usual miss, and falling steeply for a far larger one."""
    sizes = np.abs(misses)
    with np.errstate(all="ignore"):
        ratios = np.nan_to_num(sizes / (TRUSTED_MISSES * np.median(sizes, axis=0)))
        return np.maximum(1 / (1 + ratios.max(axis=1) ** 4), np.finfo(float).eps ** 2)


def _polished(fitter: Fitter, objective: TableObjective, form: Form, values: np.ndarray) -> Fit:
    start = values[None].copy()
    with suppress(OutOfBudget):
        if Descents(objective, form).descend(fitter, start, *FINE)[0] < np.inf:
            values = start[0]
    return form_fit(objective, form, values)


class _Search:
    """Holds the best fits so far, the best first."""

    def __init__(self, descents: Descents, rng: np.random.Generator) -> None:
        self.descents, self.rng, self.starts = descents, rng, 0
        self.naturalness = Naturalness(descents.expression, descents.rows.x, descents.bounds)
        self.fits, self.errors = np.empty((0, descents.expression.size)), np.empty(0)

    def rounds(self, fitter: Fitter) -> Iterator[None]:
        """Descend from new starts, until many rounds in a row have found nothing better."""
        descents, stalled = self.descents, 0
        nonlinear = int(np.sum(~descents.is_linear))
        patience = 1 + 4 * nonlinear + 10 * len(descents.expression.angles)
        for turn in range(MOST_ROUNDS):
            before, starts = self.errors.min(initial=np.inf), self._new_starts()
            lifts = descents.has_bounded_coefficient and turn % 2 == 0
            errors = descents.descend(fitter, starts, *ROUGH, lifted_steps=ROUGH[0] * lifts)
            self.starts += len(starts)
            self._keep(starts, errors)
            if len(self.errors):  # a long, flat valley takes more steps than a start is given
                best = self.fits[:1].copy()
                self._keep(best, descents.descend(fitter, best, *FINE))
                has_gained = self.errors[0] * (1 + NEAR) + descents.rounding < before
                stalled = 0 if has_gained else stalled + 1
            if stalled >= patience:
                return
            yield

    def _new_starts(self) -> np.ndarray:
        descents, rng = self.descents, self.rng
        starts = draw_starts(descents.expression, descents.rows, descents.bounds, STARTS, rng)
        if len(self.errors):
            children = starts[: STARTS // 2]
            parents = self.fits[(len(self.fits) * rng.random(len(children)) ** 3).astype(int)]
            inherits = rng.random(children.shape) < rng.uniform(0.3, 0.9, (len(children), 1))
            children[inherits] = parents[inherits]
        return starts

    def _keep(self, fits: np.ndarray, errors: np.ndarray) -> None:
        """Keep the most natural fit at each of the lowest errors, and several at the lowest."""
        fits, errors = np.vstack([self.fits, fits]), np.r_[self.errors, errors]
        fits, errors = self.naturalness.wrapped(fits[errors < np.inf]), errors[errors < np.inf]
        if not len(errors):
            return
        logs = np.log(errors + self.descents.rounding + np.finfo(float).tiny)
        levels = np.floor((logs - logs.min()) / NEAR)
        order = np.lexsort((self.naturalness.oddness(fits), levels))
        firsts = order[np.unique(levels[order], return_index=True)[1]]
        equals = order[levels[order] == 0]
        kept = list(dict.fromkeys([errors.argmin(), *equals[: KEPT // 3], *firsts[:KEPT]]))
        self.fits, self.errors = fits[kept], errors[kept]

    def most_natural(self, fitter: Fitter, descents: Descents) -> np.ndarray:
        """Polish the fits on more rows, and give the most natural of those that are best there."""
        fits, best = self.fits.copy(), self.fits[0]
        with suppress(OutOfBudget):
            for _ in range(3):
                errors = descents.descend(fitter, fits, *FINE)
                equals = fits[errors <= errors.min() * (1 + EQUAL) + descents.rounding]
                best = equals[self.naturalness.oddness(equals).argmin()]
                images = self.naturalness.mirror_images(best, STARTS, self.rng)
                at_once = descents.descend(fitter, images, 0, 0.0)
                fits = np.vstack([best, np.unique(images[at_once <= at_once.min() * 2], axis=0)])
        return best
