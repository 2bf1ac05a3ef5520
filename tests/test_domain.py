"""What `predict` says about rows outside the training range, and about rows without a value."""

from dataclasses import replace

import numpy as np
import pytest
from sample_models import typed, unit, unscaled

from gaexp.exports.domain import levels_off, why_unpredictable

TANH = unit("tanh", 1, 0)
BESIDE = {"sources": ["inputs[1]", "layer0"]}


@pytest.mark.parametrize(
    ("hidden", "expected"),
    [
        ([TANH], True),
        ([unit("exp", 1, 1), unit("arctan", 2)], True),
        ([TANH, unit("exp", 2)], True),
        ([TANH, unit("linear", 0, 1, **BESIDE)], True),
        ([TANH, unit("linear", 1, 1, **BESIDE)], False),
        ([TANH, unit("linear", 0, 0, 1, kind="sigma_pi", order=2, **BESIDE)], False),
        ([unit("sigmoid", 1, 0), unit("log", 1)], False),
        ([unit("sigmoid", 1, 0), unit("linear", -1, kind="product")], False),
        ([unit("sin", 1, 0)], False),
    ],
)
def test_a_model_levels_off_only_if_every_path_to_its_output_does(hidden, expected):
    model = unscaled(hidden, "uv")
    assert levels_off(model) == expected
    clipped = replace(model.scaling, may_guard=True).guarded(outputs=False)
    assert levels_off(replace(model, scaling=clipped))


def test_a_form_levels_off_and_fails_as_it_is_written():
    assert levels_off(typed("a*tanh(x)*arctan(z)")[0])
    model, _ = typed("a*tanh(x) + z**x")
    assert not levels_off(model)
    (reason,) = why_unpredictable(model, np.array([[0.5, -1, 0]]), np.array([True])).values()
    assert reason.endswith("takes a root of a negative number (see 'z')")


@pytest.mark.parametrize(
    ("activation", "u", "cause"),
    [
        ("reciprocal", 2, "divides by zero (see 'u', 'v')"),
        ("sqrt", 1, "takes a root of a negative number (see 'u', 'v')"),
        ("log", 2, "takes the logarithm of a number that is not positive (see 'u', 'v')"),
        ("arcsin", 4, "takes the arcsin of a number beyond ±1 (see 'u', 'v')"),
        ("sinh", 900, "overflows"),
    ],
)
def test_a_row_without_a_value_is_told_the_step_that_failed(activation, u, cause):
    # tanh(1 / w) has a value at w = 0, and so is not to blame.
    hidden = [
        unit("reciprocal", 0, 0, 1),
        unit("tanh", 1),
        unit(activation, 1, -1, 0, sources=["inputs"]),
        unit("linear", 1, 1, sources=["layer1", "layer2"]),
    ]
    model, x = unscaled(hidden, "uvw"), np.array([[2.5, 2, 0], [u, 2, 0]])
    reasons = why_unpredictable(model, x, np.isnan(model.predict(x)[:, 0]))
    assert reasons == {1: f"the formula has no finite value there, because it {cause}"}
