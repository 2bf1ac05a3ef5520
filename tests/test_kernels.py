import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import oracle
import pytest
from helpers import plan
from llvmlite.binding import get_host_cpu_features
from numba import njit

import gaexp
from gaexp.engine import elementary, scoring
from gaexp.engine.gradients import differentiate
from gaexp.engine.tiles import VECTORS, load, store, vector_length
from gaexp.networks.spec import LayerSpec
from gaexp.objectives.penalties import Adjacent, NoPenalty, WeightDecay

SMOOTH = ["linear", "tanh", "sigmoid"]
PENALTIES = [
    NoPenalty(),
    WeightDecay(strength=0.3),
    Adjacent(strength=0.5, epsilon=0.1),
]


def random_task(seed, activations, **changes):
    rng = np.random.default_rng(seed)
    loss = ["squared", "relative", "cross_entropy"][seed % 3]
    problem = oracle.random_problem(rng, rng.integers(2, 5) if loss == "cross_entropy" else 0)
    network = gaexp.mlp(
        layers=oracle.random_layers(rng, activations),
        powers=str(rng.choice(["positive", "signed", "none"])),
        standard_logs=False,
    )
    if seed % 2:
        weights = rng.uniform(0.1, 2, len(problem.train))
        problem = replace(problem, train=replace(problem.train, weights=weights))
    keywords = {"network": network, "loss": loss, "penalty": PENALTIES[seed // 3 % 3]} | changes
    task = gaexp.objective_for(problem, **keywords)
    return task, rng.normal(0, 0.4, (rng.choice([1, 7, 50]), task.network.free_count))


@pytest.mark.parametrize("seed", range(45))
def test_scores_match_the_oracle_with_lanes_either_way(seed):
    task, weights = random_task(seed, list(oracle.ACTIVATIONS))
    expected = [
        [judge(task, each) for each in weights] for judge in (oracle.objective, oracle.error)
    ]
    for fewest in (1, 3, 99):
        scores = np.empty((3, len(weights)))
        scorer = task.buffers.scorer()._replace(fewest_across=fewest)
        scoring.score(scorer, weights, np.arange(len(weights)), scores)
        np.testing.assert_allclose(scores[:2], expected, rtol=1e-10)


@pytest.mark.parametrize("seed", range(9))
def test_float32_agrees_to_its_own_precision(seed):
    task, weights = random_task(seed, SMOOTH, precision="float32")
    expected = [oracle.objective(task, each) for each in weights]
    np.testing.assert_allclose(task.scores(weights)[0], expected, rtol=1e-4)


def by_differences(function, weights):
    steps = 1e-6 * np.eye(len(weights))
    return np.array([(function(weights + h) - function(weights - h)) / 2e-6 for h in steps])


def gradient_of(task, weights):
    gradient, scores = np.empty_like(weights), np.empty((3, 1))
    differentiate(task.differentiator().slot, weights, gradient, scores)
    assert scores[0, 0] == pytest.approx(oracle.objective(task, weights))
    return gradient


@pytest.mark.parametrize("seed", range(100, 127))
def test_gradients_match_finite_differences(seed):
    task, (weights, *_) = random_task(seed, [*SMOOTH, "relu"])
    expected = by_differences(lambda w: oracle.objective(task, w), weights)
    np.testing.assert_allclose(
        gradient_of(task, weights), expected, atol=1e-4 * np.abs(expected).max()
    )


def test_the_cmos_network_and_its_gradient_where_sums_are_negative():
    task = plan("problem=cmos").objective
    weights = np.random.default_rng(0).uniform(0.2, 1, 37)
    weights[12:18] *= -1
    voltage, temperature, conductance = (task.rows.x / np.exp(np.log(task.rows.x).mean(axis=0))).T

    def total(w):
        return sum(
            c * voltage**a * temperature**b
            for a, b, c in zip(w[0:12:2], w[1:12:2], w[12:18], strict=True)
        )

    width = conductance * total(weights[:18]) / total(weights[18:36]) - weights[36]
    np.testing.assert_allclose(task.model(weights).predict(task.rows.x)[:, 0], width, rtol=1e-12)
    expected = by_differences(lambda w: oracle.objective(task, w), weights)
    np.testing.assert_allclose(gradient_of(task, weights), expected, rtol=1e-5)
    assert (task.network.weight_count, task.network.free_count) == (41, 37)
    assert task.network.free_count * plan("problem=cmos").trainer.encoding.bits == 1184


@pytest.mark.parametrize("seed", range(12))
def test_curvature_is_the_hessian_for_a_linear_network(seed):
    linear = gaexp.mlp(layers=[LayerSpec(name="output", units="outputs")])
    task, (weights, *_) = random_task(seed, SMOOTH, network=linear, penalty=PENALTIES[seed % 2])
    hessian = by_differences(lambda w: gradient_of(task, w), weights)
    np.testing.assert_allclose(
        task.differentiator().curvature(weights), hessian, atol=1e-6 * hessian.max()
    )


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 9, 10, 12, 13])
def test_solved_outputs_leave_no_gradient(seed):
    task, weights = random_task(seed, SMOOTH)
    last = task.network.positions[:, 0] == len(task.network.layers) - 1
    before = np.abs(gradient_of(task, weights[0])[last]).max()
    scores = np.empty((3, len(weights)))
    scoring.score(task.buffers.scorer(solve=True), weights, np.arange(len(weights)), scores)
    np.testing.assert_allclose(scores, task.scores(weights), rtol=1e-12)
    assert np.abs(gradient_of(task, weights[0])[last]).max() < 1e-4 * before


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 3e-15), ("float32", 1e-6)])
def test_elementary_functions_match_numpy(dtype, tolerance):
    @njit
    def apply(x, y):
        for i in range(len(x)):
            store(y[0], i, elementary.exp(load(x, i)))
            store(y[1], i, elementary.tanh(load(x, i)))
            store(y[2], i, elementary.sigmoid(load(x, i)))
            store(y[3], i, elementary.log_abs(load(x, i)))
            store(y[4], i, elementary.cos_pi(load(x, i)))

    x = np.random.default_rng(0).uniform(-4, 4, (200, VECTORS * vector_length(dtype))).astype(dtype)
    x[0, :6] = np.nan, 1000, -1000, 1e-30, 1, -1
    found, exact = np.empty((5, *x.shape), dtype), x.astype(float)
    apply(x, found)
    with np.errstate(over="ignore"):
        expected = (
            np.exp(exact),
            np.tanh(exact),
            1 / (1 + np.exp(-exact)),
            np.log(abs(exact)),
            np.cos(np.pi * exact),
        )
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


def test_the_kernels_are_right_and_vectorised_on_avx2(tmp_path):
    if not get_host_cpu_features().get("avx2"):
        pytest.skip("this processor has no AVX2")
    script = """
import numba, numpy as np, oracle
from helpers import plan
from gaexp.engine.jit import OPTIONS
from gaexp.engine.scoring import score
kernel = numba.njit(**OPTIONS)(score.__wrapped__)
for line in ("problem=cmos penalty=adjacent", "problem=iris"):
    task = plan(*line.split()).objective
    weights = np.random.default_rng(0).uniform(0.1, 1, (9, task.network.free_count))
    scores, expected = np.empty((3, 9)), [oracle.objective(task, each) for each in weights]
    for fewest in (1, 3, 99):
        kernel(task.buffers.scorer()._replace(fewest_across=fewest), weights, np.arange(9), scores)
        np.testing.assert_allclose(scores[0], expected, rtol=1e-9)
(code,) = kernel.inspect_asm().values()
assert "zmm" not in code and any("vfmadd" in line and "ymm" in line for line in code.splitlines())
"""
    haswell = {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | haswell, check=True, cwd=tmp_path
    )
