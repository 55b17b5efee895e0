"""A skeleton's edges as solid tubes."""

import numpy as np

from skelight.core.skeleton_data import SkeletonData
from skelight.core.survey import NO_BRANCH
from skelight.geometry.vectors import perpendicular, unit
from skelight.measurements.curves import Measurements

SIDES = 8


def end_radii(skeleton: SkeletonData) -> np.ndarray:
    """(E, 2) the radii at both ends of each edge, as they are measured. A midrib has none."""
    if skeleton.survey is None:
        return skeleton.radii[skeleton.edges]
    radii = np.zeros(skeleton.edges.shape)
    radii[skeleton.survey.branches != NO_BRANCH] = Measurements(skeleton).end_radii
    return radii


def thickest(radii: np.ndarray, most: int) -> np.ndarray:
    """The rows, in order, of at most that many of the edges with these end `radii` (E, 2)."""
    return np.sort(np.argsort(-radii.min(axis=1), kind="stable")[:most])


def tube_mesh(skeleton: SkeletonData) -> tuple[np.ndarray, np.ndarray]:
    """A cone frustum around each edge: vertices (2 SIDES E, 3) and triangles (2 SIDES E, 3)."""
    ends, radii = skeleton.nodes[skeleton.edges], end_radii(skeleton)
    radii = np.where(radii > 0, radii, skeleton.radii[skeleton.edges])  # a lone leaf's half-widths
    along = unit(ends[:, 1] - ends[:, 0])
    across = unit(perpendicular(along))
    angles = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)[:, None]
    spokes = np.cos(angles) * across[:, None] + np.sin(angles) * np.cross(along, across)[:, None]
    vertices = ends[:, :, None] + radii[..., None, None] * spokes[:, None]
    a, b = np.arange(SIDES), (np.arange(SIDES) + 1) % SIDES
    triangles = np.hstack([[a, b, b + SIDES], [a, b + SIDES, a + SIDES]]).T
    starts = 2 * SIDES * np.arange(len(ends))
    return vertices.reshape(-1, 3), (starts[:, None, None] + triangles).reshape(-1, 3)
