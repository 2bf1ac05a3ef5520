"""The rows to predict, from a command's arguments: a file, or one row of NAME=VALUE."""

import os
from typing import Any

from gaexp.errors import UserError, suggest
from gaexp.networks.model import Model
from gaexp.tables.cells import name_key
from gaexp.tables.columns import quoted
from gaexp.tables.description import TableFormat
from gaexp.tables.matching import read_new_rows
from gaexp.tables.reading import one_row
from gaexp.tables.table import Table

OPTIONS = ("separator", "decimal", "header", "sheet", "encoding", "missing")


def table_from(arguments: list[str], overrides: list[str], model: Model) -> Table:
    """The rows that the arguments give, read as the model's training table was.

    Overrides such as problem.decimal=comma take precedence over what the model remembers.
    """
    options = _options(overrides) if overrides else {}
    paths = [each for each in arguments if "=" not in each or os.path.lexists(each)]
    if paths and len(arguments) > 1:
        raise UserError(
            f"Cannot predict from {quoted(arguments)} at once. Give one file, or NAME=VALUE for "
            "each input."
        )
    inputs = [column.name for column in model.inputs]
    needed = [inputs[column] for column in model.used_columns]
    if not paths:
        return _one_row(arguments, options, needed, model.table_format or TableFormat())
    targets = [column.name for column in model.targets]
    return read_new_rows(paths[0], model.table_format, inputs, needed, targets, **options)


def _options(overrides: list[str]) -> dict[str, Any]:
    from gaexp.config.overrides import parse  # Hydra is slow to import

    options = {}
    for text, override in zip(overrides, parse(overrides, sweeping=False), strict=True):
        key, value = override.key.removeprefix("problem."), override.value
        if key not in OPTIONS:
            known = (f"problem.{option}" for option in OPTIONS)
            raise UserError(f"predict takes no {text}. {suggest(f'problem.{key}', known, 0.85)}")
        if key == "header" and not (value is None or str(value).isdecimal()):
            raise UserError(f"{text} is not allowed. Give the header's row number, or 0 for none.")
        if value is not None:
            options[key] = {"header": int, "encoding": str}.get(key, lambda same: same)(value)
    return options


def _one_row(
    arguments: list[str], options: dict[str, Any], needed: list[str], training: TableFormat
) -> Table:
    names, _, values = zip(*(each.rpartition("=") for each in arguments), strict=True)
    given = set(map(name_key, names))
    if missing := [name for name in needed if name_key(name) not in given]:
        raise UserError(
            f"There is no value for {quoted(missing)}. Give NAME=VALUE for each of "
            f"{quoted(needed)}."
        )
    return one_row(names, values, training, options.get("decimal"), options.get("missing"))
