"""Sharing a plot's points among its stems, by the cheapest path from each point to a stem."""

import numpy as np

from skelight.forest.columns import ColumnIndex, rows_in_cylinder, thin
from skelight.forest.settings import ForestSettings
from skelight.forest.trunks import NOISE, Trunk
from skelight.geometry.all_neighbours import nearest_neighbours
from skelight.geometry.point_graph import StepCosts, cheapest_paths, joined_links

UNDERGROWTH, GROUND = -1, -2
_LONGEST_TOP = 150.0  # in radii of the last section: how far a tapering stem can run on
_TOP_SHARE = 0.75  # of the way to where its taper points: a stem tapers faster in its crown
_TOP_SPREAD = 0.07  # aside, for each unit that a hidden top rises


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
    competes with the stems, so whatever grows from it without a stem stays undergrowth. Paths are
    cheap where they run straight and through many points, as limbs do, and dear where they cross
    from one crown into another by a chance contact.
    """
    band, spacing = settings.ground_band * canopy, settings.crown_spacing * canopy
    widest, noise = settings.widest_gap * canopy, NOISE * settings.scene_spacing * canopy
    owners = np.where(heights < band, GROUND, UNDERGROWTH).astype(np.int32)
    for number, (trunk, foot) in reversed([*enumerate(zip(trunks, feet, strict=True))]):
        owners[trunk.surface_rows(index, foot, noise)] = number
    rows = np.flatnonzero(owners != GROUND)
    kept, stand_ins = thin(index.points[rows], spacing)
    counts, known = np.bincount(stand_ins), owners[rows[kept]]
    points = np.column_stack([np.bincount(stand_ins, a[rows]) / counts for a in index.points.T])
    np.maximum.at(known, stand_ins, owners[rows])
    is_source = (known >= 0) | (heights[rows[kept]] < band + 2 * spacing)
    thinned = np.full(len(owners), -1, np.int32)
    thinned[rows] = stand_ins
    for number, trunk in enumerate(trunks):
        top = thinned[_hidden_top(index, trunk, spacing, widest / 2)]
        top = top[(top >= 0) & ~is_source[top]]
        known[top], is_source[top] = number, True
    sources = np.flatnonzero(is_source)
    radii = np.array([trunk.radius for trunk in trunks])
    rates = np.append((np.median(radii) / radii) ** settings.size_exponent, 1.0)
    paths = cheapest_paths(
        points * [1, 1, settings.climb_cost],
        joined_links(points, *nearest_neighbours(points, 9), widest, settings.gap_stride),
        np.full(len(points), 0.75 * spacing),
        np.sqrt(np.median(counts) / counts),
        sources,
        np.zeros(len(sources)),
        rates[known[sources]],
        StepCosts(*settings.path_steps),
    )
    reached = np.append(known[sources], UNDERGROWTH)[paths.sources][stand_ins]
    owners[rows] = np.where(owners[rows] >= 0, owners[rows], reached)
    return owners


def _hidden_top(index: ColumnIndex, trunk: Trunk, margin: float, widest: float) -> np.ndarray:
    """The rows most nearly in line with a stem beyond its traced end.

    They end at a gap, as over a broken stem, or where the stem's taper would bring it to a point.
    """
    end, course, radius = trunk.centres[-1], trunk.course, float(np.median(trunk.radii[-5:]))
    taper = (trunk.radius - radius) / np.linalg.norm(end - trunk.centres[0])
    length = _TOP_SHARE * radius / max(taper, 1 / _LONGEST_TOP)
    reach = radius + margin + _TOP_SPREAD * length
    rows = rows_in_cylinder(index, end + length / 2 * course, course, length / 2, reach)
    offsets = index.points[rows] - end
    rises = offsets @ course
    asides = np.linalg.norm(offsets - rises[:, None] * course, axis=1)
    steps = rises // (2 * margin)
    order = np.lexsort((asides, steps))
    order = order[asides[order] < radius + margin + _TOP_SPREAD * rises[order]]
    order = order[(np.diff(steps[order], prepend=-2) > 0) | (asides[order] < radius + margin)]
    order = order[np.argsort(rises[order])]
    return rows[order[np.cumsum(np.diff(rises[order], prepend=0) > widest) == 0]]
