"""A report on a user's trainer that starts without a finite error, under a budget alone."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import cli

import gaexp
from gaexp.errors import UserError
from gaexp.tracking import artifacts
from gaexp.trainers.result import POINT

LATE = """
class Late:
    def __init__(self, size, population, rng):
        self.shape, self.rng, self.asked = (population, size), rng, 0

    def ask(self):
        self.asked += 1
        return self.rng.normal(size=self.shape) * (1 if self.asked in (4, 6) else float("nan"))

    def tell(self, weights, errors):
        pass
"""


def test_the_best_so_far_starts_at_the_first_finite_error_and_outlasts_later_failures(store):
    Path("trainer").mkdir()
    Path("trainer/late.yaml").write_text("_target_: late.Late")
    Path("late.py").write_text(LATE)
    grid = "problem=cmos", "trainer=ga,late", "population=10", "stop.evaluations=80"
    _, late = gaexp.run(*grid, multirun=True, config_dir=".")
    assert store.get_run(late.run_id).data.params["generations"] == "None"

    done = cli("report", "-o", "page.html")
    assert "trainer=late" in done.stdout and "Warning" not in done.stderr
    assert "unequal" not in done.stdout
    with Path("page-files/curves.csv").open(encoding="utf-8-sig") as file:
        wanted = {"variant": "trainer=late", "series": "kept_error", "axis": "generation"}
        rows = [row for row in csv.DictReader(file) if wanted.items() <= row.items()]
    first, second = late.result.series("best_error")[[3, 5]]
    expected = [np.nan] * 3 + [first] * 2 + [min(first, second)] * 3
    assert [float(row["median"]) for row in rows] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("points", [0, 2])
def test_a_history_without_evaluations_is_damaged(points):
    content = artifacts.dump_history(np.full(points, np.nan, POINT))
    assert json.loads(content)["series"]["evaluations"] == [None] * points
    with pytest.raises(UserError, match="damaged"):
        artifacts.load_history(content, "The history")
