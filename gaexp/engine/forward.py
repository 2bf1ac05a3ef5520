"""The forward pass.

Each lane of a tile is one (row, individual) pair. The lanes of a vector run across rows for one
individual, or across individuals for one row when that wastes fewer; the arithmetic is the same.
"""

from typing import Any, NamedTuple

import numpy as np

from gaexp.engine import elementary, own_activation
from gaexp.engine.elementary import above, at_least, times_plus
from gaexp.engine.jit import kernel, part
from gaexp.engine.tiles import (
    VECTORS,
    aligned_zeros,
    load,
    load_two,
    repeat,
    spread,
    store,
    store_vector,
    vector_length,
)
from gaexp.networks import program as op
from gaexp.networks.network import Network
from gaexp.networks.program import KIND, OTHER, SOURCE, TARGET, TERMS, UNITS, Program
from gaexp.networks.scaling import Feature


class Machine(NamedTuple):
    """A program with its rows and its working memory. Each thread needs its own."""

    steps: np.ndarray
    links: np.ndarray
    places: np.ndarray  # where each free weight goes in `table`
    table: np.ndarray  # a vector for each weight
    values: np.ndarray  # a tile for each slot
    inputs: np.ndarray  # the first slots' values, for all rows
    rows: int
    output: int
    outputs: int


