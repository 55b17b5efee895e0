"""Nearest neighbours in batches of clouds, in 3D or in feature space."""

import numpy as np
import torch
from torch import Tensor

from skelight.geometry.nearby import scan_products, search
from skelight.geometry.routes import Route, as_array, cloud_index, fastest_route, for_each_cloud

_CACHED_SCORES = 1 << 19  # a block of the distance matrix that stays in the CPU's cache
_DEVICE_SCORES = 1 << 26
_GROUP = 8  # columns that share a minimum in `_smallest`
_TORCH_CLUSTER_MAX_K = 100  # a limit of its CUDA kernel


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
            return _knn_torch_cluster(points, queries, k)
        if route != "compiled":
            return _knn_dense(points, queries, k)
        if points.shape[2] == 3:
            return _knn_3d(as_array(points), as_array(queries), k)
        return _knn_features(points, queries, k)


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


def _knn_dense(points: Tensor, queries: Tensor, k: int) -> Tensor:
    squares = points.square().sum(-1)[:, None]
    rows = max(1, _DEVICE_SCORES // squares.numel())
    blocks = [
        _smallest(torch.baddbmm(squares, block, points.mT, alpha=-2), k)
        for block in queries.split(rows, dim=1)
    ]
    return torch.cat(blocks, dim=1)


def _smallest(scores: Tensor, k: int) -> Tensor:
    """The columns (B, Q, k) of the `k` smallest `scores` (B, Q, N) in each row, smallest first.

    They all lie in the `k` groups of columns with the smallest minima. A minimum reads each score
    once where `topk` reads it many times, so only those groups go to `topk`.
    """
    if k == 1:
        return scores.argmin(dim=2, keepdim=True)
    groups, left_over = divmod(scores.shape[2], _GROUP)
    if left_over or groups < 2 * k:
        return scores.topk(k, largest=False).indices
    minima = scores.unflatten(2, (_GROUP, groups)).amin(dim=2)
    best = minima.topk(k, largest=False, sorted=False).indices
    starts = torch.arange(0, scores.shape[2], groups, device=scores.device)
    columns = (best[..., None, :] + starts[:, None]).flatten(2)
    return columns.gather(2, scores.gather(2, columns).topk(k, largest=False).indices)


def _knn_torch_cluster(points: Tensor, queries: Tensor, k: int) -> Tensor:
    import torch_cluster

    _, found = torch_cluster.knn(
        points.flatten(0, 1), queries.flatten(0, 1), k, cloud_index(points), cloud_index(queries)
    )
    return found.view(*queries.shape[:2], k) % points.shape[1]


def _knn_3d(points: np.ndarray, queries: np.ndarray, k: int) -> Tensor:
    found = np.zeros((*queries.shape[:2], k), np.int64)
    for_each_cloud(lambda cloud: search(points[cloud], queries[cloud], found[cloud]), len(points))
    return torch.from_numpy(found)


def _knn_features(points: Tensor, queries: Tensor, k: int) -> Tensor:
    found = np.zeros((*queries.shape[:2], k), np.int64)
    squares = as_array(points.square().sum(-1))
    rows = max(1, _CACHED_SCORES // points.shape[1])
    for cloud in range(len(points)):
        for start in range(0, queries.shape[1], rows):
            products = queries[cloud, start : start + rows] @ points[cloud].T
            scan_products(products.numpy(), squares[cloud], found[cloud, start : start + rows])
    return torch.from_numpy(found)
