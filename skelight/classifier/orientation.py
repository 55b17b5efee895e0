"""Turning a shape until its walls lie along the axes, and the ways to stand it up from there."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from skelight.runtime.jit import compiled

_NUDGES = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
_BINS_PER_RADIUS = 24
_HEADINGS = 90
_NORMALS = 1000
_STARTS = 4
_DISTINCT = np.cos(np.radians(12))
_POLISH = np.radians([2, 2, 1, 1, 0.5, 0.25])


def heading_alignment(points: np.ndarray) -> np.ndarray:
    """(3, 3) a rotation about Y. `points` (N, 3) times it have their walls along X and Z.

    It is the one at which the points are most concentrated along both axes. The search starts
    from the plan's principal axis, so the result turns with the shape.
    """
    plan = (points - points.mean(axis=0)) * [1.0, 0, 1]
    (xx, _, xz), _, (_, _, zz) = plan.T @ plan
    angles = np.arctan2(2 * xz, xx - zz) / 2 + np.arange(_HEADINGS) * (np.pi / 2 / _HEADINGS)
    rotations = Rotation.from_rotvec(angles[:, None] * [0, -1, 0]).as_matrix()
    return rotations[_concentration(plan, rotations.mT[:, ::2]).sum(axis=1).argmax()]


def manhattan_alignment(points: np.ndarray) -> np.ndarray:
    """(3, 3) a rotation. `points` (N, 3) times it have their flat faces along the three axes.

    This is the shape's Manhattan frame. Each of the few directions along which the points are
    most concentrated is completed by `heading_alignment`, and the best frame is polished by
    hill climbing. The search starts from the principal axes, so the result turns with the shape.
    """
    centred = points - points.mean(axis=0, dtype=float)
    principal = np.linalg.eigh(centred.T @ centred).eigenvectors
    principal *= np.where(((centred @ principal) ** 3).sum(axis=0) < 0, -1, 1)
    principal[:, 0] *= np.linalg.det(principal)
    centred, normals = centred @ principal, _hemisphere()
    scores, starts = _concentration(centred, normals), []
    for _ in range(_STARTS):
        normal = normals[scores.argmax()]
        scores[np.abs(normals @ normal) > _DISTINCT] = 0
        standing = Rotation.align_vectors(normal, [0, 1, 0])[0].as_matrix()
        starts.append(standing @ heading_alignment(centred @ standing))
    frames = np.array(starts)
    for step in _POLISH:
        nudges = Rotation.from_rotvec(step * _NUDGES).as_matrix()
        nudged = frames[:, None] @ nudges
        scores = _concentration(centred, nudged.mT).sum(axis=-1)
        frames = nudged[np.arange(_STARTS), scores.argmax(axis=1)]
    return principal @ frames[scores.max(axis=1).argmax()]


def boxed(points: Tensor) -> Tensor:
    """Clouds (B, N, 3) centred, and scaled so that the longest side spans [-1, 1]."""
    low, high = points.aminmax(dim=1, keepdim=True)
    return (points - (low + high) / 2) / ((high - low).amax(2, keepdim=True).clamp_min(1e-9) / 2)


def long_side_along_x(points: Tensor, poses: Tensor) -> Tensor:
    """`poses` (B, 3, 3), with X and Z exchanged where `points @ poses` would be longer along Z.

    That halves the number of poses that a network has to learn.
    """
    low, high = (points @ poses).aminmax(dim=1, keepdim=True)
    sides = high - low
    return torch.where(sides[..., 2:] > sides[..., :1], poses.flip(2), poses)


def _hemisphere() -> np.ndarray:
    """The three axes, and evenly spread directions on a Fibonacci spiral."""
    rows = np.arange(_NORMALS)
    heights, angles = (rows + 0.5) / _NORMALS, rows * np.pi * (3 - np.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    spiral = np.column_stack([radii * np.cos(angles), heights, radii * np.sin(angles)])
    return np.vstack([np.eye(3), spiral])


def _concentration(centred: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """(...) for `directions` (..., 3): the sum of squares of the histogram of points along each."""
    radius = max(np.linalg.norm(centred, axis=1).max(), np.finfo(float).tiny)
    scaled = np.ascontiguousarray(centred / radius * _BINS_PER_RADIUS)
    flat = np.ascontiguousarray(directions.reshape(-1, 3))
    return _squared_histograms(scaled, flat).reshape(directions.shape[:-1])


@compiled(fastmath=True)
def _squared_histograms(points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Each point is shared between two bins, and neighbouring bins are added, to be smooth."""
    found, counts = np.zeros(len(directions)), np.empty(2 * _BINS_PER_RADIUS + 4)
    for row in range(len(directions)):
        x, y, z = directions[row, 0], directions[row, 1], directions[row, 2]
        counts[:] = 0
        for n in range(len(points)):
            position = points[n, 0] * x + points[n, 1] * y + points[n, 2] * z + _BINS_PER_RADIUS + 1
            low = np.uint32(position)
            counts[low] += 1 - (position - low)
            counts[low + np.uint32(1)] += position - low
        for left in range(len(counts) - 1):
            found[row] += (counts[left] + counts[left + 1]) ** 2
    return found
