"""A map of a plot's stems, over the contours of its terrain."""

from pathlib import Path

import numpy as np

from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.core.stand import upright_axes
from skelight.core.units import unit_name
from skelight.measurements.forest_inventory import Inventory

_STEM_SCALE = 2  # stems are drawn so many times too thick, to be seen beside their crowns
_MOST_NUMBERED = 300


def write_stem_map(skeleton: SkeletonData, path: Path) -> None:
    """Each stem has its number, its diameter, and a disc with the area of its crown."""
    from matplotlib.collections import EllipseCollection
    from matplotlib.figure import Figure

    inventory = Inventory(skeleton)
    stand, trees = inventory.stand, inventory.measurements.summary_columns
    names = ["xyz"[axis] for axis in upright_axes(inventory.survey.up)[:2]]
    positions = np.column_stack([trees[name] for name in names])
    figure = Figure(figsize=(9, 8), layout="constrained")
    axes, unit = figure.subplots(), unit_name(skeleton.unit)
    if stand.area is not None and np.ptp(stand.terrain) > 0:
        steps = stand.terrain_step * np.indices(stand.terrain.shape)
        grid = stand.terrain_origin[:, None, None] + steps
        axes.clabel(
            axes.contour(*grid, stand.terrain, colors="#b59b72", linewidths=0.6), fontsize=7
        )

    def discs(diameters: np.ndarray, **style: object) -> EllipseCollection:
        placed = {"units": "xy", "offsets": positions, "offset_transform": axes.transData}
        collection = EllipseCollection(diameters, diameters, 0, **placed, **style)  # type: ignore[arg-type]
        axes.add_collection(collection)
        axes.update_datalim(
            [*(positions - diameters[:, None] / 2), *(positions + diameters[:, None] / 2)]
        )
        return collection

    if (canopies := inventory.survey.canopies) is not None:
        discs(2 * np.sqrt(canopies.projected_areas / np.pi), color="#6ebe6e", alpha=0.2, lw=0)
    rims = np.where(stand.at_edge, "#d62728", "#222222").tolist()
    diameters = _STEM_SCALE * np.nan_to_num(trees["diameter"])
    stems = discs(diameters, array=trees["height"], edgecolors=rims, linewidths=0.8, zorder=3)
    for number, place in enumerate(positions.tolist() if len(positions) <= _MOST_NUMBERED else []):
        axes.annotate(str(number), place, (7, 7), textcoords="offset points", fontsize=8)
    figure.colorbar(stems, label=f"height ({unit})", shrink=0.6)
    title = (
        f"{len(positions)} stems, at {_STEM_SCALE} times their diameters; red at the plot's edge"
    )
    axes.set(aspect="equal", xlabel=f"{names[0]} ({unit})", ylabel=names[1], title=title)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.autoscale_view()
    figure.savefig(path, dpi=100, metadata={"Software": FORMAT})
