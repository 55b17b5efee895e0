"""Placing points on meshes. Nothing reads the global seed."""

import numpy as np

from skelight.errors import SkelightError
from skelight.runtime.jit import compiled


def sample_surface(vertices: np.ndarray, faces: np.ndarray, count: int) -> np.ndarray:
    """`count` points spread over triangles by area, the same ones on every call."""
    chosen, weights = positions_on_surface(vertices, faces, count, np.random.default_rng(0))
    origins, first, second = (vertices[corner] for corner in faces[chosen].T)
    return origins + weights[:, 1:2] * (first - origins) + weights[:, 2:] * (second - origins)


def positions_on_surface(
    vertices: np.ndarray, faces: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Sample a mesh uniformly by area: each sample's face (N,) and barycentric weights (N, 3)."""
    areas = _running_areas(vertices.astype(float), faces)
    if areas[-1] == 0:
        raise SkelightError("the mesh's faces have no area")
    pick, u, v = rng.random((3, count))
    folded = u + v > 1
    u, v = np.where(folded, 1 - u, u), np.where(folded, 1 - v, v)
    return np.searchsorted(areas, pick * areas[-1]), np.column_stack([1 - u - v, u, v])


@compiled()
def _running_areas(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    totals, total = np.empty(len(faces)), 0.0
    for face in range(len(faces)):
        a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
        squared = 0.0
        for i, j in ((1, 2), (2, 0), (0, 1)):
            squared += ((b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i])) ** 2
        totals[face] = total = total + np.sqrt(squared)
    return totals
