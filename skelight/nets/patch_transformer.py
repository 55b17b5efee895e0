"""A transformer on patches of a whole shape."""

import torch
from torch import Tensor, nn

from skelight.geometry.neighbours import gather, knn
from skelight.geometry.sampling import sample
from skelight.nets.attention import HEAD_WIDTH, AttentionBlock, normed
from skelight.nets.splats import splat

PATCHES = 128
_SIDE = 6
_CELL = 0.045
_STEEPEST = 16.0


class PatchTransformer(nn.Module):
    """Each of 128 patches is a small grid of its points, and all patches attend to each other.

    Args:
        width: the channels; a multiple of 32.
        depth: the blocks.
    """

    def __init__(self, width: int = 160, depth: int = 6) -> None:
        super().__init__()
        self.out_channels = width
        self.entry = nn.Linear(_SIDE**3, width)
        self.place = nn.Linear(3, width, bias=False)
        self.blocks = nn.ModuleList(AttentionBlock(width, 3, placed=True) for _ in range(depth))

    def forward(self, points: Tensor) -> Tensor:
        """Each point gets its nearest patch's feature."""
        centres = gather(points, sample(points, PATCHES, "farthest"))
        return gather(self.at(points, centres), knn(centres, 1, points)[..., 0])

    def at(self, points: Tensor, centres: Tensor) -> Tensor:
        """(B, T, out_channels) for the patches around `centres` (B, T, 3)."""
        axes = torch.eye(3, device=points.device).expand(*centres.shape, 3) / _CELL
        grids = splat(points, centres, axes, _SIDE) * (2048 / points.shape[1])
        # Some heads see the whole shape, and others ever less of it.
        slopes = _STEEPEST * torch.linspace(0, 1, self.out_channels // HEAD_WIDTH).square()
        gaps = (centres[:, :, None] - centres[:, None]).square().sum(dim=-1).sqrt()
        tokens = self.entry((grids + 0.25).sqrt() * 2 - 1) + self.place(centres)
        bias = gaps.to(tokens)[:, None] * -slopes.to(tokens)[:, None, None]
        for block in self.blocks:
            tokens = block(tokens, centres, bias)
        return normed(tokens)
