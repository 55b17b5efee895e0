"""Remeshing a body into one closed surface, which fuses whatever touches, as scanners do."""

from itertools import combinations

import numpy as np
from scipy import ndimage

from skelight.geometry.mesh_sampling import sample_surface

_MARGIN = 4  # voxels


def fused(vertices: np.ndarray, faces: np.ndarray, voxel: float) -> tuple[np.ndarray, np.ndarray]:
    """The outer surface of a mesh, on a grid of this `voxel` size: its vertices and faces."""
    corner = vertices.min(axis=0) - _MARGIN * voxel
    cells = np.rint((sample_surface(vertices, faces, int(20 / voxel**2)) - corner) / voxel)
    solid = np.zeros(cells.max(axis=0).astype(int) + _MARGIN + 1, bool)
    solid[tuple(cells.astype(int).T)] = True
    # Filling slices as well keeps an opening, such as an eye's, from leaving the body hollow.
    in_slices = [ndimage.binary_fill_holes(solid, axes=axes) for axes in combinations(range(3), 2)]
    solid = ndimage.binary_fill_holes(np.sum(in_slices, axis=0) >= 2)
    density = ndimage.gaussian_filter(solid.astype(np.float32), 0.8)
    points, faces = surface_nets(0.66 - density)  # above a half, since the shell adds half a voxel
    return corner + voxel * points, faces


def surface_nets(field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gibson's surface nets: the mesh around the negative values of `field` (X, Y, Z).

    Returns vertices (V, 3) in grid units, and triangles (F, 3) that face outwards. The field must
    be positive on its border.
    """
    cells, crossings = [], []
    for axis, step in enumerate(np.eye(3, dtype=int)):
        starts = np.argwhere(np.diff(field < 0, axis=axis))
        before, after = field[tuple(starts.T)], field[tuple((starts + step).T)]
        crossings.append(starts + np.outer(before / (before - after), step))
        around = np.roll([[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1]], axis, axis=1)
        quads = np.ravel_multi_index((starts[:, None] - around).T, field.shape).T
        cells.append(np.where(before[:, None] < 0, quads, quads[:, ::-1]))
    quads = np.unique(np.vstack(cells), return_inverse=True)[1]
    sums = [np.bincount(quads.ravel(), own.repeat(4)) for own in np.vstack(crossings).T]
    vertices = np.column_stack(sums) / np.bincount(quads.ravel())[:, None]
    return vertices, np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])
