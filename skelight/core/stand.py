"""What a curve skeleton of trees knows beside its survey. A lone tree is a stand of one."""

from dataclasses import dataclass, replace

import numpy as np

#: The fields of a `Stand` that have a value for each node, and for each tree.
PER_NODE = ("inferred", "residuals", "seen")
PER_TREE = ("at_edge", "crown_bases")
#: What an inventory may know of a tree: its foot, and then columns of the summary.
TREE_COLUMNS = ("x", "y", "z", "diameter", "height", "volume", "trunk_volume")
BREAST_HEIGHT = 1.3  # in metres


@dataclass(eq=False)
class Stand:
    """The terrain, where each crown begins, and the evidence for each radius.

    Lengths are in the skeleton's units. The trees are the survey's objects, in its order. The plan
    is spanned by the two axes that `upright_axes` puts before the vertical.

    Attributes:
        terrain: (I, J) the level of the ground at `terrain_origin + terrain_step * (i, j)`.
        terrain_origin: (2,) in the plan.
        terrain_step: the distance between the terrain's samples.
        area: of the scanned ground, in the plan. None if the scan shows too little ground.
        at_edge: (O,) true for trees that the edge of the plot cuts.
        crown_bases: (O,) the height above the root at which each crown begins.
        inferred: (M,) per node, true where no fit to the points supports its radius.
        residuals: (M,) the RMS distance of points from the fitted cylinder; 0 where inferred.
        seen: (M,) the share of the circumference that has points on it; 0 where inferred.
        crs: the scan's coordinate reference system as WKT, if it had one.
    """

    terrain: np.ndarray
    terrain_origin: np.ndarray
    terrain_step: float
    area: float | None
    at_edge: np.ndarray
    crown_bases: np.ndarray
    inferred: np.ndarray
    residuals: np.ndarray
    seen: np.ndarray
    crs: str | None = None

    def __post_init__(self) -> None:
        for name in ("at_edge", "inferred"):
            setattr(self, name, np.asarray(getattr(self, name), bool))
        for name in ("terrain", "terrain_origin", "residuals", "seen", "crown_bases"):
            setattr(self, name, np.asarray(getattr(self, name), np.float64))

    def placed(self, centre: np.ndarray, scale: float, up: str) -> Stand:
        """The stand of the same skeleton, scaled and then moved by `centre` (3,)."""
        shift = centre[upright_axes(up)]
        return replace(
            self,
            terrain=shift[2] + scale * self.terrain,
            terrain_origin=shift[:2] + scale * self.terrain_origin,
            terrain_step=scale * self.terrain_step,
            area=self.area and scale**2 * self.area,
            crown_bases=scale * self.crown_bases,
            residuals=scale * self.residuals,
        )

    def ground_levels(self, plan: np.ndarray) -> np.ndarray:
        """(N,) the terrain under the positions (N, 2)."""
        return sample_grid(self.terrain, (plan - self.terrain_origin) / self.terrain_step)


def upright_axes(up: str) -> list[int]:
    """The order of x, y and z that ends with the vertical, and keeps the frame right-handed."""
    return np.roll([0, 1, 2], 2 - "xyz".index(up)).tolist()


def sample_grid(grid: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(N,) bilinear samples at fractional indices (N, 2). Past its edge the grid is level."""
    from scipy.ndimage import map_coordinates

    return map_coordinates(grid, positions.T, order=1, mode="nearest")
