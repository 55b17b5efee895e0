"""A plant's leaves and its canopy, as plain arrays."""

from dataclasses import dataclass, replace

import numpy as np

SECTIONS = 17  # cross-sections of a leaf, from its base to its tip


@dataclass(eq=False)
class Leaves:
    """One row per leaf. Each leaflet of a compound leaf is a row.

    Attributes:
        numbers: (L,) each leaf's number, as in `Survey.point_leaves`. No two are equal.
        objects: (L,) the object that it belongs to.
        branches: (L,) the branch that carries it, or -1 if its object has no stem.
        midribs: (L, SECTIONS, 3) from the base to the tip.
        widths: (L, SECTIONS) of the flattened blade, at each point of the midrib.
    """

    numbers: np.ndarray
    objects: np.ndarray
    branches: np.ndarray
    midribs: np.ndarray
    widths: np.ndarray

    def __post_init__(self) -> None:
        self.numbers = np.asarray(self.numbers, np.int64)
        self.objects = np.asarray(self.objects, np.int64)
        self.branches = np.asarray(self.branches, np.int64)
        self.midribs = np.asarray(self.midribs, np.float64).reshape(-1, SECTIONS, 3)
        self.widths = np.asarray(self.widths, np.float64).reshape(-1, SECTIONS)

    @classmethod
    def none(cls) -> Leaves:
        """The leaves of a bare plant."""
        empty = np.empty(0)
        return cls(empty, empty, empty, empty, empty)

    @property
    def segments(self) -> np.ndarray:
        """(L * (SECTIONS - 1), 2, 3) the midribs as line segments."""
        return np.stack([self.midribs[:, :-1], self.midribs[:, 1:]], axis=2).reshape(-1, 2, 3)

    def placed(self, centre: np.ndarray, scale: float) -> Leaves:
        return replace(self, midribs=centre + scale * self.midribs, widths=scale * self.widths)


@dataclass(eq=False)
class Canopies:
    """The extent of each object's stems and leaves together.

    Attributes:
        widths: (O,) the greatest horizontal distance between two of its points.
        projected_areas: (O,) the ground that it covers, seen from above.
        hull_volumes: (O,) of its convex hull.
    """

    widths: np.ndarray
    projected_areas: np.ndarray
    hull_volumes: np.ndarray

    def __post_init__(self) -> None:
        self.widths = np.asarray(self.widths, np.float64)
        self.projected_areas = np.asarray(self.projected_areas, np.float64)
        self.hull_volumes = np.asarray(self.hull_volumes, np.float64)

    def scaled(self, scale: float) -> Canopies:
        return Canopies(
            scale * self.widths, scale**2 * self.projected_areas, scale**3 * self.hull_volumes
        )
