"""The forward pass.

Each lane of a tile is one (row, individual) pair. The lanes of a vector run across rows for one
individual, or across individuals for one row when that wastes fewer; the arithmetic is the same.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gaexp.engine import plugin_activation
from gaexp.engine import program as op
from gaexp.engine.dispatch import apply_function
from gaexp.engine.elementary import log_of_zero_power, times_plus
from gaexp.engine.jit import inlined, kernel, part
from gaexp.engine.program import OPCODE, OTHER, SOURCE, TARGET, TERMS, UNITS, Program
from gaexp.engine.tiles import (
    REGISTERS,
    VECTORS,
    aligned_zeros,
    any_below,
    load,
    repeat,
    spread,
    store,
    store_vector,
    vector_lanes,
    vector_length,
)

# A logarithm below this stands for ln 0, even after scaling has multiplied it by a gain.
ZERO_BELOW = op.LOG_OF_ZERO * 1e-6
UNITS_TOGETHER = REGISTERS // (2 * VECTORS)  # their sums take half of the registers
CELLS_PER_PASS = 50_000  # `all_slots` fills this many at a time, so that they stay in cache


class Machine(NamedTuple):
    """A program with its rows and its working memory. Each thread needs its own."""

    steps: np.ndarray  # as in the Program, but with each plug-in's address for its index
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


def machine(program: Program, inputs: np.ndarray, rows: int) -> Machine:
    """Fresh working memory for running the program on these `padded` inputs."""
    lanes = vector_length(inputs.dtype)
    table = aligned_zeros((len(program.table), lanes), inputs.dtype)
    table[:] = program.table[:, None]
    values = aligned_zeros((program.slots, lanes * VECTORS), inputs.dtype)
    steps = program.steps.copy()
    for index, function in enumerate(program.plugins):
        calls = (steps[:, OPCODE] == op.PLUGIN) & (steps[:, OTHER] == index)
        steps[calls, OTHER] = plugin_activation.compiled(function).address
    places = np.flatnonzero(np.isnan(program.table))
    return Machine(
        steps, program.links, places, table, values, inputs, rows, program.output, program.outputs
    )


@part
def zero_tile(m: Machine) -> Any:
    """A tile of zeros, from the slot after the inputs, which is never written."""
    return load(m.values, len(m.inputs))


@part
def set_weights(m: Machine, weights: np.ndarray) -> None:
    """Give every lane the same individual."""
    for j in range(len(weights)):
        store_vector(m.table, m.places[j], zero_tile(m) + weights[j])


@part
def set_lanes(m: Machine, weights: np.ndarray, individuals: np.ndarray) -> None:
    """Give each lane one of these individuals. The last one also fills the lanes that are left."""
    last = len(individuals) - 1
    for lane in range(0, vector_lanes(m.table), 4):  # four stores merge into one
        a, b = weights[individuals[min(lane, last)]], weights[individuals[min(lane + 1, last)]]
        c, d = weights[individuals[min(lane + 2, last)]], weights[individuals[min(lane + 3, last)]]
        for j in range(len(a)):
            cells = m.table[np.uintp(m.places[j]), lane:]
            cells[0], cells[1], cells[2], cells[3] = a[j], b[j], c[j], d[j]


@part
def fetch(columns: np.ndarray, column: int, row: int, across_individuals: bool) -> Any:
    """The tile of a column that starts at this row, for either use of the lanes."""
    if across_individuals:
        return spread(columns, column, row)
    return load(columns, column, row)


@inlined
def forward(m: Machine, row: int, across_individuals: bool) -> None:
    """Fill every slot for the tile that starts at this row."""
    load_inputs(m, row, across_individuals)
    run_steps(m, 0)


@part
def load_inputs(m: Machine, row: int, across_individuals: bool) -> None:
    """Fill the first slots for the tile that starts at this row."""
    for slot in range(len(m.inputs)):
        store(m.values, slot, fetch(m.inputs, slot, row, across_individuals))


@part
def run_steps(m: Machine, first: int) -> None:
    """Run the program from this step to its end."""
    steps, values = m.steps, m.values
    for s in range(np.uintp(first), np.uintp(len(steps))):
        opcode, target, units = steps[s, OPCODE], steps[s, TARGET], steps[s, UNITS]
        source, other = steps[s, SOURCE], steps[s, OTHER]
        if opcode == op.WEIGH:
            _weigh(m.table, values, m.links, target, units, source, steps[s, TERMS], other)
        elif opcode > op.PLUGIN:
            apply_function(opcode, values, target, units, source)
        elif opcode == op.MULTIPLY:
            for u in range(units):
                store(values, target + u, load(values, source + u) * load(values, other + u))
        elif opcode == op.ZERO_POWERS:
            _zero_powers(m.table, values, m.links, target, units, source, steps[s, TERMS], other)
        elif opcode == op.PLUGIN:
            for u in range(units):
                for lane in range(values.shape[1]):
                    x = values[source + u, lane]
                    values[target + u, lane] = plugin_activation.call(other, x)
        else:
            raise ValueError("The program has an unknown opcode.")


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
    while UNITS_TOGETHER == 4 and target + 4 <= end:
        _weigh_together(table, values, links, target, 4, first_link, n, w)
        target, w = target + 4, w + 4 * n
    while target + 2 <= end:
        _weigh_together(table, values, links, target, 2, first_link, n, w)
        target, w = target + 2, w + 2 * n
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


@part
def _weigh_together(
    table: np.ndarray,
    values: np.ndarray,
    links: np.ndarray,
    target: int,
    units: int,
    first_link: int,
    n: int,
    w: int,
) -> None:
    """Two units, or four, share each load of an input. Their number is known when compiling."""
    a, b = c, d = repeat(table, w), repeat(table, w + n)
    if units == 4:
        c, d = repeat(table, w + 2 * n), repeat(table, w + 3 * n)
    for i in range(1, n):
        x = load(values, links[np.uintp(first_link + i - 1)])
        a = times_plus(x, repeat(table, w + i), a)
        b = times_plus(x, repeat(table, w + i + n), b)
        if units == 4:
            c = times_plus(x, repeat(table, w + i + 2 * n), c)
            d = times_plus(x, repeat(table, w + i + 3 * n), d)
    store(values, target, a)
    store(values, target + 1, b)
    if units == 4:
        store(values, target + 2, c)
        store(values, target + 3, d)


@part
def _zero_powers(
    table: np.ndarray,
    values: np.ndarray,
    links: np.ndarray,
    target: int,
    units: int,
    first_link: int,
    terms: int,
    w: int,
) -> None:
    for i in range(terms):
        log = load(values, links[np.uintp(first_link + i)])
        if any_below(log, ZERO_BELOW):
            for u in range(units):
                exponent = repeat(table, w + u * (terms + 1) + 1 + i)
                power = log_of_zero_power(log, exponent, ZERO_BELOW)
                store(values, target + u, load(values, target + u) + power)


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


def all_slots(
    program: Program, weights: np.ndarray, inputs: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Run one individual. Yields blocks of rows, padding included, with their slots × rows."""
    m, slots = machine(program, inputs, inputs.shape[1]), np.arange(program.slots)
    tile = m.values.shape[1]
    length = max(1, CELLS_PER_PASS // (program.slots * tile)) * tile
    for first in range(0, m.rows, length):
        block = slice(first, first + length)
        yield block, run(m, weights, slots, block)
