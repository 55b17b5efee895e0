"""How much room a plant takes."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull, Delaunay, KDTree
from scipy.spatial.distance import pdist

from skelight.core.leaves import Canopies

_MOST_POINTS = 4000  # for the projected area, whose triangulation is the slow step
_LONGEST_SIDE = 3.5  # in spacings: a triangle with a longer side spans a gap between leaves


def canopies_of(plants: Sequence[np.ndarray]) -> Canopies:
    """Measure each plant's points (N, 3), in which Z is up."""
    return Canopies(*np.reshape([_measured(points) for points in plants], (-1, 3)).T)


def _measured(points: np.ndarray) -> tuple[float, float, float]:
    if len(points) < 8:
        return 0.0, 0.0, 0.0
    points = points - points.mean(axis=0)
    hull = ConvexHull(points, qhull_options="QJ")  # joggled, since a flat plant has a hull too
    rim = points[hull.vertices, :2]
    width = pdist(rim[ConvexHull(rim, qhull_options="QJ").vertices]).max()
    return float(width), _projected_area(points), float(hull.volume)


def _projected_area(points: np.ndarray) -> float:
    """The area of the plan's alpha shape, whose scale is the points' spacing in space."""
    points = points[:: -(-len(points) // _MOST_POINTS)]
    spacing = np.median(KDTree(points).query(points[::4], [5])[0])
    corners = points[Delaunay(points[:, :2], qhull_options="QJ").simplices, :2]
    sides = corners - np.roll(corners, 1, axis=1)
    areas = np.abs(sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]) / 2
    return float(areas[np.vecdot(sides, sides).max(axis=1) < (_LONGEST_SIDE * spacing) ** 2].sum())
