"""The default encoder: a small U-Net that sees only relative positions."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from skelight.geometry.neighbours import gather
from skelight.nets.aggregation import pool_neighbours
from skelight.nets.blocks import PointNorm, full_precision, shared_mlp
from skelight.nets.patches import DESCRIPTOR_CHANNELS, LEVELS, Level, pyramid


class _LocalBlock(nn.Module):
    """An edge convolution on features and positions, then an MLP; both are residual."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.message = nn.Linear(width, width, bias=False)
        self.position = nn.Linear(3, width, bias=False)
        self.norm = PointNorm(width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, width, bias=False),
            PointNorm(width),
        )

    def forward(self, features: Tensor, positions: Tensor, neighbours: Tensor) -> Tensor:
        with full_precision(positions):
            encoded = self.position(positions)
        messages = encoded + self.message(features)
        features = features + self.norm(pool_neighbours(messages, neighbours) - messages)
        return features + self.mlp(features)


class MultiScaleEncoder(nn.Module):
    """Describes the surface around each point, from its 16 neighbours up to half the object.

    Args:
        widths: the channels at each of the four levels, finest first.
        depths: the blocks at each level.
    """

    def __init__(
        self, widths: Sequence[int] = (64, 96, 128, 160), depths: Sequence[int] = (1, 2, 2, 1)
    ) -> None:
        super().__init__()
        self.out_channels = widths[0]
        descriptors = LEVELS * DESCRIPTOR_CHANNELS
        self.norm = PointNorm(descriptors, affine=False)
        self.entries = nn.ModuleList(
            shared_mlp([before + descriptors, width])
            for before, width in zip([0, *widths], widths, strict=False)
        )
        self.blocks = nn.ModuleList(
            _LocalBlock(width)
            for width, depth in zip(widths, depths, strict=True)
            for _ in range(depth)
        )
        self.depths = list(depths)
        self.narrowings = nn.ModuleList(
            shared_mlp([coarse, fine]) for fine, coarse in pairwise(widths)
        )
        self.exits = nn.ModuleList(_LocalBlock(width) for width in widths[:-1])

    def forward(self, points: Tensor, levels: list[Level] | None = None) -> Tensor:
        """`points` (B, N, 3) to (B, N, out_channels). `levels` is their pyramid, if it is built."""
        levels = levels or pyramid(points)
        descriptors = self.norm(torch.cat([level.descriptor for level in levels], dim=-1))
        blocks = iter(self.blocks)
        skips: list[Tensor] = []
        graphs = []
        for depth, level in enumerate(levels):
            features = gather(descriptors, level.index)
            if skips:
                pooled = pool_neighbours(
                    skips[-1], gather(levels[depth - 1].neighbours, level.index)
                )
                features = torch.cat([features, pooled], dim=-1)
            features = self.entries[depth](features)
            positions = gather(points, level.index) / level.spread.mean(dim=1, keepdim=True)
            graphs.append((positions, gather(level.neighbours, level.index)))
            for _ in range(self.depths[depth]):
                features = next(blocks)(features, *graphs[-1])
            skips.append(features)
        for depth in reversed(range(LEVELS - 1)):
            parents = gather(levels[depth + 1].neighbours[..., :3], levels[depth].index)
            from_above = pool_neighbours(self.narrowings[depth](features), parents)
            features = self.exits[depth](skips[depth] + from_above, *graphs[depth])
        return features
