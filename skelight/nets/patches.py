"""A cloud at several resolutions, and the shape of the patch around each point in each."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from skelight.geometry.neighbours import gather, knn
from skelight.geometry.sampling import sample
from skelight.nets.blocks import full_precision

LEVELS = 4
_THINNING = 4
_NEIGHBOURS = 16
_SYMMETRIC = np.triu_indices(3)
DESCRIPTOR_CHANNELS = 24


@dataclass
class Level:
    """Every fourth point of the level before, in farthest-point order.

    Attributes:
        index: (B, n) its points among all N.
        neighbours: (B, N, K) for every point of the cloud, the nearest of these n.
        mean: (B, N, 3) from each point to the mean of those neighbours.
        spread: (B, N, 1) their root mean square distance from the point.
        normal: (B, N, 3, 3) about n n^T for the patch's normal n, which has no sign.
        descriptor: (B, N, DESCRIPTOR_CHANNELS) the patch's shape, whatever its size and place.
    """

    index: Tensor
    neighbours: Tensor
    mean: Tensor
    spread: Tensor
    normal: Tensor
    descriptor: Tensor


def farthest_order(points: Tensor) -> Tensor:
    """Indices (B, n) of the second level's points. Each coarser level is a prefix of them."""
    return sample(points, _level_size(points.shape[1], 1), "farthest")


@torch.no_grad()
def pyramid(points: Tensor, order: Tensor | None = None) -> list[Level]:
    """The levels of `points` (B, N, 3), finest first.

    `order` is their `farthest_order`, if the loader has computed it. That sampling is a long
    chain of tiny steps, which a GPU runs slowly.
    """
    clouds, count, _ = points.shape
    sizes = [_level_size(count, level) for level in range(1, LEVELS)]
    order = farthest_order(points) if order is None else order
    everything = torch.arange(count, device=points.device).expand(clouds, -1)
    with full_precision(points):
        return [_level(points, index) for index in [everything, *(order[:, :n] for n in sizes)]]


def _level_size(count: int, level: int) -> int:
    return min(count, max(count // _THINNING**level, _NEIGHBOURS))


def _level(points: Tensor, index: Tensor) -> Level:
    """Describe each point's nearest members by their mean and covariance.

    The covariance's adjugate stands in for the normal, which spares an eigendecomposition.
    """
    members = gather(points, index)
    neighbours = knn(members, _NEIGHBOURS, points)
    # With the points last, every product below runs over long contiguous rows.
    offsets = (gather(members, neighbours) - points[:, :, None]).permute(3, 2, 0, 1).contiguous()
    mean = offsets.mean(dim=1)
    second = torch.stack([(offsets * axis).mean(dim=1) for axis in offsets])
    spread = (_trace(second) + 1e-10).sqrt()
    direction = mean / spread
    covariance = second / spread.square() - direction * direction[:, None]
    normal = torch.linalg.cross(covariance.roll(-1, 0), covariance.roll(-2, 0), dim=1)
    flatness = _trace(normal)
    normal = normal / (flatness + 1e-3)
    across = (normal * direction).sum(dim=1)
    scalars = [
        flatness,
        _trace(covariance),
        (normal * covariance).sum(dim=(0, 1)),
        direction.square().sum(dim=0).sqrt(),
        across.square().sum(dim=0).sqrt(),
        spread.clamp_min(1e-3).log(),
    ]
    descriptor = torch.cat(
        [direction, across, covariance[_SYMMETRIC], normal[_SYMMETRIC], torch.stack(scalars)]
    )
    return Level(
        index,
        neighbours,
        mean.permute(1, 2, 0),
        spread[..., None],
        normal.permute(2, 3, 0, 1),
        descriptor.permute(1, 2, 0),
    )


def _trace(matrices: Tensor) -> Tensor:
    return matrices[0, 0] + matrices[1, 1] + matrices[2, 2]
