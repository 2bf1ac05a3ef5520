"""Random numbers for loops that need one or two for every weight.

A call to NumPy's generator for each would cost more than a small network's forward pass. Here one
call gives a key, and the numbers are hashes of the key and an index, so such a loop vectorises.
The hash is SplitMix64 (Steele, Lea & Flood, 2014).
"""

import numpy as np

from gaexp.engine.elementary import cos_pi, log_abs, magnitude
from gaexp.engine.jit import kernel, part
from gaexp.engine.lanes import Lanes
from gaexp.engine.tiles import VECTORS, aligned_zeros, lanewise, load, store, vector_length

TILE_LENGTH = VECTORS * vector_length(np.float32)


@part
def new_key(rng: np.random.Generator) -> np.uint64:
    """The key of a new sequence of numbers."""
    return np.uint64(rng.random() * 2.0**53)


@part
def uniform_pair(key: np.uint64, index: int) -> tuple[float, float]:
    """Two independent numbers between 0 and 1, and never equal to either."""
    bits = key + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    high, low = np.uint32(bits >> np.uint64(32)), np.uint32(bits)
    return (float(high) + 0.5) / 2.0**32, (float(low) + 0.5) / 2.0**32


def room_for_pairs(count: int) -> np.ndarray:
    """Two rows that hold at least this many numbers each, for the kernels below."""
    return aligned_zeros((2, count + -count % TILE_LENGTH), np.float32)


@kernel
def fill_uniform(pairs: np.ndarray, count: int, rng: np.random.Generator) -> None:
    """Fill the first `count` columns with numbers from 0 to 1."""
    key, first, second = new_key(rng), pairs[0], pairs[1]
    for j in range(count):
        first[j], second[j] = uniform_pair(key, j)


@kernel
def fill_normal(pairs: np.ndarray, count: int, rng: np.random.Generator) -> None:
    """Fill the first `count` columns with standard normal numbers (Box & Muller, 1958)."""
    fill_uniform(pairs, count, rng)
    for j in range(0, count, TILE_LENGTH):
        radius, half_turns = _radius(load(pairs, 0, j)), load(pairs, 1, j) * 2.0
        store(pairs, 0, j, radius * cos_pi(half_turns))
        store(pairs, 1, j, radius * cos_pi(half_turns - 0.5))


@lanewise
def _radius(uniform: Lanes) -> Lanes:
    return magnitude(2 * log_abs(uniform)).sqrt()
