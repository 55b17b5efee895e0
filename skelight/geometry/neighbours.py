"""Nearest neighbours in batches of clouds, in 3D or in feature space."""

import numpy as np
import torch
from numba import njit
from scipy.spatial import KDTree
from torch import Tensor

from skelight.geometry.routes import Route, as_array, cloud_index, fastest_route, for_each_cloud
from skelight.geometry.scan import LEAST, first_extreme

_TREE_FROM = 12_000  # points from which a k-d tree beats a vectorised scan
_CACHED_SCORES = 1 << 19  # a block of the distance matrix that stays in the CPU's cache
_DEVICE_SCORES = 1 << 26
_TORCH_CLUSTER_MAX_K = 100  # a limit of its CUDA kernel
_FAR = np.float32(3e38)


@torch.no_grad()
def knn(
    points: Tensor, k: int, queries: Tensor | None = None, route: Route | None = None
) -> Tensor:
    """Indices of each query's `k` nearest points, nearest first.

    Args:
        points: (B, N, C).
        k: cut to N.
        queries: (B, Q, C); the points themselves by default, each its own first neighbour.
        route: forces an implementation.

    Returns:
        (B, Q, k) int64.
    """
    k = min(k, points.shape[1])
    route = route or fastest_route(points)
    with torch.autocast(points.device.type, enabled=False):
        # Products lose the small differences between points that are far from the origin.
        centre = points.mean(dim=1, keepdim=True)
        points = (points - centre).float()
        queries = points if queries is None else (queries - centre).float()
        if route == "torch_cluster" and k <= _TORCH_CLUSTER_MAX_K:
            return _by_torch_cluster(points, queries, k)
        if route != "compiled":
            return _by_torch(points, queries, k)
        if points.shape[2] == 3:
            return _in_space(as_array(points), as_array(queries), k)
        return _in_features(points, queries, k)


def gather(values: Tensor, index: Tensor) -> Tensor:
    """Rows of `values` (B, N, C) at `index` (B, ...), as (B, ..., C)."""
    rows = values.flatten(0, 1).index_select(0, flat_index(index, values.shape[1]).flatten())
    return rows.view(*index.shape, values.shape[2])


def flat_index(index: Tensor, count: int) -> Tensor:
    """Turn indices (B, ...) into clouds of `count` points into indices into all B * count."""
    starts = torch.arange(len(index), device=index.device) * count
    return index + starts.view(-1, *[1] * (index.ndim - 1))


def nearest(points: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
    """Each query's differentiable distance (B, Q) to its nearest point, and that point's index."""
    index = knn(points, 1, queries)[..., 0]
    return (queries - gather(points, index)).norm(dim=-1), index


def knn_arrays(
    points: np.ndarray, k: int, queries: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`knn` for one cloud in NumPy: distances and indices, each (Q, k)."""
    queries = points if queries is None else queries
    index = knn(torch.from_numpy(points)[None], k, torch.from_numpy(queries)[None])[0].numpy()
    offsets = points[index] - queries[:, None]
    return np.sqrt(np.einsum("qkc,qkc->qk", offsets, offsets)), index


def local_spacing(points: np.ndarray) -> np.ndarray:
    """(N,) the side of the square of surface that each point has to itself."""
    distances, _ = knn_arrays(points, 13)
    return distances[:, -1] * np.sqrt(np.pi / (distances.shape[1] - 1))


def _by_torch(points: Tensor, queries: Tensor, k: int) -> Tensor:
    squares = points.square().sum(-1)[:, None]
    rows = max(1, _DEVICE_SCORES // squares.numel())
    blocks = [
        torch.baddbmm(squares, block, points.mT, alpha=-2).topk(k, largest=False).indices
        for block in queries.split(rows, dim=1)
    ]
    return torch.cat(blocks, dim=1)


def _by_torch_cluster(points: Tensor, queries: Tensor, k: int) -> Tensor:
    import torch_cluster

    _, found = torch_cluster.knn(
        points.flatten(0, 1), queries.flatten(0, 1), k, cloud_index(points), cloud_index(queries)
    )
    return found.view(*queries.shape[:2], k) % points.shape[1]


def _in_space(points: np.ndarray, queries: np.ndarray, k: int) -> Tensor:
    found = np.zeros((*queries.shape[:2], k), np.int64)

    def search(cloud: int) -> None:
        if points.shape[1] < _TREE_FROM:
            _scan_space(np.ascontiguousarray(points[cloud].T), queries[cloud], found[cloud])
        else:
            found[cloud] = KDTree(points[cloud]).query(queries[cloud], k)[1].reshape(-1, k)

    for_each_cloud(search, len(points))
    return torch.from_numpy(found)


def _in_features(points: Tensor, queries: Tensor, k: int) -> Tensor:
    found = np.zeros((*queries.shape[:2], k), np.int64)
    squares = as_array(points.square().sum(-1))
    rows = max(1, _CACHED_SCORES // points.shape[1])
    for cloud in range(len(points)):
        for start in range(0, queries.shape[1], rows):
            products = queries[cloud, start : start + rows] @ points[cloud].T
            _scan_products(products.numpy(), squares[cloud], found[cloud, start : start + rows])
    return torch.from_numpy(found)


@njit(cache=True, nogil=True)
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


@njit(cache=True, nogil=True)
def _scan_products(products: np.ndarray, squares: np.ndarray, found: np.ndarray) -> None:
    scores, minima, best = _buffers(len(squares), found.shape[1])
    for query in range(len(products)):
        row = products[query]
        for j in range(len(squares)):
            scores[j] = squares[j] - row[j] - row[j]
        _smallest(scores, minima, best, found[query])


@njit(cache=True, nogil=True)
def _buffers(count: int, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    lanes = 64 * (1 + k // 40)
    padded = (count + lanes - 1) // lanes * lanes
    return np.full(padded, _FAR), np.empty(lanes, np.float32), np.empty(k, np.float32)


@njit(cache=True, nogil=True)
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
