"""The classifier's encoder: two levels of patches, with graph convolutions and attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from skelight.geometry.neighbours import flat_index, gather, knn
from skelight.geometry.sampling import sample
from skelight.nets.attention import HEAD_WIDTH
from skelight.nets.blocks import PointNorm, full_precision, shared_mlp

_PATCH_POINTS = 24
_NEIGHBOURS = 12
_FINE_BLOCKS = 3
_COARSE_BLOCKS = 4
_DROP_PATH = 0.1
_BLOCK = 128  # rows of the distance matrix at a time


class ObjectEncoder(nn.Module):
    """Set abstraction (Qi et al. 2017) twice, each followed by residual blocks.

    Args:
        width: the channels of the coarse patches; a multiple of 32. The fine ones have half as
            many, and the output twice as many.
        depth: the attention blocks.
        fine: the number of small patches.
        coarse: the number of large patches, which attend to each other.
    """

    def __init__(self, width: int = 192, depth: int = 2, fine: int = 320, coarse: int = 64) -> None:
        super().__init__()
        self.out_channels, self.fine, self.coarse = 2 * width, fine, coarse
        narrow = width // 2
        self.fine_patches, self.coarse_patches = _PatchEmbedding(narrow), _PatchEmbedding(width)
        self.fine_blocks = nn.ModuleList(_GraphBlock(narrow) for _ in range(_FINE_BLOCKS))
        self.widen = nn.Linear(narrow, width, bias=False)
        self.pooled_norm = PointNorm(width)
        self.coarse_blocks = nn.ModuleList(_GraphBlock(width) for _ in range(_COARSE_BLOCKS))
        self.global_blocks = nn.Sequential(*(_GlobalBlock(width) for _ in range(depth)))
        self.exit = nn.Sequential(PointNorm(width), shared_mlp([width, self.out_channels]))

    def forward(self, points: Tensor) -> Tensor:
        """Each point gets its nearest patch's feature."""
        centres, features = self.patches(points)
        return gather(features, knn(centres, 1, points)[..., 0])

    def patches(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The coarse patches' centres (B, T, 3) and features (B, T, out_channels)."""
        fine = gather(points, hard_core_sample(points, self.fine))
        coarse = gather(fine, sample(fine, self.coarse, "farthest"))
        features = self.fine_patches(gather(points, knn(points, _PATCH_POINTS, fine)), fine)
        neighbours = knn(fine, _NEIGHBOURS)
        for block in self.fine_blocks:
            features = block(features, neighbours)

        members = knn(fine, _PATCH_POINTS, coarse)
        pooled = self.pooled_norm(_max_over(self.widen(features), members[..., :_NEIGHBOURS]))
        features = pooled + self.coarse_patches(gather(fine, members), coarse)
        neighbours = knn(coarse, _NEIGHBOURS)
        for block in self.coarse_blocks:
            features = block(features, neighbours)
        return coarse, self.exit(self.global_blocks(features))


def hard_core_sample(points: Tensor, count: int) -> Tensor:
    """Indices (B, count) of well separated points of `points` (B, N, 3), by Matérn's thinning.

    It keeps those that are farthest from all points before them. Unlike farthest-point sampling
    it has no loop, whose steps would keep a GPU waiting.
    """
    size, squares, nearest = points.shape[1], points.square().sum(dim=-1), []
    not_before = points.new_full((_BLOCK, _BLOCK), torch.inf).triu()
    with full_precision(points):
        for start in range(0, size, _BLOCK):
            end = min(start + _BLOCK, size)
            block = squares[:, None, :end].baddbmm(
                points[:, start:end], points[:, :end].mT, alpha=-2
            )
            block[..., start:].add_(not_before[: end - start, : end - start])
            nearest.append(block.amin(dim=-1))
    return (torch.cat(nearest, dim=1) + squares).topk(min(count, size)).indices


def _max_over(features: Tensor, neighbours: Tensor) -> Tensor:
    """(B, T, C) the maximum of `features` (B, N, C) over each row of `neighbours` (B, T, K)."""
    if not features.requires_grad:
        return gather(features, neighbours).amax(dim=2)
    # Several times slower forward on a CPU, but its gradient touches only the winners.
    bags = flat_index(neighbours, features.shape[1]).flatten(0, 1)
    pooled = functional.embedding_bag(bags, features.flatten(0, 1).float(), mode="max")
    return pooled.view(*neighbours.shape[:2], -1)


class _PatchEmbedding(nn.Module):
    """A small PointNet on a patch that is scaled to unit radius, plus a code of its position."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.each = nn.Sequential(nn.Linear(8, 32), nn.GELU(), nn.Linear(32, 64, bias=False))
        self.whole = nn.Sequential(
            PointNorm(128), nn.GELU(), nn.Linear(128, width, bias=False), PointNorm(width)
        )
        self.position = nn.Sequential(shared_mlp([6, 32]), nn.Linear(32, width, bias=False))

    def forward(self, members: Tensor, centres: Tensor) -> Tensor:
        """(B, T, width) from the patches' `members` (B, T, K, 3), the nearest first."""
        offsets = members - centres[:, :, None]
        lengths = offsets.square().sum(dim=-1, keepdim=True).sqrt()
        radius = lengths.mean(dim=2, keepdim=True) + 1e-3
        relative = torch.cat([offsets, offsets.abs(), lengths], dim=-1) * (2 / radius)
        each = self.each(torch.cat([relative, (6 * radius).log().expand_as(lengths)], dim=-1))
        pooled = torch.cat([each.amax(dim=2), each.mean(dim=2)], dim=-1)
        return self.whole(pooled).float() + self.position(torch.cat([centres, centres.abs()], -1))


class _ResidualBlock(nn.Module):
    """A step that mixes patches, then an MLP on each. Training skips either at random."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(width, 2 * width),
            nn.GELU(),
            nn.Linear(2 * width, width, bias=False),
            _small_norm(width),
        )

    def updated(self, features: Tensor, mixed: Tensor) -> Tensor:
        kept = functional.dropout(
            features.new_ones(2, len(features), 1, 1), _DROP_PATH, self.training
        )
        features = features.addcmul(mixed, kept[0])
        return features.addcmul(self.mlp(features), kept[1])


class _GraphBlock(_ResidualBlock):
    """An edge convolution whose linear map comes before the neighbours are gathered (DeLA)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.message, self.norm = nn.Linear(width, width, bias=False), _small_norm(width)

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        messages = self.message(features)
        return self.updated(features, self.norm(_max_over(messages, neighbours) - messages))


class _GlobalBlock(_ResidualBlock):
    """Self-attention between all patches."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.queries, self.keys, self.values, self.merge = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )
        self.norm = _small_norm(width)

    def forward(self, features: Tensor) -> Tensor:
        normed = functional.layer_norm(features, features.shape[-1:])
        queries, keys, values = (
            layer(normed).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
            for layer in (self.queries, self.keys, self.values)
        )
        read = functional.scaled_dot_product_attention(queries, keys, values)
        return self.updated(features, self.norm(self.merge(read.transpose(1, 2).flatten(2))))


def _small_norm(width: int) -> PointNorm:
    """It starts small, so that a new block barely changes its input."""
    norm = PointNorm(width)
    nn.init.constant_(norm.weight, 0.2)
    return norm
