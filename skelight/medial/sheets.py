"""Triangles between nodes, where the medial balls form a sheet."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skelight.geometry.vectors import side_vectors, unit
from skelight.medial.links import adjacency_of
from skelight.medial.settings import MeshSettings
from skelight.medial.sweep import sides_of
from skelight.runtime.jit import compiled

_ONE_PLANE = np.cos(np.radians(40))  # triangles that tilt less than this may overlap
_SHARED_ANGLE = 0.1  # in radians: the overlap at a corner that is still allowed
_LARGEST_JUNCTION = 4  # triangles


def triangulate_sheets(
    balls: np.ndarray,
    adjacent: np.ndarray,
    misfits: Callable[[np.ndarray], np.ndarray],
    settings: MeshSettings,
) -> np.ndarray:
    """(F, 3) ascending triangles that lie on the votes and do not overlap.

    Args:
        balls: (M, 4) the nodes.
        adjacent: (M, M) which nodes' cells touch.
        misfits: how far triangles are from the votes, where 1 is as far as sampling explains.
        settings: the limits on slivers and notches.
    """
    faces = np.empty((0, 3), np.int64)
    for _ in range(2):  # the second round reaches the middle of a ring of five or six cells
        candidates = _linked_triples(adjacent | adjacency_of(sides_of(faces), len(balls)))
        candidates = candidates[~_is_sliver(balls, candidates, settings)]
        faces = _add_triangles(balls, faces, candidates[misfits(candidates) < 1])
    faces = _remove_junction_patches(faces, adjacent)
    # Votes thin out at a rim, so a notch there is filled more readily.
    for _ in range(2):
        notches = _notches(faces, adjacent)
        notches = notches[~_is_sliver(balls, notches, settings)]
        faces = _add_triangles(balls, faces, notches[misfits(notches) < settings.notch_misfit])
    return faces


def _linked_triples(linked: np.ndarray) -> np.ndarray:
    """(T, 3) the triples in which the first node is linked to both others."""
    pairs = np.argwhere(linked)
    pair, third = np.nonzero(linked[pairs[:, 0]] & (np.arange(len(linked)) > pairs[:, 1:]))
    return np.column_stack([pairs[pair], third])


def _notches(faces: np.ndarray, adjacent: np.ndarray) -> np.ndarray:
    """Triangles on two sides of a rim, whose third side joins touching cells."""
    sides, uses = np.unique(sides_of(faces), axis=0, return_counts=True)
    corners = _linked_triples(adjacency_of(sides[uses == 1], len(adjacent)))
    _, a, b = corners.T
    return corners[adjacent[a, b] & ~adjacency_of(sides, len(adjacent))[a, b]]


def _is_sliver(balls: np.ndarray, triangles: np.ndarray, settings: MeshSettings) -> np.ndarray:
    """(T,) true for triangles so flat that their three nodes lie along one curve."""
    sides = side_vectors(balls[triangles, :3])
    longest = np.linalg.norm(sides, axis=2).max(axis=1)
    height = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / (longest + 1e-12)
    radius = balls[triangles, 3].mean(axis=1)
    return height <= np.maximum(
        settings.sliver_height * longest, settings.sliver_height_in_radii * radius
    )


def _remove_junction_patches(faces: np.ndarray, adjacent: np.ndarray) -> np.ndarray:
    """Remove lone triangles and small patches with three branches: both are junctions of curves."""
    members = sparse.csr_array(
        (np.ones(faces.size), faces.ravel(), np.arange(0, faces.size + 1, 3)),
        (len(faces), len(adjacent)),
    )
    patches = connected_components((members @ members.T) > 1)[1]
    sizes = np.bincount(patches)
    is_junction = sizes == 1
    for patch in np.flatnonzero((sizes > 1) & (sizes <= _LARGEST_JUNCTION)):
        nodes = np.unique(faces[patches == patch])
        is_junction[patch] = np.delete(adjacent[nodes].any(axis=0), nodes).sum() >= 3
    return faces[~is_junction[patches]]


def _add_triangles(balls: np.ndarray, faces: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Add candidates, smallest first, unless they overlap a triangle that is already there."""
    candidates = np.unique(np.sort(candidates, axis=1), axis=0)
    sides = side_vectors(balls[candidates, :3])
    order = np.argsort(np.square(sides).sum(axis=(1, 2)), kind="stable")
    triangles = np.concatenate([faces, candidates[order]])
    corners = balls[triangles, :3]
    onward, back = (unit(np.roll(corners, shift, axis=1) - corners) for shift in (-1, 1))
    normals = unit(np.cross(onward[:, 0], back[:, 0]))
    half_angles = np.arccos(np.clip(np.vecdot(onward, back), -1, 1)) / 2
    return triangles[_select_non_overlapping(triangles, normals, unit(onward + back), half_angles)]


@compiled()
def _select_non_overlapping(
    triangles: np.ndarray, normals: np.ndarray, bisectors: np.ndarray, half_angles: np.ndarray
) -> np.ndarray:
    """The rows of `triangles` (T, 3) that overlap no earlier chosen one.

    Two overlap if they lie in about one plane and share some angle at a corner. `normals` is
    (T, 3); each corner has one of `bisectors` (T, 3, 3) and of `half_angles` (T, 3).
    """
    taken, count = np.empty(len(triangles), np.int64), 0
    for new in range(len(triangles)):
        free = True
        for old in taken[:count]:
            for i in range(3):
                for j in range(3):
                    if triangles[new, i] == triangles[old, j]:
                        tilt = alignment = 0.0
                        for axis in range(3):
                            tilt += normals[new, axis] * normals[old, axis]
                            alignment += bisectors[new, i, axis] * bisectors[old, j, axis]
                        extent = max(
                            half_angles[new, i] + half_angles[old, j] - _SHARED_ANGLE, 0.01
                        )
                        free &= abs(tilt) < _ONE_PLANE or alignment < np.cos(extent)
            if not free:
                break
        taken[count] = new
        count += free
    return taken[:count]
