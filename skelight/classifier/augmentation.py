"""How the classifier's training shapes are varied, a batch at a time."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot, pad

from skelight.classifier import scanning
from skelight.classifier.orientation import boxed, long_side_along_x
from skelight.classifier.outliers import outliers
from skelight.classifier.randomness import bernoulli, uniform
from skelight.geometry.neighbours import gather

_UPRIGHT = 0.8  # the cosine of the greatest lean of a view that counts as upright


@dataclass(frozen=True)
class Augmentation:
    """Each share is the part of a batch that is changed so. The changes combine.

    Attributes:
        outliers: generated things of no class, added to the batch, which teach `unknown`.
        resampled: share that is sampled anew, if its symmetry allows that.
        mixed: share that swaps a region with another shape (PointCutMix), against overfitting.
        one_sided: share that is seen from one side only.
        thinned: share that has fewer points, so that density tells nothing.
        without_underside: share that lacks its lowest points, as after a floor's removal.
        floors: share that stands on a floor.
        any_heading: share that is not aligned with X and Z, for when alignment fails.
        any_axis: share with any of the six directions up.
        any_rotation: share that is rotated arbitrarily, for shapes with no flat faces to align.
        slanted: share of those two that is also rotated about one axis, by up to 35 degrees.
        noisy: share with Gaussian noise, and share with a slight tilt.
        noise: its greatest standard deviation, in half-widths of the shape.
        stretch: the greatest natural logarithm of the stretch along each axis.
        warp: the most by which the middle of a shape's height moves, in half-heights.
    """

    outliers: float = 0.08
    resampled: float = 0.5
    mixed: float = 0.2
    one_sided: float = 0.27
    thinned: float = 0.07
    without_underside: float = 0.1
    floors: float = 0.06
    any_heading: float = 0.12
    any_axis: float = 0.36
    any_rotation: float = 0.04
    slanted: float = 0.1
    noisy: float = 0.35
    noise: float = 0.015
    stretch: float = 0.25
    warp: float = 0.25


@dataclass
class AugmentedShapes:
    """The network's inputs and their truth.

    Attributes:
        points: (B, N, 3) in about [-1, 1].
        answers: (B, classes + 2) the shares of the points that are of each class and upright, that
            are unknown, and that are of a class but tipped over.
        flaws: (B, 2) 1 or 0, for standing on a floor and for being seen from one side.
    """

    points: Tensor
    answers: Tensor
    flaws: Tensor


def augmented(
    points: Tensor,
    labels: Tensor,
    classes: int,
    settings: Augmentation,
    rng: np.random.Generator,
    upright: bool = True,
) -> AugmentedShapes:
    """Vary aligned clouds (B, N, 3) of the classes `labels` (B,).

    Unless they are `upright`, on Y, any of their sides is taken as the top.
    `rng` decides how many get each change, and torch's random state decides the rest.
    """

    def how_many(share: float) -> int:
        return int(share * len(points) + rng.random())

    def some_rows(share: float) -> Tensor:
        return uniform(points, 0, 1, len(points)).argsort()[: how_many(share)]

    if not upright:
        points = points @ _cube_symmetries(points)
    if extra := how_many(settings.outliers):
        points = torch.cat([points, outliers(points, extra)])
        labels = pad(labels, (0, extra), value=classes)
    clouds = len(points)
    targets = one_hot(labels, classes + 1).float()
    stretch = uniform(points, -settings.stretch, settings.stretch, clouds, 1, 3).exp()
    points = _warped(boxed(_shuffled(points * stretch)), settings.warp)
    points = boxed(points @ _headings(points, settings.any_heading))
    if len(rows := some_rows(settings.resampled)):
        points[rows] = scanning.resampled(points[rows])
    if len(rows := some_rows(settings.mixed)) > 1:
        points[rows], targets[rows] = _cut_and_mixed(points[rows], targets[rows])
    flaws = points.new_zeros(clouds, 2)
    for share, change, flaw in (
        (settings.without_underside, scanning.without_underside, None),
        (settings.one_sided, scanning.seen_from_one_side, 1),
        (settings.thinned, scanning.thinned, None),
        (settings.floors, scanning.on_a_floor, 0),
    ):
        if len(rows := some_rows(share)):
            points[rows] = change(points[rows])
            if flaw is not None:
                flaws[:, flaw].index_fill_(0, rows, 1)

    rotations = long_side_along_x(points, _poses(points, settings))
    noise = uniform(points, 0, settings.noise, clouds, 1, 1)
    noise = noise * bernoulli(points, settings.noisy, clouds, 1, 1)
    points = boxed(_shuffled(points) @ rotations) + noise * torch.randn_like(points)
    sizes, shifts = (
        uniform(points, 0.93, 1.07, clouds, 1, 1),
        uniform(points, -0.03, 0.03, clouds, 1, 3),
    )
    known, unknown = targets.split([classes, 1], dim=1)
    is_tipped = rotations[:, 1, 1:2] < _UPRIGHT
    answers = torch.cat([known * ~is_tipped, unknown, (1 - unknown) * is_tipped], dim=1)
    return AugmentedShapes(points * sizes + shifts, answers, flaws)


def augmented_communities(profiles: Tensor, kernels: Tensor) -> list[Tensor]:
    """A random part of the communities of `profiles` (B, K, C) and `kernels`, with noise."""
    count = profiles.shape[1]
    kept = torch.randperm(count)[: round(count * float(torch.empty(()).uniform_(0.6, 1)))]
    profiles, kernels = profiles[:, kept], kernels[:, kept][:, :, kept]
    noise = torch.randn_like(profiles[..., :1]) + torch.randn_like(profiles)
    return [profiles + 0.02 * noise, kernels]


def _shuffled(points: Tensor) -> Tensor:
    return gather(points, uniform(points, 0, 1, *points.shape[:2]).argsort(dim=1))


def _warped(points: Tensor, most: float) -> Tensor:
    """Centred clouds with their middles raised or lowered, which changes a chair's proportions."""
    x, y, z = points.unbind(dim=2)
    half = y.amax(dim=1, keepdim=True).clamp_min(1e-6)
    shifts = uniform(points, -most, most, len(points), 1) * uniform(points, 0, 1, len(points), 1)
    return torch.stack([x, y + shifts * (half - y * y / half), z], dim=2)


