"""A search for the extreme of an array that the compiler can vectorise."""

import numpy as np

from skelight.runtime.jit import compiled

LEAST, GREATEST = 1, -1


@compiled(inline="always")
def first_extreme(values: np.ndarray, which: int) -> int:
    """The first index of the `LEAST` or `GREATEST` float32 value, which must not be negative.

    Such floats are ordered like their bits, and unlike a float's an integer's minimum vectorises.
    """
    bits, count = values.view(np.int32), np.int32(len(values))
    best, first = bits[0], count
    for j in range(len(bits)):
        best = min(best, bits[j]) if which == LEAST else max(best, bits[j])
    for j in range(len(bits)):
        first = min(first, np.int32(j) if bits[j] == best else count)
    return int(first)
