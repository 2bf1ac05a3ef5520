"""Turns a user's table into a Problem, and new rows into a trained model's inputs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gaexp.errors import UserError, suggest
from gaexp.problems import cells, columns
from gaexp.problems.columns import Reading, quoted
from gaexp.problems.problem import Column, Problem, Rows
from gaexp.problems.reading import Table, as_list, name_rows, read
from gaexp.problems.splits import split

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

    problem = split(
        tuple(x.column for x in xs),
        tuple(y.column for y in ys),
        Rows(np.column_stack([x.values for x in xs]), np.column_stack([y.values for y in ys])),
        0.0 if test_path else test_fraction,
        validation_fraction,
        split_seed,
    )
    problem = replace(problem, notes=tuple(notes))
    return tested_on(without_totals(read_file(test_path)), problem, table) if test_path else problem


def encode(table: Table, columns: tuple[Column, ...]) -> tuple[np.ndarray, dict[int, str]]:
    """The table's rows as a model takes them; and, by position, why any row holds a NaN."""
    encoded = np.empty((len(table), len(columns)))
    reasons: dict[int, str] = {}
    for place, (column, position) in enumerate(zip(columns, match(table, columns), strict=True)):
        encoded[:, place] = values = encode_column(table, position, column)
        unusable = np.flatnonzero(np.isnan(values))
        texts = table.columns[position].take(unusable).to_pylist()
        why = {text: why_unusable(text.strip(), column, table) for text in set(texts)}
        for row, text in zip(unusable.tolist(), texts, strict=True):
            reasons[row] = f"{reasons[row]}; {why[text]}" if row in reasons else why[text]
    return encoded, dict(sorted(reasons.items()))


def match(table: Table, wanted: Sequence[Column]) -> list[int]:
    """Where the wanted columns are. Without a header, they must be all there is, in order."""
    names = [column.name for column in wanted]
    if table.header or set(names) <= set(table.names):
        return [columns.find(table, name) for name in names]
    if len(names) != len(table.names):
        raise UserError(
            f"{table.path} has no header, and {len(table.names)} column(s) where the model takes "
            f"{len(names)}. Add a header, or give exactly these, in order: {quoted(names)}."
        )
    return list(range(len(names)))


def encode_column(table: Table, position: int, column: Column) -> np.ndarray:
    if column.labels:
        marks = [mark for mark in (*cells.MISSING, *table.missing) if mark not in column.labels]
        return cells.to_indices(cells.blank_out(table.columns[position], marks), column.labels)
    values, _ = columns.numbers(table, position)
    return np.where(np.isfinite(values), values, np.nan)


def why_unusable(text: str, column: Column, table: Table) -> str:
    if text in (*cells.MISSING, *table.missing):
        return f"'{column.name}' is missing"
    if column.labels:
        return f"'{column.name}' is {text[:60]!r}, a label not seen in training"
    if re.match(cells.LIKE_A_NUMBER, text) and re.search(r"\d[.,' ]\d{3}|\d,\d", text):
        return f"'{column.name}' is {text[:60]!r}, which needs problem.decimal=point or comma"
    return f"'{column.name}' is {text[:60]!r}, not a finite number"


def positions(table: Table, key: str, choices: Sequence[str | int] | None) -> list[int]:
    try:
        return list(dict.fromkeys(columns.select(table, choice) for choice in as_list(choices)))
    except UserError as error:
        raise UserError(f"problem.{key}: {error}") from None


def without_totals(table: Table) -> Table:
    """A spreadsheet's last row often sums the others, and would pass for a huge outlier."""
    last = [column[-1].as_py().strip() for column in table.columns]
    position = next(i for i, text in enumerate(last) if text)
    if not re.fullmatch(r"(?i)((grand )?totals?|sum|mean|average):?", last[position]):
        return table
    above = cells.among(columns.texts(table, position)[:-1], [last[position]])
    if len(table) == 1 or cells.to_mask(above).any():  # then it is a label like any other
        return table
    note = f"Left out row {table.row_numbers[-1]}: '{last[position]}' marks a summary row."
    return table.keep(np.arange(len(table)) < len(table) - 1).noting(note)


