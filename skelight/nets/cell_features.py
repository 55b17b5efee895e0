"""The cell network's input features. Lengths are in units of the receiving cell's side.

Each has a compiled kernel for the CPU and the same formulas in torch for other devices.
"""

import numpy as np
import torch
from torch import Tensor

from skelight.geometry.octree import add_outer
from skelight.geometry.routes import Route, as_array, fastest_route
from skelight.runtime.jit import compiled

EDGE_CHANNELS = 5
DESCRIPTOR_CHANNELS = 33


def edge_features(
    receivers: Tensor, sources: Tensor, senders: Tensor, route: Route | None = None
) -> Tensor:
    """(N, K, EDGE_CHANNELS) each sender's damped offset, its distance and its log size ratio.

    `receivers` (N, 4) and `sources` (M, 4) are positions and sizes. `senders` (N, K) index sources.
    """
    if (route or fastest_route(receivers)) == "compiled":
        own, others = as_array(receivers), as_array(sources)
        logs = np.log2(own[:, 3]), np.log2(others[:, 3])
        return torch.from_numpy(_edges(own, others, *logs, senders.numpy()))
    sent, sizes = sources[senders], receivers[:, None, 3:]
    offsets = (sent[..., :3] - receivers[:, None, :3]) / sizes
    squared = offsets.square().sum(dim=2, keepdim=True)
    damping, ratios = (1 + squared / 16).rsqrt(), (sent[..., 3:] / sizes).log2().clamp(-3, 3)
    return torch.cat([offsets * damping, squared.sqrt() * damping - 1, ratios], dim=2)


def describe_cells(
    cubes: Tensor,
    log_counts: Tensor,
    covariances: Tensor,
    senders: Tensor,
    route: Route | None = None,
) -> tuple[Tensor, Tensor]:
    """The density and the covariance of each cell, and of its weighted neighbourhood.

    Args:
        cubes: (N, 4) means and sides.
        log_counts: (N,) of each cell's points.
        covariances: (N, 6) xx, xy, xz, yy, yz and zz.
        senders: (N, K) neighbours. One that repeats the one before it is padding.
        route: forces an implementation.

    Returns:
        The descriptors (N, DESCRIPTOR_CHANNELS), and the offsets (N, 3) to the neighbourhood means.
    """
    if (route or fastest_route(cubes)) == "compiled":
        arrays = as_array(cubes), as_array(log_counts), as_array(covariances)
        described, pulls = _describe(*arrays, senders.numpy())
        return torch.from_numpy(described), torch.from_numpy(pulls)
    sides, logs, own = cubes[:, 3:], log_counts[senders], log_counts[:, None]
    offsets = (cubes[senders, :3] - cubes[:, None, :3]) / sides[:, None]
    weights = (1 + logs) / (1 + offsets.square().sum(dim=2) / 6) ** 2
    weights[:, 1:] *= senders[:, 1:] != senders[:, :-1]
    total = weights.sum(dim=1, keepdim=True)
    shares = (weights / total)[..., None]
    crowd, pull = (shares[..., 0] * logs).sum(dim=1, keepdim=True), (shares * offsets).sum(dim=1)
    d = offsets - pull[:, None]
    outer = torch.cat([d[..., :1] * d, d[..., 1:2] * d[..., 1:], d[..., 2:] ** 2], dim=2)
    spread = (shares * (outer + covariances[senders] / sides[:, None] ** 2)).sum(dim=1)
    shapes = _covariance_tensor(torch.stack([covariances / sides**2, spread], dim=1)).flatten(1)
    densities = [own / 2 - 1, own - crowd, (total / (1 + crowd)).log() - 1.5]
    reach = 3 * pull.norm(dim=1, keepdim=True) - 1
    return torch.cat([3 * pull, reach, *densities, shapes], dim=1), pull * sides


def _covariance_tensor(covariances: Tensor) -> Tensor:
    """(..., 13) as `_covariance_features`, of covariances (..., 6) in units of the side."""
    trace = covariances[..., 0] + covariances[..., 3] + covariances[..., 5] + 1e-3
    xx, xy, xz, yy, yz, zz = (covariances / trace[..., None]).unbind(dim=-1)
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    area = (a + d + f).clamp_min(0) + 1e-3
    axis = [2 * (xx - yy), xx + yy - 2 * zz, 4 * xy, 4 * xz, 4 * yz]
    normal = (
        torch.stack([2 * (a - d), a + d - 2 * f, 4 * b, 4 * c, 4 * e], dim=-1) / area[..., None]
    )
    volume = (xx * a + xy * b + xz * c).clamp_min(0)
    extents = [trace.log() / 2 + 1, 6 * area.sqrt() - 2, 8 * (volume / area).sqrt() - 1]
    return torch.cat([torch.stack(axis, dim=-1), normal, torch.stack(extents, dim=-1)], dim=-1)


