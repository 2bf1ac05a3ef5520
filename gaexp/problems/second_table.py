"""Takes a problem's test rows from a second table, as problem.test_path asks."""

from dataclasses import replace

import numpy as np

from gaexp.errors import UserError
from gaexp.problems.problem import Problem, Rows
from gaexp.problems.repeats import has_few_combinations, number_copies
from gaexp.problems.row_keys import RowKeys, stacked
from gaexp.problems.rows import count, number_rows
from gaexp.tables import columns
from gaexp.tables.matching import encode, match
from gaexp.tables.table import Table, name_rows


def with_test_rows(problem: Problem, test: Table, keys: RowKeys, seen_keys: RowKeys) -> Problem:
    """Return the problem with the rows of `test` that are usable and new to the model.

    `keys` are those of the test table, and `seen_keys` those of the rows that may train.
    """
    used = (*problem.inputs, *problem.targets)
    for column, position in zip(used, match(test, used), strict=True):
        if not column.labels:
            columns.as_numbers(test, position)  # refuses stray words, as in the training file
    values, reasons = encode(test, used)
    for reason, faulty in _faults_of_keys(keys, seen_keys):
        reasons = dict.fromkeys(np.flatnonzero(faulty).tolist(), reason) | reasons
    by_reason: dict[str, list[int]] = {}
    for row, reason in sorted(reasons.items()):
        by_reason.setdefault(reason, []).append(test.row_numbers[row])
    left_out = [f"Left out {name_rows(rows)}: {reason}." for reason, rows in by_reason.items()]
    if len(reasons) == len(test):
        raise UserError(
            f"{test.path} has no usable row. {left_out[0]} Check problem.test_path, or drop it to "
            "hold out rows of the training file."
        )

    usable = np.delete(np.arange(len(test)), list(reasons))
    x, y = np.hsplit(values, [len(problem.inputs)])
    rows = Rows(x, y, keys.arrays()[0])[usable]
    copied, repeats = _copies(rows, problem, test.row_numbers[usable])
    notes = (*test.notes, *_absent_keys(keys, seen_keys), *left_out, *repeats)
    return replace(
        problem,
        test=rows[~copied].normalised(),
        notes=(*problem.notes, *(f"Test file: {note}" for note in notes)),
    )


def _faults_of_keys(keys: RowKeys, seen: RowKeys) -> list[tuple[str, np.ndarray]]:
    """Return each reason to leave test rows out, with a mask of those rows."""
    faults = [
        (f"'{key.column.name}' is missing", ~np.isfinite(key.values)) for key in keys.readings
    ]
    faults += [("their weight is 0", weight.values == 0) for weight in keys.weight]
    if keys.group:
        shared = _among(stacked(keys.group), stacked(seen.group))
        faults.append(("their group is in the training file too", shared))
    if keys.order:
        early = keys.order[0].values <= seen.order[0].values.max()
        faults.append(("they are not later than every training row", early))
    return faults


def _absent_keys(keys: RowKeys, seen: RowKeys) -> list[str]:
    assumptions = (
        (keys.group, seen.group, "its groups are taken to be new"),
        (keys.order, seen.order, "its rows are taken to be later"),
        (keys.weight, seen.weight, "its rows all weigh the same"),
    )
    return [
        f"It lacks {columns.quoted([key.column.name for key in theirs])}, so {assumption}."
        for ours, theirs, assumption in assumptions
        if theirs and not ours
    ]


def _copies(test: Rows, problem: Problem, numbers: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Mark the test rows that are copies of training rows, and say what is repeated."""
    seen = problem.merged().train
    copies, _ = number_copies(test + seen, problem.inputs)
    repeated, copied = _among(test.x, seen.x), np.isin(copies[: len(test)], copies[len(test) :])
    if not (repeated | copied).any():
        return copied, []
    if has_few_combinations(np.vstack([seen.x, test.x]), problem.inputs):
        note = "With so few combinations of inputs, the test is on inputs that were seen."
        return np.zeros_like(copied), [note]
    notes = []
    if copied.any():
        none_left = " No row is left to test on." * bool(copied.all())
        notes.append(f"Left out {name_rows(numbers[copied])}: copies of training rows.{none_left}")
    if again := (repeated & ~copied).sum():
        notes.append(f"Kept {count(again)} with the inputs of a training row but another target.")
    return copied, notes


def _among(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    numbers = number_rows(np.vstack([rows, others]))
    return np.isin(numbers[: len(rows)], numbers[len(rows) :])
