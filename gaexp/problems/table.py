"""Turns a user's table into a Problem, and new rows into a trained model's inputs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gaexp.errors import UserError, suggest
from gaexp.problems.problem import Problem, Rows
from gaexp.tables import columns
from gaexp.tables.columns import Reading
from gaexp.tables.matching import encode, match
from gaexp.tables.reading import Table, as_list, name_rows, read
from gaexp.tables.roles import positions, read_inputs, read_targets, without_totals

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
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8-sig",
    missing: Sequence[str | float] | str | float | None = None,
) -> Problem:
    """The arguments are the config's `problem.*` keys. docs/reading-tables.md has the rules."""
    if task not in TASKS:
        raise UserError(f"problem.task cannot be '{task}'. {suggest(task, TASKS)}")
    for key, share in ("test", test_fraction), ("validation", validation_fraction):
        if not 0 <= share < 1:
            raise UserError(
                f"problem.{key}_fraction is {share}. It must be 0 or more, and below 1."
            )
    read_file = partial(
        read,
        separator=separator,
        decimal=decimal,
        header=header,
        sheet=sheet,
        encoding=encoding,
        missing=missing,
    )
    table = without_totals(read_file(path))
    verbatim = positions(table, "categories", categories)
    targets = positions(table, "target", as_list(target) or table.declared.targets)
    ys = read_targets(table, targets, task, verbatim)
    xs, unused = read_inputs(table, positions(table, "inputs", inputs), targets, verbatim)

    complete, gaps = complete_rows(table, [*xs, *ys])
    xs, ys = ([columns.only_rows(reading, complete) for reading in part] for part in (xs, ys))
    for y in ys:
        if columns.is_constant(y.values):
            raise UserError(
                f"{path}: '{y.column.name}' is the same in all {len(y.values)} complete row(s), so "
                "there is nothing to learn. Add rows, or choose another problem.target."
            )
    notes = [*table.notes, *unused, *gaps, *(note for one in xs + ys for note in one.notes)]
    if table.decimal is None and table.decimal_mark == ",":
        notes.append("Read commas in numbers as decimal marks.")

    problem = Problem.from_rows(
        tuple(x.column for x in xs),
        tuple(y.column for y in ys),
        Rows(np.column_stack([x.values for x in xs]), np.column_stack([y.values for y in ys])),
        0.0 if test_path else test_fraction,
        validation_fraction,
        split_seed,
    )
    problem = replace(problem, notes=(*notes, *problem.notes))
    return tested_on(without_totals(read_file(test_path)), problem, table) if test_path else problem


def complete_rows(table: Table, readings: list[Reading]) -> tuple[np.ndarray, list[str]]:
    """Which rows have a value in every column; and notes on the others, each named once."""
    complete = np.ones(len(table), bool)
    notes = []
    for reading in readings:
        for fault, test in ("missing", np.isnan), ("infinite", np.isinf):
            if (lost := complete & test(reading.values)).any():
                rows = name_rows(table.row_numbers[lost])
                notes.append(f"Left out {rows}: '{reading.column.name}' is {fault}.")
                complete &= ~lost
    if not complete.any():
        cure = "Fill the gaps, or avoid them with problem.inputs and problem.target."
        raise UserError(" ".join([f"{table.path} has no complete row.", *notes, cure]))
    return complete, notes


def tested_on(test: Table, problem: Problem, training: Table) -> Problem:
    """The problem with its test rows taken from a second table."""
    if test.header is None:
        if len(test.names) != len(training.names):
            raise UserError(
                f"{test.path} has no header, and {len(test.names)} columns where {training.path} "
                f"has {len(training.names)}. Give both files a header, or the same columns."
            )
        test = replace(test, header=training.names, notes=())
    used = (*problem.inputs, *problem.targets)
    for column, position in zip(used, match(test, used), strict=True):
        if not column.labels:
            columns.as_numbers(test, position)  # refuses stray words, as in the training file
    values, reasons = encode(test, used)
    by_reason: dict[str, list[int]] = {}
    for row, reason in reasons.items():
        by_reason.setdefault(reason, []).append(test.row_numbers[row])
    gaps = [f"Left out {name_rows(rows)}: {reason}." for reason, rows in by_reason.items()]
    if len(reasons) == len(test):
        raise UserError(f"{test.path} has no usable row. {gaps[0]} Check problem.test_path.")
    x, y = np.hsplit(np.delete(values, list(reasons), axis=0), [len(problem.inputs)])
    notes = tuple(f"Test file: {note}" for note in (*test.notes, *gaps))
    return replace(problem, test=Rows(x.copy(), y.copy()), notes=problem.notes + notes)
