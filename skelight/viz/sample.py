"""The points of a scan that are drawn, with what the skeleton says of each."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.skeleton_data import SkeletonData
from skelight.core.survey import NO_BRANCH

_UNEXPLAINED_SHARE = 5  # unexplained points have a quota of their own: one part in this many


@dataclass
class Sample:
    """Points in the scan's frame.

    Attributes:
        points: (P, 3).
        rows: (P,) each one's row in the scan; on a mesh, its nearest vertex.
        scanned: how many points the scan has.
    """

    points: np.ndarray
    rows: np.ndarray
    scanned: int

    def of(self, values: np.ndarray | None, default: int = -1) -> np.ndarray:
        """(P,) from an array (N,) for the whole scan, or `default` if there is none."""
        if values is None or len(values) != self.scanned:
            return np.full(len(self.rows), default)
        return values[self.rows]


def sample_of(skeleton: SkeletonData, cloud: Cloud, most: int) -> Sample:
    """About `most` points, drawn evenly from a cloud or from a mesh's surface.

    A cloud's unexplained points are few and matter most, so they are drawn apart from the rest.
    """
    count = len(cloud.points)
    if cloud.faces is not None:
        from skelight.geometry.mesh_sampling import sample_surface  # Numba is slow to import

        points = sample_surface(cloud.points, cloud.faces, most)
        return Sample(points, KDTree(cloud.points, balanced_tree=False).query(points)[1], count)
    rows, survey = some_rows(count, most), skeleton.survey
    if count > most and survey and survey.labels is not None and len(survey.labels) == count:
        missed = np.flatnonzero(is_unexplained(survey.labels, survey.point_branches))
        rows = np.union1d(rows, missed[some_rows(len(missed), most // _UNEXPLAINED_SHARE)])
    return Sample(cloud.points[rows], rows, count)


def some_rows(count: int, most: int) -> np.ndarray:
    """At most that many of `count` rows: one at random from each stretch, the same on each call."""
    if count <= most:
        return np.arange(count)
    bounds = np.arange(most + 1) * count // most
    return np.random.default_rng(0).integers(bounds[:-1], bounds[1:])


def is_unexplained(labels: np.ndarray, branches: np.ndarray | None) -> np.ndarray:
    """(N,) true for strays, and for wood that lies on no branch."""
    return (labels == Label.STRAY) | (labels == Label.WOOD) & (branches == NO_BRANCH)
