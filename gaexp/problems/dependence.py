"""A quick test of whether the targets depend on an input, once other inputs are allowed for.

A polynomial in the other inputs and their logarithms is grown term by term, as in the forward
pass of MARS. The input matters if it explains some of what the polynomial leaves. On an exact law
the polynomial leaves almost nothing, so even a slight dependence stands out.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaexp.problems.rows import Rows
from gaexp.tables.description import Column

MOST_ROWS = 2000
MOST_TERMS = 60
MOST_PAIRED = 80  # variables; the products of any more would take too long to try
WAVES = 6  # cosines of an input's rank, which catch a dependence that rises and falls
EXACT = 1e-20  # a share of the variance that only rounding explains
COLLINEAR = 1e-11  # a share of a term's square that is too small to count as a new direction


@dataclass(frozen=True, eq=False)
class Fit:
    """A polynomial that was fitted to the rows that are complete in some inputs."""

    rows: np.ndarray  # their positions
    y: np.ndarray  # the targets or their logarithms, standardised
    terms: np.ndarray  # rows × terms
    uses: list[frozenset[int]]  # the inputs in each term
    unexplained: float  # a share of the targets' variance

    def without(self, column: int) -> "Fit":
        """Return the polynomial without the terms that use this input."""
        kept = [i for i, used in enumerate(self.uses) if column not in used]
        return replace(self, terms=self.terms[:, kept], uses=[self.uses[i] for i in kept])


class Dependence:
    """Fits polynomials to some rows, whose inputs may have gaps, and tests inputs against them."""

    def __init__(self, rows: Rows, inputs: Sequence[Column], classes: bool) -> None:
        if len(rows) > MOST_ROWS:
            rows = rows[np.random.default_rng(0).choice(len(rows), MOST_ROWS, replace=False)]
        self._x, self._inputs, self._known = rows.x, inputs, np.isfinite(rows.x)
        self._variables = [
            _variables(values, bool(column.labels))
            for values, column in zip(rows.x.T, inputs, strict=True)
        ]
        every = np.hstack(self._variables)
        self._partners = every if every.shape[1] <= MOST_PAIRED else every[:, :0]
        self._y = _indicators(rows.y[:, 0]) if classes else rows.y

    def fit(self, columns: Iterable[int]) -> Fit:
        """Fit these inputs to the targets, or to their logarithms if that leaves less."""
        columns = list(columns)
        rows = np.flatnonzero(self._known[:, columns].all(axis=1))
        variables = np.hstack([np.empty((len(self._x), 0)), *(self._variables[i] for i in columns)])
        owners = [i for i in columns for _ in self._variables[i].T]
        y = self._y[rows] / np.maximum(np.abs(self._y).max(axis=0), np.finfo(float).tiny)
        plain = _grow(rows, variables[rows], owners, y)
        if plain.unexplained < EXACT or (y <= 0).any():
            return plain
        logged = _grow(rows, variables[rows], owners, np.log(y))
        # An error in log y is an error in y of that size times y's geometric mean.
        stretch = np.log(y).var(axis=0) * np.exp(2 * np.log(y).mean(axis=0))
        better = logged.unexplained * stretch.sum() < plain.unexplained * y.var(axis=0).sum()
        return logged if better else plain

    def p_value(self, column: int, fit: Fit) -> float:
        """Return the chance that an input of no use would seem to add this much to the fit."""
        known = self._known[fit.rows, column]
        rows, terms, y = fit.rows[known], fit.terms[known], fit.y[known]
        if len(rows) < terms.shape[1] + 3:
            return 1.0
        basis = _orthonormal(terms)
        residuals = _beyond(basis, y)
        residuals = residuals[:, (residuals**2).mean(axis=0) > EXACT]
        variables = self._variables[column][rows]
        if not residuals.size or not variables.size:
            return 1.0
        partners = np.hstack([terms[:, 1:], self._partners[rows]])
        products = np.hstack([partners * variable[:, None] for variable in variables.T[:3]])
        curve = variables
        if not self._inputs[column].labels:
            curve = np.hstack([variables, _waves(self._x[rows, column])])
        chances = (
            _joint_test(basis, residuals, variables),
            _joint_test(basis, residuals, curve),
            _best_single_test(basis, residuals, products),
        )
        return min(1.0, len(chances) * min(chances))


def standardised(values: np.ndarray) -> np.ndarray:
    """Return each column with a mean of 0 and a variance of 1, or as zeros if it is constant."""
    if not len(values):
        return values
    centred = values - values[:1]  # exactly zero if constant
    centred /= np.maximum(np.abs(centred).max(axis=0), np.finfo(float).tiny)
    centred -= centred.mean(axis=0)
    centred /= np.maximum(centred.std(axis=0), np.finfo(float).tiny)
    return centred


def _variables(values: np.ndarray, labelled: bool) -> np.ndarray:
    """Return one input as a polynomial's variables, standardised, and with 0 in its gaps."""
    known = np.isfinite(values)
    present = values[known]
    if labelled:
        forms = _indicators(present)
    elif (present > 0).all():
        forms = np.column_stack([present, np.log(present)])
    else:
        forms = present[:, None]
    variables = np.zeros((len(values), forms.shape[1]))
    variables[known] = standardised(forms)
    return variables


