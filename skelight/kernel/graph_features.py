"""What `KernelCNN` reads of a shape's graph. None of it changes as the shape turns."""

from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from skelight.kernel.communities import community_matrix
from skelight.kernel.complexes import Complex
from skelight.kernel.descriptor import LEVELS, log_radii
from skelight.kernel.geodesics import GeodesicGraph

#: `geodesic` is the default's. A complex gives the paper's matrix.
Graph = Literal["geodesic"] | Complex
COMMUNITIES = 32
KERNELS = 4
#: A community's geodesic quantiles, then its straight ones, its share and the shape's density.
PROFILE = 2 * len(LEVELS) + 2


def graph_features(points: np.ndarray, graph: Graph) -> dict[str, np.ndarray]:
    """Fields of `Shape`, for its prepared `points` (N, 3)."""
    points = in_unit_sphere(points)
    if graph != "geodesic":
        return {"kernels": community_matrix(points, graph)[..., None].astype(np.float32)}
    web = GeodesicGraph.linking(points)
    seeds, ways = _farthest_along(web)
    areas, members = web.areas / web.areas.sum(), ways.argmin(axis=0)
    masses, lines = np.bincount(members, areas, COMMUNITIES), cdist(points[seeds], points)
    size = masses @ ways @ areas
    profiles = np.column_stack(
        [
            *(log_radii(rows.astype(np.float32), areas, size) for rows in (ways, lines)),
            np.log(masses * COMMUNITIES + 0.05),
            np.full(COMMUNITIES, np.log(web.areas.sum() / size**2)),
        ]
    )
    return {
        "profiles": profiles.astype(np.float32),
        "kernels": _kernels(ways[:, seeds] / size, lines[:, seeds] / size, profiles),
    }


def in_unit_sphere(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0, dtype=float)
    return centred / np.linalg.norm(centred, axis=1).max()


def _farthest_along(web: GeodesicGraph) -> tuple[list[int], np.ndarray]:
    """Seeds that are each the geodesically farthest from those before, and the ways from them."""
    nearest = np.linalg.norm(web.points, axis=1)
    seeds, ways = [], []
    for _ in range(COMMUNITIES):
        seeds.append(int(nearest.argmax()))
        ways.append(web.distances(np.array(seeds[-1:]))[0])
        nearest = np.minimum(nearest, ways[-1]) if len(ways) > 1 else ways[0]
    return seeds, np.array(ways)


def _kernels(ways: np.ndarray, lines: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """(K, K, 4) near along the shape, near in space, without a detour, and alike in distribution.

    The last is a Gaussian of the distance between quantiles, as `similarity` is.
    """
    geodesic = profiles[:, : len(LEVELS)]
    unlike = cdist(geodesic, geodesic, "sqeuclidean")
    return np.exp(-np.dstack([2 * ways, 2 * lines, 4 * (ways - lines), unlike])).astype(np.float16)
