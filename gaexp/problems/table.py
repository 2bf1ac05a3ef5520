"""Turns a user's table into a Problem."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gaexp.errors import UserError, suggest
from gaexp.problems.gaps import choose_inputs, choose_inputs_for_fold
from gaexp.problems.problem import Problem, Rows
from gaexp.problems.repeats import group_repeats
from gaexp.problems.row_keys import RowKeys, describe_keys, not_inputs, read_keys, stacked
from gaexp.problems.rows import count
from gaexp.problems.second_table import with_test_rows
from gaexp.problems.splits import HeldOutFold, Split, split
from gaexp.tables import columns
from gaexp.tables.columns import Reading, quoted
from gaexp.tables.matching import read_test_rows
from gaexp.tables.reading import as_list, read
from gaexp.tables.roles import positions, read_inputs, read_targets
from gaexp.tables.summary_rows import without_summary_rows
from gaexp.tables.table import Table, name_rows

TASKS = ("auto", "regression", "classes")


def load(
    path: str,
    target: str | int | Sequence[str | int] | None,
    inputs: Sequence[str | int] | None = None,
    task: str = "auto",
    test_path: str | None = None,
    test_fraction: float = 0.2,
    validation_fraction: float = 0.2,
    split_seed: int = 0,
    categories: Sequence[str | int] | None = None,
    group: str | int | Sequence[str | int] | None = None,
    order: str | int | None = None,
    weight: str | int | None = None,
    uses: Callable[[Sequence[str], Sequence[str]], list[str]] | None = None,
    folds: int | None = None,
    fold: int | None = None,
    last_read: dict[str, Table] | None = None,
    **reading_options: Any,
) -> Problem:
    """Read a table, leave out what cannot be used, and split the rest.

    The arguments are the config's `problem.*` keys; `reading_options` are those of `read`.
    docs/reading-tables.md and docs/honest-errors.md have the rules. For a formula, `uses` takes the
    names of all columns and of the targets, and gives those that the formula needs. Calls that
    share the dict `last_read`, such as those for a table's folds, read the file only once.
    """
    if task not in TASKS:
        raise UserError(f"problem.task cannot be '{task}'. {suggest(task, TASKS)}")
    if folds and test_path:
        raise UserError(
            "problem.folds takes its test rows from problem.path, so it cannot be used with "
            "problem.test_path. Leave one of them out."
        )
    tested = HeldOutFold.of(fold, folds)
    table = _read_once(path, reading_options, {} if last_read is None else last_read)
    verbatim = positions(table, "categories", categories)
    targets = positions(table, "target", as_list(target) or table.declared.targets)
    named = positions(table, "inputs", inputs)
    ys = read_targets(table, targets, "regression" if uses else task, verbatim)
    target_names, sheet = [y.column.name for y in ys], reading_options.get("sheet")
    tests = [read_test_rows(test_path, table, target_names, sheet)] if test_path else []
    keys, *test_keys = read_keys([table, *tests], group, order, weight, verbatim)
    used = uses(table.names, target_names) if uses else []
    needed = positions(table, "inputs", used)
    taken = [*targets, *not_inputs(table, keys, [*named, *needed], targets)]
    xs, notes = read_inputs(table, named, taken, verbatim, needed)
    if used:
        # Columns that cost no row stay, so that a sweep can compare formulas on one problem.
        xs = [x for x in xs if x.column.name in used or (np.isfinite(x.values).all() and not tests)]

    classes = bool(ys[0].column.labels)
    divide = partial(
        split,
        stratify=classes,
        test_fraction=0.0 if test_path else test_fraction,
        validation_fraction=validation_fraction,
        seed=split_seed,
        fold=tested,
    )
    # Inputs that the user named are all kept, so their gaps cost rows from the start.
    candidates, _ = _usable_rows(table, [*(xs if named or used else []), *ys], keys)
    parts = None  # choosing among inputs with gaps needs a split, which is then kept
    if not np.isfinite(stacked(xs)[candidates]).all():
        rows = Rows(stacked(xs), stacked(ys), *keys.arrays())[candidates]
        choose = choose_inputs_for_fold if tested else choose_inputs
        kept, parts = choose(rows, [x.column for x in xs], classes, divide)
        notes += _describe_unneeded([x for i, x in enumerate(xs) if i not in kept])
        xs = [xs[i] for i in kept]

    usable, losses = _usable_rows(table, [*xs, *ys], keys)
    xs, ys = ([columns.only_rows(reading, usable) for reading in part] for part in (xs, ys))
    keys = keys.only_rows(usable)
    _refuse_constant(path, ys)
    x_columns, y_columns = (tuple(reading.column for reading in part) for part in (xs, ys))
    rows, repeats = group_repeats(Rows(stacked(xs), stacked(ys), *keys.arrays()), x_columns)
    parts = _among_usable(parts, usable[candidates]) if parts else None
    parts = parts or divide(rows)

    notes = [*table.notes, *notes, *losses, *(note for one in xs + ys for note in one.notes)]
    notes += [*describe_keys(keys, [column.name for column in x_columns]), *repeats]
    problem = Problem.from_split(x_columns, y_columns, rows, parts, tested)
    problem = replace(
        problem.with_first_notes(notes), table_format=table.format, is_grouped=bool(keys.group)
    )
    return with_test_rows(problem, tests[0], test_keys[0], keys) if tests else problem


def _read_once(path: str, options: dict[str, Any], last_read: dict[str, Table]) -> Table:
    if (key := repr((path, options))) not in last_read:
        last_read.clear()  # a table of text takes much memory
        last_read[key] = without_summary_rows(read(path, **options))
    return last_read[key]


def _usable_rows(
    table: Table, readings: list[Reading], keys: RowKeys
) -> tuple[np.ndarray, list[str]]:
    """Mark the rows that have every value and a weight. Notes name each other row once."""
    faults = [
        (f"'{reading.column.name}' is {fault}", test(reading.values))
        for reading in (*readings, *keys.readings)
        for fault, test in (("missing", np.isnan), ("infinite", np.isinf))
    ]
    faults += [(f"the weight '{one.column.name}' is 0", one.values == 0) for one in keys.weight]
    usable, notes = np.ones(len(table), bool), []
    for fault, rows in faults:
        if (lost := usable & rows).any():
            notes.append(f"Left out {name_rows(table.row_numbers[lost])}: {fault}.")
            usable &= ~lost
    if not usable.any():
        cure = "Fill the gaps, or avoid them with problem.inputs and problem.target."
        raise UserError(" ".join([f"{table.path} has no complete row.", *notes, cure]))
    if notes:
        notes.append(f"That leaves out {(~usable).sum():,} of {count(len(table))} in all.")
    return usable, notes


def _describe_unneeded(xs: list[Reading]) -> list[str]:
    if not xs:
        return []
    return [
        f"Left out {count(len(xs), 'column')} ({quoted([x.column.name for x in xs])}) whose gaps "
        "would cost rows, and on which the target does not seem to depend. Set problem.inputs to "
        "choose the inputs yourself."
    ]


def _refuse_constant(path: str, ys: list[Reading]) -> None:
    for y in ys:
        if columns.is_constant(y.values):
            raise UserError(
                f"{path}: '{y.column.name}' is the same in all {len(y.values)} complete row(s), so "
                "there is nothing to learn. Add rows, or choose another problem.target."
            )


def _among_usable(parts: Split, usable: np.ndarray) -> Split | None:
    """Return a split that was made before some rows were left out, as positions in the rest.

    Return None if so few rows are left that they need a new split.
    """
    places = np.cumsum(usable) - 1
    train, validation, test = (places[part[usable[part]]] for part in parts)
    return None if len(train) < 2 or len(parts[2]) > len(test) == 0 else (train, validation, test)
