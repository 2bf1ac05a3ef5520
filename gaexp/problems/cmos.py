"""Janson & Frenzel's problem: the transistor width that gives a CMOS switch its conductance."""

from importlib.resources import files

import numpy as np

from gaexp.problems.problem import Column, Problem, Rows


def load() -> Problem:
    """Training rows lie on the paper's grid, and test rows off it. See spice.py."""
    train, test = _rows("cmos_train.csv"), _rows("cmos_test.csv")
    inputs = Column("voltage"), Column("temperature"), Column("conductance")
    return Problem(inputs, (Column("width"),), train, train[:0], test)


def _rows(name: str) -> Rows:
    lines = (files("gaexp.problems") / "data" / name).read_text(encoding="utf-8").splitlines()
    table = np.loadtxt(lines, delimiter=",", skiprows=1)
    return Rows(table[:, :3], table[:, 3:])