@compiled(fastmath=True)
def _edges(
    receivers: np.ndarray,
    sources: np.ndarray,
    own_logs: np.ndarray,
    logs: np.ndarray,
    senders: np.ndarray,
) -> np.ndarray:
    edges = np.empty((*senders.shape, EDGE_CHANNELS), np.float32)
    for row in range(len(senders)):
        per_size = 1 / receivers[row, 3]
        for slot in range(senders.shape[1]):
            other = senders[row, slot]
            x = (sources[other, 0] - receivers[row, 0]) * per_size
            y = (sources[other, 1] - receivers[row, 1]) * per_size
            z = (sources[other, 2] - receivers[row, 2]) * per_size
            squared = x * x + y * y + z * z
            damping = 1 / np.sqrt(1 + squared / 16)  # a stray's neighbours are at any distance
            edges[row, slot, 0], edges[row, slot, 1] = x * damping, y * damping
            edges[row, slot, 2], edges[row, slot, 3] = z * damping, np.sqrt(squared) * damping - 1
            edges[row, slot, 4] = min(max(logs[other] - own_logs[row], -3.0), 3.0)
    return edges


@compiled(fastmath=True)
def _describe(
    cubes: np.ndarray, log_counts: np.ndarray, covariances: np.ndarray, senders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    described = np.empty((len(cubes), DESCRIPTOR_CHANNELS), np.float32)
    pulls = np.empty((len(cubes), 3), np.float32)
    mean, spread, weights = np.empty(3), np.empty(6), np.empty(senders.shape[1])
    for row in range(len(cubes)):
        size, out, crowd = cubes[row, 3], described[row], 0.0
        mean[:], spread[:] = 0.0, 0.0
        for slot, other in enumerate(senders[row]):
            squared = 0.0
            for axis in range(3):
                squared += ((cubes[other, axis] - cubes[row, axis]) / size) ** 2
            weights[slot] = (1 + log_counts[other]) / (1 + squared / 6) ** 2
            if slot and other == senders[row, slot - 1]:
                weights[slot] = 0
        total = weights.sum()
        for slot, other in enumerate(senders[row]):
            crowd += weights[slot] / total * log_counts[other]
            for axis in range(3):
                mean[axis] += weights[slot] / total * cubes[other, axis]
        for slot, other in enumerate(senders[row]):
            add_outer(spread, cubes[other], mean, weights[slot] / total)
            for entry in range(6):
                spread[entry] += weights[slot] / total * covariances[other, entry]
        reach = 0.0
        for axis in range(3):
            pulls[row, axis] = mean[axis] - cubes[row, axis]
            out[axis] = 3 * pulls[row, axis] / size
            reach += out[axis] ** 2
        out[3], out[4] = np.sqrt(reach) - 1, log_counts[row] / 2 - 1
        out[5], out[6] = log_counts[row] - crowd, np.log(total / (1 + crowd)) - 1.5
        _covariance_features(covariances[row], size * size, out[7:20])
        _covariance_features(spread, size * size, out[20:])
    return described, pulls


@compiled(fastmath=True, inline="always")
def _covariance_features(covariance: np.ndarray, unit: float, out: np.ndarray) -> None:
    """13 numbers: the long axis and the normal as traceless matrices, and three extents."""
    trace = covariance[0] + covariance[3] + covariance[5] + 1e-3 * unit
    xx, xy, xz = covariance[0] / trace, covariance[1] / trace, covariance[2] / trace
    yy, yz, zz = covariance[3] / trace, covariance[4] / trace, covariance[5] / trace
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    area = max(a + d + f, 0.0) + 1e-3
    out[0], out[1], out[2], out[3], out[4] = 2 * (xx - yy), xx + yy - 2 * zz, 4 * xy, 4 * xz, 4 * yz
    out[5], out[6] = 2 * (a - d) / area, (a + d - 2 * f) / area
    out[7], out[8], out[9] = 4 * b / area, 4 * c / area, 4 * e / area
    out[10], out[11] = np.log(trace / unit) / 2 + 1, 6 * np.sqrt(area) - 2
    out[12] = 8 * np.sqrt(max(xx * a + xy * b + xz * c, 0.0) / area) - 1
