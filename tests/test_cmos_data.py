import shutil

import numpy as np
import pytest

from gaexp.problems import spice

TRAIN, TEST = (
    np.loadtxt(spice.DATA / name, delimiter=",", skiprows=1)
    for name in ("cmos_train.csv", "cmos_test.csv")
)
POINT = [0, 1, 3]  # every column but the simulated one


def test_the_first_rows_are_the_papers_table_1():
    widths = [2, 3, 4, 6, 8, 12, 16, 24]
    micromhos = [1.026, 3.806, 6.593, 12.04, 17.52, 28.51, 39.51, 61.52]
    assert TRAIN[:8, POINT].tolist() == [[3, 303, width] for width in widths]
    assert TRAIN[:8, 2] == pytest.approx(micromhos, rel=0.01)


def test_conductance_spans_the_papers_range():
    assert TRAIN[:, 2].min() == pytest.approx(0.87, abs=0.01)
    assert TRAIN[:, 2].max() == pytest.approx(499, abs=1)


def test_training_rows_are_the_grid():
    assert TRAIN.shape == (200, 4)
    assert np.array_equal(TRAIN[:, POINT], spice.grid_points())


def test_held_out_rows_lie_inside_the_grid_and_off_it():
    assert TEST.shape == (200, 4)
    assert np.array_equal(TEST[:, POINT], spice.off_grid_points())
    assert (TEST.min(axis=0) > TRAIN.min(axis=0)).all()
    assert (TEST.max(axis=0) < TRAIN.max(axis=0)).all()
    assert not np.isin(TEST[:, 0], spice.VOLTS).any()


@pytest.mark.skipif(not shutil.which("ngspice"), reason="needs ngspice")
@pytest.mark.parametrize("row", [TRAIN[0], TRAIN[77], TRAIN[-1], TEST[0], TEST[-1]])
def test_simulating_again_gives_the_committed_row(row):
    assert spice.conductance(*row[POINT]) == pytest.approx(row[2], rel=1e-4)
