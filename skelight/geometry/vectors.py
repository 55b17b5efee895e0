"""Arithmetic on rows of vectors."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-30)


def side_vectors(corners: np.ndarray) -> np.ndarray:
    """For polygons (P, K, 3), the vector to each corner from the one before."""
    return corners - np.roll(corners, 1, axis=1)


def triangle_normals(corners: np.ndarray) -> np.ndarray:
    """For triangles (..., 3, 3), normals as long as twice the area. Quicker than `np.cross`."""
    a, b = corners[..., 1, :] - corners[..., 0, :], corners[..., 2, :] - corners[..., 0, :]
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def perpendicular(vectors: np.ndarray) -> np.ndarray:
    """Some vector at right angles to each, of no set length."""
    return np.cross(vectors, np.eye(3)[np.abs(vectors).argmin(axis=-1)])
