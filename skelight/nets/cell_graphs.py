"""Graphs over cells. Every length is in units of the receiving cell, so nothing has a scale."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from skelight.geometry.neighbours import knn
from skelight.geometry.octree import Cells, add_outer
from skelight.runtime.jit import compiled

NEIGHBOURS = 12
EDGE_CHANNELS = 5
DESCRIPTOR_CHANNELS = 33
_CHILDREN = 8


@dataclass
class Graph:
    """Each receiver's `senders` (N, K), and `edges` (N, K, EDGE_CHANNELS): where they lie."""

    senders: Tensor
    edges: Tensor

    @classmethod
    def between(
        cls, receivers: np.ndarray, sources: np.ndarray, senders: np.ndarray, device: torch.device
    ) -> Graph:
        """`receivers` and `sources` are rows of a position and a size."""
        edges = _edges(
            receivers, sources, np.log2(receivers[:, 3]), np.log2(sources[:, 3]), senders
        )
        return cls(torch.from_numpy(senders).to(device), torch.from_numpy(edges).to(device))


@dataclass
class Layer:
    """Cells of one level.

    Attributes:
        near: among themselves.
        descriptor: (N, DESCRIPTOR_CHANNELS) the shape of each cell and of its neighbourhood.
        pull: (N, 3) to the neighbourhood's mean.
        positions: (N, 3).
        down: from the cells of the finer layer.
        up: to the cells of the finer layer, from the one that holds each.
    """

    near: Graph
    descriptor: Tensor
    pull: Tensor
    positions: Tensor
    down: Graph | None = None
    up: Graph | None = None


def layer_of(
    placed: np.ndarray, counts: np.ndarray, covariances: np.ndarray, device: torch.device
) -> Layer:
    """`placed` (N, 4) are positions and sizes."""
    senders = knn(torch.from_numpy(placed[None, :, :3]), NEIGHBOURS)[0].numpy()
    descriptor, pull = _describe(placed, np.log(counts), covariances, senders)
    arrays = descriptor, pull, placed[:, :3].astype(np.float32)
    shapes, pulls, positions = (torch.from_numpy(values).to(device) for values in arrays)
    return Layer(Graph.between(placed, placed, senders, device), shapes, pulls, positions)


def layers_of(cells: Cells, count: int, device: torch.device) -> list[Layer]:
    """The cells' own layer, and then ever coarser ones."""
    placed = np.column_stack([cells.means, cells.sides])
    layers = [layer_of(placed, cells.counts, cells.covariances, device)]
    while len(layers) < count:
        (cells, parents), finer = cells.merged(), placed
        placed = np.column_stack([cells.means, cells.sides])
        layer = layer_of(placed, cells.counts, cells.covariances, device)
        layer.down = Graph.between(placed, finer, _children(parents, len(cells)), device)
        layer.up = Graph.between(finer, placed, parents.reshape(-1, 1), device)
        layers.append(layer)
    return layers


@compiled()
def _children(parents: np.ndarray, size: int) -> np.ndarray:
    """Rows are filled up with their last child."""
    children, filled = np.empty((size, _CHILDREN), np.int64), np.zeros(size, np.int64)
    for child, parent in enumerate(parents):
        children[parent, min(filled[parent], _CHILDREN - 1) :] = child
        filled[parent] += 1
    return children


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
    placed: np.ndarray, log_counts: np.ndarray, covariances: np.ndarray, senders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    described = np.empty((len(placed), DESCRIPTOR_CHANNELS), np.float32)
    pulls = np.empty((len(placed), 3), np.float32)
    mean, spread, weights = np.empty(3), np.empty(6), np.empty(senders.shape[1])
    for row in range(len(placed)):
        size, out, crowd = placed[row, 3], described[row], 0.0
        mean[:], spread[:] = 0.0, 0.0
        for slot, other in enumerate(senders[row]):
            squared = 0.0
            for axis in range(3):
                squared += ((placed[other, axis] - placed[row, axis]) / size) ** 2
            weights[slot] = (1 + log_counts[other]) / (1 + squared / 6) ** 2
        total = weights.sum()
        for slot, other in enumerate(senders[row]):
            crowd += weights[slot] / total * log_counts[other]
            for axis in range(3):
                mean[axis] += weights[slot] / total * placed[other, axis]
        for slot, other in enumerate(senders[row]):
            add_outer(spread, placed[other], mean, weights[slot] / total)
            for entry in range(6):
                spread[entry] += weights[slot] / total * covariances[other, entry]
        reach = 0.0
        for axis in range(3):
            pulls[row, axis] = mean[axis] - placed[row, axis]
            out[axis] = 3 * pulls[row, axis] / size
            reach += out[axis] ** 2
        out[3], out[4] = np.sqrt(reach) - 1, log_counts[row] / 2 - 1
        out[5], out[6] = log_counts[row] - crowd, np.log(total / (1 + crowd)) - 1.5
        _shape(covariances[row], size * size, out[7:20])
        _shape(spread, size * size, out[20:])
    return described, pulls


@compiled(fastmath=True, inline="always")
def _shape(covariance: np.ndarray, unit: float, out: np.ndarray) -> None:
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
