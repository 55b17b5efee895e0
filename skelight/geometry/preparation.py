"""From a `Cloud` to a network's input. Training, scoring and `extract` all come through here."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree

from skelight.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.cleaning import cell_hashes, distinct_sample, grid_cells, not_strays
from skelight.geometry.frame import Frame
from skelight.geometry.sampling import Sampler, sample, sample_surface

MIN_POINTS = 16
# Snapping hides the last bits that a change of unit or offset leaves, which a fit would amplify.
_GRID = 1 / 4096
_CANDIDATES_PER_POINT = 6
_POINTS_PER_FACE = 6
_SURFACE_POINTS = (100_000, 3_000_000)
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Preprocessing:
    """How a cloud is reduced. A checkpoint stores this, so `extract` repeats it.

    Attributes:
        points: the most points to keep. A smaller cloud keeps all of its own. None skips
            the other two as well, for a method that reduces the cloud itself.
        sampler: how they are chosen.
        remove_outliers: drop tiny clusters that lie far from the object.
    """

    points: int | None = 2000
    sampler: Sampler = "farthest"
    remove_outliers: bool = True

    def __post_init__(self) -> None:
        if self.points is not None and self.points < MIN_POINTS:
            raise SkelightError(f"points must be at least {MIN_POINTS}, not {self.points}")


@dataclass
class Prepared:
    """`points` (N, 3) float32 in [-1, 1], and for each its `source` row in the cloud.

    For a mesh, that row is the nearest vertex, and is looked up only if it has attributes.
    """

    points: np.ndarray
    frame: Frame
    source: np.ndarray | None


def prepare(cloud: Cloud, settings: Preprocessing) -> Prepared:
    """Clean, normalise and sample. The result ignores unit, offset and the points' order."""
    if settings.points is None:
        whole = surface_points(cloud)
        require_enough(len(whole))
        frame = Frame.around(whole)
        rows = np.arange(len(whole)) if cloud.faces is None else _nearest_vertices(cloud, whole)
        return Prepared(frame.normalise(whole).astype(np.float32), frame, rows)
    limit = _CANDIDATES_PER_POINT * settings.points
    raw = cloud.points if cloud.faces is None else sample_surface(cloud.points, cloud.faces, limit)
    rough = robust_frame(raw)
    hashes = np.concatenate(
        [
            cell_hashes(grid_cells(rough.normalise(raw[start : start + _CHUNK]), _GRID))
            for start in range(0, len(raw), _CHUNK)
        ]
    )
    kept = distinct_sample(hashes, limit)
    require_enough(len(kept))
    if settings.remove_outliers:
        kept = kept[not_strays(grid_cells(rough.normalise(raw[kept]), _GRID) * _GRID, size=1.0)]
        require_enough(len(kept))
    frame = Frame.around(raw[kept])
    points = (grid_cells(frame.normalise(raw[kept]), _GRID) * _GRID).astype(np.float32)
    if len(points) > settings.points:
        chosen = sample(torch.from_numpy(points)[None], settings.points, settings.sampler)[0]
        points, kept = points[chosen.numpy()], kept[chosen.numpy()]
    if cloud.faces is None:
        return Prepared(points, frame, kept)
    return Prepared(points, frame, _nearest_vertices(cloud, raw[kept]))


def surface_points(cloud: Cloud) -> np.ndarray:
    """A cloud's own points, or for a mesh a dense sample by area."""
    if cloud.faces is None:
        return cloud.points
    count = int(np.clip(_POINTS_PER_FACE * len(cloud.faces), *_SURFACE_POINTS))
    return sample_surface(cloud.points, cloud.faces, count)


def robust_frame(points: np.ndarray) -> Frame:
    """A frame that a few far strays cannot stretch."""
    low, high = np.array([np.quantile(axis, [0.02, 0.98]) for axis in points.T]).T
    frame = Frame.around(np.stack([low, high]))
    if frame.scale == 0:  # nearly all points coincide, as the empty pixels of a depth image do
        points = np.unique(points, axis=0)
        require_enough(len(points))
        return robust_frame(points)
    return frame


def _nearest_vertices(cloud: Cloud, points: np.ndarray) -> np.ndarray | None:
    return KDTree(cloud.points).query(points)[1] if cloud.attributes else None


def require_enough(count: int) -> None:
    if count < MIN_POINTS:
        raise SkelightError(f"a skeleton needs {MIN_POINTS} distinct points, but there are {count}")
