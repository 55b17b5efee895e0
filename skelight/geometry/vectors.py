"""Arithmetic on rows of vectors."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-30)
