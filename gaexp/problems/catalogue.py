"""From the `problem` part of a config to a Problem."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from gaexp import plugins
from gaexp.errors import UserError
from gaexp.problems.arrays import read_weights
from gaexp.problems.problem import Problem, Rows
from gaexp.settings import Plugin

# Each kind's module and function. They are imported on demand, because some are slow to import.
LOADERS = {
    "cmos": ("cmos", "load"),
    "csv": ("table", "load"),
    "public": ("public", "load"),
    **{kind: ("synthetic", kind) for kind in ("xor", "continuous_xor", "parity", "spirals")},
}


def load(spec: Any, **for_tables: Any) -> Problem:
    """Return the problem that the validated `problem` settings describe.

    If it is a user's table, `for_tables` are further arguments of `table.load`.
    """
    if isinstance(spec, Plugin):
        return _from_plugin(spec)
    if spec.kind == "csv" and not spec.path:
        raise UserError("problem=csv needs a file. Add problem.path=FILE problem.target=COLUMN.")
    module, function = LOADERS[spec.kind]
    keys = spec.model_dump(exclude={"kind"}) | (for_tables if spec.kind == "csv" else {})
    return getattr(import_module(f"gaexp.problems.{module}"), function)(**keys)


def _from_plugin(spec: Plugin) -> Problem:
    """A user's function gives a Problem, or arrays (x, y) of which a fifth is held out."""
    made = plugins.load(spec)()
    try:
        if not isinstance(made, Problem):
            return Problem.from_arrays(*made)
        train, validation, test = (
            _checked(rows, made) for rows in (made.train, made.validation, made.test)
        )
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(
            f"'{spec.import_path}' must return a Problem or finite arrays (x, y): {error}"
        ) from error
    if not len(train):
        raise UserError(f"'{spec.import_path}' returned no training rows.")
    seen = (train + validation).normalised()
    return replace(
        made, train=seen[: len(train)], validation=seen[len(train) :], test=test.normalised()
    )


def _checked(rows: Rows, problem: Problem) -> Rows:
    x = np.asarray(rows.x, float).reshape(len(rows), len(problem.inputs))
    y = np.asarray(rows.y, float).reshape(len(rows), len(problem.targets))
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise ValueError("some are NaN or infinite")
    if not len(rows):
        return Rows(x, y)
    weights = None if rows.weights is None else read_weights(rows.weights, len(x))
    # Groups and times are not renumbered, as their numbers must agree between the splits.
    groups, order = (
        None if values is None else np.asarray(values, float).reshape(len(x))
        for values in (rows.groups, rows.order)
    )
    checked = Rows(x, y, weights, groups, order)
    return checked if weights is None else checked[weights > 0]
