"""The clean, normalised points that a sampler chooses from. It needs no torch."""

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.cleaning import cell_hashes, distinct_sample, grid_cells, is_inlier
from skelight.geometry.frame import Frame
from skelight.geometry.mesh_sampling import sample_surface

MIN_POINTS = 16
# Snapping hides the last bits that a change of unit or offset leaves, which a fit would amplify.
_GRID = 1 / 4096
_CANDIDATES_PER_POINT = 6
_CHUNK = 1 << 16


def candidates(
    cloud: Cloud, wanted: int, remove_outliers: bool = True
) -> tuple[np.ndarray, Frame, np.ndarray, np.ndarray]:
    """Remove duplicates and outliers, and thin the cloud to at most six times `wanted` points.

    Returns those points (K, 3), normalised and in float32; their frame; all the raw points (N, 3),
    which for a mesh are samples of its surface; and the rows (K,) of those that were kept.
    """
    limit = _CANDIDATES_PER_POINT * wanted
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
    if remove_outliers:
        kept = kept[is_inlier(grid_cells(rough.normalise(raw[kept]), _GRID) * _GRID, size=1.0)]
        require_enough(len(kept))
    frame = Frame.around(raw[kept])
    points = (grid_cells(frame.normalise(raw[kept]), _GRID) * _GRID).astype(np.float32)
    return points, frame, raw, kept


def robust_frame(points: np.ndarray) -> Frame:
    """The frame of the box between the 2nd and 98th percentiles, which outliers cannot stretch."""
    low, high = np.array([np.quantile(axis, [0.02, 0.98]) for axis in points.T]).T
    frame = Frame.around(np.stack([low, high]))
    if frame.scale == 0:  # nearly all points coincide, as the empty pixels of a depth image do
        points = np.unique(points, axis=0)
        require_enough(len(points))
        return robust_frame(points)
    return frame


def require_enough(count: int) -> None:
    """Refuse a cloud with fewer than `MIN_POINTS` distinct points."""
    if count < MIN_POINTS:
        raise SkelightError(f"a skeleton needs {MIN_POINTS} distinct points, but there are {count}")
