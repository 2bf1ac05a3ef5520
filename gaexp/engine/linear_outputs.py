"""Solving for a linear output layer by least squares, so that only the other weights must evolve.

Scoring then takes two passes over the rows. The first keeps the output layer's terms, and adds up
the normal equations in float64. The second finds the errors, and runs only the output layer if all
rows' terms could be kept. Each lane solves its own equations, so individuals that are scored side
by side are also solved side by side.
"""

from typing import NamedTuple

import numpy as np

from gaexp.engine.elementary import times_plus
from gaexp.engine.forward import Machine, fetch
from gaexp.engine.jit import part
from gaexp.engine.program import SOURCE
from gaexp.engine.tiles import (
    TILES_PER_SUM,
    VECTOR_BYTES,
    VECTORS,
    aligned_zeros,
    load,
    repeat,
    store,
    store_in_float64,
    store_vector,
    vector_lanes,
    vector_length,
)

LANES = vector_length(np.float64)
TILE = VECTORS * LANES
TILES_PER_BLOCK = 4  # of the design matrix, which then stays in cache
MOST_BYTES_KEPT = 2**25
# Added to the diagonal, so that twin units and dead units leave the equations solvable.
RELATIVE_RIDGE, ABSOLUTE_RIDGE = 1e-11, 1e-200


class Solver(NamedTuple):
    """Scratch arrays for solving the output layer. Each thread needs its own.

    A system is the equations of all outputs, or of one output if they differ in their rows' factors
    or in their free weights. Its columns are the bias, the terms, and what each of its outputs
    lacks. A float32 vector widens into two float64 vectors, so its lanes form two groups.
    """

    places: np.ndarray  # outputs × (bias, terms): the index of each free weight, or else -1
    slots: np.ndarray  # of the terms, and then of the outputs
    keeps_all_rows: bool
    kept: np.ndarray  # a tile of each of those slots, for one tile of rows after another
    design: np.ndarray  # a block of the design matrix A, with a vector in each column
    products: np.ndarray  # systems × groups × the upper triangle of AᵀA, with a vector in each cell


def memory(unknowns: int, systems: int) -> int:
    """Roughly how many bytes a solver may take, for so many weights into each output."""
    return MOST_BYTES_KEPT + systems * (unknowns + VECTORS) ** 2 * 2 * VECTOR_BYTES


