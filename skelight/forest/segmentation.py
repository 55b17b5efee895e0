"""Sharing a plot's points among its stems, by the cheapest path from each point to a stem."""

import numpy as np

from skelight.forest.columns import ColumnIndex, rows_in_cylinder, thin
from skelight.forest.settings import ForestSettings
from skelight.forest.trunks import NOISE, Trunk
from skelight.geometry.point_graph import cheapest_paths, joined_links, nearest_neighbours

UNDERGROWTH, GROUND = -1, -2
_LONGEST_TOP = 150.0  # in radii of the last section: how far a tapering stem can run on
_TOP_RATE = 0.1  # the cost of a step up a stem's hidden top, against one through a crown


def share_points(
    index: ColumnIndex,
    heights: np.ndarray,
    trunks: list[Trunk],
    feet: list[float],
    canopy: float,
    settings: ForestSettings,
) -> np.ndarray:
    """(N,) each point's trunk, or `GROUND`, or `UNDERGROWTH`, which includes strays.

    `heights` (N,) are above the terrain, and `feet` are the trunks' lowest levels. The ground
    competes with the stems, so whatever grows from it without a stem stays undergrowth.
    """
    band, spacing = settings.ground_band * canopy, settings.crown_spacing * canopy
    widest, noise = settings.widest_gap * canopy, NOISE * settings.scene_spacing * canopy
    owners = np.where(heights < band, GROUND, UNDERGROWTH).astype(np.int32)
    for number, (trunk, foot) in reversed([*enumerate(zip(trunks, feet, strict=True))]):
        owners[trunk.surface_rows(index, foot, noise)] = number
    rows = np.flatnonzero(owners != GROUND)
    kept, stand_ins = thin(index.points[rows], spacing)
    points, known = index.points[rows[kept]], owners[rows[kept]]
    np.maximum.at(known, stand_ins, owners[rows])
    costs = np.where((known >= 0) | (heights[rows[kept]] < band + 2 * spacing), 0.0, np.inf)
    thinned = np.full(len(owners), -1)
    thinned[rows] = stand_ins
    for number, trunk in enumerate(trunks):
        top, rises = _hidden_top(index, trunk, spacing, widest / 2)
        top, top_costs = thinned[top], _TOP_RATE * rises
        is_better = (top >= 0) & (top_costs < costs[top])
        known[top[is_better]], costs[top[is_better]] = number, top_costs[is_better]
    sources = np.flatnonzero(np.isfinite(costs))
    radii = np.array([trunk.radius for trunk in trunks])
    rates = np.append((np.median(radii) / radii) ** settings.size_exponent, 1.0)
    paths = cheapest_paths(
        points * [1, 1, settings.climb_cost],
        joined_links(points, *nearest_neighbours(points, 9), widest),
        np.full(len(points), 0.75 * spacing),
        sources,
        costs[sources],
        rates[known[sources]],
        np.ones(len(points)),
    )
    reached = np.append(known[sources], UNDERGROWTH)[paths.sources][stand_ins]
    owners[rows] = np.where(owners[rows] >= 0, owners[rows], reached)
    return owners


def _hidden_top(
    index: ColumnIndex, trunk: Trunk, margin: float, widest: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows in line with a stem beyond its traced end, up to a gap, and how far on they lie."""
    last, course = trunk.sections[-1], trunk.course
    half = _LONGEST_TOP * last.radius / 2
    rows = rows_in_cylinder(index, last.centre + half * course, course, half, last.radius + margin)
    rises = (index.points[rows] - last.centre) @ course
    order = np.argsort(rises)
    order = order[np.cumsum(np.diff(rises[order], prepend=0) > widest) == 0]
    return rows[order], rises[order]
