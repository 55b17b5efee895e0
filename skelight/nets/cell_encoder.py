"""A U-Net on cells, whose cost is linear in their number."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from skelight.geometry.octree import Octree
from skelight.nets.cell_features import DESCRIPTOR_CHANNELS, EDGE_CHANNELS
from skelight.nets.cell_graphs import CellGraph, Layer, layers_of, pyramid_of
from skelight.nets.edge_max import edge_max


class MessagePassing(nn.Module):
    """Sends features along a graph's edges, and keeps the largest."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(before, elementwise_affine=False)
        self.message = nn.Linear(before, after, bias=False)
        self.place = nn.Parameter(0.4 * torch.randn(EDGE_CHANNELS, after))

    def forward(self, features: Tensor, graph: CellGraph) -> Tensor:
        return edge_max(self.message(self.norm(features)), self.place, graph)


class CellBlock(nn.Module):
    """A residual MLP on each cell's features and the largest of its neighbours' messages."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.passing = MessagePassing(width, width)
        self.own = nn.Linear(width, 3 * width // 2)
        self.others = nn.Linear(width, 3 * width // 2, bias=False)
        self.out = nn.Linear(3 * width // 2, width, bias=False)

    def forward(self, features: Tensor, graph: CellGraph) -> Tensor:
        normed = self.passing.norm(features)
        pooled = edge_max(self.passing.message(normed), self.passing.place, graph)
        return features + self.out(self.own(normed).add_(self.others(pooled)).relu_())


class CellEncoder(nn.Module):
    """Describes each cell from its 12 neighbours out to about a hundred cells away.

    Args:
        widths: the channels of each layer, finest first.
        depths: the blocks of each layer on the way down. Each has one more on the way up.
    """

    def __init__(
        self,
        widths: Sequence[int] = (64, 96, 128, 128, 128),
        depths: Sequence[int] = (1, 2, 2, 1, 1),
    ) -> None:
        super().__init__()
        self.out_channels, self.depths = widths[0], list(depths)
        self.entries = nn.ModuleList(nn.Linear(DESCRIPTOR_CHANNELS, width) for width in widths)
        self.downs = nn.ModuleList(MessagePassing(*pair) for pair in pairwise(widths))
        self.ups = nn.ModuleList(MessagePassing(coarse, fine) for fine, coarse in pairwise(widths))
        self.blocks = nn.ModuleList(
            CellBlock(w) for w, depth in zip(widths, depths, strict=True) for _ in range(depth)
        )
        self.exits = nn.ModuleList(CellBlock(width) for width in widths[:-1])

    def forward(self, points: Tensor) -> Tensor:
        """(B, N, out_channels) for `points` (B, N, 3): each point gets its cell's feature."""
        features = []
        for cloud in points:
            octree = Octree(cloud.detach().cpu().double().numpy())
            cells = octree.even_cells(len(cloud), 1.5)
            rows = torch.from_numpy(cells.starts.searchsorted(octree.slots.clip(0), "right") - 1)
            layers = layers_of(pyramid_of(cells, len(self.depths), points.device))
            features.append(self.encode(layers)[rows])
        return torch.stack(features)

    def encode(self, layers: list[Layer]) -> Tensor:
        """(N, out_channels) for the first layer's cells."""
        blocks, skips = iter(self.blocks), list[Tensor]()
        for depth, layer in enumerate(layers):
            features = self.entries[depth](layer.descriptor).float()
            if skips:
                features = features + self.downs[depth - 1](skips[-1], layer.down)
            for _ in range(self.depths[depth]):
                features = next(blocks)(features, layer.near)
            skips.append(features)
        features = skips.pop()
        for depth in reversed(range(len(skips))):
            features = skips.pop() + self.ups[depth](features, layers[depth + 1].up)
            features = self.exits[depth](features, layers[depth].near)
        return features
