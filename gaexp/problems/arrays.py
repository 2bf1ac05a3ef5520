"""Checks a user's arrays, and turns them into columns and rows.

DataFrames and Series are recognised by their attributes, so pandas is never imported.
"""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from gaexp.errors import UserError
from gaexp.problems.dates import are_dates, rank_dates
from gaexp.problems.rows import number_rows
from gaexp.tables.description import Column


def read_inputs(x: Any, names: Sequence[str] | None) -> tuple[tuple[Column, ...], np.ndarray]:
    """Return the input columns, and their values as a matrix."""
    values = _matrix(x, "x")
    names = _names(x, names, "input_names", [f"x{i + 1}" for i in range(values.shape[1])])
    return tuple(map(Column, names)), _numbers(values, "x")


def read_targets(
    y: Any, names: Sequence[str] | None, classes: bool, length: int
) -> tuple[tuple[Column, ...], np.ndarray]:
    """Return the target columns and their values. Classes are numbered in sorted order."""
    values = _matrix(y, "y", length)
    width = values.shape[1]
    names = _names(y, names, "target_names", [f"y{i + 1}" for i in range(width)], "y")
    if not classes and not _is_text(values):
        return tuple(map(Column, names)), _numbers(values, "y")
    if width > 1:
        raise UserError(f"y has {width} columns, but classes must be in one.")
    labels, indices = _levels(values[:, 0], "y")
    return (Column(names[0], tuple(map(str, labels))),), indices[:, None].astype(float)


def read_weights(weights: Any, length: int, name: str = "weights") -> np.ndarray:
    """Return one weight for each row. None is negative, and some are above zero."""
    values = _numbers(_vector(weights, name, length), name)
    if (values < 0).any():
        row = (values < 0).argmax()
        raise UserError(f"{name} has {values[row]:g} at index {row}. A weight cannot be negative.")
    if not values.any():
        raise UserError(
            f"Every weight is zero, so no row is left. Give some rows a weight in {name}."
        )
    return values


def read_groups(groups: Any, length: int) -> np.ndarray:
    """Number the groups. With several columns, each combination of values is a group."""
    columns = _matrix(groups, "groups", length).T
    return number_rows(np.column_stack([_levels(column, "groups")[1] for column in columns]))


def read_order(order: Any, length: int) -> np.ndarray:
    """Return each row's rank in time, from numbers, dates, or dates written as text."""
    if getattr(getattr(order, "dtype", None), "ordered", False):  # an ordered Categorical
        order = [None if code < 0 else code for code in getattr(order, "cat", order).codes]
    levels, indices = _levels(_vector(order, "order", length), "order")
    if are_dates((str(levels[i]) for i in indices), "order"):
        return rank_dates(levels.astype(str).tolist(), "order")[indices]
    if not _is_text(levels):
        return indices
    try:
        return np.unique(levels.astype(float), return_inverse=True)[1][indices]
    except ValueError:
        return rank_dates(levels.astype(str).tolist(), "order")[indices]


def _matrix(data: Any, name: str, length: int | None = None) -> np.ndarray:
    try:
        values = np.asarray(data)
    except ValueError:
        raise UserError(f"The rows of {name} differ in length. Make them all the same.") from None
    if values.ndim not in (1, 2) or not values.size:
        raise UserError(
            f"{name} must be a dense array of rows, or of rows × columns, and not empty. It is a "
            f"{type(data).__name__} of shape {getattr(data, 'shape', values.shape)}."
        )
    if length not in (None, len(values)):
        raise UserError(f"x has {length} rows, but {name} has {len(values)}. They must match.")
    return values.reshape(len(values), -1)


def _vector(data: Any, name: str, length: int) -> np.ndarray:
    values = _matrix(data, name, length)
    if values.shape[1] > 1:
        raise UserError(f"{name} has {values.shape[1]} columns. Give one value for each row.")
    return values[:, 0]


def _names(
    data: Any, given: Sequence[str] | None, key: str, numbered: list[str], alone: str = "x1"
) -> list[str]:
    if given is None:
        given = list(getattr(data, "columns", [getattr(data, "name", None)]))
        if len(given) != len(numbered) or not all(isinstance(name, str) and name for name in given):
            return numbered if len(numbered) > 1 else [alone]
    names = [given] if isinstance(given, str) else list(map(str, given))
    if len(names) != len(numbered):
        raise UserError(f"{key} has {len(names)} name(s) for {len(numbered)} column(s).")
    if len(set(names)) < len(names):
        raise UserError(f"Two columns are named '{max(names, key=names.count)}'. Set {key}.")
    return names


def _is_text(values: np.ndarray) -> bool:
    if values.dtype == object:
        return any(isinstance(value, str) for value in values.flat)
    return values.dtype.kind in "US"


def _numbers(values: np.ndarray, name: str) -> np.ndarray:
    try:
        if values.dtype.kind in "cmM":
            raise TypeError(f"its type is {values.dtype}")
        numbers = values.astype(float)
    except (TypeError, ValueError) as error:
        _refuse_gaps(values, name)  # such as pandas.NA, which has no float
        raise UserError(
            f"{name} must hold real numbers ({error}). Convert it first; pandas.get_dummies "
            "does so for categories."
        ) from None
    _refuse_gaps(numbers, name)
    return numbers


def _levels(values: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct values in sorted order, and each value's index among them."""
    if values.dtype != object:
        _refuse_gaps(values, name)
        return np.unique(values, return_inverse=True)
    try:  # Python's objects are slow to test and to sort, so only the distinct ones are.
        distinct = set(values)
        if any(map(_is_gap, distinct)):
            _refuse_gaps(values, name)
        index = {level: number for number, level in enumerate(sorted(distinct))}
        return np.fromiter(index, object), np.fromiter(map(index.get, values), np.int64)
    except TypeError:
        raise UserError(f"{name} mixes types, such as text and numbers. Use one type.") from None


def _refuse_gaps(values: np.ndarray, name: str) -> None:
    if values.dtype == object:
        gaps = np.vectorize(_is_gap, otypes=[bool])(values)
    else:
        gaps = ~np.isfinite(values) if values.dtype.kind in "fmM" else np.zeros(1, bool)
    if gaps.any():
        raise UserError(
            f"{name} has a missing, NaN or infinite value in the row at index "
            f"{np.argwhere(gaps)[0, 0]}. Fill it in, or leave the row out."
        )


def _is_gap(value: Any) -> bool:
    if isinstance(value, Real):
        return not np.isfinite(float(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")
