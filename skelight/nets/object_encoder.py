"""The classifier's encoder: patches' local features, which geodesic kernels carry over a shape."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from skelight.geometry.neighbours import flat_index, gather, knn
from skelight.nets.attention import HEAD_WIDTH, AttentionBlock, normed
from skelight.nets.blocks import PointNorm, full_precision, shared_mlp
from skelight.nets.patch_pyramid import MOMENTS, patch_moments

_PATCH_POINTS = 20
_NEIGHBOURS = 12
_LINKS = 5  # of each small patch, along which geodesics run
_GAP_COST = 4.0  # a path may jump between communities that do not touch, at so many times the gap
_SQUARINGS = 4  # of the matrix of distances, which finds paths of up to 16 links
_QUANTILES = 8
_KERNELS = 4
_DROP_PATH = 0.1


class ObjectEncoder(nn.Module):
    """An encoder for whole objects, with no step that keeps a GPU waiting.

    Small patches are described by a PointNet and by edge convolutions. They are pooled into
    communities, which attend to each other under a bias that is learned from `geodesic_kernels`.

    Args:
        width: the communities' channels; a multiple of 32. The patches have half as many, and
            the output twice as many.
        depth: the attention blocks.
        fine: the number of small patches.
        coarse: the number of communities.
    """

    def __init__(self, width: int = 192, depth: int = 3, fine: int = 384, coarse: int = 64) -> None:
        super().__init__()
        self.out_channels, self.fine, self.coarse = 2 * width, fine, coarse
        narrow = width // 2
        self.fine_patches, self.coarse_patches = _PatchEmbedding(narrow), _PatchEmbedding(width)
        self.fine_blocks = nn.ModuleList(_EdgeBlock(narrow) for _ in range(3))
        self.widen, self.pooled_norm = nn.Linear(narrow, width, bias=False), PointNorm(width)
        self.profile = nn.Sequential(
            PointNorm(2 * _QUANTILES), shared_mlp([2 * _QUANTILES, 64]), nn.Linear(64, width)
        )
        self.coarse_blocks = nn.ModuleList(_EdgeBlock(width) for _ in range(2))
        self.steering = nn.Parameter(0.3 * torch.randn(depth, width // HEAD_WIDTH, _KERNELS))
        self.attention = nn.ModuleList(AttentionBlock(width, 2, placed=True) for _ in range(depth))
        self.exit = shared_mlp([width, self.out_channels])

    def forward(self, points: Tensor) -> Tensor:
        """Each point gets its community's feature."""
        centres, features = self.patches(points)
        return gather(features, knn(centres, 1, points)[..., 0])

    def patches(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The communities' centres (B, T, 3) and features (B, T, out_channels)."""
        with full_precision(points):
            fine = hard_core_sample(points, self.fine)
            coarse = fine[:, : self.coarse]
            neighbours, members = knn(fine, _NEIGHBOURS), knn(fine, _PATCH_POINTS, coarse)
            profiles, kernels = geodesic_kernels(fine, neighbours[..., : _LINKS + 1], coarse)
        features = self.fine_patches(gather(points, knn(points, _PATCH_POINTS, fine)), fine)
        for block in self.fine_blocks:
            features = block(features, neighbours)

        tokens = self.pooled_norm(_max_over(self.widen(features), members[..., :_NEIGHBOURS]))
        tokens = (
            tokens + self.coarse_patches(gather(fine, members), coarse) + self.profile(profiles)
        )
        neighbours = knn(coarse, _NEIGHBOURS)
        for block in self.coarse_blocks:
            tokens = block(tokens, neighbours)
        for block, steering in zip(self.attention, 4 * self.steering, strict=True):
            bias = torch.einsum("hc,bcij->bhij", steering, kernels).contiguous()
            change = block(tokens, coarse, bias) - tokens
            tokens = tokens + _dropped(change, self.training)
        return coarse, self.exit(normed(tokens))


@torch.no_grad()
def hard_core_sample(points: Tensor, count: int) -> Tensor:
    """(B, count, 3) well separated points of `points` (B, N, 3), by two Matérn thinnings.

    Each sorts the points by their distance to the nearest earlier one, and drops the last.
    Any prefix is well separated too. Farthest-point sampling would take a step for each point.
    """
    points = points[:, : 2 * count]
    for kept in (count + count // 3, count):
        size, squares = points.shape[1], points.square().sum(dim=-1)
        not_earlier = points.new_full((size, size), torch.inf).triu_()
        gaps = (squares[:, None] + not_earlier).baddbmm_(points, points.mT, alpha=-2).amin(dim=-1)
        points = gather(points, (gaps + squares).topk(min(kept, size)).indices)
    return points


def community_distances(points: Tensor, links: Tensor, seeds: Tensor) -> tuple[Tensor, Tensor]:
    """The geodesic and the straight distances, each (B, T, T), between the `seeds` (B, T, 3).

    Each of `points` (B, N, 3) is in the community of its nearest seed. Two communities touch
    where one of the `links` (B, N, K) joins them. Paths come from min-plus matrix squaring.
    """
    count, own = seeds.shape[1], knn(seeds, 1, points)
    pairs = (own * count + gather(own, links)[..., 0]).flatten(1)
    touch = seeds.new_zeros(len(seeds), count**2).scatter_(1, pairs, 1).view(-1, count, count)
    straight = (seeds[:, :, None] - seeds[:, None]).norm(dim=-1)
    geodesic = torch.where(touch + touch.mT > 0, straight, _GAP_COST * straight)
    for _ in range(_SQUARINGS):
        geodesic = (geodesic[:, :, :, None] + geodesic[:, None]).amin(dim=2)
    return geodesic, straight


def geodesic_kernels(points: Tensor, links: Tensor, seeds: Tensor) -> tuple[Tensor, Tensor]:
    """Profiles (B, T, 16) and kernels (B, 4, T, T) of `community_distances`. No pose changes them.

    A profile holds quantiles of the geodesic and the straight distances from one community. The
    kernels say whether two are near along the shape, near in space, reached without a detour,
    and alike in their geodesic distances.
    """
    distances = torch.stack(community_distances(points, links, seeds), dim=1)
    distances = distances / (distances[:, :1].mean(dim=(2, 3), keepdim=True) + 1e-6)
    ranks = (
        torch.arange(1, _QUANTILES + 1, device=seeds.device) * (seeds.shape[1] - 1) // _QUANTILES
    )
    profiles = (distances.sort(dim=-1).values.index_select(-1, ranks) + 0.02).log()
    unlike = (profiles[:, 0, :, None] - profiles[:, 0, None]).square().sum(dim=-1)
    geodesic, straight = distances.unbind(dim=1)
    kernels = torch.stack([2 * geodesic, 2 * straight, 4 * (geodesic - straight), 4 * unlike], 1)
    return profiles.transpose(1, 2).flatten(2), (-kernels).exp()


class _PatchEmbedding(nn.Module):
    """A small PointNet on a patch of unit radius, with its moments and its position."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(8, 32), nn.GELU())
        self.each = nn.Linear(32, 64, bias=False)
        self.whole = nn.Sequential(
            PointNorm(64 + 32 + MOMENTS), shared_mlp([64 + 32 + MOMENTS, 96, width])[:-1]
        )
        self.position = nn.Sequential(shared_mlp([6, 32]), nn.Linear(32, width, bias=False))

    def forward(self, members: Tensor, centres: Tensor) -> Tensor:
        """(B, T, width) from the patches' `members` (B, T, K, 3) and `centres` (B, T, 3)."""
        offsets = members - centres[:, :, None]
        lengths = offsets.norm(dim=-1, keepdim=True)
        radius = lengths.mean(dim=2, keepdim=True) + 1e-3
        relative = torch.cat([offsets, offsets.abs(), lengths], dim=-1) * (2 / radius)
        hidden = self.hidden(torch.cat([relative, (6 * radius).log().expand_as(lengths)], dim=-1))
        pooled = [self.each(hidden).max(dim=2).values, hidden.mean(dim=2)]
        described = torch.cat([*pooled, patch_moments(offsets).to(hidden.dtype)], dim=-1)
        return self.whole(described).float() + self.position(
            torch.cat([centres, centres.abs()], -1)
        )


class _EdgeBlock(nn.Module):
    """A residual edge convolution whose linear map precedes the gathering (DeLA), then an MLP."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.message, self.norm = nn.Linear(width, width, bias=False), PointNorm(width)
        self.widen = nn.Linear(width, 2 * width)
        self.narrow, self.last_norm = nn.Linear(2 * width, width, bias=False), PointNorm(width)
        for norm in (self.norm, self.last_norm):  # so that a new block barely changes its input
            nn.init.constant_(norm.weight, 0.2)

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        messages = self.message(features)
        change = self.norm(_max_over(messages, neighbours) - messages)
        features = features + _dropped(change, self.training)
        change = self.last_norm(self.narrow(functional.gelu(self.widen(features))))
        return features + _dropped(change, self.training)


def _max_over(features: Tensor, neighbours: Tensor) -> Tensor:
    """(B, T, C) the maximum of `features` (B, N, C) over each row of `neighbours` (B, T, K)."""
    bags = flat_index(neighbours, features.shape[1]).flatten(0, 1)
    pooled = functional.embedding_bag(bags, features.flatten(0, 1).float(), mode="max")
    return pooled.view(*neighbours.shape[:2], -1)


def _dropped(change: Tensor, training: bool) -> Tensor:
    """Stochastic depth: in training, a residual `change` (B, T, C) is zero for some clouds."""
    return functional.dropout1d(change.flatten(1), _DROP_PATH, training).view_as(change)
