"""What a curve skeleton knows beside its graph."""

from dataclasses import dataclass, replace

import numpy as np

from skelight.core.labels import Label
from skelight.core.leaves import Canopies, Leaves
from skelight.errors import SkelightError

NO_BRANCH = NO_LEAF = NO_OBJECT = -1
#: The fields that have a row per point, each with its value and type for a stray point.
POINT_ROWS: dict[str, np.integer] = {
    "labels": np.uint8(Label.STRAY),
    "point_branches": np.int32(NO_BRANCH),
    "point_objects": np.int32(NO_OBJECT),
    "point_leaves": np.int32(NO_LEAF),
}


@dataclass(eq=False)
class Survey:
    """Edges run away from the root, branch by branch, so that a branch's parent precedes it.

    Attributes:
        up: the axis that heights are measured along.
        roots: (O,) each object's first node, largest object first.
        branches: (E,) each edge's branch. `NO_BRANCH` is the midrib of a scan of leaves alone.
        bridged: (E,) true for edges across a gap in the scan.
        tops: (O, 3) each object's highest point, leaves included.
        tallies: (O, 3) its points on branches, on leaves, and unexplained.
        ground: the number of points set aside as ground or pot.
        midribs: (L, 2, 3) segments along the leaves, for pictures.
        diameter_at: the height at which the tables give a diameter, if one was asked for.
        labels: (N,) a `Label` per input point or mesh vertex. The JSON file does not keep it.
        point_branches: (N,) likewise each point's branch, or `NO_BRANCH`.
        point_objects: (N,) likewise its object, or `NO_OBJECT` for ground and strays.
        point_leaves: (N,) likewise its leaf's number, from 1, or `NO_LEAF`.
        leaves: each leaf's shape. None if leaves were not told apart, as in release 0.4.
        canopies: each object's extent. None if it was not measured, as for bare stems.
    """

    up: str
    roots: np.ndarray
    branches: np.ndarray
    bridged: np.ndarray
    tops: np.ndarray
    tallies: np.ndarray
    ground: int
    midribs: np.ndarray
    diameter_at: float | None = None
    labels: np.ndarray | None = None
    point_branches: np.ndarray | None = None
    point_objects: np.ndarray | None = None
    point_leaves: np.ndarray | None = None
    leaves: Leaves | None = None
    canopies: Canopies | None = None

    def __post_init__(self) -> None:
        self.roots = np.asarray(self.roots, np.int64)
        self.branches = np.asarray(self.branches, np.int64)
        self.bridged = np.asarray(self.bridged, bool)
        self.tops = np.asarray(self.tops, np.float64).reshape(-1, 3)
        self.tallies = np.asarray(self.tallies, np.int64).reshape(-1, 3)
        self.midribs = np.asarray(self.midribs, np.float64).reshape(-1, 2, 3)
        if isinstance(self.leaves, dict):  # as the JSON file has them
            self.leaves = Leaves(**self.leaves)
        if isinstance(self.canopies, dict):
            self.canopies = Canopies(**self.canopies)

    def placed(self, centre: np.ndarray, scale: float) -> Survey:
        """The survey of the same skeleton, scaled and then moved by `centre` (3,)."""
        return replace(
            self,
            tops=centre + scale * self.tops,
            midribs=centre + scale * self.midribs,
            leaves=self.leaves and self.leaves.placed(centre, scale),
            canopies=self.canopies and self.canopies.scaled(scale),
        )


def check_height(height: float | None) -> None:
    """Refuse a height for the diameter that is negative or not finite."""
    if height is not None and not 0 <= height < np.inf:
        raise SkelightError(f"the height of the diameter must be 0 or more, not {height}")