def padded(columns: Any, rows: int, dtype: Any, fill: float | None = None) -> np.ndarray:
    """Columns as the rows of a matrix, filled up to whole tiles with `fill` or their last cell."""
    tile = vector_length(dtype) * VECTORS
    tiles = -(-rows // tile)
    tiles |= tiles > 4  # an odd number, or all columns would compete for the same cache sets
    matrix = aligned_zeros((len(columns), tiles * tile), dtype)
    with np.errstate(over="ignore"):
        for line, column in zip(matrix, columns, strict=True):
            line[:rows] = column() if callable(column) else column
            line[rows:] = line[rows - 1] if fill is None else fill
    return matrix


def read_inputs(
    program: Program, features: tuple[Feature, ...], x: np.ndarray, dtype: Any
) -> np.ndarray:
    views = [lambda i=i, view=view: features[i].view(x, view) for i, view in program.reads]
    return padded(views, len(x), dtype)


def machine(network: Network, program: Program, inputs: np.ndarray, rows: int) -> Machine:
    lanes = vector_length(inputs.dtype)
    table = aligned_zeros((len(network.table), lanes), inputs.dtype)
    table[:] = network.table[:, None]
    values = aligned_zeros((program.slots, lanes * VECTORS), inputs.dtype)
    steps, links, output = program.steps, program.links, program.output
    return Machine(
        steps, links, network.places, table, values, inputs, rows, output, network.outputs
    )


@part
def zero_tile(m: Machine) -> Any:
    """The slot after the inputs is never written."""
    return load(m.values, len(m.inputs))


@part
def set_weights(m: Machine, weights: np.ndarray) -> None:
    """Give every lane the same individual."""
    for j in range(len(weights)):
        store_vector(m.table, m.places[j], zero_tile(m) + weights[j])


@part
def fetch(columns: np.ndarray, column: int, row: int, across_individuals: bool) -> Any:
    if across_individuals:
        return spread(columns, column, row)
    return load(columns, column, row)


@part
def forward(m: Machine, row: int, across_individuals: bool) -> None:
    """Fill every slot for the tile that starts at this row."""
    steps, values = m.steps, m.values
    for slot in range(len(m.inputs)):
        store(values, slot, fetch(m.inputs, slot, row, across_individuals))
    for s in range(len(steps)):
        kind, target, units = steps[s, KIND], steps[s, TARGET], steps[s, UNITS]
        source, other = steps[s, SOURCE], steps[s, OTHER]
        if kind == op.WEIGH:
            _weigh(m.table, values, m.links, target, units, source, steps[s, TERMS], other)
        else:
            _apply(values, kind, target, units, source, other)


@part
def _weigh(
    table: np.ndarray,
    values: np.ndarray,
    links: np.ndarray,
    target: int,
    units: int,
    first_link: int,
    terms: int,
    w: int,
) -> None:
    end, n = target + units, terms + 1
    while target + 4 <= end:  # four units share each load of an input
        a, b = repeat(table, w), repeat(table, w + n)
        c, d = repeat(table, w + 2 * n), repeat(table, w + 3 * n)
        for i in range(1, n):
            x = load(values, links[np.uintp(first_link + i - 1)])
            a = times_plus(x, repeat(table, w + i), a)
            b = times_plus(x, repeat(table, w + i + n), b)
            c = times_plus(x, repeat(table, w + i + 2 * n), c)
            d = times_plus(x, repeat(table, w + i + 3 * n), d)
        store(values, target, a)
        store(values, target + 1, b)
        store(values, target + 2, c)
        store(values, target + 3, d)
        target, w = target + 4, w + 4 * n
    while target < end:  # a lone unit keeps two sums, so that neither waits for its last addition
        a = repeat(table, w)
        b = a - a if terms % 2 == 0 else load(values, links[first_link]) * repeat(table, w + 1)
        for i in range(1 + terms % 2, n, 2):
            x = load(values, links[np.uintp(first_link + i - 1)])
            y = load(values, links[np.uintp(first_link + i)])
            a = times_plus(x, repeat(table, w + i), a)
            b = times_plus(y, repeat(table, w + i + 1), b)
        store(values, target, a + b)
        target, w = target + 1, w + n


def _for_units(function: Any) -> Any:
    """A loop of its own for a common function. Two units at once hide its long chain of steps."""

    @part
    def apply(values: np.ndarray, target: int, units: int, source: int) -> None:
        for u in range(0, units - 1, 2):
            store(values, target + u, function(load_two(values, source + u)))
        if units % 2:
            store(values, target + units - 1, function(load(values, source + units - 1)))

    return apply


_tanh, _exp, _sigmoid = map(_for_units, (elementary.tanh, elementary.exp, elementary.sigmoid))


@part
def _apply(values: np.ndarray, kind: int, target: int, units: int, source: int, other: int) -> None:
    if kind == op.TANH:
        _tanh(values, target, units, source)
    elif kind == op.EXP:
        _exp(values, target, units, source)
    elif kind == op.SIGMOID:
        _sigmoid(values, target, units, source)
    elif kind == op.OWN:
        for u in range(units):
            for lane in range(values.shape[1]):
                values[target + u, lane] = own_activation.call(other, values[source + u, lane])
    else:
        for u in range(units):
            x = load(values, source + u)
            if kind == op.RELU:
                x = at_least(x, 0.0)
            elif kind == op.STEP:
                x = above(x, 0.0)
            elif kind == op.MULTIPLY:
                x = x * load(values, other + u)
            elif kind == op.LOG:
                x = elementary.log_abs(x)
            elif kind == op.NEGATIVE:
                x = above(x * -1.0, 0.0)
            else:
                x = elementary.cos_pi(x)
            store(values, target + u, x)


@kernel
def _trace(
    m: Machine, weights: np.ndarray, slots: np.ndarray, first: int, traced: np.ndarray
) -> None:
    for i in range(len(weights)):
        set_weights(m, weights[i])
        for row in range(0, traced.shape[2], m.values.shape[1]):
            forward(m, first + row, False)
            for k in range(len(slots)):
                store(traced[i], k, row, load(m.values, slots[k]))


def run(
    m: Machine, weights: np.ndarray, slots: np.ndarray | None = None, rows: slice = slice(None)
) -> np.ndarray:
    """The outputs (or other slots) of one individual or several: [individuals ×] slots × rows.

    `rows` must cover whole tiles; by default it is all of them, padding included.
    """
    slots = np.arange(m.output, m.output + m.outputs) if slots is None else slots
    first, end, _ = rows.indices(m.inputs.shape[1])
    several = np.array(weights, float, ndmin=2, order="C")
    traced = np.empty((len(several), len(slots), end - first), m.inputs.dtype)
    _trace(m, several, slots, first, traced)
    return traced if weights.ndim == 2 else traced[0]
