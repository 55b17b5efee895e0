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
# A cord is so many neighbours in a line, with gaps up to this many times those of a cluster.
_CORD_POINTS = (4, 6, 9)
_CORD_GAP = 5.0
_CORD_WIDTH = 0.06  # the points' largest distance from that line, over their extent along it
_CORD_UNEVENNESS = 0.8  # their largest gap, over that extent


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

    A test on each point's own spacing would also delete twigs and the far side of a scan. Tiny
    clusters stay if they are strung along a cord that leads to the object.
    """
    index = KDTree(points)
    spacing = np.median(index.query(points[:1000], 4)[0][:, -1])
    reach = max(_OUTLIER_SPACINGS * spacing, _OUTLIER_SIZE * size)
    clusters = euclidean_clusters(points, reach)
    members = np.bincount(clusters)
    is_kept = members[clusters] >= min(max(3, _OUTLIER_SHARE * len(points)), members.max())
    near = index.query(points[~is_kept], min(max(_CORD_POINTS), len(points)))[1]
    lines = [near[_are_in_line(points[near[:, :count]]), :count] for count in _CORD_POINTS]
    on_cord = np.isin(clusters, clusters[np.concatenate(lines, axis=None)])
    if on_cord.any():
        rows = np.flatnonzero(is_kept | on_cord)
        joined = euclidean_clusters(points[rows], _CORD_GAP * reach)
        is_kept[rows] = np.isin(joined, joined[is_kept[rows]])
    return is_kept


def _are_in_line(groups: np.ndarray) -> np.ndarray:
    """(G,) whether the points of each group (G, K, 3) are spread along one straight line."""
    offsets = groups - groups.mean(axis=1, keepdims=True)
    local = offsets @ np.linalg.eigh(offsets.mT @ offsets).eigenvectors
    gaps = np.diff(np.sort(local[..., 2]))
    width, extent = np.linalg.norm(local[..., :2], axis=2).max(axis=1), gaps.sum(axis=1)
    return (width < _CORD_WIDTH * extent) & (gaps.max(axis=1) < _CORD_UNEVENNESS * extent)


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