def _indicators(labels: np.ndarray) -> np.ndarray:
    levels, sizes = np.unique(labels, return_counts=True)
    commonest = levels[np.argsort(-sizes, kind="stable")[:MOST_TERMS]]
    return (labels[:, None] == commonest[: 1 if len(levels) == 2 else None]).astype(float)


def _waves(values: np.ndarray) -> np.ndarray:
    ranks = np.searchsorted(np.sort(values), values) / len(values)
    return np.cos(np.pi * ranks[:, None] * np.arange(1, min(WAVES, len(values) // 8) + 1))


def _grow(rows: np.ndarray, variables: np.ndarray, owners: list[int], y: np.ndarray) -> Fit:
    """Add the best product of a parent and a variable, for as long as it beats chance.

    The parents are the constant, the variables and the terms so far.
    """
    size, y = len(rows), standardised(y)
    terms, uses = [np.ones(size)], [frozenset[int]()]
    basis, residuals = np.column_stack(terms) / np.sqrt(max(size, 1)), y
    paired = len(owners) if len(owners) <= MOST_PAIRED else 0
    parents = np.column_stack([*terms, variables[:, :paired]])
    parent_uses = [*uses, *(frozenset([owner]) for owner in owners[:paired])]
    # Each product's sum of squares, and how much of that lies outside the basis.
    squares = (parents**2).T @ variables**2
    outside = squares - ((parents * basis).T @ variables) ** 2
    while owners and len(terms) < min(MOST_TERMS, size / 2):
        left = (residuals**2).sum(axis=0)
        if left.max() <= EXACT * size:
            break
        # Several targets share the terms. Each term is the best for one of the worst fitted.
        worst = [i for i in np.argsort(-left, kind="stable")[:4] if left[i] > EXACT * size]
        gains = np.max(
            [((parents * residuals[:, [i]]).T @ variables) ** 2 / left[i] for i in worst], axis=0
        )
        gains /= np.where(outside > COLLINEAR * squares, outside, np.inf)
        # A product is the best of many, so it needs more evidence than a variable alone.
        prices = np.full((len(gains), 1), 2 * np.log(gains.size) + 2)
        prices[0] = 4
        evidence = -(size - len(terms)) * np.log(np.maximum(1 - gains, 1e-12)) - prices
        parent, variable = np.unravel_index(evidence.argmax(), evidence.shape)
        if evidence[parent, variable] <= 0:
            break
        term = parents[:, parent] * variables[:, variable]
        term /= np.sqrt((term**2).mean())
        terms.append(term)
        uses.append(parent_uses[parent] | {owners[variable]})
        direction = _beyond(basis, term[:, None])
        direction /= np.linalg.norm(direction)
        basis, residuals = np.hstack([basis, direction]), _beyond(direction, residuals)
        outside -= ((parents * direction).T @ variables) ** 2
        products = term[:, None] * variables
        squares = np.vstack([squares, (products**2).sum(axis=0)])
        outside = np.vstack([outside, squares[-1] - ((basis.T @ products) ** 2).sum(axis=0)])
        parents, parent_uses = np.column_stack([parents, term]), [*parent_uses, uses[-1]]
    unexplained = float((residuals**2).sum() / max(residuals.size, 1))
    return Fit(rows, y, np.column_stack(terms), uses, unexplained)


def _joint_test(basis: np.ndarray, residuals: np.ndarray, features: np.ndarray) -> float:
    """Return the p-value of an F-test of all the features, for the target that gains most."""
    from scipy.special import betainc  # slow to import

    added = _orthonormal(_new_directions(basis, features))
    freedom = len(basis) - basis.shape[1] - added.shape[1]
    if not added.size or freedom < 2:
        return 1.0
    left = (_beyond(added, residuals) ** 2).sum(axis=0) / (residuals**2).sum(axis=0)
    return len(left) * betainc(freedom / 2, added.shape[1] / 2, min(left.min(), 1))


def _best_single_test(basis: np.ndarray, residuals: np.ndarray, features: np.ndarray) -> float:
    """Return the p-value of the best feature, corrected for how many were tried.

    A polynomial misses most in the corners, where products are largest too. The ordinary t-test
    would take that for dependence, so the robust (HC3) standard error counts if it is larger.
    """
    from scipy.special import stdtr  # slow to import

    features = _new_directions(basis, features)
    if not features.size:
        return 1.0
    slopes = features.T @ residuals
    strengths = np.abs(slopes) / np.linalg.norm(residuals, axis=0)
    best, target = np.unravel_index(strengths.argmax(), strengths.shape)
    feature, slope = features[:, best], slopes[best, target]
    errors, freedom = residuals[:, target] - slope * feature, len(basis) - basis.shape[1] - 1
    leverage = np.minimum((basis**2).sum(axis=1) + feature**2, 0.99)
    variance = max(errors @ errors / freedom, ((feature * errors / (1 - leverage)) ** 2).sum())
    return slopes.size * 2 * stdtr(freedom, -abs(slope) / np.sqrt(variance + EXACT**2))


def _new_directions(basis: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Return what each feature adds to the basis, at unit length, if it adds anything."""
    new = _beyond(basis, features)
    squares = (new**2).sum(axis=0)
    real = squares > COLLINEAR * (features**2).sum(axis=0)
    return new[:, real] / np.sqrt(squares[real])


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > 1e-10 * lengths.max(initial=0)]


def _beyond(basis: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return the part of each column that is orthogonal to an orthonormal basis."""
    return columns - basis @ (basis.T @ columns)
