"""Removing duplicates, outliers and floors (Graph-SENet, section 2.1)."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

# Off the half, because coordinates saved with few decimals would often sit exactly on it.
_ROUNDING_POINT = 0.4863
_LARGEST_CELL = 2.0**52
# An outlier cluster is this many point spacings and this share of the half-width from all else,
# and holds less than this share of the points.
_OUTLIER_SPACINGS = 4.0
_OUTLIER_SIZE = 0.08
_OUTLIER_SHARE = 0.004


def grid_cells(points: np.ndarray, step: float) -> np.ndarray:
    """(N, 3) the nearest multiples of `step`, as integers."""
    cells = np.floor(points / step + _ROUNDING_POINT)
    return np.clip(cells, -_LARGEST_CELL, _LARGEST_CELL, out=cells).astype(np.int64)


def cell_hashes(cells: np.ndarray) -> np.ndarray:
    """(N,) a well-mixed 64-bit hash of each cell. Sorting by it shuffles, whatever the order."""
    hashes = np.full(len(cells), 0x9E3779B97F4A7C15, np.uint64)
    for column in cells.view(np.uint64).T:
        hashes += column
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            hashes ^= hashes >> np.uint64(31)
            hashes *= np.uint64(factor)
    return hashes


def distinct_sample(hashes: np.ndarray, limit: int) -> np.ndarray:
    """Indices of one point per hash, for the `limit` smallest hashes, in their order."""
    looked_at = 2 * limit
    while True:
        last = min(looked_at, len(hashes)) - 1
        among = np.flatnonzero(hashes <= np.partition(hashes, last)[last])
        firsts = np.unique(hashes[among], return_index=True)[1]
        if len(firsts) >= limit or len(among) == len(hashes):
            return among[firsts[:limit]]
        looked_at = 4 * len(among)


def euclidean_clusters(points: np.ndarray, reach: float) -> np.ndarray:
    """(N,) a label per point, shared by points that hops of about `reach` connect.

    One point stands for each voxel a quarter of `reach` wide, which keeps the work linear.
    """
    hashes = cell_hashes(grid_cells(points, reach / 4))
    _, firsts, voxel = np.unique(hashes, return_index=True, return_inverse=True)
    pairs = KDTree(points[firsts]).query_pairs(reach, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(firsts),) * 2)
    return connected_components(graph, directed=False)[1][voxel]


def is_inlier(points: np.ndarray, size: float) -> np.ndarray:
    """(N,) false for tiny clusters far from all else, in an object of half-width about `size`.

    A test on each point's own spacing would also delete cords, twigs and the far side of a scan.
    """
    probes = points[:1000]
    spacing = np.median(KDTree(points).query(probes, 4)[0][:, -1])
    clusters = euclidean_clusters(points, max(_OUTLIER_SPACINGS * spacing, _OUTLIER_SIZE * size))
    members = np.bincount(clusters)
    return members[clusters] >= min(max(3, _OUTLIER_SHARE * len(points)), members.max())


def on_floor(points: np.ndarray, up: int, tolerance: float, least_width: float) -> np.ndarray:
    """(N,) true on and under the floor, which is a wide, nearly level plane with little below it.

    All false if there is no such plane. It is found by RANSAC, along the axis `up`.
    """
    rng = np.random.default_rng(0)
    if len(points) < 3:
        return np.zeros(len(points), bool)
    probes = rng.choice(points, 2000)
    low = probes[np.argsort(probes[:, up])[: len(probes) // 4]]
    a, b, c = rng.choice(low, (3, 200))
    normals = np.cross(b - a, c - a)
    level = np.abs(normals[:, up]) > 0.9 * np.linalg.norm(normals, axis=1)
    if not level.any():
        return np.zeros(len(points), bool)
    normals = normals[level] / normals[level, up, None]
    offsets = np.vecdot(a[level], normals)
    heights = probes @ normals.T - offsets
    best = ((np.abs(heights) < tolerance).sum(axis=0) - (heights < -tolerance).sum(axis=0)).argmax()
    flat = np.delete(probes[np.abs(heights[:, best]) < tolerance], up, axis=1)
    if np.ptp(np.quantile(flat, [0.05, 0.95], axis=0), axis=0).max() < least_width:
        return np.zeros(len(points), bool)
    return points @ normals[best] - offsets[best] < tolerance
