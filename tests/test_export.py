import csv
import io
import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import cli, client, stored_runs
from sample_models import (
    AWKWARD_NAMES,
    HIDDEN_LAYERS,
    as_columns,
    by_onnx,
    by_python,
    evaluated,
    law,
    random_model,
    saved,
    with_bad_rows,
)

import gaexp
from gaexp import UserError, open_model
from gaexp.cli import export as command
from gaexp.cli.export_files import export
from gaexp.exports.formula import as_text
from gaexp.exports.onnx_file import as_onnx
from gaexp.exports.python_file import as_python
from gaexp.problems import catalogue
from gaexp.settings import Plugin
from gaexp.tracking.artifacts import PREDICTIONS, load_predictions


def labels_of(model, x, otherwise):
    return [otherwise if np.isnan(i) else model.classes[int(i)] for i in model.predict(x)[:, 0]]


def assert_exports_agree(model, x):
    columns, expected = as_columns(model, x), model.outputs(x)
    exported = by_python(as_python(model), columns), by_onnx(as_onnx(model), columns)
    for (outputs, predictions), nothing in zip(exported, (None, ""), strict=True):
        np.testing.assert_allclose(outputs, expected, rtol=1e-7, atol=1e-7)
        if model.classes:
            assert predictions.tolist() == labels_of(model, x, nothing)
        else:
            np.testing.assert_array_equal(predictions.reshape(outputs.shape), outputs)


@pytest.mark.parametrize("family", HIDDEN_LAYERS)
def test_python_and_onnx_agree_with_random_networks(family):
    for seed in range(12):
        model, x = random_model(family, seed)
        assert_exports_agree(model, with_bad_rows(x))


def test_known_answers_and_rows_without_one():
    model, x = law("y", 2, {"a": 0.5, "b": -1}), [[4, 2], [0, 1], [-4, 2], [4, 0], [np.nan, 1]]
    columns = as_columns(model, np.array(x))
    for outputs, _ in by_python(as_python(model), columns), by_onnx(as_onnx(model), columns):
        np.testing.assert_allclose(outputs[:, 0], [2, 0, np.nan, np.nan, np.nan], atol=1e-12)


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_a_constant_model_still_gives_a_value_for_each_row(seed):
    model, x = random_model("linear", seed)
    network = model.network.fixing(np.where(model.network.positions[:, 2], 0, np.nan))
    assert_exports_agree(replace(model, network=network, weights=np.ones(network.free_count)), x)


def test_the_python_function_takes_what_users_hold():
    model, x = random_model("tanh", 0)
    x[:2, 2] = 2, 0
    table = pd.DataFrame(as_columns(model, x[:4])).astype(object)
    table["colour"] = 4.0, " RED", None, "red"
    table.loc[3, "mass"] = "heavy"
    expected = [*model.predict(x[:2])[:, 0], np.nan, np.nan]
    np.testing.assert_allclose(by_python(as_python(model), table)[1], expected)
    np.testing.assert_allclose(by_python(as_python(model), dict(table.loc[0]))[1], expected[:1])


def test_awkward_names_stay_text(folder):
    for seed in 0, 3:
        assert_exports_agree(*random_model("skip", seed, AWKWARD_NAMES))
    assert not list(folder.iterdir())


