"""The rows to predict, from a command's arguments: a file, or one row of NAME=VALUE."""

import os
from typing import Any

import numpy as np
import pyarrow as pa

from gaexp.errors import UserError, suggest
from gaexp.networks.model import Model
from gaexp.tables.columns import name_key, quoted
from gaexp.tables.reading import DECIMALS, Table, as_list, mark_for, read

OPTIONS = ("separator", "decimal", "header", "sheet", "encoding", "missing")


def table_from(arguments: list[str], overrides: list[str], model: Model) -> Table:
    """The overrides, such as problem.decimal=comma, say how to read it."""
    options = _options(overrides) if overrides else {}
    paths = [each for each in arguments if "=" not in each or os.path.lexists(each)]
    if paths and len(arguments) > 1:
        raise UserError(
            f"Cannot predict from {quoted(arguments)} at once. Give one file, or NAME=VALUE for "
            "each input."
        )
    return read(paths[0], **options) if paths else _one_row(arguments, options, model)


def _options(overrides: list[str]) -> dict[str, Any]:
    from gaexp.config.overrides import parse  # Hydra is slow to import

    options = {}
    for text, override in zip(overrides, parse(overrides, sweeping=False), strict=True):
        key, value = override.key_or_group.removeprefix("problem."), override.value()
        if key not in OPTIONS:
            known = (f"problem.{option}" for option in OPTIONS)
            raise UserError(f"predict takes no {text}. {suggest(f'problem.{key}', known, 0.85)}")
        if key == "header" and not (value is None or str(value).isdecimal()):
            raise UserError(f"{text} is not allowed. Give the header's row number, or 0 for none.")
        if value is not None:
            options[key] = {"header": int, "encoding": str}.get(key, lambda same: same)(value)
    return options


def _one_row(arguments: list[str], options: dict[str, Any], model: Model) -> Table:
    names, _, values = zip(*(each.rpartition("=") for each in arguments), strict=True)
    needed = [model.inputs[column].name for column in model.used_columns]
    if missing := [name for name in needed if name_key(name) not in map(name_key, names)]:
        raise UserError(
            f"There is no value for {quoted(missing)}. Give NAME=VALUE for each of "
            f"{quoted(needed)}."
        )
    return Table(
        "The command line",
        names,
        tuple(pa.chunked_array([[value]]) for value in values),
        np.array([1]),
        decimal=mark_for("decimal", options.get("decimal"), DECIMALS),
        missing=tuple(map(str, as_list(options.get("missing")))),
    )
