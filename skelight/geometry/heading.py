"""Squaring an upright shape with the axes, so that its heading makes no difference."""

import numpy as np
import torch
from torch import Tensor

from skelight.runtime.jit import compiled

_ANGLES = 90
_BINS_PER_RADIUS = 24


def squaring_turn(points: np.ndarray) -> np.ndarray:
    """(3, 3) a turn about Y. Points times it have their walls along X and Z.

    It is the one at which the points bunch up most along both axes. The search starts from the
    plan's principal axis, so the result turns with the shape.
    """
    plan = (points - points.mean(axis=0))[:, ::2].astype(float)
    (xx, xz), (_, zz) = plan.T @ plan
    reach = max(np.hypot(*plan.T).max(), np.finfo(float).tiny)
    angles = np.arctan2(2 * xz, xx - zz) / 2 + np.arange(_ANGLES) * (np.pi / 2 / _ANGLES)
    x, z = (plan.T / reach * _BINS_PER_RADIUS).copy()
    angle = angles[_bunching(x, z, angles).argmax()]
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


def boxed(points: Tensor) -> Tensor:
    """Squared clouds (B, N, 3) centred in [-1, 1], with the longer of X and Z along X."""
    low, high = points.aminmax(dim=1, keepdim=True)
    sides = high - low
    points = (points - (low + high) / 2) / (sides.amax(dim=2, keepdim=True) / 2)
    return torch.where(sides[..., 2:] > sides[..., :1], points.flip(2), points)


@compiled(fastmath=True)
def _bunching(x: np.ndarray, z: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """The sum of the squared counts of soft histograms along both turned axes."""
    found, counts = np.zeros(len(angles)), np.empty(2 * _BINS_PER_RADIUS + 4)
    for row, angle in enumerate(angles):
        for turned in (angle, angle + np.pi / 2):
            cos, sin = np.cos(turned), np.sin(turned)
            counts[:] = 0
            for point in range(len(x)):
                place = x[point] * cos + z[point] * sin + _BINS_PER_RADIUS + 1
                low = np.uint32(place)
                counts[low] += 1 - (place - low)
                counts[low + np.uint32(1)] += place - low
            found[row] += ((counts[1:] + counts[:-1]) ** 2).sum()
    return found
