"""The nearest place on a mesh of points, segments and triangles."""

import numpy as np
from numba import njit

Vector = tuple[float, float, float]


def closest_blends(
    points: np.ndarray, balls: np.ndarray, simplices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the simplex with the least distance minus radius, and weights (N, 3) on it.

    `balls` is (M, 4). `simplices` is (S, 3), where a segment or a point repeats its last corner.
    The radius is read where the simplex is nearest to the point.
    """
    corners = balls[simplices]
    middles = corners[..., :3].mean(axis=1)
    reaches = np.linalg.norm(corners[..., :3] - middles[:, None], axis=2).max(axis=1)
    bounds = np.vstack([middles.T, reaches + corners[..., 3].max(axis=1)])
    return _search(np.ascontiguousarray(points, float), corners, np.ascontiguousarray(bounds))


@njit(cache=True, nogil=True)
def _search(
    points: np.ndarray, corners: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    chosen, blends = np.zeros(len(points), np.int64), np.zeros((len(points), 3))
    at_least = np.empty(len(corners))
    x, y, z, reach = bounds[0], bounds[1], bounds[2], bounds[3]
    for i in range(len(points)):
        p = (points[i, 0], points[i, 1], points[i, 2])
        for s in range(len(corners)):
            at_least[s] = np.sqrt((x[s] - p[0]) ** 2 + (y[s] - p[1]) ** 2 + (z[s] - p[2]) ** 2)
            at_least[s] -= reach[s]
        best, likely = np.inf, int(at_least.argmin())
        for turn in range(-1, len(corners)):
            s = likely if turn < 0 else turn
            if at_least[s] < best:
                height, u, v = _height(p, corners[s])
                if height < best:
                    best, chosen[i] = height, s
                    blends[i, 0], blends[i, 1], blends[i, 2] = 1 - u - v, u, v
    return chosen, blends


@njit(cache=True, inline="always")
def _height(p: Vector, corners: np.ndarray) -> tuple[float, float, float]:
    """The distance minus the radius, and the weights of the second and third corner."""
    a = (corners[0, 0], corners[0, 1], corners[0, 2])
    ab = _minus((corners[1, 0], corners[1, 1], corners[1, 2]), a)
    ac = _minus((corners[2, 0], corners[2, 1], corners[2, 2]), a)
    ap = _minus(p, a)
    bb, bc, cc, pb, pc = _dot(ab, ab), _dot(ab, ac), _dot(ac, ac), _dot(ap, ab), _dot(ap, ac)
    area = bb * cc - bc * bc
    u = v = -1.0
    if area > 1e-12 * bb * cc:
        u, v = (cc * pb - bc * pc) / area, (bb * pc - bc * pb) / area
    if u < 0 or v < 0 or u + v > 1:
        across = _share(pc - pb + bb - bc, bb - 2 * bc + cc)
        least = np.inf
        for s, t in ((_share(pb, bb), 0.0), (0.0, _share(pc, cc)), (1 - across, across)):
            square = s * (s * bb + 2 * t * bc - 2 * pb) + t * (t * cc - 2 * pc)
            if square < least:
                least, u, v = square, s, t
    square = _dot(ap, ap) + u * (u * bb + 2 * v * bc - 2 * pb) + v * (v * cc - 2 * pc)
    radius = (1 - u - v) * corners[0, 3] + u * corners[1, 3] + v * corners[2, 3]
    return np.sqrt(max(square, 0.0)) - radius, u, v


@njit(cache=True, inline="always")
def _share(along: float, square_length: float) -> float:
    return min(max(along / square_length, 0.0), 1.0) if square_length > 1e-18 else 0.0


@njit(cache=True, inline="always")
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@njit(cache=True, inline="always")
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
