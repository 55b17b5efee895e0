"""The 1-skeletons of the paper's five complexes, each at the least radius that connects it."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay, KDTree
from scipy.spatial.distance import cdist

from skelight.errors import SkelightError
from skelight.geometry.candidates import require_enough
from skelight.geometry.nearby import farthest_rows
from skelight.geometry.surface import links_between
from skelight.runtime.jit import compiled

Complex = Literal["delaunay", "alpha", "cech", "rips", "witness"]
_STEP = 0.001
_FLAT = 1e-7
_POINTS_PER_LANDMARK = 10
_SLACK = 1e-10


@dataclass
class OneSkeleton:
    """`points` (N, 3), symmetric boolean `links` (N, N), and the `radius` that connected them."""

    points: np.ndarray
    links: csr_array
    radius: float


def one_skeleton(points: np.ndarray, kind: Complex = "alpha") -> OneSkeleton:
    """The vertices and edges of a complex on the distinct `points` (N, 3).

    The points should lie in the unit sphere, since the radius is rounded up to a step of 0.001.
    """
    if kind not in get_args(Complex):
        raise SkelightError(f"unknown complex {kind!r}; choose from {', '.join(get_args(Complex))}")
    order = np.lexsort(points.T)  # much faster than np.unique on rows
    repeats = order[1:][(points[order[1:]] == points[order[:-1]]).all(axis=1)]
    points = np.delete(points, repeats, axis=0).astype(float)
    require_enough(len(points))
    if kind == "witness":
        return _witness_skeleton(points)
    links = _delaunay_edges(points)
    if kind == "delaunay":
        return OneSkeleton(points, links, np.inf)
    starts, ends = links.nonzero()
    half_lengths = np.linalg.norm(points[starts] - points[ends], axis=1) / 2
    radius = _connecting_radius(csr_array((half_lengths, (starts, ends))))
    if kind == "alpha":
        pairs = np.column_stack([starts, ends])[(half_lengths <= radius) & (starts < ends)]
        pairs = pairs[_has_empty_ball(points, links.indptr, links.indices, pairs, radius)]
    else:  # two balls meet if their centres are within two radii, so Čech and Rips agree on edges
        pairs = KDTree(points).query_pairs(2 * radius, output_type="ndarray")
    return OneSkeleton(points, links_between(pairs[:, 0], pairs[:, 1], len(points)), radius)


def _connecting_radius(weights: csr_array | np.ndarray) -> float:
    """The longest edge of a minimum spanning tree, rounded up to the paper's step."""
    return float(np.ceil(minimum_spanning_tree(weights).max() / _STEP + _SLACK) * _STEP)


def _delaunay_edges(points: np.ndarray) -> csr_array:
    """(N, N) the Delaunay edges. Flat points are triangulated in their own plane or line."""
    centred = points - points.mean(axis=0)
    _, extents, axes = np.linalg.svd(centred, full_matrices=False)
    projected = centred @ axes[extents > _FLAT * extents[0]].T
    if projected.shape[1] == 1:
        order = projected[:, 0].argsort()
        return links_between(order[:-1], order[1:], len(points))
    # Joggling keeps every point of a grid as a vertex.
    indptr, indices = Delaunay(projected, qhull_options="QJ").vertex_neighbor_vertices
    return csr_array((np.ones(len(indices), bool), indices, indptr), shape=(len(points),) * 2)


def _witness_skeleton(points: np.ndarray) -> OneSkeleton:
    """A point witnesses an edge if, up to a relaxation, its ends are the nearest landmarks."""
    count = max(len(points) // _POINTS_PER_LANDMARK, 3)
    landmarks = points[farthest_rows(points, count)]
    squares = cdist(points, landmarks, "sqeuclidean")
    first, second = np.partition(squares, 1, axis=1)[:, :2].T
    # A witness' nearest landmark is linked to each other one before those are to each other.
    needed = np.full((count, count), np.inf)
    np.minimum.at(needed, squares.argmin(axis=1), squares - second[:, None])
    needed = np.sqrt(needed.clip(_SLACK**4))
    radius = _connecting_radius(csr_array(needed))
    near = csr_array(squares - first[:, None] <= radius**2)
    starts, ends = (near.T @ near + csr_array(needed <= radius)).nonzero()
    return OneSkeleton(landmarks, links_between(starts, ends, count), radius)


@compiled()
def _has_empty_ball(
    points: np.ndarray, indptr: np.ndarray, indices: np.ndarray, pairs: np.ndarray, radius: float
) -> np.ndarray:
    """Whether a ball of at most `radius` through each pair holds no point: Definition 2.

    Its centre lies on the pair's bisecting plane, where each Delaunay neighbour forbids a
    half-plane. The nearest feasible centre is found by adding those constraints one by one, as
    in Seidel's linear programming. `pairs` is (E, 2), and the result (E,).
    """
    found, constraints = np.ones(len(pairs), np.bool_), np.empty((np.diff(indptr).max(), 3))
    for row, (a, b) in enumerate(pairs):
        middle, half = (points[a] + points[b]) / 2, (points[b] - points[a]) / 2
        across = np.cross(half, np.eye(3)[np.abs(half).argmin()])
        across, upward = across / np.sqrt((across**2).sum()), np.cross(half, across)
        upward, squared = upward / np.sqrt((upward**2).sum()), (half**2).sum()
        x, y = 0.0, 0.0
        for count, other in enumerate(indices[indptr[a] : indptr[a + 1]]):
            u, v, limit = 0.0, 0.0, -squared / 2
            for axis in range(3):
                offset = points[other, axis] - middle[axis]
                u, v, limit = (
                    u + offset * across[axis],
                    v + offset * upward[axis],
                    limit + offset**2 / 2,
                )
            if u * x + v * y > limit + _SLACK:
                x, y = _nearest_feasible(u, v, limit, constraints[:count])
                if x * x + y * y + squared > radius**2:
                    found[row] = False
                    break
            constraints[count, 0], constraints[count, 1], constraints[count, 2] = u, v, limit
    return found


@compiled()
def _nearest_feasible(
    u: float, v: float, limit: float, constraints: np.ndarray
) -> tuple[float, float]:
    """The point of u x + v y = limit nearest 0 that meets all `constraints`, or infinity."""
    length = np.sqrt(u * u + v * v)
    if length < _SLACK:
        return np.inf, np.inf
    x, y, low, high = u * limit / length**2, v * limit / length**2, -np.inf, np.inf
    for row in range(len(constraints)):
        slope = (constraints[row, 1] * u - constraints[row, 0] * v) / length
        slack = constraints[row, 2] + _SLACK - constraints[row, 0] * x - constraints[row, 1] * y
        if slope > 0:
            high = min(high, slack / slope)
        elif slope < 0:
            low = max(low, slack / slope)
        elif slack < 0:
            return np.inf, np.inf
    along = min(max(0.0, low), high) / length
    return (x - v * along, y + u * along) if low <= high else (np.inf, np.inf)
