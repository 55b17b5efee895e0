"""Random choices that keep their type."""

from collections.abc import Sequence

import numpy as np


def pick[T](rng: np.random.Generator, options: Sequence[T], p: Sequence[float] | None = None) -> T:
    """One of `options`, with the probabilities `p`. NumPy's `choice` would make it an array's."""
    return options[int(rng.choice(len(options), p=p))]
