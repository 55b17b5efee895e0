"""What a scanner does to upright clouds (B, N, 3) in [-1, 1]. Each keeps the number of points."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from skelight.classifier.randomness import bernoulli, uniform
from skelight.geometry.neighbours import gather, knn

_GOLDEN = 0.6180339887
_FEWEST_KEPT = 8
_FAR = 20.0
_ROUNDING = 1e-5  # so that no point lies in its own shadow
_SYMMETRY_TOLERANCE = 1.25  # on mean squared distances to neighbours, which vary by a tenth
_CUT_IN_HALF = 0.2  # the share of one-sided views that keep all that lies before a plane


def filled(points: Tensor, count: int, kept: Tensor | None = None) -> Tensor:
    """(B, count, 3): the points that are `kept` (B, N), then new ones between neighbours of those.

    So the network always sees the same number of points. Nothing here is random.
    """
    slots, size = torch.arange(count, device=points.device), points.shape[1]
    if kept is None:
        kept = torch.ones_like(points[..., 0], dtype=torch.bool)
    is_too_few = kept.sum(dim=1, keepdim=True) < _FEWEST_KEPT
    kept = kept | is_too_few & (torch.arange(size, device=points.device) < _FEWEST_KEPT)
    order, number = (~kept).byte().argsort(dim=1, stable=True), kept.sum(dim=1, keepdim=True)
    sources, repeat = gather(points, order.gather(1, slots % number)), slots // number
    nearest = knn(torch.where(repeat[..., None] == 0, sources, _FAR), 4, sources)
    partners = gather(sources, nearest.gather(2, 1 + (repeat + slots)[..., None] % 3)[..., 0])
    return sources.lerp(partners, (0.6 * (slots * _GOLDEN % 1) * (repeat > 0))[..., None])


def mirror_image(points: Tensor) -> tuple[Tensor, Tensor]:
    """The reflection (B, N, 3) in X or in Z, whichever fits better, and whether it fits (B, 1).

    It fits if it lies as near the points as they lie to each other. It is then a second sample
    of the same surface.
    """
    clouds, count, _ = points.shape
    signs = 1 - 2 * torch.eye(3, device=points.device)[::2, None]
    images = points[:, None] * signs
    queries = torch.cat([points[:, None], images], dim=1)[:, :, : count // 4]
    distances = torch.cdist(queries.flatten(1, 2), points[:, count // 4 :]).amin(dim=2)
    errors = distances.view(clouds, 3, -1).square().mean(dim=2)
    best, plane = errors[:, 1:].min(dim=1, keepdim=True)
    image = torch.where(plane[..., None] == 0, images[:, 0], images[:, 1])
    return image, best < _SYMMETRY_TOLERANCE * errors[:, :1]


def resampled(points: Tensor) -> Tensor:
    """Another sample of each symmetric shape, in which half of the points are mirrored."""
    image, fits = mirror_image(points)
    return torch.where((fits & bernoulli(points, 0.5, *points.shape[:2]))[..., None], image, points)


def seen_from_one_side(points: Tensor) -> Tensor:
    """Without the points that lie in the shadow of nearer ones, seen from a random direction.

    A symmetric shape's mirror image makes up for most of the points that are lost.
    """
    clouds, count, _ = points.shape
    image, fits = mirror_image(points)
    both = torch.cat([points, image], dim=1)
    eye = torch.randn(clouds, 1, 3, device=points.device)
    eye[..., 1:2] = torch.where(
        bernoulli(eye, 0.7, clouds, 1, 1), 0.7 * eye[..., 1:2].abs(), eye[..., 1:2]
    )
    eye = normalize(eye, dim=-1)
    depths = -(both * eye).sum(dim=-1, keepdim=True)
    picture = both + depths * eye
    # A shadow widens behind its point, so that a slanted surface does not hide itself.
    spacing = (
        torch.cdist(points[:, : count // 16], points[:, count // 16 :])
        .amin(dim=2)
        .mean(dim=1)[:, None, None]
    )
    widest = uniform(points, 1.1, 2.3, clouds, 1, 1) * spacing
    shadows = 0.22 * (depths - spacing / 2) - 0.22 * depths[:, :count].mT
    shadows = shadows.clamp_max_(widest).relu_().square_()
    # Less the squared distances in the picture. These (B, 2N, N) steps work in place, for speed.
    squares = picture.square().sum(dim=-1, keepdim=True)
    shadows = shadows.sub_(squares[:, :count].mT).baddbmm_(picture, picture[:, :count].mT, alpha=2)
    hidden = shadows.amax(dim=-1) > squares[..., 0] + _ROUNDING
    plane = depths.mean(dim=1) + depths.std(dim=1) * uniform(points, -0.1, 0.6, clouds, 1)
    hidden = torch.where(bernoulli(points, _CUT_IN_HALF, clouds, 1), depths[..., 0] > plane, hidden)
    is_original = torch.arange(2 * count, device=points.device) < count
    return filled(both, count, ~hidden & (is_original | fits))


def thinned(points: Tensor) -> Tensor:
    """From a fifth of the points or more."""
    clouds, count, _ = points.shape
    kept = uniform(points, 0, 1, clouds, count) < uniform(points, 0.2, 1, clouds, 1)
    return filled(points, count, kept)


def without_underside(points: Tensor) -> Tensor:
    """Without the lowest points, which go when a floor is removed."""
    heights = points[..., 1] - points[..., 1].amin(dim=1, keepdim=True)
    cut = uniform(points, 0.005, 0.06, len(points), 1).minimum(heights.amax(1, keepdim=True) / 4)
    return filled(points, points.shape[1], heights >= cut)


def on_a_floor(points: Tensor) -> Tensor:
    """With 10 to 90 % of the points moved to a disc or a rectangle under the shape."""
    clouds, count, _ = points.shape
    square = uniform(points, -1, 1, clouds, count, 2)
    disc = normalize(torch.randn_like(square), dim=-1) * square[..., :1].abs().sqrt() * 1.2
    footprint = points[..., ::2].abs().amax(dim=1, keepdim=True)
    halves = footprint.lerp(
        torch.ones_like(footprint), uniform(points, 0, 1.5, clouds, 1, 1).clamp_max(1)
    )
    widening = uniform(points, 0, 1, clouds, 1, 1) ** 2
    plan = torch.where(bernoulli(points, 0.3, clouds, 1, 1), disc, square)
    plan = plan + 0.3 * widening * uniform(points, -1, 1, clouds, 1, 2)
    x, z = (plan * halves * (1.1 + 3 * widening) * uniform(points, 1, 1.2, clouds, 1, 2)).unbind(-1)
    angle = uniform(points, 0, torch.pi, clouds, 1) * bernoulli(points, 0.4, clouds, 1)
    y = points[..., 1].amin(dim=1, keepdim=True).expand_as(x)
    floor = torch.stack(
        [x * angle.cos() - z * angle.sin(), y, x * angle.sin() + z * angle.cos()], -1
    )
    share = uniform(points, 0.1, 0.65, clouds, 1, 1) + 0.27 * widening.sqrt()
    return torch.where(uniform(points, 0, 1, clouds, count, 1) < share, floor, points)
