"""Deciding which of a table's columns are targets, which are inputs, and which are of no use."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaexp.errors import UserError, suggest
from gaexp.tables import columns
from gaexp.tables.columns import Reading, quoted
from gaexp.tables.description import Column
from gaexp.tables.reading import as_list
from gaexp.tables.table import Table


def positions(table: Table, key: str, choices: Sequence[str | int] | None) -> list[int]:
    """The positions of the columns that the option `problem.<key>` names."""
    try:
        return list(dict.fromkeys(columns.select(table, choice) for choice in as_list(choices)))
    except UserError as error:
        raise UserError(f"problem.{key}: {error}") from None


def read_targets(table: Table, targets: list[int], task: str, verbatim: list[int]) -> list[Reading]:
    """The target columns: one of classes, or any number of numeric ones."""
    if not targets:
        raise UserError(f"Set problem.target to the column to predict. {suggest('', table.names)}")
    if len(targets) == 1:
        return [_read_target(table, targets[0], task, targets[0] in verbatim)]
    if task == "classes" or not all(columns.is_numeric(table, target) for target in targets):
        raise UserError(
            "Several targets must all be numbers. For classes, give one problem.target."
        )
    return [columns.as_numbers(table, target) for target in targets]


def _read_target(table: Table, position: int, task: str, verbatim: bool) -> Reading:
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
    table: Table, named: list[int], targets: list[int], verbatim: list[int], needed: list[int]
) -> tuple[list[Reading], list[str]]:
    """The named columns, or else all that can serve; and a note on each of the rest.

    The columns that a formula has `needed` serve whatever they look like.
    """
    if named and (lacking := [table.names[each] for each in needed if each not in named]):
        raise UserError(f"The formula uses {quoted(lacking)}. Add it to problem.inputs.")
    if both := [table.names[position] for position in named if position in targets]:
        raise UserError(f"{quoted(both)} is in both problem.target and problem.inputs. Choose one.")
    offered = named or positions(table, "inputs", table.declared.inputs) or range(len(table.names))
    offered = [*offered, *(position for position in needed if position not in offered)]
    others = [table.names[i] for i in sorted(set(range(len(table.names))) - {*offered, *targets})]
    notes = [f"Left out {quoted(others)}: not among the inputs given."] if others else []
    xs = []
    for position in offered:
        if position in targets:
            continue
        name = table.names[position]
        columns.find(table, name)  # refuses a name that two columns share
        x = _read_input(table, position, position in verbatim, bool(named) or position in needed)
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
    if len(xs) > 1 and not (named or needed):
        notes += [
            f"Kept column '{x.column.name}', though it counts up by one; if it is a row number, "
            "leave it out with problem.inputs."
            for x in xs
            if not x.column.labels and columns.counts_up(x.known)
        ]
    return xs, notes


def _read_input(table: Table, position: int, verbatim: bool, wanted: bool) -> Reading | str:
    """The column as an input, or why it is none. One that the user asked for always is."""
    name = table.names[position]
    wanted = wanted or verbatim
    if not wanted and columns.is_too_empty(table, position):
        return "more than half of it is missing"
    labelled = verbatim or name in table.declared.categories
    if not labelled and columns.is_numeric(table, position):
        if not wanted and columns.is_mixed_id(table, position):
            return "it is a row number or an id"
        x = columns.as_numbers(table, position)
    elif wanted or labelled or not columns.is_free_text(table, position):
        x = columns.as_labels(table, position, verbatim)
        if len(x.column.labels) == len(x.known) > columns.MOST_LABELS:
            raise UserError(
                f"{table.path}: '{name}' has another label in every row, so a model that used it "
                "could not predict any new row. Take it out of problem.inputs and "
                "problem.categories."
            )
        note = f"Took column '{name}' as {len(x.column.labels)} categories."
        x = replace(x, notes=(*x.notes, note))
    else:
        example = columns.texts(table, position).drop_null()[0].as_py()
        return f"text such as {example[:30]!r}, too varied for categories"
    if wanted:
        return x
    if columns.is_constant(x.known):
        return "it never varies"
    if table.header and columns.is_row_number(table.header[position], x.known):
        return "it is a row number or an id"
    return x
