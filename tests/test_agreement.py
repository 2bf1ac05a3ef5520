"""`predict`, the printed formula and every export agree on every row."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, trained
from sample_models import (
    FORMS,
    FORMULA_FUNCTIONS,
    HIDDEN_LAYERS,
    as_columns,
    by_onnx,
    by_python,
    evaluated,
    far_rows,
    law,
    model_of,
    random_model,
    saved,
    typed,
    unit,
    units,
    unscaled,
)
from scipy.special import expit, softmax

from gaexp.cli.export_files import export
from gaexp.exports.formula import as_text
from gaexp.exports.onnx_file import as_onnx
from gaexp.exports.python_file import as_python
from gaexp.networks import model_file
from gaexp.problems.problem import Column, Rows


def by_formula(model, columns, rows):
    """The printed formula's outputs, with NaN where they are not finite; and its last line."""
    values = evaluated(as_text(model), columns)
    names = [target.name for target in model.targets]
    last = values[names[0]]
    if model.classes:
        kind = "log_odds" if model.softmax else "score"
        names = [f"{kind}_{label}" for label in model.classes[-model.network.outputs :]]
    found = np.column_stack([np.broadcast_to(values[name], rows) for name in names])
    found = np.where(np.isfinite(found).all(axis=1, keepdims=True), found, np.nan)
    if model.softmax:
        with np.errstate(over="ignore"):
            found = softmax(found, axis=1) if len(names) > 1 else expit(found)
    return found, np.broadcast_to(last, rows)


def assert_all_agree(model, x):
    columns, expected = as_columns(model, x), model.outputs(x)
    size = max(np.ptp(output.seen) for output in model.scaling.outputs)
    np.testing.assert_array_equal(model_file.loads(model_file.dumps(model)).outputs(x), expected)
    for found, _ in by_python(as_python(model), columns), by_onnx(as_onnx(model), columns):
        np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-7 * size)
    found, last = by_formula(model, columns, len(x))
    # Its constants have about seven digits, and an exponent's error grows with the distance.
    np.testing.assert_allclose(found, expected, rtol=1e-2, atol=1e-3 * size)
    if model.classes:
        assert [label is None for label in last] == np.isnan(expected[:, 0]).tolist()
    return expected


@pytest.mark.parametrize("family", HIDDEN_LAYERS)
def test_random_networks_inside_and_outside_their_training_range(family):
    for seed in range(16):
        model, x = random_model(family, seed)
        assert np.isfinite(assert_all_agree(model, far_rows(model, x, seed))[: len(x)]).all()


@pytest.mark.parametrize("name", FORMULA_FUNCTIONS)
def test_each_activation_keeps_all_its_digits_over_the_whole_of_float64(name):
    sizes = np.r_[0, 1 - 1e-12, 1, 709, 710.2, 711, np.linspace(0.01, 7, 50)]
    sizes = np.r_[sizes, 10.0 ** np.arange(-300, 301, 4)]
    x, model = np.r_[sizes, -sizes][:, None], unscaled([unit(name, 1)])
    with np.errstate(all="ignore"):
        expected = FORMULA_FUNCTIONS[name](x)
    expected[np.isinf(expected)] = np.nan
    floor = 1e-15 if name in ("sin", "cos") else 1e-300
    np.testing.assert_allclose(assert_all_agree(model, x), expected, rtol=1e-11, atol=floor)
    found, _ = by_onnx(as_onnx(model), as_columns(model, x))
    np.testing.assert_allclose(found, expected, rtol=1e-14, atol=floor)


@pytest.mark.parametrize("name", FORMULA_FUNCTIONS)
def test_each_activation_inside_a_formula(name):
    hidden = [
        unit(name, 0.7, -0.4, bias=0.3),
        unit("tanh", 0, 1.5, sources=["inputs"]),
        unit("linear", 2, 0, -3, kind="sigma_pi", order=2, sources=["layer0", "layer1"]),
    ]
    model, x = unscaled(hidden, "uv"), np.random.default_rng(0).uniform(0.1, 0.4, (20, 2))
    inner = FORMULA_FUNCTIONS[name](0.7 * x[:, 0] - 0.4 * x[:, 1] + 0.3)
    outputs = assert_all_agree(model, np.vstack([x, 40 * (x - 0.25)]))
    np.testing.assert_allclose(outputs[:20, 0], inner * (2 - 3 * np.tanh(1.5 * x[:, 1])))


@pytest.mark.parametrize("text", FORMS)
def test_the_functions_and_signs_of_forms(text):
    model, x = typed(text)
    assert np.isfinite(assert_all_agree(model, x)[:12]).all()


def test_a_grouped_network_whose_unconnected_units_overflow():
    result = trained("problem=diabetes", "network=grouped", "generations=5")
    outputs = assert_all_agree(result.model, far_rows(result.model, result.problem.test.x, 0))
    assert 0 < np.isnan(outputs).mean() < 1


