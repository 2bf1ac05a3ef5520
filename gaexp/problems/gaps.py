"""Decides which inputs with gaps are worth the rows that they cost."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gaexp.problems.dependence import Dependence, Fit
from gaexp.problems.repeats import group_repeats, number_copies
from gaexp.problems.rows import Rows, number_rows
from gaexp.problems.splits import Split
from gaexp.tables.description import Column

FEW_LOST = 0.1  # the share of rows that we would rather lose than an input that may matter
FEW_ROWS = 15  # too few to show that an input is of no use
SIGNIFICANCE = 0.02  # the chance of keeping any useless input


def choose_inputs(
    rows: Rows, inputs: Sequence[Column], classes: bool, split: Callable[[Rows], Split]
) -> tuple[list[int], Split]:
    """Return the positions of the inputs to keep, and a split of all rows, with or without gaps.

    The split comes first, so that its test rows have no say in the choice.
    """
    known = np.isfinite(rows.x)
    gappy = np.flatnonzero(~known.all(axis=0)).tolist()
    every = list(range(len(inputs)))

    def narrowed(columns: list[int]) -> tuple[Rows, list[Column]]:
        return replace(rows, x=rows.x[:, columns]), [inputs[i] for i in columns]

    def choose(compared: list[int]) -> tuple[list[int], Split]:
        parts = split(group_repeats(*narrowed(compared))[0])
        seen = rows[np.delete(np.arange(len(rows)), parts[2])]
        unneeded = unneeded_inputs(seen, inputs, classes, gappy)
        return [i for i in every if i not in unneeded], parts

    kept, parts = choose(every)
    # Unneeded inputs that are mostly empty must not sway the split, or the tests of the others.
    rest = [i for i in every if i in kept or known[:, i].mean() >= 0.5]
    if rest != every:
        kept, parts = choose_inputs(*narrowed(rest), classes, split)
        return [rest[i] for i in kept], parts
    x = rows.x[known[:, kept].all(axis=1)]
    # Rows that differed only in the unneeded inputs are now repeats, which needs another split.
    if len(x) and kept != every:
        new_repeats = number_rows(x[:, kept]).max() < number_rows(x).max()
        if new_repeats or number_copies(*narrowed(kept))[1]:
            return choose(kept)
    return kept, parts


def choose_inputs_for_fold(
    rows: Rows, inputs: Sequence[Column], classes: bool, split: Callable[[Rows], Split]
) -> tuple[list[int], Split]:
    """Like `choose_inputs`, but the choice never changes the split, which all folds must share.

    Rows that agree in the inputs without gaps stay together, since a fold may keep only those.
    """
    whole, grouped = np.flatnonzero(np.isfinite(rows.x).all(axis=0)).tolist(), rows
    if whole:
        grouped = group_repeats(replace(rows, x=rows.x[:, whole]), [inputs[i] for i in whole])[0]
    parts = split(group_repeats(rows, inputs)[0] if grouped.groups is rows.groups else grouped)
    return choose_inputs(rows, inputs, classes, lambda _: parts)


def unneeded_inputs(
    rows: Rows, inputs: Sequence[Column], classes: bool, gappy: Sequence[int]
) -> list[int]:
    """Return those of the `gappy` inputs on which the targets do not depend.

    `rows` must hold no test row. Its gaps are NaN or infinite. At least one input is kept.
    """
    if not gappy:
        return []
    known = np.asfortranarray(np.isfinite(rows.x))  # it is read by columns
    dependence = Dependence(rows, inputs, classes)
    whole = [i for i in range(len(inputs)) if i not in gappy]

    def share_left(columns: Sequence[int]) -> float:
        return known[:, columns].all(axis=1).mean()

    def p_over_limit(column: int, fit: Fit) -> float:
        """The input's p-value over its limit, so below 1 if the input is needed.

        The limit is divided among the gappy inputs (Bonferroni), unless this one costs few rows.
        It is lower still for an input that costs most of them.
        """
        share = share_left([column])
        rivals = 1 if share > 1 - FEW_LOST / len(gappy) else len(gappy)
        limit = SIGNIFICANCE if share >= 0.5 else SIGNIFICANCE / 100
        return dependence.p_value(column, fit) * rivals / limit

    needed: list[int] = []
    while True:
        fit = dependence.fit(whole + needed)
        scores = {i: p_over_limit(i, fit) for i in gappy if i not in needed}
        found = sorted((i for i in scores if scores[i] < 1), key=scores.__getitem__)
        if not found:
            break
        # Add the strongest input, and the others only while they leave enough rows to fit on.
        least = 0.7 * share_left(needed)
        needed += [
            i for n, i in enumerate(found) if not n or share_left(needed + found[: n + 1]) > least
        ]

    # An input may have seemed needed only because it correlates with one that was added later.
    for column in sorted(needed, key=lambda i: share_left([i])):
        if p_over_limit(column, fit.without(column)) >= 1:
            refit = dependence.fit(i for i in whole + needed if i != column)
            if p_over_limit(column, refit) >= 1:
                needed.remove(column)
                fit = refit

    doubtful = len(rows) < FEW_ROWS or _may_hide_an_input(fit)
    least = share_left(needed) * (0.5 if len(rows) < FEW_ROWS else 1 - FEW_LOST)
    for column in sorted(set(gappy) - set(needed), key=lambda i: (-share_left([i]), i)):
        if not whole + needed or (doubtful and share_left([*needed, column]) >= least):
            needed.append(column)
    return [i for i in gappy if i not in needed]


def _may_hide_an_input(fit: Fit) -> bool:
    """Whether the polynomial may have missed the law, and so could not see what an input adds.

    It has if it explains little, or if it needed many terms to come close without being exact.
    """
    many_terms = len(fit.uses) > 2 * len(frozenset().union(*fit.uses)) + 1
    return fit.unexplained > 0.7 or (many_terms and 1e-14 < fit.unexplained < 1e-3)
