"""A shape as numbers, from the distribution of distances around each of many landmarks."""

import numpy as np
from scipy.spatial.distance import cdist

from skelight.core.cloud import Cloud
from skelight.geometry.nearby import farthest_rows
from skelight.kernel.geodesics import GeodesicGraph
from skelight.runtime.jit import compiled

_LANDMARKS = 256
# Shares of the surface. The radius that takes in a small share tells how thick a limb is there.
LEVELS = np.array([0.01, 0.02, 0.035, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9, 0.97])
_GROUPS = 12
_BINS = 512
#: A descriptor's geodesic part. Straight distances follow, and then the logarithm of the size.
GEODESIC = slice(2 * _GROUPS * len(LEVELS))


def describe(cloud: Cloud) -> np.ndarray:
    """(505,). Apart from the size, every length is in mean geodesic distances."""
    web = GeodesicGraph.over(cloud)
    landmarks = farthest_rows(web.points, _LANDMARKS)
    ways, areas = web.distances(landmarks), web.areas / web.areas.sum()
    masses, remoteness = np.bincount(ways.argmin(axis=0), areas, len(landmarks)), ways @ areas
    size, lines = masses @ remoteness, cdist(web.points[landmarks], web.points).astype(np.float32)
    geodesic, straight = (log_radii(rows, areas, size) for rows in (ways, lines))
    return np.concatenate(
        [
            _quantiles(geodesic, masses),
            _by_remoteness(geodesic, masses, remoteness),
            _quantiles(straight, masses),
            [np.log(size * web.scale)],
        ]
    )


def log_radii(distances: np.ndarray, areas: np.ndarray, size: float) -> np.ndarray:
    """(S, levels) the logarithms of the quantiles of each row of distances, in units of `size`."""
    return np.log(_radii(distances, areas) / size + 0.02)


def _quantiles(columns: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Each column's mean in twelve equal slices. Distances between these are Wasserstein-2's."""
    edges, slices = np.linspace(0, 1, _GROUPS + 1), []
    for values in columns.T:
        order = values.argsort()
        shares, sums = (np.append(0, np.cumsum(v[order])) for v in (masses, masses * values))
        slices.append(_GROUPS * np.diff(np.interp(edges, shares, sums)))
    return np.concatenate(slices)


def _by_remoteness(columns: np.ndarray, masses: np.ndarray, remoteness: np.ndarray) -> np.ndarray:
    """Each column's mean in twelve bands, from the shape's middle out to its tips."""
    order, ranks = remoteness.argsort(), np.empty(len(masses))
    ranks[order] = np.cumsum(masses[order]) - masses[order] / 2
    middles = (np.arange(_GROUPS)[:, None] + 0.5) / _GROUPS
    weights = masses * np.exp(-((14 * (ranks - middles)) ** 2) / 2)
    return (weights @ columns / weights.sum(axis=1, keepdims=True)).ravel()


@compiled()
def _radii(distances: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(S, levels) how far each landmark must reach to take in each share of the areas."""
    radii, farthest = np.empty((len(distances), len(LEVELS))), distances.max() * 1.0001
    edges = np.linspace(0, farthest, _BINS + 1)
    for row in range(len(distances)):
        counts = np.zeros(_BINS + 1)
        for point in range(len(areas)):
            counts[1 + int(distances[row, point] * (_BINS / farthest))] += areas[point]
        radii[row] = np.interp(LEVELS, np.cumsum(counts), edges)
    return radii
