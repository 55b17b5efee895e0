"""What a scanner does to upright clouds (B, N, 3) in [-1, 1]. Each keeps the number of points."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from skelight.classifier.randomness import bernoulli, uniform
from skelight.geometry.neighbours import gather, knn, nearest

_GOLDEN = 0.6180339887
_FEWEST_KEPT = 8
_FAR = 20.0
_LOG_BLUNTNESS = -4.3, -2.6  # of a probe's radius of curvature, in half-widths of the shape
_SYMMETRY_TOLERANCE = 1.25  # on mean squared distances to neighbours, which vary by a tenth
_CUT_IN_HALF = 0.15  # the share of one-sided views that keep all that lies before a plane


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
    near = knn(torch.where(repeat[..., None] == 0, sources, _FAR), 4, sources)
    partners = gather(sources, near.gather(2, 1 + (repeat + slots)[..., None] % 3)[..., 0])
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
    distances = nearest(points[:, count // 4 :], queries.flatten(1, 2))[0]
    errors = distances.view(clouds, 3, -1).square().mean(dim=2)
    best, plane = errors[:, 1:].min(dim=1, keepdim=True)
    image = torch.where(plane[..., None] == 0, images[:, 0], images[:, 1])
    return image, best < _SYMMETRY_TOLERANCE * errors[:, :1]


def resampled(points: Tensor) -> Tensor:
    """Another sample of each symmetric shape, in which half of the points are mirrored."""
    image, fits = mirror_image(points)
    return torch.where((fits & bernoulli(points, 0.5, *points.shape[:2]))[..., None], image, points)


def seen_from_one_side(points: Tensor) -> Tensor:
    """Without the points that are hidden from a random direction, which is mostly from above.

    For half of the symmetric shapes, the mirror image makes up for the points that are lost.
    """
    clouds, count, _ = points.shape
    image, fits = mirror_image(points)
    is_dense = fits & bernoulli(points, 0.5, clouds, 1)
    both = torch.cat([points, torch.where(is_dense[..., None], image, points)], dim=1)
    x, y, z = torch.randn(3, clouds, 1, device=points.device)
    y = torch.where(bernoulli(y, 0.8, clouds, 1), 0.7 * y.abs(), y)
    eye = normalize(torch.stack([x, y, z], dim=2), dim=2)
    depths = -(both * eye).sum(dim=2)
    is_used = is_dense | (torch.arange(2 * count, device=points.device) < count)
    visible = _probed(both + depths[..., None] * eye, depths + _FAR * ~is_used, eye)
    plane = depths.mean(dim=1, keepdim=True)
    plane = plane + depths.std(dim=1, keepdim=True) * uniform(points, -0.1, 0.6, clouds, 1)
    is_cut = bernoulli(points, _CUT_IN_HALF, clouds, 1)
    return filled(both, count, torch.where(is_cut, depths < plane, visible) & is_used)


def _probed(picture: Tensor, depths: Tensor, eye: Tensor) -> Tensor:
    """(B, N) whether each point is the first that some paraboloid from the eye touches.

    `picture` (B, N, 3) holds the points' projections. A paraboloid is too blunt to pass between
    the points of a nearer surface. This is hidden point removal (Katz et al. 2007) from afar.
    With the square roots of the depths, each touch is a search for the nearest neighbour.
    """
    bluntness = uniform(picture, *_LOG_BLUNTNESS, len(picture), 1, 1).exp()
    jitter = bluntness * torch.randn_like(picture.repeat(1, 2, 1))
    probes = picture.repeat(1, 2, 1) + torch.linalg.cross(jitter, eye.expand_as(jitter))
    heights = (2 * bluntness * (depths - depths.amin(dim=1, keepdim=True))[..., None]).sqrt()
    touched = knn(picture + heights * eye, 1, probes)[..., 0]
    return torch.zeros_like(depths).scatter_(1, touched, 1) > 0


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
