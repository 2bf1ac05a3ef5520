"""Solving for the output layer by least squares, so that only the rest has to evolve."""

import numpy as np

from gaexp.engine import forward
from gaexp.engine.program import SOURCE
from gaexp.engine.scoring import Scorer
from gaexp.objectives.buffers import TableBuffers

CELLS_PER_BATCH = 100_000  # stays in cache
ROWS_PER_BLOCK = 2048


def solve_outputs(
    buffers: TableBuffers, scorer: Scorer, weights: np.ndarray, which: np.ndarray
) -> None:
    """Set the listed individuals' free output weights to their best values."""
    free = np.isnan(buffers.network.layers[-1].weights)
    first = buffers.network.free_count - free.sum()
    batch = max(
        1, CELLS_PER_BATCH // (free.shape[1] * min(scorer.targets.shape[1], ROWS_PER_BLOCK))
    )
    for start in range(0, len(which), batch):
        members, column = which[start : start + batch], first
        weights[members, first:] = 0
        with np.errstate(all="ignore"):
            products = _products(scorer, weights[members], free.shape[1])
            for k, used in enumerate(map(np.flatnonzero, free)):
                span = slice(column, column + len(used))
                decay = scorer.decay[span] / scorer.error_unit if len(scorer.decay) else 0.0
                gram, moments = products[k][:, used[:, None], used], products[k][:, used, -1:]
                weights[members, span], column = _ridge(gram, moments, decay), span.stop


def _products(scorer: Scorer, weights: np.ndarray, columns: int) -> np.ndarray:
    """For each output and individual, AᵀA; A holds the output's terms, and what it still lacks."""
    m = scorer.machine
    terms = np.r_[m.output, m.links[m.steps[-1, SOURCE] :]]  # the first stands in for the bias
    products = np.zeros((m.outputs, len(weights), columns + 1, columns + 1))
    for row in range(0, m.rows, ROWS_PER_BLOCK):
        rows = slice(row, row + ROWS_PER_BLOCK)
        for k in range(m.outputs):
            # With its free weights at zero, an output holds what the fixed ones contribute.
            nodes = forward.run(m, weights, np.append(terms, m.output + k), rows).astype(
                float, copy=False
            )
            nodes[:, 0], nodes[:, -1] = 1, scorer.targets[k, rows] - nodes[:, -1]
            nodes *= scorer.residual_factors[k, rows]
            products[k] += nodes @ nodes.mT
    return products


def _ridge(gram: np.ndarray, moments: np.ndarray, decay: np.ndarray | float) -> np.ndarray:
    diagonal = np.einsum("pii->pi", gram)
    diagonal += decay + 1e-11 * diagonal + 1e-200  # twin and dead units must not make it singular
    overflowed = ~(np.isfinite(gram).all(axis=(1, 2)) & np.isfinite(moments).all(axis=(1, 2)))
    gram[overflowed], moments[overflowed] = np.eye(gram.shape[1]), np.nan
    return np.linalg.solve(gram, moments)[..., 0]
