"""Points against balls. All should lie near the origin, since the searches run in float32."""

import numpy as np

from skelight.geometry.extrema import GREATEST, LEAST, first_extreme
from skelight.runtime.jit import compiled

GROWTH = 1.5
_MOST_GROWTH = 0.14


def deepest_balls(points: np.ndarray, balls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point the least |point - centre| - radius over `balls` (S, 4), and which ball."""
    index = _scan(_single(points), _single(balls.T))
    return np.linalg.norm(points - balls[index, :3], axis=1) - balls[index, 3], index


def significant_balls(points: np.ndarray, balls: np.ndarray) -> np.ndarray:
    """For each point, the ball it would lie deepest in if all were grown by half.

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
    """How large a ball can grow from each start, along its unit vector, before it holds a point.

    Points closer to a start than `ignore_within` do not stop its ball.
    """
    ignored = np.broadcast_to(np.square(ignore_within), len(starts))
    curvatures = _curvatures(_single(starts), _single(inward), _single(points.T), _single(ignored))
    return 0.5 / np.maximum(curvatures, 1e-9)


def _single(array: np.ndarray) -> np.ndarray:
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
def _scan(points: np.ndarray, balls: np.ndarray) -> np.ndarray:
    x, y, z = balls[0], balls[1], balls[2]
    lifts = balls[3].max() - balls[3]  # keeps every height positive
    heights, found = np.empty(len(x), np.float32), np.empty(len(points), np.int64)
    for i in range(len(points)):
        px, py, pz = points[i, 0], points[i, 1], points[i, 2]
        for j in range(len(x)):
            dx, dy, dz = px - x[j], py - y[j], pz - z[j]
            heights[j] = np.sqrt(dx * dx + dy * dy + dz * dz) + lifts[j]
        found[i] = first_extreme(heights, LEAST)
    return found
