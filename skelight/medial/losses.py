"""Losses of the point network. Distances are unsquared means, in the normalised frame."""

from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

from skelight.geometry.neighbours import nearest
from skelight.medial.heads import Spheres

# The eight directions of Eq. 6 and of Algorithm 1.
DIAGONALS = torch.tensor(list(product((1.0, -1.0), repeat=3))) / 3**0.5
# Below this radius an error no longer counts as relative: the points are further apart than that.
_SMALL_RADIUS = 0.025


def chamfer_loss(points: Tensor, others: Tensor) -> Tensor:
    """The two-way mean distance between (B, N, 3) and (B, M, 3)."""
    return nearest(others, points)[0].mean() + nearest(points, others)[0].mean()


def point_to_sphere_loss(points: Tensor, spheres: Spheres) -> Tensor:
    """Eq. 5, with absolute values; without them the radii grow without end."""
    to_centre, owner = nearest(spheres.centres, points)
    to_surface, _ = nearest(points, spheres.centres)
    off_sphere = to_centre - spheres.radii.gather(1, owner)
    return off_sphere.abs().mean() + (to_surface - spheres.radii).abs().mean()


def sampling_loss(points: Tensor, spheres: Spheres) -> Tensor:
    """Eq. 6: eight points on each sphere against the cloud."""
    spokes = spheres.radii[..., None, None] * DIAGONALS.to(points, non_blocking=True)
    return chamfer_loss(points, (spheres.centres[:, :, None] + spokes).flatten(1, 2))


def radius_loss(spheres: Spheres) -> Tensor:
    """Eq. 7: minus the mean radius, which prefers large spheres to those between noisy points."""
    return -spheres.radii.mean()


def uniformity_loss(spheres: Spheres, threshold: int) -> Tensor:
    """Eq. 8 to 11: the variance of the distance to the nearest centre, over crowded spheres.

    A sphere is crowded if more than `threshold` other centres lie inside it.
    """
    centres = spheres.centres
    itself = torch.eye(centres.shape[1], dtype=torch.bool, device=centres.device)
    distances = (centres[:, :, None] - centres[:, None]).norm(dim=-1).masked_fill(itself, 1e3)
    crowded = (distances < spheres.radii[..., None]).sum(dim=2) > threshold
    weights = crowded / crowded.sum(dim=1, keepdim=True).clamp_min(1)
    spacings = distances.min(dim=2).values
    mean = (weights * spacings).sum(dim=1, keepdim=True)
    return (weights * (spacings - mean).square()).sum(dim=1).mean()


def ball_losses(spheres: Spheres, truth: Tensor, on_surface: Tensor) -> dict[str, Tensor]:
    """Each point's ball against `truth` (B, N, 4), in true radii, and its confidence's loss.

    Returns `ball` for the final balls, `stages` for the earlier ones, and `confidence`.
    The logarithm makes a point between two parts choose one, where a mean would suit neither.
    """
    assert spheres.confidence is not None
    errors = [
        ((balls[..., :3] - truth[..., :3]).norm(dim=-1) + (balls[..., 3] - truth[..., 3]).abs() / 2)
        / (truth[..., 3] + _SMALL_RADIUS)
        for balls in [*spheres.stages, spheres.balls]
    ]
    weights = torch.where(on_surface, 1.0, 0.3)
    *stages, final = [(weights * (2 * error).log1p()).mean() for error in errors]
    target = on_surface * (-errors[-1].detach()).exp()
    return {
        "ball": final,
        "stages": torch.stack(stages).mean(),
        "confidence": functional.binary_cross_entropy_with_logits(spheres.confidence, target),
    }
