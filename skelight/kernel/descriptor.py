"""A shape as numbers, from the distribution of distances around each of many landmarks."""

import numpy as np
from scipy.spatial.distance import cdist

from skelight.core.cloud import Cloud
from skelight.geometry.candidates import candidates
from skelight.geometry.nearby import farthest_rows
from skelight.kernel.geodesics import GeodesicGraph
from skelight.kernel.maps import fitted_maps
from skelight.kernel.patches import bag_of_patches, patch_features
from skelight.runtime.jit import compiled

#: Shares of the surface. The radius that takes in a small share tells how thick a limb is there.
LEVELS = np.array([0.01, 0.02, 0.035, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9, 0.97])
_LANDMARKS = 256
_SLICES = 12
_BINS = 512
_STRAIGHT_POINTS = 1024  # `candidates` gives up to six times as many
_DENSITY_RADIUS = 0.35  # in mean distances; it holds dozens of points even in a sparse cloud


def describe(cloud: Cloud) -> np.ndarray:
    """(865,) `geodesic_descriptor`, `bag_of_patches`, and then `straight_descriptor`."""
    graph = GeodesicGraph.over(cloud)
    patches = bag_of_patches(patch_features(graph.points), fitted_maps())
    return np.concatenate([geodesic_descriptor(graph), patches, straight_descriptor(cloud)])


def geodesic_descriptor(graph: GeodesicGraph) -> np.ndarray:
    """(336,) how the quantiles of geodesic distance vary over the surface. Bending keeps them."""
    distances = graph.distances(farthest_rows(graph.points, _LANDMARKS))
    areas = graph.areas / graph.areas.sum()
    masses, means = np.bincount(distances.argmin(axis=0), areas, len(distances)), distances @ areas
    radii = log_radii(distances, areas, masses @ means)
    return np.concatenate([_slice_means(radii, masses), _band_means(radii, masses, means)])


def straight_descriptor(cloud: Cloud) -> np.ndarray:
    """(169,) the same for Euclidean distances, and last the logarithm of their mean.

    These need no graph, so they hardly change with the number of points. Each point is weighted
    by the inverse of a kernel density estimate, so that uneven sampling matters little either.
    """
    points, frame, *_ = candidates(cloud, _STRAIGHT_POINTS)
    distances = cdist(points[farthest_rows(points, _LANDMARKS)], points).astype(np.float32)
    kernels = (1 - np.square(distances / (_DENSITY_RADIUS * distances.mean()))).clip(0)
    cells = distances.argmin(axis=0)
    areas = 1 / kernels.sum(axis=1, dtype=float)[cells]
    areas /= areas.sum()
    masses = np.bincount(cells, areas, len(distances))
    size = masses @ distances @ areas
    radii = log_radii(distances, areas, size)
    return np.append(_slice_means(radii, masses), np.log(size * frame.scale))


def log_radii(distances: np.ndarray, areas: np.ndarray, size: float) -> np.ndarray:
    """(S, levels) the logarithms of the quantiles of `distances` (S, N), in units of `size`.

    The N points are weighted by their `areas`, which sum to 1.
    """
    return np.log(_weighted_quantiles(distances, areas) / size + 0.02)


def _slice_means(columns: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """(C * 12,) the quantile function of each of `columns` (S, C), averaged in twelve slices.

    The Euclidean distance between two of these approximates the Wasserstein-2 distance.
    """
    edges, slices = np.linspace(0, 1, _SLICES + 1), []
    for values in columns.T:
        order = values.argsort()
        shares, sums = (np.append(0, np.cumsum(v[order])) for v in (masses, masses * values))
        slices.append(_SLICES * np.diff(np.interp(edges, shares, sums)))
    return np.concatenate(slices)


def _band_means(columns: np.ndarray, masses: np.ndarray, means: np.ndarray) -> np.ndarray:
    """(12 * C,) the means of `columns` (S, C) in twelve bands of mean geodesic distance.

    `means` (S,) is least in the middle of the shape, and greatest at its tips.
    """
    order, ranks = means.argsort(), np.empty(len(masses))
    ranks[order] = np.cumsum(masses[order]) - masses[order] / 2
    middles = (np.arange(_SLICES)[:, None] + 0.5) / _SLICES
    weights = masses * np.exp(-((14 * (ranks - middles)) ** 2) / 2)
    return (weights @ columns / weights.sum(axis=1, keepdims=True)).ravel()


@compiled()
def _weighted_quantiles(distances: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(S, levels) the radius around each landmark that holds each share, from a histogram."""
    radii, farthest = np.empty((len(distances), len(LEVELS))), distances.max() * 1.0001
    edges = np.linspace(0, farthest, _BINS + 1)
    for row in range(len(distances)):
        counts = np.zeros(_BINS + 1)
        for point in range(len(areas)):
            counts[1 + int(distances[row, point] * (_BINS / farthest))] += areas[point]
        radii[row] = np.interp(LEVELS, np.cumsum(counts), edges)
    return radii