def solver(m: Machine, places: np.ndarray, tiles: int, systems: int) -> Solver:
    """Fresh scratch arrays for a machine whose rows make at most this many tiles."""
    slots = np.r_[m.links[m.steps[-1, SOURCE] :], m.output + np.arange(m.outputs)]
    keeps_all_rows = tiles * len(slots) * m.values[0].nbytes <= MOST_BYTES_KEPT
    kept = (len(slots) * (tiles if keeps_all_rows else TILES_PER_SUM), m.values.shape[1])
    unknowns = places.shape[1]
    width = -(-(unknowns + m.outputs // systems) // VECTORS) * TILE
    groups = vector_lanes(m.values) // LANES
    return Solver(
        places,
        slots,
        bool(keeps_all_rows),
        aligned_zeros(kept, m.values.dtype),
        aligned_zeros((TILES_PER_BLOCK * VECTORS * groups, width), float),
        aligned_zeros((systems, groups, unknowns + unknowns % 2, width), float),
    )


# The scoring kernel calls the public functions below with None where it solves nothing. They are
# then compiled as empty, so that such runs do not wait for them.


@part
def can_recall_terms(s: Solver | None) -> bool:
    """Whether the first pass keeps all rows' terms, so that the second need not compute them."""
    if s is None:
        return False
    return s.keeps_all_rows


@part
def _first_kept(s: Solver, tile: int) -> int:
    return len(s.slots) * (tile if s.keeps_all_rows else tile % TILES_PER_SUM)


@part
def clear_solved(s: Solver | None, weights: np.ndarray) -> None:
    """Zero an individual's solved weights. Its outputs then hold what the fixed weights add."""
    if s is None:
        return
    for place in s.places.flat:
        if place >= 0:
            weights[place] = 0.0


@part
def keep_terms(s: Solver | None, m: Machine, tile: int) -> None:
    """Keep the terms and the outputs that the forward pass has just computed for this tile."""
    if s is None:
        return
    first = _first_kept(s, tile)
    for k in range(len(s.slots)):
        store(s.kept, first + k, load(m.values, s.slots[k]))


@part
def recall_terms(s: Solver | None, m: Machine, tile: int) -> None:
    """Put this tile's terms back in their slots, ready for the program's last step."""
    if s is None:
        return
    first = _first_kept(s, tile)
    for k in range(len(s.slots) - m.outputs):
        store(m.values, s.slots[k], load(s.kept, first + k))


@part
def add_equations(
    s: Solver | None,
    m: Machine,
    targets: np.ndarray,
    factors: np.ndarray,
    tiles: range,
    across_individuals: bool,
) -> None:
    """Add the rows of these kept tiles to each system's normal equations."""
    if s is None:
        return
    systems, groups = len(s.products), vector_lanes(m.values) // LANES
    terms, vectors = len(s.slots) - m.outputs, VECTORS * groups
    tile_rows = VECTORS if across_individuals else m.values.shape[1]
    for system in range(systems):
        for block in range(tiles.start, tiles.stop, TILES_PER_BLOCK):
            count = min(TILES_PER_BLOCK, tiles.stop - block)
            for i in range(count):
                row, first = (block + i) * tile_rows, _first_kept(s, block + i)
                factor = fetch(factors, system, row, across_individuals)
                store_in_float64(s.design, i * vectors, 0, factor)
                for k in range(terms):
                    term = load(s.kept, first + k) * factor
                    store_in_float64(s.design, i * vectors, (1 + k) * LANES, term)
                for k in range(m.outputs // systems):
                    wanted = fetch(targets, system + k, row, across_individuals)
                    lacking = (wanted - load(s.kept, first + terms + system + k)) * factor
                    store_in_float64(s.design, i * vectors, (1 + terms + k) * LANES, lacking)
            for group in range(groups):
                rows = range(group, count * vectors, groups)
                _add_products(s.design, rows, s.products[system, group])


@part
def _add_products(design: np.ndarray, rows: range, products: np.ndarray) -> None:
    """Add AᵀA for these rows of A. Two of its rows at a time share each load."""
    for i in range(0, len(products), 2):
        for j in range(i // VECTORS * TILE, products.shape[1], TILE):
            upper, lower = load(products, i, j), load(products, i + 1, j)
            for row in rows:
                cells = load(design, row, j)
                upper = times_plus(cells, repeat(design, row, i * LANES), upper)
                lower = times_plus(cells, repeat(design, row, (i + 1) * LANES), lower)
            store(products, i, j, upper)
            store(products, i + 1, j, lower)


@part
def solve_equations(
    s: Solver | None,
    decay: np.ndarray,
    error_unit: float,
    weights: np.ndarray,
    individuals: np.ndarray,
    across_individuals: bool,
) -> None:
    """Give these individuals the best output weights, and clear the equations for the next ones."""
    if s is None:
        return
    systems, groups = s.products.shape[:2]
    outputs, unknowns = len(s.places) // systems, s.places.shape[1]
    for system in range(systems):
        if not across_individuals:
            _add_into_first_lane(s.products[system])
        for group in range(groups):
            products, first = s.products[system, group], group * LANES
            if first < len(individuals):
                _add_ridge(products, s.places[system], decay, error_unit)
                _eliminate(products, s.places[system], outputs)
            for lane in range(min(LANES, len(individuals) - first)):
                solved = weights[individuals[first + lane]]
                for k in range(outputs):
                    for i in range(unknowns):
                        if s.places[system + k, i] >= 0:
                            value = products[i, (unknowns + k) * LANES + lane]
                            solved[s.places[system + k, i]] = value
            for i in range(len(products)):
                for j in range(i // VECTORS * TILE, products.shape[1]):
                    products[i, np.uintp(j)] = 0.0


@part
def _add_into_first_lane(products: np.ndarray) -> None:
    """Where the lanes ran across one individual's rows, its equations are their sum."""
    for i in range(products.shape[1]):
        for j in range(i * LANES, products.shape[2], LANES):
            total = 0.0
            for group in range(len(products)):
                for lane in range(LANES):
                    total += products[group, i, np.uintp(j + lane)]
            products[0, i, j] = total


@part
def _add_ridge(products: np.ndarray, places: np.ndarray, decay: np.ndarray, unit: float) -> None:
    for i in range(len(places)):
        ridge = decay[places[i]] / unit if len(decay) and places[i] >= 0 else 0.0
        diagonal = repeat(products, i, i * LANES) * (1 + RELATIVE_RIDGE) + (ridge + ABSOLUTE_RIDGE)
        store_vector(products, i, i * LANES, diagonal)


@part
def _eliminate(products: np.ndarray, places: np.ndarray, outputs: int) -> None:
    """Gaussian elimination, without need of pivoting. The solutions replace the last columns."""
    unknowns = len(places)
    for i in range(unknowns):
        pivot = repeat(products, i, i * LANES)
        for below in range(i + 1, unknowns if places[i] >= 0 else 0):
            multiple = repeat(products, i, below * LANES) / pivot
            for j in range(below // VECTORS * TILE, products.shape[1], TILE):
                cells = load(products, below, j) - load(products, i, j) * multiple
                store(products, below, j, cells)
    for i in range(unknowns - 1, -1, -1):
        for j in range(unknowns * LANES, (unknowns + outputs) * LANES, LANES):
            rest = repeat(products, i, j)
            for later in range(unknowns - 1, i, -1):
                if places[later] >= 0:
                    rest = rest - repeat(products, i, later * LANES) * repeat(products, later, j)
            store_vector(products, i, j, rest / repeat(products, i, i * LANES))
