"""Choosing points from clouds, and placing points on meshes. Nothing reads the global seed."""

from typing import Literal

import numpy as np
import torch
from numba import njit
from torch import Tensor

from skelight.errors import SkelightError
from skelight.geometry.neighbours import gather, knn
from skelight.geometry.routes import Route, as_array, cloud_index, fastest_route, for_each_cloud
from skelight.geometry.scan import GREATEST, first_extreme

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


def sample_surface(vertices: np.ndarray, faces: np.ndarray, count: int) -> np.ndarray:
    """`count` points spread over triangles by area, the same ones on every call."""
    chosen, shares = places_on_surface(vertices, faces, count, np.random.default_rng(0))
    origins, first, second = (vertices[corner] for corner in faces[chosen].T)
    return origins + shares[:, 1:2] * (first - origins) + shares[:, 2:] * (second - origins)


def places_on_surface(
    vertices: np.ndarray, faces: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Random places by area: each one's face (N,), and its weights on the corners (N, 3)."""
    areas = _running_areas(vertices.astype(float), faces)
    if areas[-1] == 0:
        raise SkelightError("the mesh's faces have no area")
    pick, u, v = rng.random((3, count))
    folded = u + v > 1
    u, v = np.where(folded, 1 - u, u), np.where(folded, 1 - v, v)
    return np.searchsorted(areas, pick * areas[-1]), np.column_stack([1 - u - v, u, v])


@njit(cache=True, nogil=True)
def _running_areas(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    totals, total = np.empty(len(faces)), 0.0
    for face in range(len(faces)):
        a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
        squared = 0.0
        for i, j in ((1, 2), (2, 0), (0, 1)):
            squared += ((b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i])) ** 2
        totals[face] = total = total + np.sqrt(squared)
    return totals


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
        for_each_cloud(lambda cloud: _scan_farthest(xyz[cloud], out[cloud]), clouds)
        return chosen
    gaps = points.new_full((clouds, size), torch.inf)
    for step in range(1, count):
        last = chosen[:, step - 1 : step]
        gaps = gaps.minimum((points - gather(points, last)).square().sum(-1)).scatter(1, last, -1)
        chosen[:, step] = gaps.argmax(dim=1)
    return chosen


@njit(cache=True, nogil=True)
def _scan_farthest(xyz: np.ndarray, chosen: np.ndarray) -> None:
    x, y, z = xyz[0], xyz[1], xyz[2]
    gaps = np.full(len(x), np.float32(np.inf))
    for step in range(1, len(chosen)):
        last = chosen[step - 1]
        lx, ly, lz = x[last], y[last], z[last]
        gaps[last] = -1
        for j in range(len(x)):
            dx, dy, dz = x[j] - lx, y[j] - ly, z[j] - lz
            gap, held = dx * dx + dy * dy + dz * dz, gaps[j]
            gaps[j] = gap if gap < held else held
        chosen[step] = first_extreme(gaps, GREATEST)
