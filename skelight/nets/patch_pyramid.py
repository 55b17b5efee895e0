"""A small encoder for whole objects: fine patches, pooled into coarse ones that attend."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from skelight.geometry.neighbours import flat_index, gather, knn
from skelight.geometry.sampling import sample
from skelight.nets.attention import AttentionBlock, locality_bias, normed
from skelight.nets.blocks import full_precision, shared_mlp
from skelight.nets.splats import patch_grids

_FINE, _FINE_SIDE, _FINE_CELL = 256, 4, 0.06
_COARSE_SIDE, _COARSE_CELL = 6, 0.11
_NEIGHBOURS = 12
_MOMENTS = 12
_DENSITY = 1024


@dataclass
class Patches:
    """What `PatchPyramid` reads of B clouds. The T coarse patches lie at the first fine ones.

    Attributes:
        fine: (B, F, 3) the fine patches' centres.
        small: (B, F, 79) their occupancy grids, moments and centres.
        large: (B, T, 216) the coarse patches' occupancy grids.
        members: (B, T, K) the fine patches that each coarse one pools.
    """

    fine: Tensor
    small: Tensor
    large: Tensor
    members: Tensor


class PatchPyramid(nn.Module):
    """A small and quick encoder for classifiers.

    256 farthest-point patches are each described by a small occupancy grid and by moments. The
    first `coarse` of them pool their neighbours, and then attend to each other.

    Args:
        width: the channels; a multiple of 32.
        depth: the attention blocks.
        coarse: the patches that attend to each other.
    """

    def __init__(self, width: int = 128, depth: int = 4, coarse: int = 64) -> None:
        super().__init__()
        self.out_channels, self.coarse = width, coarse
        self.fine = nn.Sequential(
            shared_mlp([_FINE_SIDE**3 + _MOMENTS + 3, 64]), nn.Linear(64, width)
        )
        self.offset = nn.Linear(3, width, bias=False)
        self.entry = nn.Linear(_COARSE_SIDE**3, width)
        self.place = nn.Linear(3, width, bias=False)
        self.blocks = nn.ModuleList(AttentionBlock(width, 3, placed=True) for _ in range(depth))

    def forward(self, points: Tensor) -> Tensor:
        """Each point gets its nearest patch's feature."""
        patches = cut_into_patches(points, self.coarse)
        return gather(self.encode(patches), knn(patches.fine[:, : self.coarse], 1, points)[..., 0])

    def encode(self, patches: Patches) -> Tensor:
        """(B, T, out_channels) the coarse patches' features."""
        with full_precision(patches.fine):
            centres, offsets = patches.fine[:, : self.coarse], 4 * self.offset(patches.fine)
        near = flat_index(patches.members, patches.fine.shape[1]).flatten(0, 1)
        messages = (self.fine(patches.small) + offsets).flatten(0, 1)
        pooled = functional.embedding_bag(near, messages, mode="max").view(*centres.shape[:2], -1)
        tokens = self.entry(patches.large) + self.place(centres)
        tokens = tokens + (pooled - offsets[:, : self.coarse]).to(tokens)
        bias = locality_bias(centres, tokens, steepest=8.0)
        for block in self.blocks:
            tokens = block(tokens, centres, bias)
        return normed(tokens)


def cut_into_patches(points: Tensor, coarse: int) -> Patches:
    """Sample and describe the patches of `points` (B, N, 3). No weights enter, so loaders can."""
    with full_precision(points):
        fine = gather(points, sample(points, _FINE, "farthest"))
        grids = patch_grids(points, fine, _FINE_SIDE, _FINE_CELL, _DENSITY)
        moments = _moments(gather(points, knn(points, _NEIGHBOURS, fine)) - fine[:, :, None])
        return Patches(
            fine,
            torch.cat([grids, moments, fine], dim=-1),
            patch_grids(points, fine[:, :coarse], _COARSE_SIDE, _COARSE_CELL, _DENSITY),
            knn(fine, _NEIGHBOURS, fine[:, :coarse]),
        )


def _moments(offsets: Tensor) -> Tensor:
    """(B, T, 12) the mean and covariance of each patch's points, at `offsets` (B, T, K, 3).

    The variances and invariants are logarithms, which tell a flat wall from a nearly flat one.
    """
    mean = offsets.mean(dim=2, keepdim=True)
    centred = offsets - mean
    xx, yy, zz = centred.square().mean(dim=2).unbind(dim=-1)
    xy, yz, xz = (centred * centred.roll(-1, dims=-1)).mean(dim=2).unbind(dim=-1)
    size = xx + yy + zz + 1e-6
    xx, xy, xz, yy, yz, zz = (entry / size for entry in (xx, xy, xz, yy, yz, zz))
    volume = xx * yy * zz + 2 * xy * xz * yz - xx * yz**2 - yy * xz**2 - zz * xy**2
    area = xx * yy + xx * zz + yy * zz - xy**2 - xz**2 - yz**2
    sizes = (torch.stack([xx, yy, zz, volume, area, size], dim=-1).relu() + 1e-4).log() / 2 + 2
    correlations = 4 * torch.stack([xy, xz, yz], dim=-1)
    return torch.cat([mean[:, :, 0] / size.sqrt()[..., None], sizes, correlations], dim=-1)
