"""From the `problem` part of a config to a Problem."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from gaexp import plugins
from gaexp.errors import UserError
from gaexp.problems.problem import Column, Problem, Rows
from gaexp.problems.splits import split
from gaexp.settings import Plugin

# Each kind's module and function. They are imported on demand, because some are slow to import.
LOADERS = {
    "cmos": ("cmos", "load"),
    "csv": ("table", "load"),
    "public": ("public", "load"),
    **{kind: ("synthetic", kind) for kind in ("xor", "continuous_xor", "parity", "spirals")},
}


def load(spec: Any) -> Problem:
    if isinstance(spec, Plugin):
        return _own(spec)
    if spec.kind == "csv" and not spec.path:
        raise UserError("problem=csv needs a file. Add problem.path=FILE problem.target=COLUMN.")
    module, function = LOADERS[spec.kind]
    return getattr(import_module(f"gaexp.problems.{module}"), function)(
        **spec.model_dump(exclude={"kind"})
    )


def _own(spec: Plugin) -> Problem:
    """A user's function gives a Problem, or arrays (x, y) of which a fifth is held out."""
    made = plugins.load(spec)()
    try:
        problem = made if isinstance(made, Problem) else _from_arrays(*made)
        splits = {
            name: _checked(getattr(problem, name), problem)
            for name in ("train", "validation", "test")
        }
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(
            f"'{spec.import_path}' must return a Problem or finite arrays (x, y): {error}"
        ) from error
    if not len(splits["train"]):
        raise UserError(f"'{spec.import_path}' returned no training rows.")
    return replace(
        problem, train=splits["train"], validation=splits["validation"], test=splits["test"]
    )


def _from_arrays(x: Any, y: Any) -> Problem:
    x, y = (np.asarray(each, float).reshape(len(x), -1) for each in (x, y))
    inputs = tuple(Column(f"x{i + 1}") for i in range(x.shape[1]))
    targets = tuple(Column("y" if y.shape[1] == 1 else f"y{i + 1}") for i in range(y.shape[1]))
    return split(inputs, targets, Rows(x, y), test_fraction=0.2)


def _checked(rows: Rows, problem: Problem) -> Rows:
    x = np.asarray(rows.x, float).reshape(len(rows), len(problem.inputs))
    y = np.asarray(rows.y, float).reshape(len(rows), len(problem.targets))
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise ValueError("some are NaN or infinite")
    return Rows(x, y)
