"""Points against balls that are swept along segments and triangles."""

import numpy as np

from skelight.runtime.jit import compiled

Vector = tuple[float, float, float]


def closest_blends(
    points: np.ndarray, balls: np.ndarray, simplices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the simplex with the least distance minus radius, and weights (N, 3) on it.

    `balls` is (M, 4). `simplices` is (S, 3), where a segment or a point repeats its last corner.
    """
    corners = balls[simplices]
    centroids = corners[..., :3].mean(axis=1)
    extents = np.linalg.norm(corners[..., :3] - centroids[:, None], axis=2).max(axis=1)
    bounds = np.vstack([centroids.T, extents + corners[..., 3].max(axis=1)])
    return _search(np.ascontiguousarray(points, float), corners, np.ascontiguousarray(bounds))


@compiled()
def signed_distances(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(N,) how far each of `points` (N, 3) is outside its own triangle of balls (N, 3, 4)."""
    distances = np.empty(len(points))
    for i in range(len(points)):
        distances[i] = _signed_distance((points[i, 0], points[i, 1], points[i, 2]), corners[i])[0]
    return distances


@compiled()
def _search(
    points: np.ndarray, corners: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Test each simplex whose bounding sphere, a column of `bounds` (4, S), could be nearest."""
    chosen, blends = np.zeros(len(points), np.int64), np.zeros((len(points), 3))
    lower_bounds = np.empty(len(corners))
    x, y, z, reach = bounds[0], bounds[1], bounds[2], bounds[3]
    for i in range(len(points)):
        p = (points[i, 0], points[i, 1], points[i, 2])
        for s in range(len(corners)):
            lower_bounds[s] = np.sqrt((x[s] - p[0]) ** 2 + (y[s] - p[1]) ** 2 + (z[s] - p[2]) ** 2)
            lower_bounds[s] -= reach[s]
        best, likely = np.inf, int(lower_bounds.argmin())
        for attempt in range(-1, len(corners)):
            s = likely if attempt < 0 else attempt
            if lower_bounds[s] < best:
                signed, u, v = _signed_distance(p, corners[s])
                if signed < best:
                    best, chosen[i] = signed, s
                    blends[i, 0], blends[i, 1], blends[i, 2] = 1 - u - v, u, v
    return chosen, blends


@compiled()
def _signed_distance(p: Vector, corners: np.ndarray) -> tuple[float, float, float]:
    """The least distance minus radius, and the weights there of the second and third corner.

    Where the radius changes, the best ball lies uphill of the foot of the perpendicular.
    """
    a = (corners[0, 0], corners[0, 1], corners[0, 2])
    ab = _minus((corners[1, 0], corners[1, 1], corners[1, 2]), a)
    ac = _minus((corners[2, 0], corners[2, 1], corners[2, 2]), a)
    ap = _minus(p, a)
    rb, rc = corners[1, 3] - corners[0, 3], corners[2, 3] - corners[0, 3]
    bb, bc, cc = _dot(ab, ab), _dot(ab, ac), _dot(ac, ac)
    pp, pb, pc = _dot(ap, ap), _dot(ap, ab), _dot(ap, ac)
    area = bb * cc - bc * bc
    if area > 1e-12 * bb * cc:
        u, v = (cc * pb - bc * pc) / area, (bb * pc - bc * pb) / area
        rise_u, rise_v = (cc * rb - bc * rc) / area, (bb * rc - bc * rb) / area
        level = 1 - rise_u * rb - rise_v * rc
        if level > 0:
            distance = np.sqrt(max(pp - u * pb - v * pc, 0.0) / level)
            u, v = u + distance * rise_u, v + distance * rise_v
            if u >= 0 and v >= 0 and u + v <= 1:
                return distance - corners[0, 3] - u * rb - v * rc, u, v
    first, u = _signed_distance_to_side(pp, pb, bb, rb)
    second, v = _signed_distance_to_side(pp, pc, cc, rc)
    third, w = _signed_distance_to_side(
        pp - 2 * pb + bb, pc - pb + bb - bc, bb - 2 * bc + cc, rc - rb
    )
    if third - rb < min(first, second):
        return third - corners[1, 3], 1 - w, w
    return (first - corners[0, 3], u, 0.0) if first <= second else (second - corners[0, 3], 0.0, v)


@compiled()
def _signed_distance_to_side(
    pp: float, along: float, square: float, rise: float
) -> tuple[float, float]:
    """The same on one side, above its first ball, from dot products of the point and the side."""
    share = 1.0 if rise > 0 else 0.0
    if square > rise * rise + 1e-18:
        off = max(pp - along * along / square, 0.0)
        uphill = rise * np.sqrt(off / (square * (square - rise * rise)))
        share = min(max(along / square + uphill, 0.0), 1.0)
    return np.sqrt(max(pp + share * (share * square - 2 * along), 0.0)) - share * rise, share


@compiled(inline="always")
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled(inline="always")
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
