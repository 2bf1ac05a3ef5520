"""Logged and clipped inputs, and zeros under powers, in training and in predictions."""

from dataclasses import replace

import numpy as np
import oracle
import pytest
from sample_models import HIDDEN_LAYERS, model_of, units

from gaexp.engine import forward
from gaexp.networks.lowering import lower, read_inputs
from gaexp.problems.problem import Column, Rows

INPUTS, TARGETS = tuple(map(Column, "abc")), (Column("y"),)


def as_in_training(model, x, dtype=float):
    """The outputs from the kernels alone."""
    program, (output,) = lower(model.network, model.scaling.features), model.scaling.outputs
    machine = forward.machine(
        program, read_inputs(program, model.scaling.features, x, dtype), len(x)
    )
    return output.offset + output.scale * forward.run(machine, model.weights)[:, : len(x)].T


@pytest.mark.parametrize("family", ["tanh", "product", "sigma_pi", "skip"])
@pytest.mark.parametrize("powers", ["positive", "signed"])
def test_logged_and_clipped_inputs_match_the_oracle(family, powers):
    rng = np.random.default_rng(0)
    x = np.c_[rng.lognormal(0, 2, 80), rng.normal(size=80), rng.uniform(1, 2, 80)]
    model = model_of(
        INPUTS,
        TARGETS,
        Rows(x, rng.normal(0, 0.1, (80, 1))),
        HIDDEN_LAYERS[family],
        lambda network: rng.normal(0, 0.5, network.free_count),
        standard_logs=True,
        powers=powers,
    )
    model = replace(model, scaling=model.scaling.guarded(outputs=True))
    assert [each.logged for each in model.scaling.features] == [True, False, False]
    assert all(each.clip for each in model.scaling.features)
    x = np.vstack([x, x * 1e3, x * 1e-3, -x])
    unclipped = oracle.network_outputs(model.network.fixing(model.weights), model.scaling, x)
    np.testing.assert_allclose(as_in_training(model, x), unclipped, rtol=1e-9)
    np.testing.assert_allclose(model.predict(x), oracle.predictions(model, x), rtol=1e-9)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("before", [[], [units(3, weights=np.eye(3).tolist(), bias=False)]])
def test_training_and_predictions_treat_zeros_alike(before, dtype):
    x = np.array([[0, 0, 1], [0, 2, 1], [2, 0, 1], [4, 2, 0], [4, 1, 3]], float)
    hidden, last = [*before, units(1, kind="product")], {"weights": [1], "bias": False}
    rows, unscaled = Rows(x, x[:, :1]), {"scale_inputs": False, "scale_targets": False}
    model = model_of(
        INPUTS, TARGETS, rows, hidden, lambda _: [2, -1, 0], last=last, powers="signed", **unscaled
    )
    np.testing.assert_allclose(model.predict(x)[:, 0], [np.nan, 0, np.nan, 8, 16])
    found = as_in_training(model, x, dtype)[:, 0]
    np.testing.assert_allclose(
        np.where(np.isinf(found), np.nan, found), model.predict(x)[:, 0], 1e-5
    )
