"""Points against tubes, each a cone frustum around a line segment."""

import numpy as np
from scipy.spatial import KDTree

_CANDIDATES = 4


def nearest_tubes(
    points: np.ndarray, ends: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find each point's tube, among the few whose middles are nearest.

    Args:
        points: (N, 3).
        ends: (E, 2, 3) of the tubes' axes.
        radii: (E, 2) at those ends.

    Returns:
        The tube (N,) whose surface is nearest, and the distance (N,) to it, negative inside.
    """
    ranks = list(range(1, min(_CANDIDATES, len(ends)) + 1))
    tubes = KDTree(ends.mean(axis=1), balanced_tree=False).query(points, ranks)[1]
    spans, offsets = (ends[:, 1] - ends[:, 0])[tubes], points[:, None] - ends[tubes, 0]
    along = (np.vecdot(offsets, spans) / (np.vecdot(spans, spans) + 1e-300)).clip(0, 1)
    offsets -= along[..., None] * spans
    distances = np.sqrt(np.vecdot(offsets, offsets))
    distances -= (1 - along) * radii[tubes, 0] + along * radii[tubes, 1]
    best = np.arange(len(points)), np.abs(distances).argmin(axis=1)
    return tubes[best], distances[best]
