"""What marked a gap in the training table is a gap for the model and for every export."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from helpers import cli, trained
from sample_models import by_onnx, by_python, model_of, saved

from gaexp.cli.export_files import export
from gaexp.exports.onnx_file import as_onnx
from gaexp.exports.python_file import as_python
from gaexp.problems.problem import Column, Rows
from gaexp.tables.description import TableFormat


def by_command(model, table):
    table.to_csv("rows.csv", index=False)
    done = cli("predict", saved(model, Path("model.json")), "rows.csv")
    return pd.read_csv(io.StringIO(done.stdout))["prediction"].to_numpy()


def test_a_number_that_marks_a_gap_has_no_prediction_anywhere(folder):
    import mlflow.pyfunc

    a, b = np.random.default_rng(0).normal(size=(2, 30))
    pd.DataFrame({"a": [-999, *a[1:]], "b": b, "y": a + b}).to_csv("train.csv", index=False)
    options = "problem=csv problem.path=train.csv problem.target=y network=mlp network.hidden=[2]"
    marks = "problem.missing=[-999,9.99,inf,n.d.]"
    model = trained(*options.split(), "penalty=none", "generations=2", marks).model
    table = pd.DataFrame({"a": [-999, 1, -998, 1], "b": [1, 9.99, 1, 9.990001]})
    x = table.to_numpy()
    expected = replace(model, table_format=None).predict(x)[:, 0]
    assert np.isfinite(expected).all()
    expected[:2] = np.nan

    export(model, "mlflow", Path("served"))
    for found in (
        by_command(model, table),
        model.outputs(x)[:, 0],
        by_python(as_python(model), table)[1],
        by_onnx(as_onnx(model), dict(zip("ab", x.T, strict=True)))[0][:, 0],
        mlflow.pyfunc.load_model("served").predict(table)["prediction"].astype(float),
    ):
        np.testing.assert_allclose(found, expected)


def test_a_mark_is_taken_neither_for_a_similar_label_nor_for_a_labels_index(folder):
    inputs, x = (Column("ion", ("K", "Na", "nd")), Column("unused")), np.c_[[0.0, 1, 2], [1, 2, 3]]
    last = {"weights": [[1, 2, 3, 0]]}
    model = model_of(inputs, (Column("y"),), Rows(x, x[:, :1]), [], lambda _: [0], last=last)
    model = replace(model, table_format=TableFormat(missing=("1", "ND")))
    expected = [*model.predict(x)[:, 0], np.nan, np.nan]
    assert np.isfinite(expected[:3]).all()

    table = pd.DataFrame({"ion": ["K", "na", "nd", "NA", "ND"], "unused": 1})
    np.testing.assert_allclose(by_command(model, table), expected)
    np.testing.assert_allclose(by_python(as_python(model), table)[1], expected)
