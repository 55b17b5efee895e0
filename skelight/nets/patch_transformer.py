"""A transformer on patches of a whole shape."""

from torch import Tensor, nn

from skelight.geometry.neighbours import gather, knn
from skelight.geometry.sampling import sample
from skelight.nets.attention import AttentionBlock, locality_bias, normed
from skelight.nets.renaming import accept_old_names
from skelight.nets.splats import patch_grids

PATCHES = 128
_SIDE = 6
_CELL = 0.045
_DENSITY = 2048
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
        self.position_encoding = nn.Linear(3, width, bias=False)
        self.blocks = nn.ModuleList(AttentionBlock(width, 3, placed=True) for _ in range(depth))
        accept_old_names(self, {"place": "position_encoding"})

    def forward(self, points: Tensor) -> Tensor:
        """Each point gets its nearest patch's feature."""
        centres = gather(points, sample(points, PATCHES, "farthest"))
        return gather(self.at(points, centres), knn(centres, 1, points)[..., 0])

    def at(self, points: Tensor, centres: Tensor) -> Tensor:
        """(B, T, out_channels) for the patches of `points` (B, N, 3) around `centres` (B, T, 3)."""
        tokens = self.entry(patch_grids(points, centres, _SIDE, _CELL, _DENSITY))
        tokens = tokens + self.position_encoding(centres)
        bias = locality_bias(centres, tokens, _STEEPEST)
        for block in self.blocks:
            tokens = block(tokens, centres, bias)
        return normed(tokens)
