"""Choosing points from clouds. Nothing reads the global seed."""

from typing import Literal

import torch
from torch import Tensor

from skelight.errors import SkelightError
from skelight.geometry.farthest import scan_farthest
from skelight.geometry.neighbours import gather, knn
from skelight.geometry.routes import Route, as_array, cloud_index, fastest_route, for_each_cloud

Sampler = Literal["random", "farthest", "cluster_knn"]


@torch.no_grad()
def sample(
    points: Tensor, count: int, method: Sampler, seed: int = 0, route: Route | None = None
) -> Tensor:
    """Indices (B, count) of distinct points in each cloud of `points` (B, N, 3).

    `count` is cut to N. `farthest` starts from the first point. `cluster_knn` forms `count`
    k-means clusters and takes the member nearest to each centre. Only `random` reads `seed`.
    """
    count = min(count, points.shape[1])
    if method == "random":
        order = torch.randperm(points.shape[1], generator=torch.Generator().manual_seed(seed))
        return order[:count].to(points.device).expand(len(points), -1)
    points = (points - points.mean(dim=1, keepdim=True)).float()
    if method == "farthest":
        return _farthest(points, count, route or fastest_route(points))
    if method == "cluster_knn":
        return _cluster_members(points, count, route)
    raise SkelightError(f"unknown sampler {method!r}: use random, farthest or cluster_knn")


@torch.no_grad()
def kmeans(
    points: Tensor, count: int, steps: int = 20, route: Route | None = None
) -> tuple[Tensor, Tensor]:
    """Lloyd's algorithm from farthest-point seeds: centres (B, M, 3) and each point's cell."""
    centres = gather(points, sample(points, count, "farthest", route=route))
    cells = knn(centres, 1, points, route)[..., 0]
    for _ in range(steps):
        centres = cell_means(points, cells, centres)
        cells = knn(centres, 1, points, route)[..., 0]
    return centres, cells


def cell_means(values: Tensor, cells: Tensor, empty: Tensor) -> Tensor:
    """Means of `values` (B, N, C) by `cells` (B, N); an empty cell keeps its row of `empty`."""
    index = cells[..., None].expand_as(values)
    return empty.scatter_reduce(1, index, values, "mean", include_self=False)


def _cluster_members(points: Tensor, count: int, route: Route | None) -> Tensor:
    centres, _ = kmeans(points, count, steps=10, route=route)
    chosen = knn(points, 1, centres, route)[..., 0]
    for cloud, row in enumerate(chosen):
        # Rarely two centres share their nearest point; the later takes its nearest free one.
        repeated = (row[:, None] == row).tril(-1).any(dim=1)
        for slot in repeated.nonzero()[:, 0].tolist():
            distances = (points[cloud] - centres[cloud, slot]).norm(dim=1)
            row[slot] = distances.index_fill(0, row, torch.inf).argmin()
    return chosen


def _farthest(points: Tensor, count: int, route: Route) -> Tensor:
    clouds, size, _ = points.shape
    if route == "torch_cluster":
        import torch_cluster

        ratio = (count - 0.5) / size  # it rounds up
        found = torch_cluster.fps(points.flatten(0, 1), cloud_index(points), ratio, False)
        return found.view(clouds, count) % size
    chosen = torch.zeros(clouds, count, dtype=torch.int64, device=points.device)
    if route == "compiled":
        xyz, out = as_array(points.mT), chosen.numpy()
        for_each_cloud(lambda cloud: scan_farthest(xyz[cloud], out[cloud]), clouds)
        return chosen
    squared_distances = points.new_full((clouds, size), torch.inf)
    for step in range(1, count):
        last = chosen[:, step - 1 : step]
        squared_distances = squared_distances.minimum(
            (points - gather(points, last)).square().sum(-1)
        ).scatter(1, last, -1)
        chosen[:, step] = squared_distances.argmax(dim=1)
    return chosen
