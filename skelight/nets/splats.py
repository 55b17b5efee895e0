"""Trilinear splatting of points onto small occupancy grids. No gradient flows to the points."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skelight.geometry.routes import Route, as_array, fastest_route, for_each_cloud
from skelight.nets.blocks import full_precision
from skelight.runtime.jit import compiled

_MOST_PAIRS = 1 << 27  # of a grid and a point in one chunk; the host waits once for each chunk
_RIM = 1e-3  # in cells, by which a point must be inside a grid


def patch_grids(points: Tensor, centres: Tensor, side: int, cell: float, density: int) -> Tensor:
    """A network's input: upright grids around `centres`, as if there were `density` points."""
    axes = torch.eye(3, device=points.device).expand(*centres.shape, 3) / cell
    return (splat(points, centres, axes, side) * (density / points.shape[1]) + 0.25).sqrt() * 2 - 1


@torch.no_grad()
def splat(
    points: Tensor,
    origins: Tensor,
    axes: Tensor,
    side: int,
    weights: Tensor | None = None,
    route: Route | None = None,
) -> Tensor:
    """(B, Q, side ** 3) how much of `points` (B, N, 3) each node gets, by trilinear shares.

    Each grid is centred on one of `origins` (B, Q, 3). Offsets times its `axes` (B, Q, 3, 3) are
    in cells. `weights` (B, Q, N) say how much each point counts there.
    """
    if (route or fastest_route(points)) != "compiled":
        clouds = max(_MOST_PAIRS // (origins.shape[1] * points.shape[1]), 1)
        chunks = [slice(start, start + clouds) for start in range(0, len(points), clouds)]
        own = [None if weights is None else weights[rows] for rows in chunks]
        with full_precision(points):
            return torch.cat(
                [
                    _splat_sparsely(points[rows], origins[rows], axes[rows], side, shares)
                    for rows, shares in zip(chunks, own, strict=True)
                ]
            )
    grids = np.zeros((*origins.shape[:2], side + 2, side + 2, side + 2), np.float32)
    xyz, centres, frames = as_array(points.mT), as_array(origins), as_array(axes)
    shares = [None] * len(points) if weights is None else as_array(weights)
    for_each_cloud(lambda b: _splat(xyz[b], centres[b], frames[b], shares[b], grids[b]), len(xyz))
    return torch.from_numpy(grids[..., 1:-1, 1:-1, 1:-1]).flatten(2)


def _splat_sparsely(
    points: Tensor, origins: Tensor, axes: Tensor, side: int, weights: Tensor | None
) -> Tensor:
    """Find the few points inside each grid, and scatter each to its cell's eight corners.

    The grids have a rim of one node, so that no corner needs a test.
    """
    wide, middle = side + 2, (side + 1) / 2
    affine = torch.cat([axes, -origins[..., None, :] @ axes], dim=2).permute(0, 3, 1, 2)
    local = affine.flatten(1, 2) @ functional.pad(points, (0, 1), value=1.0).mT
    local = local.view(len(points), 3, -1)  # every point in the cells of every grid
    is_inside = torch.linalg.vector_norm(local, torch.inf, dim=1) < middle - _RIM
    cloud, pair = is_inside.nonzero().unbind(dim=1)
    local = local.transpose(0, 1)[:, cloud, pair] + middle
    i, j, k = local.int()
    upper = local.frac()
    x, y, z = torch.stack([1 - upper, upper], dim=1)
    x = x if weights is None else x * weights.flatten(1)[cloud, pair]
    grid = (cloud * origins.shape[1] + pair // points.shape[1]).int()
    step = torch.arange(2, dtype=torch.int32, device=points.device)[:, None]
    corners = (step[:, None, None] * wide + step[:, None]) * wide + step
    nodes = ((grid * wide + i) * wide + j) * wide + k + corners
    grids = points.new_zeros(*origins.shape[:2], wide, wide, wide)
    grids.view(-1).index_add_(0, nodes.flatten(), (x[:, None, None] * y[:, None] * z).flatten())
    return grids[..., 1:-1, 1:-1, 1:-1].flatten(2)


@compiled(fastmath=True)
def _splat(
    xyz: np.ndarray,
    origins: np.ndarray,
    axes: np.ndarray,
    weights: np.ndarray | None,
    grids: np.ndarray,
) -> None:
    """The grids have a rim of one node, so that no share needs a test."""
    x, y, z = xyz[0], xyz[1], xyz[2]
    one, middle = np.float32(1), np.float32((grids.shape[1] - 1) / 2)
    limit = middle - np.float32(_RIM)
    us, vs, ws = np.empty_like(x), np.empty_like(x), np.empty_like(x)
    inside, rows = np.empty(len(x), np.uint8), np.empty(len(x) + 1, np.uint32)
    for query in range(len(origins)):
        (ox, oy, oz), grid = origins[query], grids[query]
        (a, b, c), (d, e, f), (g, h, m) = axes[query, 0], axes[query, 1], axes[query, 2]
        for n in range(len(x)):
            dx, dy, dz = x[n] - ox, y[n] - oy, z[n] - oz
            u, v, w = dx * a + dy * d + dz * g, dx * b + dy * e + dz * h, dx * c + dy * f + dz * m
            us[n], vs[n], ws[n] = u + middle, v + middle, w + middle
            inside[n] = (abs(u) < limit) & (abs(v) < limit) & (abs(w) < limit)
        count = np.uint64(0)
        for n in range(len(x)):
            rows[count] = n
            count += np.uint64(inside[n])
        for n in rows[:count]:
            i, j, k = np.uint32(us[n]), np.uint32(vs[n]), np.uint32(ws[n])
            u, v, w = us[n] - np.float32(i), vs[n] - np.float32(j), ws[n] - np.float32(k)
            whole = one if weights is None else weights[query, n]
            for di, across in ((np.uint32(0), one - u), (np.uint32(1), u)):
                for dj, along in ((np.uint32(0), one - v), (np.uint32(1), v)):
                    share = whole * across * along
                    grid[i + di, j + dj, k] += share * (one - w)
                    grid[i + di, j + dj, k + np.uint32(1)] += share * w
