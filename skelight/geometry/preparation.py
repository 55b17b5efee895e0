"""From a `Cloud` to a network's input. Training, scoring and `extract` all come through here."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.candidates import MIN_POINTS, candidates, require_enough
from skelight.geometry.frame import Frame
from skelight.geometry.mesh_sampling import sample_surface
from skelight.geometry.sampling import Sampler, sample

_POINTS_PER_FACE = 6
_SURFACE_POINTS = (100_000, 3_000_000)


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
    points, frame, raw, kept = candidates(cloud, settings.points, settings.remove_outliers)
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


def _nearest_vertices(cloud: Cloud, points: np.ndarray) -> np.ndarray | None:
    return KDTree(cloud.points).query(points)[1] if cloud.attributes else None
