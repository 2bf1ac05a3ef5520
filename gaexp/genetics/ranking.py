"""Putting a population in order."""

import numpy as np

from gaexp.engine.jit import kernel, part, stack_memory

MOST_COUNTED = 128  # up to here, counting beats sorting: it vectorises and has no branch
DIGITS = 256  # the radix sort takes a byte at a time
BUCKETS = 8 * DIGITS


@kernel
def rank(errors: np.ndarray, order: np.ndarray, spare: np.ndarray) -> None:
    """A stable argsort, best first, that allocates nothing. Errors may be infinite, not NaN."""
    if len(errors) > MOST_COUNTED:
        _radix_sort(errors, order, spare)
        return
    for i in range(len(errors)):
        place, error = 0, errors[i]
        for j in range(len(errors)):
            place += (errors[j] < error) | ((errors[j] == error) & (j < i))
        order[place] = i


@part
def _radix_sort(errors: np.ndarray, order: np.ndarray, spare: np.ndarray) -> None:
    """Sort by each byte in turn, from the lowest. After eight swaps the result is in `order`."""
    places = stack_memory(BUCKETS)
    for bucket in range(BUCKETS):
        places[bucket] = 0
    for i in range(len(errors)):
        order[i] = i
        for byte in range(8):
            places[_bucket(errors[i], byte)] += 1
    for byte in range(8):
        total = 0
        for bucket in range(byte * DIGITS, (byte + 1) * DIGITS):
            places[bucket], total = total, total + places[bucket]
        for i in range(len(errors)):
            individual = order[i]
            bucket = _bucket(errors[np.uintp(individual)], byte)
            spare[np.uintp(places[bucket])] = individual
            places[bucket] += 1
        order, spare = spare, order


@part
def _bucket(error: float, byte: int) -> np.uintp:
    """Where one byte of the error is counted. Its bits are changed so that they sort as it does."""
    bits = np.float64(error + 0.0).view(np.int64)  # adding zero turns -0 into 0
    key = bits ^ ((bits >> 63) | (-1 << 63))
    return np.uintp(byte * DIGITS + ((key >> 8 * byte) & (DIGITS - 1)))
