"""The activations of formulas and the compiled Levenberg-Marquardt, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from gaexp.engine import forward
from gaexp.engine.least_squares import NO_OWNER, LeastSquares, Unknowns, descend, normal_equations
from gaexp.networks.lowering import lower, read_inputs
from gaexp.networks.network import Layer, Network
from gaexp.networks.scaling import Feature

UNSCALED = (Feature(0, None, 0.0, 1.0, "exponential", 1.0, 1.0, (0.0, 1.0)),)
FREE = np.nan


def machine_for(activation, inner, outer, x):
    """outer[0] + outer[1] · activation(inner[0] + inner[1] · x)."""
    hidden = Layer("hidden", "sum", ((0,),), activation, np.array([inner], float))
    output = Layer("output", "sum", ((1,),), "linear", np.array([outer], float))
    program = lower(Network(1, (hidden, output), 1, 1), UNSCALED)
    return forward.machine(program, read_inputs(program, UNSCALED, x[:, None], float), len(x))


def scratch_for(machine, y, factors):
    padded = (forward.padded([each], len(y), float, fill=0) for each in (y, factors))
    return LeastSquares.of(*padded, machine, len(machine.places))


@pytest.mark.parametrize(
    "name",
    ["abs", "reciprocal", "sqrt", "exp", "log", "sin", "cos", "arcsin", "arctan", "sinh", "cosh"],
)
def test_an_activation_and_its_derivative_match_numpy(name):
    sizes = np.r_[np.geomspace(1e-30, 1, 200)[:-1], np.linspace(0.01, 300, 3001)]
    x, function = np.r_[sizes, -sizes], getattr(np, name)
    values = forward.run(machine_for(name, [0, FREE], [0, 1], x), np.ones(1))[0, : len(x)]
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(values, function(x), rtol=1e-12)

    x, gram = np.linspace(0.1, 0.9, 50), np.empty((2, 2))
    machine = machine_for(name, [FREE, 1], [0, 1], x)
    scratch = scratch_for(machine, function(x) + x, np.ones(50))
    normal_equations(scratch, machine, np.zeros(1), np.arange(1), 50, gram)
    slopes = (function(x + 1e-6) - function(x - 1e-6)) / 2e-6
    np.testing.assert_allclose(gram[0], [slopes @ slopes, slopes @ x], rtol=1e-7)


@pytest.mark.parametrize("owners", [[NO_OWNER] * 3, [2, 1, 2]], ids=["plain", "projected"])
@pytest.mark.parametrize("least_rate", [-np.inf, -0.3])
def test_a_weighted_and_bounded_fit_reaches_scipys_optimum(owners, least_rate):
    rng = np.random.default_rng(0)
    x, factors = rng.uniform(0, 10, 333), rng.uniform(0.5, 2, 333)
    y = 1 + 5 * np.exp(-0.4 * x) + rng.normal(0, 0.05, 333)
    lower_bounds, weights = np.array([least_rate, -np.inf, -np.inf]), np.array([-0.1, 1, 1])
    expected = least_squares(
        lambda w: factors * (w[1] + w[2] * np.exp(w[0] * x) - y),
        weights,
        bounds=(lower_bounds, np.inf),
        ftol=1e-15,
        xtol=1e-15,
    )
    machine = machine_for("exp", [0, FREE], [FREE, FREE], x)
    unknowns = Unknowns(lower_bounds, np.full(3, np.inf), np.array(owners))
    scratch = scratch_for(machine, y, factors)
    error = descend(scratch, machine, unknowns, weights, np.arange(3), 333, 200, 1e-12)
    assert error == pytest.approx(2 * expected.cost, rel=1e-9)
    np.testing.assert_allclose(weights, expected.x, rtol=1e-5)
