import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, trained
from sample_models import AWKWARD_NAMES, as_columns, law, random_model, saved, with_bad_rows

from gaexp.cli import predict as command
from gaexp.errors import UserError
from gaexp.problems.problem import Column
from gaexp.tables.writing import ROWS_PER_WRITE

AREA = law("area", 2, {"width": 1, "age": 0, "height": 0.5})


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def last_cells(rows):
    return [round(float(row[-1]), 9) if row[-1] else None for row in rows[1:]]


@pytest.fixture
def predict(folder, capsys):
    """The command without a new process: its rows, and what it says on standard error."""

    def run(model, table, *arguments):
        if table is not None:
            Path("new.csv").write_text(table)
            arguments = ("new.csv", *arguments)
        assert command.run([str(saved(model, folder / "model.json")), *arguments]) == 0
        out, err = capsys.readouterr()
        return rows_of(out), err

    return run


def test_rows_keep_their_cells_their_order_and_their_numbers(folder):
    lines = ["note,Height,width", '"a, b",4.00,3', "gap,,2", "", "word,4,wide", "c,-4,2", "d,100,1"]
    Path("new.csv").write_text("\n".join(lines))
    done = cli("predict", saved(AREA, folder / "model.json"), "new.csv")
    rows = rows_of(done.stdout)
    assert [row[:-1] for row in rows] == rows_of("\n".join(filter(None, lines)))
    assert rows[0][-1] == "prediction"
    assert last_cells(rows) == [12, None, None, None, 20]
    assert done.stderr.splitlines() == [
        "No prediction for row 3: 'height' is missing.",
        "No prediction for row 5: 'width' is 'wide', not a finite number.",
        "No prediction for row 6: 'height' is negative, which it never was in training.",
        "Rows without a prediction: 3 of 5.",
        "Rows outside the training range: 1 of 5 (row 7). There the model extrapolates.",
    ]


def test_the_cmos_model_gives_a_width_for_values_named_directly(predict):
    model = trained("problem=cmos", "trainer=hybrid", "generations=100").model
    table = pd.read_csv(Path(command.__file__).parent.parent / "problems/data/cmos_test.csv")
    known = table.iloc[100]
    values = [f"{name}={known[name]}" for name in ("conductance", "voltage", "temperature")]
    (header, row), _ = predict(model, None, *values)
    assert header == ["conductance", "voltage", "temperature", "prediction"]
    assert float(row[-1]) == pytest.approx(known["width"], abs=0.2)


def test_a_guarded_model_says_that_it_levels_off(predict):
    model = replace(AREA, scaling=AREA.scaling.guarded(outputs=False))
    rows, err = predict(model, "width,height\n100,4\n1000,4\n2,4\n")
    first, second, inside = last_cells(rows)
    assert (first, inside) == (second, 8)
    assert "2 of 3 (rows 2, 3). This model levels off" in err


def test_a_pole_is_reported(predict):
    rows, err = predict(law("y", 6, {"x": -1}), "x\n0\n2\n")
    assert last_cells(rows) == [None, 3]
    assert "row 2: the formula has no finite value there" in err


def test_classes_are_written_by_label(predict):
    model, x = random_model("tanh", 3)
    x = with_bad_rows(x)
    rows, err = predict(model, pd.DataFrame(as_columns(model, x)).to_csv(index=False))
    expected = ["" if np.isnan(i) else model.classes[int(i)] for i in model.predict(x)[:, 0]]
    assert [row[-1] for row in rows[1:]] == expected
    assert "row 65: 'colour' has a label not seen in training" in err


def test_several_targets_get_a_column_each_with_every_digit(predict):
    model, x = random_model("tanh", 5)
    rows, _ = predict(model, pd.DataFrame(as_columns(model, x)).to_csv(index=False))
    assert rows[0][-2:] == ["prediction_y", "prediction_z (m)"]
    np.testing.assert_array_equal(np.array(rows)[1:, -2:].astype(float), model.predict(x))


def test_an_earlier_prediction_is_kept(predict):
    rows, err = predict(AREA, "width,height,prediction\n3,4,7\n")
    assert rows[0][2:] == ["prediction", "prediction_2"]
    assert (rows[1][2], last_cells(rows)) == ("7", [12])
    assert "the new one is 'prediction_2'" in err


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("width;height\n1,5;4\n", [], [6]),
        ("width;height\n1.500;4\n", ["problem.decimal=comma"], [6000]),
        ("width,height\n3,-999\n3,4\n", ["problem.missing=[-999,n.d.]"], [None, 12]),
        ("title\nwidth|height\n3|4\n", ["problem.header=2", "problem.separator=pipe"], [12]),
        ("3,99,4\n2,99,9\n", [], [12, 12]),  # no header: all inputs
        ("3,4\n2,9\n", [], [12, 12]),  # or the used ones
        (None, ["Height=4", "width=1,5", "problem.decimal=comma"], [6]),
    ],
)
def test_tables_are_read_as_in_training(predict, table, options, expected):
    assert last_cells(predict(AREA, table, *options)[0]) == expected


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        ("width,hieght\n1,2\n", [], "no column 'height'. Did you mean 'hieght'"),
        ("width,height\n1,2\n", ["problem.decimals=comma"], "Did you mean 'problem.decimal'"),
        ("width,height\n1,2\n", ["problem.header=top"], "header's row number"),
        ("width,height\n1,2\n", ["width=3"], "Give one file, or NAME=VALUE"),
        (None, ["absent.csv"], "Cannot open absent.csv"),
        (None, ["width=3", "hieght=4"], "no value for 'height'"),
        (None, ["width=3", "height=4", "width=5"], "both named 'width'"),
        (None, ["width=3", "height=tall"], "No row could be predicted"),
    ],
)
def test_mistakes_are_named(predict, table, arguments, message):
    with pytest.raises(UserError, match=message):
        predict(AREA, table, *arguments)


def test_what_a_spreadsheet_would_run_stays_text(predict):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", "\t=1", "-x"]
    harmless = ["-3.5", "+4", "-1e-5", "-", "a=b", 'say "hi"', "two\nlines", "x;=1"]
    table = pd.DataFrame({"=A1": formulas + harmless, "width": -3.5, "height": 4})
    rows, _ = predict(law("y", 1, {"width": 1}, low=-9), table.to_csv(index=False))
    assert [row[0] for row in rows] == [f"'{cell}" for cell in ["=A1", *formulas]] + harmless
    assert {row[1] for row in rows[1:]} == {"-3.5"}
    assert set(last_cells(rows)) == {-3.5}


def test_awkward_names_and_labels_stay_text(predict):
    model, x = random_model("tanh", 2, [name for name in AWKWARD_NAMES if name != "µ"])
    model = replace(model, targets=(Column("y", ("=A1", "@B2")),))
    rows, _ = predict(model, pd.DataFrame(as_columns(model, x)).to_csv(index=False))
    assert rows[0][:3] == ["<script>alert(1)</script>", "'=1+1", "${oc.env:HOME}"]
    assert [row[-1] for row in rows[1:]] == [("'=A1", "'@B2")[int(i)] for (i,) in model.predict(x)]


def test_a_long_table_comes_out_whole(predict):
    widths = range(1, 2 * ROWS_PER_WRITE + 2)
    rows, _ = predict(AREA, "width,height\n" + "".join(f"{width},4\n" for width in widths))
    np.testing.assert_allclose(last_cells(rows), 4 * np.array(widths))
