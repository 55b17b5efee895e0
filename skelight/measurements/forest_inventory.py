"""A forester's tables: the plot's totals, taper curves, and volumes by diameter class."""

from functools import cached_property

import numpy as np

from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import metres_per
from skelight.errors import SkelightError
from skelight.measurements.curves import Measurements, Row, rows_of

_HECTARE = 10_000.0
#: Breast heights in use, by which a scan of no known unit is known to be in metres or in feet.
_METRES_BY_BREAST_HEIGHT = {1.3: 1.0, 1.37: 1.0, 1.4: 1.0, 4.5: 0.3048}
_CLASSES = 10  # about so many span the thickest stem


class Inventory:
    """`trees`, `plot`, `taper` and `classes`, each a list of rows. docs/forest.md defines them.

    Args:
        skeleton: of trees.
        diameter_at: as for `Measurements`.
    """

    def __init__(self, skeleton: SkeletonData, diameter_at: float | None = None) -> None:
        if skeleton.stand is None or skeleton.survey is None:
            raise SkelightError(
                "this is for trees, and the scan was not taken for any; a bare tree needs --tree"
            )
        self.stand, self.survey, self._skeleton = skeleton.stand, skeleton.survey, skeleton
        self.measurements = Measurements(skeleton, diameter_at)

    @property
    def trees(self) -> list[Row]:
        """A row per tree: the skeleton's summary."""
        return self.measurements.summary

    @cached_property
    def plot(self) -> list[Row]:
        """One row. Its figures per hectare are None unless the area and the unit are known."""
        trees, area = self.measurements.summary_columns, self.stand.area
        heights = trees["diameter_height"]
        by_height = _METRES_BY_BREAST_HEIGHT.get(heights[0]) if np.ptp(heights) == 0 else None
        metres = metres_per(self._skeleton.unit) or by_height
        stems, volume = len(heights), float(trees["volume"].sum())
        basal_area = float(np.nansum(trees["basal_area"]))

        def per_hectare(total: float, dimensions: int) -> float | None:
            return total * metres ** (dimensions - 2) * _HECTARE / area if metres and area else None

        inferred = float(trees["inferred_share"] @ trees["volume"])
        row = {
            "stems": stems,
            "stems_at_edge": int(trees["at_edge"].sum()),
            "area": area,
            "basal_area": basal_area,
            "volume": volume,
            "trunk_volume": float(trees["trunk_volume"].sum()),
            "inferred_share": inferred / volume,
            "stems_per_hectare": per_hectare(stems, 0),
            "basal_area_per_hectare": per_hectare(basal_area, 2),
            "volume_per_hectare": per_hectare(volume, 3),
        }
        return [row]

    @cached_property
    def taper(self) -> list[Row]:
        """A row for each node of each trunk, from the root up."""
        cylinders, roots = self.measurements.cylinders_columns, self.survey.roots
        on_trunk = self.measurements.branches_columns["parent"][cylinders["branch"]] < 0
        objects = np.append(np.arange(len(roots)), cylinders["object"][on_trunk])
        order = np.argsort(objects, kind="stable")
        objects, nodes = objects[order], np.append(roots, cylinders["end_node"][on_trunk])[order]
        levels = self._skeleton.nodes[:, "xyz".index(self.survey.up)]
        columns = {
            "object": objects,
            "height": levels[nodes] - levels[roots[objects]],
            "diameter": 2 * self._skeleton.radii[nodes],
            "inferred": self.stand.inferred[nodes].astype(int),
        }
        return rows_of(columns)

    @cached_property
    def classes(self) -> list[Row]:
        """A row for each tree and each class of diameter in which it has wood."""
        cylinders = self.measurements.cylinders_columns
        width = _round_number(2 * cylinders["radius"].max() / _CLASSES)
        keys = np.column_stack([cylinders["object"], 2 * cylinders["radius"] // width]).astype(int)
        keys, groups = np.unique(keys, axis=0, return_inverse=True)
        columns = {
            "object": keys[:, 0],
            "least_diameter": (keys[:, 1] * width).round(12),
            "greatest_diameter": ((keys[:, 1] + 1) * width).round(12),
            "length": np.bincount(groups, cylinders["length"]),
            "volume": np.bincount(groups, cylinders["volume"]),
            "inferred_volume": np.bincount(groups, cylinders["volume"] * cylinders["inferred"]),
        }
        return rows_of(columns)


def _round_number(value: float) -> float:
    """The greatest 1, 2 or 5 times a power of ten that does not exceed `value`."""
    power = 10.0 ** np.floor(np.log10(value))
    return float(max((n * power for n in (2, 5) if n * power <= value), default=power))