def test_the_python_file_imports_only_numpy(folder):
    export(law("T", 1, {"a": 1.5}), None, Path("kepler.py"))
    script = (
        "import numpy, sys; before = set(sys.modules); import kepler;"
        "print(set(sys.modules) - before, kepler.predict({'a': 4}).round(9))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"{'kepler'} [8.]\n"


def test_nothing_is_overwritten_unless_forced(folder):
    model, mine = saved(law("T", 1, {"a": 1.5}), folder / "kepler.json"), folder / "model.py"
    mine.write_text("mine")
    with pytest.raises(UserError, match=r"model\.py exists"):
        command.run([str(model), "--format=python"])
    with pytest.raises(UserError, match="in its way"):
        export(open_model(str(model)), "json", mine / "model.json", force=True)
    assert mine.read_text() == "mine"
    assert cli("export", model, "--format=python", "--force").stdout == "model.py\n"
    assert "def predict" in mine.read_text()


def test_only_json_holds_an_own_activation(folder):
    model = law("y", 1, {"x": 1})
    first, last = model.network.layers
    layers = first, replace(last, activation=Plugin(_target_="mine.wave"))
    model = replace(model, network=replace(model.network, layers=layers))
    for kind in None, "python", "sympy", "c", "onnx", "mlflow":
        with pytest.raises(UserError, match=r"'mine\.wave' is your own code.*--format json"):
            export(model, kind, None)
    assert export(model, "json", None) == [Path("model.json")] == list(Path().iterdir())


def test_every_form_of_a_run_gives_the_predictions_that_it_stored(folder):
    gaexp.run("problem=cmos", "penalty=adjacent", "generations=50", "workers=1")
    store = client()
    (run,) = stored_runs(store)
    artifact = Path(store.download_artifacts(run.info.run_id, PREDICTIONS, str(folder)))
    stored = load_predictions(artifact.read_bytes(), "run")["splits"]["train"][1][:, 0]
    table = pd.read_csv(Path(catalogue.__file__).parent / "data/cmos_train.csv", comment="#")
    table.to_csv("rows.csv", index=False)
    columns = {name: cells.to_numpy(float) for name, cells in table.items()}

    done = cli("export", "latest", "-o", "switch")
    assert len(done.stdout.split()) == 7
    printed = cli("predict", "switch", "rows.csv").stdout
    import mlflow.pyfunc

    served = mlflow.pyfunc.load_model("switch/mlflow-model")
    for predictions in (
        [float(row["prediction"]) for row in csv.DictReader(io.StringIO(printed))],
        open_model("switch/mlflow-model").predict(table.to_numpy(float)[:, :3])[:, 0],
        by_python(Path("switch/model.py").read_text(), columns)[1],
        by_onnx(Path("switch/model.onnx").read_bytes(), columns)[1][:, 0],
        served.predict(table.astype(float))["prediction"].astype(float),
    ):
        np.testing.assert_allclose(predictions, stored, rtol=1e-9)
    formula = as_text(open_model(run.info.run_id))
    np.testing.assert_allclose(evaluated(formula, columns)["width"], stored, atol=1e-5)


@contextmanager
def serving(model_folder):
    """A function that posts to `mlflow models serve`, in which importing gaexp would fail."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    Path("hidden").mkdir()
    Path("hidden/gaexp.py").write_text("raise ImportError")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = f"models serve -m {model_folder} --env-manager local -h 127.0.0.1 -p {port} -w 1"
    server = psutil.Popen(
        [sys.executable, "-m", "mlflow", *command.split()],
        env=os.environ | {"PATH": path, "PYTHONPATH": str(Path("hidden").resolve())},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(document):
        url, headers = f"http://127.0.0.1:{port}/invocations", {"Content-Type": "application/json"}
        request = urllib.request.Request(url, json.dumps(document).encode(), headers)
        with direct.open(request, timeout=60) as response:
            return json.load(response)

    try:
        for _ in range(1200):
            assert server.poll() is None, "the server stopped"
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield post
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()


def test_mlflow_serves_the_model_without_gaexp_or_a_pickle(folder):
    model, x = random_model("skip", 1, AWKWARD_NAMES)
    x[0, 0], x[1, 2], x[2, 1] = np.nan, 3, 1
    export(model, "mlflow", Path("served"))
    assert {path.suffix for path in Path("served").iterdir()} == {
        "",
        ".json",
        ".py",
        ".txt",
        ".yaml",
    }
    assert "gaexp" not in Path("served/requirements.txt").read_text()

    table = pd.DataFrame(as_columns(model, x)).astype(object)
    rows = table.where(table.notna(), None).to_dict("records")
    rows[2][AWKWARD_NAMES[1]] = 1  # JSON's whole numbers
    with serving("served") as post:
        answers = post({"dataframe_records": rows})["predictions"]
    assert answers[:2] == [{"prediction_y": None, "prediction_z (m)": None}] * 2
    np.testing.assert_allclose(pd.DataFrame(answers)[2:], model.predict(x)[2:], rtol=1e-7)
    assert not Path("ran").exists()


def test_the_mlflow_model_gives_classes_by_label(folder):
    model, x = random_model("formula", 3)
    x = with_bad_rows(x)
    export(model, "mlflow", Path("served"))
    import mlflow.pyfunc

    answers = mlflow.pyfunc.load_model("served").predict(pd.DataFrame(as_columns(model, x)))
    assert answers["prediction"].tolist() == labels_of(model, x, None)
