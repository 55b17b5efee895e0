"""Rotations as matrices, over any leading dimensions."""

import numpy as np
from scipy.spatial.transform import Rotation

from skelight.geometry.vectors import perpendicular, unit

# vector @ _CROSS, as a matrix, takes the cross product with that vector.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)


def from_vectors(vectors: np.ndarray) -> np.ndarray:
    """Rodrigues' formula: (..., 3, 3) from rotation vectors (..., 3). SciPy is 5 times slower."""
    angles = np.sqrt(np.vecdot(vectors, vectors))[..., None, None]
    cross = (unit(vectors) @ _CROSS).reshape(*vectors.shape, 3)
    return np.eye(3) + np.sin(angles) * cross + (1 - np.cos(angles)) * (cross @ cross)


def as_rotation(matrices: np.ndarray) -> Rotation:
    """SciPy's type, with the leading dimensions flattened."""
    return Rotation.from_matrix(matrices.reshape(-1, 3, 3))


def swing(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The smallest rotation that takes the direction `start` to `end`."""
    start, end = np.broadcast_arrays(unit(start), unit(end))
    axis = np.cross(start, end)
    sine = np.linalg.norm(axis, axis=-1, keepdims=True)
    axis = np.where(sine > 1e-9, axis, perpendicular(start))
    return from_vectors(unit(axis) * np.arctan2(sine, np.vecdot(start, end)[..., None]))


def frame_along(y: np.ndarray, towards_x: np.ndarray) -> np.ndarray:
    """Columns x, y and z: y as given, and x as near `towards_x` as that allows."""
    y = np.where(y.any(axis=-1, keepdims=True), unit(y), [0, 1, 0])  # joints may coincide
    z = np.cross(towards_x, y)
    z = unit(np.where(np.vecdot(z, z)[..., None] > 0, z, perpendicular(y)))
    return np.stack([np.cross(y, z), y, z], axis=-1)


def nearest_rotation(matrices: np.ndarray) -> np.ndarray:
    """Project (..., 3, 3) onto rotations by SVD. Of a sum of rotations this gives their mean."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right
