"""Points against balls. All should lie near the origin, since the searches run in float32."""

import numpy as np

from skelight.geometry.extrema import GREATEST, LEAST, first_extreme
from skelight.runtime.jit import compiled

GROWTH = 1.5  # the scale factor of `significant_balls`
_MOST_GROWTH = 0.14  # the most that it adds to a radius


def deepest_balls(points: np.ndarray, balls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ball that each of `points` (N, 3) lies deepest in, or least far outside.

    Returns |point - centre| - radius (N,) for that ball, and its row (N,) in `balls` (S, 4).
    """
    index = _deepest_rows(_float32(points), _float32(balls.T))
    return np.linalg.norm(points - balls[index, :3], axis=1) - balls[index, 3], index


def significant_balls(points: np.ndarray, balls: np.ndarray) -> np.ndarray:
    """(N, 4) the ball that each of `points` (N, 3) would lie deepest in if all were grown by half.

    This prunes a medial axis, as the scale axis transform does (Giesen et al. 2009).
    Growth by more than the square root of 2 drops the fins that run into every right-angled edge.
    It is capped, or a thick body would swallow its feet. The shape should be about 2 across.
    """
    grown = balls.copy()
    grown[:, 3] += np.minimum((GROWTH - 1) * balls[:, 3], _MOST_GROWTH)
    return balls[deepest_balls(points, grown)[1]]


def tangent_radii(
    starts: np.ndarray,
    inward: np.ndarray,
    points: np.ndarray,
    ignore_within: np.ndarray | float = 0,
) -> np.ndarray:
    """(S,) the radius of the largest ball that touches each start and holds none of `points`.

    Each ball's centre lies along its unit vector of `inward` (S, 3) from `starts` (S, 3).
    Points closer to a start than `ignore_within` do not stop its ball.
    """
    ignored = np.broadcast_to(np.square(ignore_within), len(starts))
    curvatures = _curvatures(
        _float32(starts), _float32(inward), _float32(points.T), _float32(ignored)
    )
    return 0.5 / np.maximum(curvatures, 1e-9)


def _float32(array: np.ndarray) -> np.ndarray:
    return np.array(array, np.float32, order="C")


@compiled(error_model="numpy")
def _curvatures(
    starts: np.ndarray, inward: np.ndarray, xyz: np.ndarray, ignored: np.ndarray
) -> np.ndarray:
    x, y, z = xyz[0], xyz[1], xyz[2]
    each, greatest = np.empty(len(x), np.float32), np.empty(len(starts))
    for i in range(len(starts)):
        (px, py, pz), (nx, ny, nz), near = starts[i], inward[i], ignored[i]
        for j in range(len(x)):
            dx, dy, dz = x[j] - px, y[j] - py, z[j] - pz
            square = dx * dx + dy * dy + dz * dz
            each[j] = (dx * nx + dy * ny + dz * nz) / square if square > near else np.float32(0)
        greatest[i] = each[first_extreme(each, GREATEST)]
    return greatest


@compiled()
def _deepest_rows(points: np.ndarray, balls: np.ndarray) -> np.ndarray:
    x, y, z = balls[0], balls[1], balls[2]
    shifts = balls[3].max() - balls[3]  # keeps every distance positive
    distances, found = np.empty(len(x), np.float32), np.empty(len(points), np.int64)
    for i in range(len(points)):
        px, py, pz = points[i, 0], points[i, 1], points[i, 2]
        for j in range(len(x)):
            dx, dy, dz = px - x[j], py - y[j], pz - z[j]
            distances[j] = np.sqrt(dx * dx + dy * dy + dz * dz) + shifts[j]
        found[i] = first_extreme(distances, LEAST)
    return found
