"""The table of unit kinds and activations, and users' activations."""

import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sample_models import law, model_of, units

import gaexp
from gaexp.engine import forward
from gaexp.engine.program import OPCODE
from gaexp.networks.lowering import lower, read_inputs
from gaexp.problems.problem import Column, Rows


def run_python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_entry_gives_an_activation_its_kernels_its_checks_and_its_exports(folder, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder))  # as the source does not show the entry
    script = f"""
import sys; sys.path.append({str(Path(__file__).parent)!r})
from gaexp.units import ACTIVATIONS, Activation
assert "numba" not in sys.modules
ACTIVATIONS["bump"] = Activation(
    lambda f, x: f.exp(-x * x) / (1 + abs(x)), None, derivative_takes="input", bounds=(0, 1)
)
import numpy as np
from sample_models import *
from gaexp.exports.formula import as_text
from gaexp.exports.onnx_file import as_onnx
x = np.linspace(-2, 2, 9)[:, None]
hidden = [units(1, activation="bump", weights=[1], bias=False)]
columns = (Column("x"),), (Column("y"),)
keys = dict(scale_targets=False, last=dict(weights=[1]))
model = model_of(*columns, Rows(x, x), hidden, lambda _: [0], **keys)
model, table = model_file.loads(model_file.dumps(model)), as_columns(model, x)
printed, exported = evaluated(as_text(model), table)["y"], by_onnx(as_onnx(model), table)[0]
for y in model.predict(x), printed, exported:
    np.testing.assert_allclose(y.reshape(x.shape), np.exp(-x * x) / (1 + abs(x)))
print("agree")
"""
    assert run_python(script) == "agree\n"


@pytest.mark.parametrize("change", [{"kind": "radial"}, {"activation": "swish"}])
def test_an_unknown_kind_or_activation_raises(change):
    with pytest.raises(ValueError, match="unknown"):
        replace(law("y", 1, {"x": 2}).network.layers[0], **change)


@pytest.mark.parametrize("opcode", [-1, 99])
def test_an_unknown_opcode_raises(opcode):
    model = law("y", 1, {"x": 2})
    program = lower(model.network, model.scaling.features)
    program.steps[-1, OPCODE] = opcode
    inputs = read_inputs(program, model.scaling.features, np.ones((1, 1)), float)
    with pytest.raises(ValueError, match="unknown opcode"):
        forward.run(forward.machine(program, inputs, 1), model.weights)


def test_a_pickled_estimator_with_a_users_activation_works_in_a_new_process(folder):
    Path("soft_units.py").write_text("def softsign(x):\n    return x / (1 + abs(x))\n")
    sys.path.insert(0, str(folder))
    x = np.linspace(-2, 2, 30)[:, None]
    config = {"network.activation": {"_target_": "soft_units.softsign"}}
    regressor = gaexp.Regressor(
        network="mlp", hidden=[2], penalty="none", trainer="ga", generations=2, config=config
    )
    expected = regressor.fit(x, x[:, 0] ** 2).predict([[0.5], [1e300]])
    Path("fitted.pickle").write_bytes(pickle.dumps(regressor))
    script = (
        "import pickle; print(*pickle.load(open('fitted.pickle', 'rb')).predict([[0.5], [1e300]]))"
    )
    assert list(map(float, run_python(script).split())) == expected.tolist()


def test_an_activation_that_is_defined_again_is_compiled_again(folder, monkeypatch):
    Path("changing_units.py").write_text("def f(x):\n    return 2 * x\n")
    sys.path.insert(0, str(folder))
    x, last = np.array([[1.0], [2.0]]), {"weights": [1], "bias": False}
    hidden = [units(1, activation={"_target_": "changing_units.f"}, weights=[1])]
    model = model_of((Column("x"),), (Column("y"),), Rows(x, x), hidden, lambda _: [0], last=last)
    before = model.predict(x)
    monkeypatch.setattr("changing_units.f", lambda x: 6 * x)
    np.testing.assert_allclose(model.predict(x), 3 * before)
