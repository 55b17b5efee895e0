"""How the classifier's training shapes are varied."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from skelight.geometry.heading import boxed

_LEAST_KEPT = 0.75
_STRETCH = 0.22
_TILT = np.radians(1.5)
_UNSQUARED, _NOISY, _MIXED = 0.08, 0.25, 0.5
_NOISE = 0.012


def varied_points(
    points: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> tuple[Tensor, np.ndarray]:
    """Squared clouds (B, N, 3), thinned, stretched, mirrored and mixed, and their new targets."""
    clouds, count, _ = points.shape
    points = points[:, rng.permutation(count)[: round(count * rng.uniform(_LEAST_KEPT, 1))]]
    stretch = np.exp(rng.uniform(-_STRETCH, _STRETCH, (clouds, 1, 3)))
    stretch[..., ::2] *= rng.choice([-1, 1], (clouds, 1, 2))
    turns = rng.normal(0, _TILT, (clouds, 3)) * (rng.random((clouds, 1)) < _NOISY)
    turns[:, 1] += rng.uniform(-np.pi, np.pi, clouds) * (rng.random(clouds) < _UNSQUARED)
    moves = Rotation.from_rotvec(turns).as_matrix() * stretch.transpose(0, 2, 1)
    points = boxed(torch.from_numpy(points @ moves.astype(np.float32))).numpy()
    for row in np.flatnonzero(rng.random(clouds) < _NOISY):
        points[row] += rng.normal(0, rng.uniform(0, _NOISE), points.shape[1:])
    if rng.random() < _MIXED:
        points, targets = _mixed(points, targets, rng)
    sizes, shifts = rng.normal(1, 0.04, (clouds, 1, 1)), rng.normal(0, 0.02, (clouds, 1, 3))
    return torch.from_numpy((points * sizes + shifts).astype(np.float32)), targets


def _mixed(
    points: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each cloud loses a region, and gets the next cloud's points there (after PointCutMix)."""
    count = points.shape[1]
    swapped, others = rng.integers(1, count // 2), np.roll(points, 1, axis=0)
    own, foreign = (
        np.take_along_axis(
            side, ((side - points[:, :1]) ** 2).sum(axis=2).argpartition(swapped)[..., None], 1
        )
        for side in (points, others)
    )
    share = swapped / count
    mixed = np.concatenate([own[:, swapped:], foreign[:, :swapped]], axis=1)
    return mixed, (1 - share) * targets + share * np.roll(targets, 1, axis=0)


def varied_communities(profiles: Tensor, kernels: Tensor, rng: np.random.Generator) -> list[Tensor]:
    """Some of the communities, with noise on what they measured."""
    kept = rng.permutation(profiles.shape[1])[: round(profiles.shape[1] * rng.uniform(0.6, 1))]
    profiles, kernels = profiles[:, kept], kernels[:, kept][:, :, kept]
    each = rng.normal(0, 0.02, (*profiles.shape[:2], 1)) + rng.normal(0, 0.02, profiles.shape)
    return [profiles + torch.from_numpy(each).to(profiles), kernels]
