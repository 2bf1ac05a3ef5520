"""Random numbers for loops that need one or two for every weight.

A call to NumPy's generator for each would cost more than a small network's forward pass. Here one
call gives a key, and the numbers are hashes of the key and an index, so such a loop vectorises.
The hash is SplitMix64 (Steele, Lea & Flood, 2014).
"""

import numpy as np

from gaexp.engine.jit import part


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
