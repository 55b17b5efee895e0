"""The terrain under a scan, by a slope filter and robust interpolation of its lowest points."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from skelight.core.stand import sample_grid
from skelight.forest.columns import lowest_points, thin
from skelight.forest.settings import ForestSettings

_NEIGHBOURS = 12
_ROUNDS = 5
MOST_SAMPLES = 1000  # along each side of the grid


@dataclass(frozen=True)
class Terrain:
    """The ground's level on a grid, in a frame whose third axis is up.

    Attributes:
        levels: (I, J) at `origin + axes @ (step * (i, j))`.
        origin: (2,).
        is_scanned: false where trees were cut out of their ground, so that only their feet tell it.
        axes: (2, 2) orthonormal columns. They turn with the scan, so its heading has no effect.
    """

    levels: np.ndarray
    origin: np.ndarray
    step: float
    is_scanned: bool
    axes: np.ndarray = field(default_factory=lambda: np.eye(2))

    def heights(self, points: np.ndarray) -> np.ndarray:
        """(N,) of `points` (N, 3) above the ground."""
        return points[:, 2] - self.levels_at(points[:, :2])

    def levels_at(self, plan: np.ndarray) -> np.ndarray:
        """(N,) of the ground at `plan` (N, 2)."""
        return sample_grid(self.levels, (plan - self.origin) @ self.axes / self.step)

    def along_x_and_y(self, points: np.ndarray) -> Terrain:
        """The same ground under `points` (N, 2 or 3), on a grid with the frame's own axes."""
        origin, width = points[:, :2].min(axis=0), np.ptp(points[:, :2], axis=0)
        step = max(self.step, width.max() / MOST_SAMPLES)
        shape = (width / step).astype(int) + 2
        levels = self.levels_at(origin + step * np.indices(shape).reshape(2, -1).T)
        return Terrain(levels.reshape(shape), origin, step, self.is_scanned)


def canopy_height(points: np.ndarray) -> float:
    """How far the tallest plants rise over the low points near them. `points` are sorted by z."""
    sample = points[:: len(points) // 20_000 + 1]
    span = np.ptp(np.quantile(sample[:, 2], [0.002, 0.998]))
    if not span > 0:
        return 0.0
    sample = sample[_not_isolated(sample, span / 20)]
    return float(np.quantile(rough_heights(sample, sample, span / 10), 0.999))


def rough_heights(positions: np.ndarray, points: np.ndarray, spacing: float) -> np.ndarray:
    """Heights (Q,) of `positions` (Q, 3) over the lowest sorted `points` within a few spacings."""
    lows = points[lowest_points(points, spacing)]
    return positions[:, 2] - lows[_nearest(lows, positions, 6)[1], 2].min(axis=1)


def model_terrain(points: np.ndarray, canopy: float, settings: ForestSettings) -> Terrain:
    """The terrain under `points` (N, 3), which are sorted by height.

    The lowest points pass the slope filter of Vosselman (2000). Local planes are then fitted to
    them, with ever less weight on those above the planes, as by Kraus and Pfeifer (1998).
    """
    step, band = settings.terrain_step * canopy, settings.ground_band * canopy
    points = points[thin(points, step / 8)[0]]
    points = points[_not_isolated(points, step)]
    lows = points[lowest_points(points, step)]
    ground = lows[_gently_sloping(lows, step, canopy, settings.steepest_slope)]
    weights = np.ones(len(ground))
    for _ in range(_ROUNDS):
        rises = ground[:, 2] - _local_planes(ground, weights, ground[:, :2], step)
        weights = 1 / (1 + (rises / np.where(rises > 0, band / 2, 4 * band)) ** 4)
    middle = lows[:, :2].mean(axis=0)
    offsets = lows[:, :2] - middle
    axes = np.linalg.eigh(offsets.T @ offsets)[1]
    reaches = abs(offsets @ axes).max(axis=0)
    step = max(step, 2 * np.linalg.norm(reaches) / MOST_SAMPLES)
    halves = (reaches / step).astype(int) + 2
    origin, shape = middle - axes @ (step * halves), 2 * halves + 1
    positions = origin + step * np.indices(shape).reshape(2, -1).T @ axes.T
    levels = _local_planes(ground, weights, positions, step).reshape(shape)
    is_scanned = weights.sum() > max(settings.least_ground_cover * len(lows), 3)
    return Terrain(levels, origin, step, bool(is_scanned), axes)


def _not_isolated(points: np.ndarray, reach: float) -> np.ndarray:
    """(N,) false for strays, such as the echoes that scanners put under the ground."""
    kept, owners = thin(points, reach / 2)
    near = KDTree(points[kept]).query(points[kept], 4, distance_upper_bound=2 * reach)[1]
    has_company = np.append(np.bincount(owners), 0)[near].sum(axis=1) >= 4
    return has_company[owners] | ~has_company.any()


def _gently_sloping(lows: np.ndarray, step: float, canopy: float, slope: float) -> np.ndarray:
    """(N,) false for points that stand steeply over another, near or as far as a crown is wide."""
    gentle, spacing = np.ones(len(lows), bool), step
    while spacing < 2 * canopy:
        others = lows[lowest_points(lows, spacing)]
        gaps, near = _nearest(others, lows, 6)
        gentle &= (lows[:, 2:] - others[near, 2] < slope * gaps + step / 4).all(axis=1)
        spacing *= 2
    return gentle


def _local_planes(
    ground: np.ndarray, weights: np.ndarray, positions: np.ndarray, step: float
) -> np.ndarray:
    """(Q,) levels at `positions` (Q, 2), by moving least squares on `ground` (G, 3)."""
    gaps, near = _nearest(ground, positions, _NEIGHBOURS)
    scales = step + gaps[:, :1]
    weights = (weights[near] + 1e-6) / (1 + (gaps / scales) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    means = np.einsum("qk,qkc->qc", weights, ground[near])
    offsets = ground[near] - means[:, None]
    moments = (weights[..., None] * offsets).mT @ offsets
    # The ridge keeps the plane level across a row of points, or around a single one.
    ridge = (0.1 * scales[..., None]) ** 2 * np.eye(2)
    slopes = np.linalg.solve(moments[:, :2, :2] + ridge, moments[:, :2, 2:])[..., 0]
    return means[:, 2] + np.vecdot(slopes, positions - means[:, :2])


def _nearest(
    points: np.ndarray, positions: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Distances in the plan, and rows of `points`: each (Q, at most `count`)."""
    return KDTree(points[:, :2]).query(positions[:, :2], [*range(1, min(count, len(points)) + 1)])