def read_targets(table: Table, targets: list[int], task: str, verbatim: list[int]) -> list[Reading]:
    if not targets:
        raise UserError(f"Set problem.target to the column to predict. {suggest('', table.names)}")
    if len(targets) == 1:
        return [read_target(table, targets[0], task, targets[0] in verbatim)]
    if task == "classes" or not all(columns.is_numeric(table, target) for target in targets):
        raise UserError(
            "Several targets must all be numbers. For classes, give one problem.target."
        )
    return [columns.as_numbers(table, target) for target in targets]


def read_target(table: Table, position: int, task: str, verbatim: bool) -> Reading:
    name = table.names[position]
    labelled = verbatim or name in table.declared.categories
    if task == "regression":
        return columns.as_numbers(table, position)
    if task == "auto" and not labelled and columns.is_numeric(table, position):
        y = columns.as_numbers(table, position)
        if not (np.isin(y.known, (0, 1)).all() and 0 < y.known.sum() < len(y.known)):
            return y
        note = (
            f"Took '{name}' as two classes, as it is 0 or 1; problem.task=regression undoes that."
        )
        return Reading(Column(name, ("0", "1")), y.values, (note,))
    y = columns.as_labels(table, position, verbatim)
    count = len(y.column.labels)
    if count > max(10, len(y.known) / 2) and not labelled:
        raise UserError(
            f"{table.path}: '{name}' has {count} different values in {len(y.known)} rows, such as "
            f"{y.column.labels[0][:60]!r}: too many for classes. Choose another problem.target, or "
            "use plain numbers with problem.task=regression."
        )
    return replace(y, notes=(*y.notes, f"Took '{name}' as {count} classes."))


def read_inputs(
    table: Table, named: list[int], targets: list[int], verbatim: list[int]
) -> tuple[list[Reading], list[str]]:
    """The named columns, or else all that can serve; and a note on each of the rest."""
    if both := [table.names[position] for position in named if position in targets]:
        raise UserError(f"{quoted(both)} is in both problem.target and problem.inputs. Choose one.")
    offered = named or positions(table, "inputs", table.declared.inputs) or range(len(table.names))
    others = [name for i, name in enumerate(table.names) if i not in {*offered, *targets}]
    notes = [f"Left out {quoted(others)}: not among the inputs given."] if others else []
    xs = []
    for position in offered:
        if position in targets:
            continue
        name = table.names[position]
        columns.find(table, name)  # refuses a name that two columns share
        x = read_input(table, position, position in verbatim, wanted=bool(named))
        if isinstance(x, str):
            notes.append(f"Left out column '{name}': {x}.")
        else:
            xs.append(x)
    if not xs:
        cure = (
            "Name the columns to use in problem.inputs."
            if notes
            else "If the file has more columns than one, set problem.separator."
        )
        raise UserError(" ".join([f"{table.path} has no column to learn from.", *notes, cure]))
    if len(xs) > 1 and not named:
        notes += [
            f"Kept column '{x.column.name}', though it counts up by one; if it is a row number, "
            "leave it out with problem.inputs."
            for x in xs
            if not x.column.labels and columns.counts_up(x.known)
        ]
    return xs, notes


def read_input(table: Table, position: int, verbatim: bool, wanted: bool) -> Reading | str:
    """The column as an input, or why it is none. One that the user asked for always is."""
    name = table.names[position]
    wanted = wanted or verbatim
    if not wanted and columns.mostly_empty(table, position):
        return "more than half of it is missing"
    labelled = verbatim or name in table.declared.categories
    if not labelled and columns.is_numeric(table, position):
        x = columns.as_numbers(table, position)
    elif wanted or labelled or not columns.is_free_text(table, position):
        x = columns.as_labels(table, position, verbatim)
        note = f"Took column '{name}' as {len(x.column.labels)} categories."
        x = replace(x, notes=(*x.notes, note))
    else:
        example = columns.texts(table, position).drop_null()[0].as_py()
        return f"text such as {example[:30]!r}, too varied for categories"
    if wanted:
        return x
    if 2 * len(x.known) < len(table):  # gaps such as "-", which only numbers have
        return "more than half of it is missing"
    if columns.is_constant(x.known):
        return "it never varies"
    if table.header and columns.is_row_number(table.header[position], x.known):
        return "it is a row number or an id"
    return x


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
