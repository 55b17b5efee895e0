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
    """The fields `kernels` and `profiles` of a `Shape`, from its prepared `points` (N, 3).

    A complex gives the paper's matrix as `kernels` (10, 10, 1). `geodesic` divides the neighbour
    graph into K geodesic Voronoi cells, with `profiles` (K, PROFILE) and `kernels` (K, K, 4).
    """
    points = in_unit_sphere(points)
    if graph != "geodesic":
        return {"kernels": community_matrix(points, graph)[..., None].astype(np.float32)}
    surface = GeodesicGraph.linking(points)
    seeds, geodesics = _geodesic_farthest_points(surface)
    areas, members = surface.areas / surface.areas.sum(), geodesics.argmin(axis=0)
    masses, straight = np.bincount(members, areas, COMMUNITIES), cdist(points[seeds], points)
    size = masses @ geodesics @ areas
    profiles = np.column_stack(
        [
            *(log_radii(rows.astype(np.float32), areas, size) for rows in (geodesics, straight)),
            np.log(masses * COMMUNITIES + 0.05),
            np.full(COMMUNITIES, np.log(surface.areas.sum() / size**2)),
        ]
    )
    return {
        "profiles": profiles.astype(np.float32),
        "kernels": _kernels(geodesics[:, seeds] / size, straight[:, seeds] / size, profiles),
    }


def in_unit_sphere(points: np.ndarray) -> np.ndarray:
    """`points` (N, 3) centred on their mean, and scaled to a greatest radius of 1."""
    centred = points - points.mean(axis=0, dtype=float)
    return centred / np.linalg.norm(centred, axis=1).max()


def _geodesic_farthest_points(surface: GeodesicGraph) -> tuple[list[int], np.ndarray]:
    """Farthest-point sampling by geodesic distance: K seeds, and the distances (K, N) from them."""
    nearest = np.linalg.norm(surface.points, axis=1)
    seeds, geodesics = [], []
    for _ in range(COMMUNITIES):
        seeds.append(int(nearest.argmax()))
        geodesics.append(surface.distances(np.array(seeds[-1:]))[0])
        nearest = np.minimum(nearest, geodesics[-1]) if len(geodesics) > 1 else geodesics[0]
    return seeds, np.array(geodesics)


def _kernels(geodesics: np.ndarray, straight: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """(K, K, 4) near along the shape, near in space, without a detour, and alike in distribution.

    The last is a Gaussian of the distance between two communities' geodesic quantiles.
    """
    geodesic = profiles[:, : len(LEVELS)]
    dissimilarity = cdist(geodesic, geodesic, "sqeuclidean")
    return np.exp(
        -np.dstack([2 * geodesics, 2 * straight, 4 * (geodesics - straight), dissimilarity])
    ).astype(np.float16)
