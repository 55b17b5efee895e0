"""Nearest and farthest points of one cloud, in compiled scans. It needs no torch."""

import numpy as np
from scipy.spatial import KDTree

from skelight.geometry.extrema import LEAST, first_extreme
from skelight.geometry.farthest import scan_farthest
from skelight.runtime.jit import compiled

_TREE_FROM = 12_000  # points from which a k-d tree beats a vectorised scan
_FAR = np.float32(3e38)


def knn_arrays(
    points: np.ndarray, k: int, queries: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Distances and indices, each (Q, k), of each query's nearest `points` (N, 3)."""
    queries = points if queries is None else queries
    centre, index = points.mean(axis=0), np.zeros((len(queries), min(k, len(points))), np.int64)
    search(
        (points - centre).astype(np.float32),
        np.ascontiguousarray(queries - centre, np.float32),
        index,
    )
    offsets = points[index] - queries[:, None]
    return np.sqrt(np.einsum("qkc,qkc->qk", offsets, offsets)), index


def local_spacing(points: np.ndarray) -> np.ndarray:
    """(N,) the side of the square of surface that each point has to itself."""
    distances, _ = knn_arrays(points, 13)
    return distances[:, -1] * np.sqrt(np.pi / (distances.shape[1] - 1))


def farthest_rows(points: np.ndarray, count: int) -> np.ndarray:
    """Farthest-point sampling of `points` (N, 3): at most `count` rows, starting with row 0."""
    chosen = np.zeros(min(count, len(points)), np.int64)
    scan_farthest(np.ascontiguousarray((points - points.mean(axis=0)).T, np.float32), chosen)
    return chosen


def search(points: np.ndarray, queries: np.ndarray, found: np.ndarray) -> None:
    """Fill `found` (Q, k) with the nearest of `points` (N, 3), which are centred and float32."""
    if len(points) < _TREE_FROM:
        _scan_space(np.ascontiguousarray(points.T), queries, found)
    else:
        found[:] = KDTree(points).query(queries, found.shape[1])[1].reshape(found.shape)


@compiled()
def _scan_space(xyz: np.ndarray, queries: np.ndarray, found: np.ndarray) -> None:
    x, y, z = xyz[0], xyz[1], xyz[2]
    scores, minima, best = _buffers(len(x), found.shape[1])
    for query in range(len(queries)):
        qx, qy, qz = queries[query, 0], queries[query, 1], queries[query, 2]
        for j in range(len(x)):
            dx, dy, dz = x[j] - qx, y[j] - qy, z[j] - qz
            scores[j] = dx * dx + dy * dy + dz * dz
        if found.shape[1] == 1:
            found[query, 0] = first_extreme(scores, LEAST)
        else:
            _smallest(scores, minima, best, found[query])


@compiled()
def scan_products(products: np.ndarray, squares: np.ndarray, found: np.ndarray) -> None:
    """Fill `found` (Q, k) with each query's nearest points, in any number of dimensions.

    `products` (Q, N) are the dot products of queries and points; `squares` (N,) the points' own.
    """
    scores, minima, best = _buffers(len(squares), found.shape[1])
    for query in range(len(products)):
        row = products[query]
        for j in range(len(squares)):
            scores[j] = squares[j] - row[j] - row[j]
        _smallest(scores, minima, best, found[query])


@compiled()
def _buffers(count: int, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    lanes = 64 * (1 + k // 40)
    padded = (count + lanes - 1) // lanes * lanes
    return np.full(padded, _FAR), np.empty(lanes, np.float32), np.empty(k, np.float32)


@compiled()
def _smallest(scores: np.ndarray, minima: np.ndarray, best: np.ndarray, found: np.ndarray) -> None:
    """Select the k smallest scores.

    The scores are dealt into lanes. The k-th smallest of the lanes' minima bounds the k-th
    smallest score, so vector instructions rule out nearly all before any is sorted.
    """
    lanes, k = len(minima), len(found)
    minima[:] = _FAR
    for start in range(0, len(scores), lanes):
        block = scores[start : start + lanes]
        for lane in range(lanes):
            minima[lane] = block[lane] if block[lane] < minima[lane] else minima[lane]
    bound = -_FAR
    for lane in range(lanes):
        value, below = minima[lane], np.int32(0)
        for other in range(lanes):
            below = np.int32(below + np.int32(minima[other] < value))
        bound = value if (below < k) & (value > bound) else bound
    best[:] = _FAR
    filled = 0
    for lane in range(lanes):
        if minima[lane] > bound:
            continue
        for j in range(lane, len(scores), lanes):
            score = scores[j]
            if score <= bound and score < best[k - 1]:
                slot = min(filled, k - 1)
                while slot > 0 and best[slot - 1] > score:
                    best[slot], found[slot] = best[slot - 1], found[slot - 1]
                    slot -= 1
                best[slot], found[slot] = score, j
                filled += 1
