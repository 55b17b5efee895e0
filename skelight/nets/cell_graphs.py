"""Neighbour graphs over octree cells, from fine to coarse.

A pyramid of `CellLevel`s holds what needs a search, and is built on the CPU. `layers_of` derives
the network's inputs from it on any device. Several shapes' pyramids stack into one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from skelight.geometry.neighbours import knn
from skelight.geometry.octree import Cells
from skelight.nets.cell_features import describe_cells, edge_features
from skelight.runtime.jit import compiled

NEIGHBOURS = 12
_CHILDREN = 8


@dataclass
class CellLevel:
    """The cells of one or more shapes at one resolution, shape after shape.

    Attributes:
        sizes: how many cells each shape has.
        cubes: (N, 4) each cell's mean and side.
        log_counts: (N,) of its points.
        covariances: (N, 6) of its points.
        neighbours: (N, NEIGHBOURS) the nearest cells of the same shape.
        children: (N, 8) its cells in the finer level. The finest level has none.
        parents: (N_finer, 1) the cell here that holds each cell of the finer level.
    """

    sizes: list[int]
    cubes: Tensor
    log_counts: Tensor
    covariances: Tensor
    neighbours: Tensor
    children: Tensor | None = None
    parents: Tensor | None = None


@dataclass
class CellGraph:
    """Each receiver's `senders` (N, K), and `edges` (N, K, EDGE_CHANNELS): where they lie."""

    senders: Tensor
    edges: Tensor

    @classmethod
    def between(cls, receivers: Tensor, sources: Tensor, senders: Tensor) -> CellGraph:
        """`receivers` (N, 4) and `sources` (M, 4) are rows of a position and a size."""
        return cls(senders, edge_features(receivers, sources, senders))


@dataclass
class Layer:
    """The network's inputs for one level.

    Attributes:
        near: the graph among its cells.
        descriptor: (N, DESCRIPTOR_CHANNELS) the shape of each cell and of its neighbourhood.
        pull: (N, 3) the offset to the neighbourhood's mean.
        positions: (N, 3).
        down: the graph from the cells of the finer layer.
        up: the graph to the cells of the finer layer, from the one that holds each.
    """

    near: CellGraph
    descriptor: Tensor
    pull: Tensor
    positions: Tensor
    down: CellGraph | None = None
    up: CellGraph | None = None


def pyramid_of(cells: Cells, count: int, device: torch.device | None = None) -> list[CellLevel]:
    """The cells' own level, and then levels of ever doubled sides: `count` in all."""
    levels = [_level_of(cells, device)]
    while len(levels) < count:
        cells, parents = cells.merged()
        level = _level_of(cells, device)
        level.children = torch.as_tensor(_children(parents, len(cells)), device=device)
        level.parents = torch.as_tensor(parents[:, None], device=device)
        levels.append(level)
    return levels


def stack_pyramids(pyramids: Sequence[list[CellLevel]]) -> list[CellLevel]:
    """One pyramid of several shapes, with no edge from one shape to another."""
    stacked: list[CellLevel] = []
    for levels in zip(*pyramids, strict=True):
        sizes = [len(level.cubes) for level in levels]
        level = CellLevel(
            sizes,
            torch.cat([level.cubes for level in levels]),
            torch.cat([level.log_counts for level in levels]),
            torch.cat([level.covariances for level in levels]),
            _renumbered([level.neighbours for level in levels], sizes),
        )
        if stacked:
            level.children = _renumbered([own.children for own in levels], stacked[-1].sizes)
            level.parents = _renumbered([own.parents for own in levels], sizes)
        stacked.append(level)
    return stacked


def layers_of(levels: Sequence[CellLevel]) -> list[Layer]:
    """Each level's descriptors and graphs, on the level's device."""
    layers: list[Layer] = []
    for depth, level in enumerate(levels):
        cubes, senders = level.cubes, level.neighbours
        descriptor, pull = describe_cells(cubes, level.log_counts, level.covariances, senders)
        layer = Layer(CellGraph.between(cubes, cubes, senders), descriptor, pull, cubes[:, :3])
        if level.children is not None and level.parents is not None:
            finer = levels[depth - 1].cubes
            layer.down = CellGraph.between(cubes, finer, level.children)
            layer.up = CellGraph.between(finer, cubes, level.parents)
        layers.append(layer)
    return layers


def nearest_within_shapes(positions: Tensor, sizes: list[int]) -> Tensor:
    """(N, NEIGHBOURS) the nearest of `positions` (N, 3). A tiny shape repeats its farthest."""
    found = [knn(own[None], NEIGHBOURS)[0] for own in positions.split(sizes)]
    filled = [
        rows
        if rows.shape[1] == NEIGHBOURS
        else torch.cat([rows, rows[:, -1:].expand(-1, NEIGHBOURS - rows.shape[1])], dim=1)
        for rows in found
    ]
    return _renumbered(filled, sizes)


def _level_of(cells: Cells, device: torch.device | None) -> CellLevel:
    cubes, log_counts, covariances = (
        torch.as_tensor(values, dtype=torch.float32)
        for values in (
            np.column_stack([cells.means, cells.sides]),
            np.log(cells.counts),
            cells.covariances,
        )
    )
    neighbours = nearest_within_shapes(cubes[:, :3], [len(cells)])
    tensors = (tensor.to(device) for tensor in (cubes, log_counts, covariances, neighbours))
    return CellLevel([len(cells)], *tensors)


def _renumbered(indices: Sequence[Tensor | None], sizes: list[int]) -> Tensor:
    """Join each shape's indices into its own rows, as indices into the rows of all shapes."""
    pairs = zip(indices, accumulate(sizes, initial=0), strict=False)
    return torch.cat([rows + start for rows, start in pairs if rows is not None])


@compiled()
def _children(parents: np.ndarray, size: int) -> np.ndarray:
    """(size, 8) each parent's children. A row is filled up with its last child."""
    children, filled = np.empty((size, _CHILDREN), np.int64), np.zeros(size, np.int64)
    for child, parent in enumerate(parents):
        children[parent, min(filled[parent], _CHILDREN - 1) :] = child
        filled[parent] += 1
    return children
