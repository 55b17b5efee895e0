"""The surface of a filled volume of voxels, such as a segmented CT scan."""

import numpy as np

_LEAST_INSIDE = 0.2  # of the voxels; a surface that was snapped to a grid has next to none


def voxel_surface(points: np.ndarray) -> np.ndarray | None:
    """The centres (F, 3) of the voxels' open faces, if `points` (N, 3) fill cells of a grid."""
    sampled = points[:: 1 + len(points) // 20_000]
    levels = [np.unique(axis) for axis in sampled.T]
    if not all(2 < len(own) < len(sampled) / 4 for own in levels):
        return None
    low, steps = points.min(axis=0), np.array([np.median(np.diff(own)) for own in levels])
    voxels = np.rint((points - low) / steps) + 1
    if (sizes := voxels.max(axis=0) + 2).prod() > 2**62:
        return None
    strides = np.array([sizes[1] * sizes[2], sizes[2], 1]).astype(np.int64)
    keys, rows = np.unique(voxels.astype(np.int64) @ strides, return_index=True)
    sides = np.vstack([np.eye(3), -np.eye(3)]).astype(np.int64)
    is_open = np.array([~np.isin(keys + side @ strides, keys) for side in sides])
    if is_open.any(axis=0).mean() > 1 - _LEAST_INSIDE:
        return None
    side, voxel = np.nonzero(is_open)
    return points[rows[voxel]] + sides[side] * steps / 2
