"""Points against a union of balls."""

import numpy as np
from numba import njit


def deepest_balls(points: np.ndarray, balls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point the least |point - centre| - radius over `balls` (S, 4), and which ball.

    Both should lie near the origin, since the search runs in float32.
    """
    index = _scan(
        np.ascontiguousarray(points, np.float32), np.ascontiguousarray(balls.T, np.float32)
    )
    return np.linalg.norm(points - balls[index, :3], axis=1) - balls[index, 3], index


@njit(cache=True, nogil=True)
def _scan(points: np.ndarray, balls: np.ndarray) -> np.ndarray:
    x, y, z = balls[0], balls[1], balls[2]
    lifts = balls[3].max() - balls[3]  # keeps every height positive
    heights, found = np.empty(len(x), np.float32), np.empty(len(points), np.int64)
    for i in range(len(points)):
        px, py, pz = points[i, 0], points[i, 1], points[i, 2]
        for j in range(len(x)):
            dx, dy, dz = px - x[j], py - y[j], pz - z[j]
            heights[j] = np.sqrt(dx * dx + dy * dy + dz * dz) + lifts[j]
        found[i] = _argmin(heights.view(np.int32))
    return found


@njit(cache=True, nogil=True)
def _argmin(bits: np.ndarray) -> int:
    """Positive floats are ordered like their bits, and an integer minimum vectorises."""
    least = bits[0]
    for j in range(len(bits)):
        least = min(least, bits[j])
    first = np.int32(len(bits))
    for j in range(len(bits)):
        first = min(first, np.int32(j) if bits[j] == least else np.int32(len(bits)))
    return int(first)
