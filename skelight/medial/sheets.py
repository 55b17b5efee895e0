"""Triangles between nodes, where the medial balls form a sheet."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skelight.geometry.vectors import side_vectors, unit
from skelight.medial.links import adjacency_of
from skelight.medial.sweep import sides_of
from skelight.runtime.jit import compiled

_SLIVER = 0.15  # least height, as a share of the longest side
_SLIVER_IN_RADII = 0.2
_ONE_PLANE = np.cos(np.radians(40))
_SHARED_ANGLE = 0.1
_NOTCH_GAP = 1.35
_LARGEST_WEB = 4  # triangles


def triangulate_sheets(
    balls: np.ndarray, touch: np.ndarray, gaps: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """(F, 3) ascending triangles that lie on the votes and do not overlap.

    Args:
        balls: (M, 4) the nodes.
        touch: (M, M) which nodes' cells touch.
        gaps: how far triangles are from the votes, where 1 is as far as sampling explains.
    """
    faces = np.empty((0, 3), np.int64)
    for _ in range(2):  # the second round reaches the middle of a ring of five or six cells
        candidates = _corners(touch | adjacency_of(sides_of(faces), len(balls)))
        candidates = candidates[~_slivers(balls, candidates)]
        faces = _grown(balls, faces, candidates[gaps(candidates) < 1])
    faces = _without_webs(faces, touch)
    # Votes thin out at a rim, so a notch there is filled more readily.
    for _ in range(2):
        notches = _notches(faces, touch)
        notches = notches[~_slivers(balls, notches)]
        faces = _grown(balls, faces, notches[gaps(notches) < _NOTCH_GAP])
    return faces


def _corners(linked: np.ndarray) -> np.ndarray:
    """(T, 3) the triples in which the first node is linked to both others."""
    pairs = np.argwhere(linked)
    pair, third = np.nonzero(linked[pairs[:, 0]] & (np.arange(len(linked)) > pairs[:, 1:]))
    return np.column_stack([pairs[pair], third])


def _notches(faces: np.ndarray, touch: np.ndarray) -> np.ndarray:
    """Triangles on two sides of a rim, whose third side joins touching cells."""
    sides, uses = np.unique(sides_of(faces), axis=0, return_counts=True)
    corners = _corners(adjacency_of(sides[uses == 1], len(touch)))
    _, a, b = corners.T
    return corners[touch[a, b] & ~adjacency_of(sides, len(touch))[a, b]]


def _slivers(balls: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Three nodes along one curve make no sheet."""
    sides = side_vectors(balls[triangles, :3])
    longest = np.linalg.norm(sides, axis=2).max(axis=1)
    height = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / (longest + 1e-12)
    radius = balls[triangles, 3].mean(axis=1)
    return height <= np.maximum(_SLIVER * longest, _SLIVER_IN_RADII * radius)


def _without_webs(faces: np.ndarray, touch: np.ndarray) -> np.ndarray:
    """A lone triangle is a bend or a fork of curves, and so is a small patch with three arms."""
    members = sparse.csr_array(
        (np.ones(faces.size), faces.ravel(), np.arange(0, faces.size + 1, 3)),
        (len(faces), len(touch)),
    )
    patches = connected_components((members @ members.T) > 1)[1]
    sizes = np.bincount(patches)
    is_web = sizes == 1
    for patch in np.flatnonzero((sizes > 1) & (sizes <= _LARGEST_WEB)):
        nodes = np.unique(faces[patches == patch])
        is_web[patch] = np.delete(touch[nodes].any(axis=0), nodes).sum() >= 3
    return faces[~is_web[patches]]


def _grown(balls: np.ndarray, faces: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Add candidates, smallest first, unless they overlap a triangle that is already there."""
    candidates = np.unique(np.sort(candidates, axis=1), axis=0)
    sides = side_vectors(balls[candidates, :3])
    order = np.argsort(np.square(sides).sum(axis=(1, 2)), kind="stable")
    triangles = np.concatenate([faces, candidates[order]])
    corners = balls[triangles, :3]
    onward, back = (unit(np.roll(corners, shift, axis=1) - corners) for shift in (-1, 1))
    normals = unit(np.cross(onward[:, 0], back[:, 0]))
    half_angles = np.arccos(np.clip(np.vecdot(onward, back), -1, 1)) / 2
    return triangles[_first_come(triangles, normals, unit(onward + back), half_angles)]


@compiled()
def _first_come(
    triangles: np.ndarray, normals: np.ndarray, bisectors: np.ndarray, half_angles: np.ndarray
) -> np.ndarray:
    """Two triangles overlap if they lie in about one plane and share some angle at a corner."""
    taken, count = np.empty(len(triangles), np.int64), 0
    for new in range(len(triangles)):
        free = True
        for old in taken[:count]:
            for i in range(3):
                for j in range(3):
                    if triangles[new, i] == triangles[old, j]:
                        tilt = facing = 0.0
                        for axis in range(3):
                            tilt += normals[new, axis] * normals[old, axis]
                            facing += bisectors[new, i, axis] * bisectors[old, j, axis]
                        reach = max(half_angles[new, i] + half_angles[old, j] - _SHARED_ANGLE, 0.01)
                        free &= abs(tilt) < _ONE_PLANE or facing < np.cos(reach)
            if not free:
                break
        taken[count] = new
        count += free
    return taken[:count]
