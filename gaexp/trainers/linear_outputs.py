"""Solving for the output layer by least squares, so that only the rest has to evolve."""

import numpy as np

from gaexp.errors import UserError
from gaexp.networks import forward
from gaexp.networks.program import SOURCE
from gaexp.trainers.scoring import Scorer
from gaexp.trainers.task import Task

CELLS_PER_BATCH = 100_000  # stays in cache


def evolving_count(task: Task, solve_output: bool | str) -> int:
    """How many weights the search must find. The output layer's come last in a chromosome."""
    network, last = task.network, task.network.layers[-1]
    inner = network.free_count - int(np.isnan(last.weights).sum())
    linear = not last.product and last.activation == "linear" and task.loss != "cross_entropy"
    if solve_output is True and not (linear and inner):
        raise UserError(
            "solve_output=true needs hidden units, a linear summing output and a squared "
            "or relative loss. Set it to false or auto."
        )
    return inner if solve_output and linear and inner else network.free_count


def solve_outputs(task: Task, scorer: Scorer, weights: np.ndarray, which: np.ndarray) -> None:
    """Set the listed individuals' free output weights to their best values."""
    m, free = scorer.machine, np.isnan(task.network.layers[-1].weights)
    first = task.network.free_count - free.sum()
    # With the free weights at zero, the outputs hold what the fixed ones contribute.
    slots = np.r_[m.output, m.links[m.steps[-1, SOURCE] :], m.output : m.output + m.outputs]
    batch = max(1, CELLS_PER_BATCH // (len(slots) * m.inputs.shape[1]))
    for start in range(0, len(which), batch):
        members, column = which[start : start + batch], first
        weights[members, first:] = 0
        nodes = forward.run(m, weights[members], slots).astype(float, copy=False)
        nodes[:, 0] = 1  # the bias
        for k, used in enumerate(free):
            span = slice(column, column + used.sum())
            with np.errstate(all="ignore"):
                terms = nodes[:, np.flatnonzero(used)] * scorer.emphasis[k]
                rest = (scorer.targets[k] - nodes[:, len(used) + k]) * scorer.emphasis[k]
                decay = scorer.decay[span] / scorer.unit if len(scorer.decay) else 0.0
                weights[members, span] = _ridge(terms, rest, decay)
            column = span.stop


def _ridge(terms: np.ndarray, wanted: np.ndarray, decay: np.ndarray | float) -> np.ndarray:
    gram, moments = terms @ terms.mT, terms @ wanted[..., None]
    diagonal = np.einsum("pii->pi", gram)
    diagonal += decay + 1e-11 * diagonal + 1e-200  # twin and dead units must not make it singular
    overflowed = ~(np.isfinite(gram).all(axis=(1, 2)) & np.isfinite(moments).all(axis=(1, 2)))
    gram[overflowed], moments[overflowed] = np.eye(gram.shape[1]), np.nan
    return np.linalg.solve(gram, moments)[..., 0]
