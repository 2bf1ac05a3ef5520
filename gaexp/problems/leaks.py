"""Finds an input that gives the target away, so that a perfect score means nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaexp.problems.dependence import MOST_ROWS, Dependence, standardised
from gaexp.problems.rows import Rows, number_rows
from gaexp.problems.splits import sample
from gaexp.tables.description import Column

FEW_ROWS = 8  # so few can agree by chance
MOST_SUSPECTS = 5  # each takes a fit, and a spectrum may have hundreds
ROUNDING = 1e-3  # the share of the variance that a converted and rounded copy may leave
# 1 for a plain copy; then inches, feet, miles, pounds, degrees, speeds, times and metric prefixes.
CONVERSIONS = np.array([1, 2.54, 25.4, 0.3048, 1.609344, 0.45359237, 1.8, 3.6, 60, 100, 1000, 3600])


def find_leaks(rows: Rows, inputs: Sequence[Column], targets: Sequence[Column]) -> list[str]:
    """Return a note on each input that restates a target."""
    if len(rows) < FEW_ROWS:
        return []
    rows = rows[sample(rows, False, MOST_ROWS)]
    found = []
    for y, target in zip(rows.y.T, targets, strict=True):
        if target.labels:
            leaks = dict.fromkeys(
                _naming_classes(rows.x, y), "maps one to one onto the classes of {}"
            )
        else:
            leaks = _restating(Rows(rows.x, y[:, None]), inputs, target)
        found += [
            f"Input '{inputs[i].name}' {relation.format(repr(target.name))}, so it gives the "
            "target away. Unless it is known before the target, leave it out with problem.inputs."
            for i, relation in leaks.items()
        ]
    return found


def _naming_classes(x: np.ndarray, y: np.ndarray) -> list[int]:
    classes = len(np.unique(y))
    if len(y) < 3 * classes:
        return []
    return [
        i
        for i, values in enumerate(x.T)
        if len(np.unique(values)) == classes == number_rows(np.c_[values, y]).max() + 1
    ]


def _restating(rows: Rows, inputs: Sequence[Column], target: Column) -> dict[int, str]:
    """Find the inputs that are the target on another scale.

    A law such as F = k·x looks the same, so there must be a second sign: a like name, a factor
    between common units, or other inputs that explain the target too.
    """
    if len(inputs) == 1:
        return {}
    x, y = rows.x, rows.y
    with np.errstate(all="ignore"):
        forms = {
            "is {} in other units": (x, y),
            "is the reciprocal of {} in other units": (1 / x, y),
            "is {} on a logarithmic scale": (x, np.log(y)),
            "is {} on an exponential scale": (np.log(x), y),
        }
        misfits = np.array([_misfit(*pair) for pair in forms.values()])
    least, leaks = misfits.min(axis=0), {}
    for i in np.argsort(least, kind="stable")[: min(MOST_SUSPECTS, sum(least < ROUNDING))].tolist():
        relation, (form, wanted) = list(forms.items())[misfits[:, i].argmin()]
        if inputs[i].labels or _is_part_of_a_law(rows, inputs, form[:, [i]], wanted):
            continue
        if (
            _words(inputs[i].name) & _words(target.name)
            or (form is x and wanted is y and _is_conversion(x[:, i], y[:, 0]))
            or _others_explain(rows, inputs, i)
        ):
            leaks[i] = relation
    return leaks


def _misfit(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return 1 − R² of a line through each column of x, or 1 if there is no line."""
    correlations = (standardised(x) * standardised(y)).mean(axis=0)
    return np.nan_to_num(1 - correlations**2, nan=1)


def _is_part_of_a_law(rows: Rows, inputs: Sequence[Column], x: np.ndarray, y: np.ndarray) -> bool:
    """Whether what the line leaves is a curve or another input's share, and not just rounding."""
    x, y = standardised(x), standardised(y)
    left = y - x * (x * y).mean()
    if left.std() < 1e-9:
        return False
    return (
        Dependence(replace(rows, y=left), inputs, False).fit(range(len(inputs))).unexplained < 0.2
    )


def _words(name: str) -> set[str]:
    """The words of a name, without those that only number a column."""
    if re.fullmatch(r"(column_|[xy])\d+", name):
        return set()
    return set(re.findall(r"[^\W\d_]+", name.casefold()))


def _is_conversion(x: np.ndarray, y: np.ndarray) -> bool:
    factor = np.ptp(y) / np.ptp(x)
    return bool(np.isclose(factor, np.r_[CONVERSIONS, 1 / CONVERSIONS], 1e-3, 0).any())


def _others_explain(rows: Rows, inputs: Sequence[Column], suspect: int) -> bool:
    others = [column for i, column in enumerate(inputs) if i != suspect]
    dependence = Dependence(replace(rows, x=np.delete(rows.x, suspect, axis=1)), others, False)
    mean = dependence.fit([])
    return any(dependence.p_value(i, mean) < 1e-3 / len(others) for i in range(len(others)))