def test_a_ratio_has_no_value_at_zero_and_has_one_for_negative_numbers():
    x = np.array([[0, 0], [3, 0], [0, 4], [-2, 4], [-2, -4], [1e200, 1e200]], float)
    expected = [np.nan, np.nan, 0, -0.5, 0.5, 1]
    np.testing.assert_allclose(assert_all_agree(law("y", 1, {"m": 1, "v": -1}), x)[:, 0], expected)

    # The same, when hidden units hand on the two numbers.
    hidden = [units(2, weights=[[1, 0], [0, 1]], bias=False)]
    rows = Rows(np.array([[1.0, 2], [3, 5]]), np.array([[0.5], [0.6]]))
    hidden.append(units(1, kind="product", weights=[1, -1]))
    inputs, last = (Column("m"), Column("v")), {"bias": False}
    model = model_of(inputs, (Column("y"),), rows, hidden, lambda _: [1], last=last)
    found = assert_all_agree(model, x)[:, 0]
    np.testing.assert_allclose(found / found[-1], expected)


@pytest.mark.parametrize("exponents", [(130.5, -129.5), (2, -1)])
def test_powers_that_overflow_one_by_one_keep_the_value_of_their_product(exponents):
    x = np.random.default_rng(0).uniform(300, 400, (20, 2))
    y = (x[:, :1] / x[:, 1:]) ** exponents[0] * x[:, 1:]
    hidden = [units(1, kind="product", weights=list(exponents))]
    inputs, keys = (Column("t"), Column("v")), {"last": {"bias": False}, "scale_inputs": False}
    model = model_of(inputs, (Column("y"),), Rows(x, y), hidden, lambda _: [1], **keys)
    ratios = assert_all_agree(model, x) / y
    np.testing.assert_allclose(ratios / ratios[0], 1, rtol=1e-9)
    assert ("log(" in as_text(model)) == (exponents[0] > 100)


def test_an_exponent_that_is_nearly_whole_is_not_printed_as_whole():
    outputs = assert_all_agree(law("y", 1, {"x": 2 + 1e-9}), np.array([[2.0], [-2.0]]))
    np.testing.assert_allclose(outputs[:, 0], [4, np.nan], rtol=1e-7)


def test_the_command_gives_the_cause_of_each_missing_value(folder):
    model = saved(law("y", 1, {"m": 1, "v": -1, "t": 0.5}), folder / "ratio.json")
    Path("rows.csv").write_text("m,v,t\n-2,4,1\n-2,0,1\n2,4,-1\n")
    done = cli("predict", model, "rows.csv")
    predictions = pd.read_csv(io.StringIO(done.stdout))["prediction"]
    np.testing.assert_allclose(predictions, [-0.5, np.nan, np.nan])
    assert "no finite value" in done.stderr
    assert "'t' is negative" in done.stderr
    assert "'m'" not in done.stderr


@pytest.mark.parametrize("size", [1e-30, 1e30])
@pytest.mark.parametrize("family", ["tanh", "product", "sigma_pi", "ratio"])
def test_the_columns_units_change_no_prediction(family, size):
    rng = np.random.default_rng(0)
    x = np.c_[rng.uniform(1, 9, 40), rng.normal(size=40), np.full(40, 0.7)]
    y, inputs = rng.normal(5, 1, (40, 1)), tuple(map(Column, "abc"))

    def outputs(factor):
        def weights(network):
            return np.random.default_rng(1).normal(0, 0.5, network.free_count)

        rows = Rows(x * factor, y * factor)
        model = model_of(inputs, (Column("y"),), rows, HIDDEN_LAYERS[family], weights)
        return assert_all_agree(model, rows.x) / factor

    np.testing.assert_allclose(outputs(size), outputs(1), rtol=1e-9)


def test_columns_of_integers_as_pandas_reads_them(folder):
    rng = np.random.default_rng(0)
    cells = {name: rng.integers(10**9, 10**10, 30) for name in "km"}
    cells |= {"zip": rng.choice([10, 20], 30), "flag": rng.choice([False, True], 30)}
    table = pd.read_csv(io.StringIO(pd.DataFrame(cells).to_csv(index=False)))
    x = np.c_[table.k, table.m, table.zip == 20, table.flag].astype(float)
    inputs = (
        Column("k"),
        Column("m"),
        Column("zip", ("10", "20")),
        Column("flag", ("False", "True")),
    )
    exponents = [[1, 1, 0, 0, 0, 0], [0, 3, 0, 0, 0, 0], [1, 0, 0, None, 0, None]]
    hidden = [units(3, kind="product", weights=exponents), units(2, activation="tanh")]
    model = model_of(
        inputs,
        (Column("y"),),
        Rows(x, x[:, :1]),
        hidden,
        lambda n: rng.normal(0, 0.5, n.free_count),
    )
    export(model, "mlflow", Path("served"))
    import mlflow.pyfunc

    for found in (
        evaluated(as_text(model), {name: cells.to_numpy() for name, cells in table.items()})["y"],
        evaluated(as_text(model), dict(table))["y"],
        by_python(as_python(model), table)[1],
        mlflow.pyfunc.load_model("served").predict(table)["prediction"].astype(float),
    ):
        np.testing.assert_allclose(found, model.predict(x)[:, 0], rtol=1e-6)