def _headings(like: Tensor, any_heading: float) -> Tensor:
    """(B, 3, 3) quarter turns about Y, or for some any turn, and half of them mirrored."""
    clouds = len(like)
    quarters = uniform(like, 0, 4, clouds)
    angles = (
        torch.where(bernoulli(like, any_heading, clouds), quarters, quarters.floor()) * torch.pi / 2
    )
    x, y, _ = torch.eye(3, device=like.device)
    return _rotations(angles[:, None] * y) * (1 - 2 * x * bernoulli(like, 0.5, clouds, 1, 1))


def _cube_symmetries(like: Tensor) -> Tensor:
    """(B, 3, 3) permutations of the axes, with any signs."""
    signs = torch.where(bernoulli(like, 0.5, len(like), 1, 3), 1.0, -1.0)
    return one_hot(uniform(like, 0, 1, len(like), 3).argsort(dim=1), 3) * signs


def _poses(like: Tensor, settings: Augmentation) -> Tensor:
    """(B, 3, 3) orthogonal matrices: upright, a symmetry of the cube or any, and some tilted."""
    clouds, eye = len(like), torch.eye(3, device=like.device)
    of_cube = _cube_symmetries(like)
    first, second = torch.randn(2, clouds, 3, device=like.device)
    first, second = normalize(first), normalize(torch.linalg.cross(first, second))
    arbitrary = torch.stack([first, second, torch.linalg.cross(first, second)], dim=1)
    draw = uniform(like, 0, 1, clouds, 1, 1)
    poses = torch.where(draw < settings.any_rotation + settings.any_axis, of_cube, eye)
    poses = torch.where(draw < settings.any_rotation, arbitrary, poses)
    tilts = uniform(like, -4.6, -2.1, clouds, 1).exp() * bernoulli(like, settings.noisy, clouds, 1)
    # Alignment to a slanted face, such as a chair's back, leaves a rotation about one axis.
    slants = uniform(like, -0.6, 0.6, clouds, 1) * bernoulli(like, settings.slanted, clouds, 1)
    slants = slants * of_cube[:, 0] * (draw[:, 0] < settings.any_rotation + settings.any_axis)
    return poses @ _rotations(slants + tilts * torch.randn_like(first))


def _rotations(vectors: Tensor) -> Tensor:
    """(B, 3, 3) from rotation vectors (B, 3), by Rodrigues' formula."""
    eye = torch.eye(3, device=vectors.device).expand(len(vectors), 3, 3)
    angles = vectors.norm(dim=1)[:, None, None]
    cross = torch.linalg.cross(normalize(vectors)[:, None].expand_as(eye), eye)
    return eye + angles.sin() * cross + (1 - angles.cos()) * cross @ cross


def _cut_and_mixed(points: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Each cloud loses the region around its first point, and gets the previous cloud's there."""
    clouds, count, _ = points.shape
    own, foreign = (
        gather(side, (side - points[:, :1]).square().sum(dim=2).argsort(dim=1))
        for side in (points, points.roll(1, 0))
    )
    swapped = torch.arange(count, device=points.device) < uniform(points, 0, count / 2, clouds, 1)
    share = swapped.float().mean(dim=1, keepdim=True)
    return torch.where(swapped[..., None], foreign, own), targets.lerp(targets.roll(1, 0), share)
