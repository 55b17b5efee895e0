"""The model of one tree, from its own points alone and at its own scale."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d, uniform_filter1d
from scipy.spatial import KDTree

from skelight.forest.columns import ColumnIndex, index_columns, thin
from skelight.forest.limbs import Nodes, Scales, empty_nodes, trace_limbs
from skelight.forest.settings import ForestSettings
from skelight.forest.trunks import NOISE, Trunk, follow_trunk
from skelight.forest.wood import (
    branch_numbers,
    carried_lengths,
    drop_implausible,
    expected_radii,
    fill_radii,
    wood_nodes,
)
from skelight.geometry.point_graph import (
    Paths,
    cheapest_paths,
    joined_links,
    nearest_neighbours,
    sphericity,
)
from skelight.measurements.canopy import canopies_of
from skelight.measurements.forest_crowns import crown_base

_NEIGHBOURS = 10
_LIMB_SCALE = 4.0  # in spacings: seen so coarsely, a thick limb is a line too
_BUTT = 4.0  # in radii: how far buttresses reach
_FOLIAGE_TOLL = 8.0  # on a step through a cloud of points, against one along bark or a twig
_TRUNK_RATE = 0.5  # the cost of a step up the trunk, likewise
_STRAY_COST = 2.0  # of a level step against one upwards, on the leader's path
_LEADER_SWEEP = 0.03  # of its length: how far a hidden leader may leave a straight line
_MOST_DETOUR = 1.4


@dataclass
class TreeModel:
    """Nodes in the order of growth: the root first, then the trunk, then branch by branch.

    Attributes:
        centres: (M, 3).
        radii: (M,).
        parents: (M,) -1 for the root.
        branches: (M,) 0 for the trunk.
        residuals: (M,) see `Stand`.
        seen: (M,) likewise. It is 0 where the radius is inferred.
        bridged: (M,) true where the edge from the parent crosses a gap in the points.
        top: (3,) its highest point.
        crown_base: over the root.
        canopy: (3,) its width, projected area and hull volume, as in `Canopies`.
        at_edge: whether the edge of the scan cuts it.
    """

    centres: np.ndarray
    radii: np.ndarray
    parents: np.ndarray
    branches: np.ndarray
    residuals: np.ndarray
    seen: np.ndarray
    bridged: np.ndarray
    top: np.ndarray
    crown_base: float
    canopy: np.ndarray
    point_count: int
    leaf_points: int
    at_edge: bool = False

    @property
    def height(self) -> float:
        return float(self.top[2] - self.centres[0, 2])


def model_tree(
    points: np.ndarray, trunk: Trunk, foot: float, settings: ForestSettings
) -> tuple[TreeModel, np.ndarray]:
    """Model the tree whose `points` (N, 3) are sorted by height, and whose root is at `foot`.

    Also returns each point's branch, (N,), which is -1 for foliage.
    """
    top = points[-1].copy()
    height = top[2] - foot
    spacing = settings.tree_spacing * height
    kept, stand_ins = thin(points, spacing)
    index = index_columns(points[kept], 5 * spacing)
    retraced = follow_trunk(index, trunk.best, spacing)
    trunk = retraced if 2 * len(retraced.sections) > len(trunk.sections) else trunk
    nodes, leader, owners, scatter = _trace(index, trunk, foot, height, settings)
    loads = carried_lengths(nodes)
    expected = expected_radii(nodes, loads, trunk.radius)
    drop_implausible(nodes, expected, leader, NOISE * spacing)
    radii = nodes.radii.copy()
    _fill_trunk(radii, nodes.centres[:leader], top[2])
    radii = fill_radii(nodes.parents, radii, expected, leader)
    is_wood, is_visible = wood_nodes(nodes, expected / trunk.radius, leader, scatter, settings)
    wood = np.flatnonzero(is_wood)
    numbers = np.full(len(radii) + 1, -1)  # the last answers for "none"
    numbers[wood] = np.arange(len(wood))
    merits = np.where(wood < leader, np.inf, radii[wood] * loads[wood])
    branches = branch_numbers(numbers[nodes.parents[wood]], merits, leader - 1)
    rows = wood[np.argsort(branches, kind="stable")]
    numbers[rows], branches = np.arange(len(rows)), np.sort(branches)
    point_branches = np.append(np.where(is_visible[rows], branches, -1), -1)[numbers[owners]]
    if is_visible.all():  # a bare tree, whose shoots too short to trace are wood as well
        nearest = KDTree(nodes.centres[rows]).query(index.points[owners < 0])[1]
        point_branches[owners < 0] = branches[nearest]
    coarse = index.points[thin(index.points, settings.crown_spacing * height)[0]]
    canopies = canopies_of([coarse[thin(coarse, 2 * settings.crown_spacing * height)[0]]])
    middles = (nodes.centres[rows] + nodes.centres[nodes.parents[rows].clip(0)]) / 2
    clearances = KDTree(coarse).query(middles)[0] - radii[rows]
    model = TreeModel(
        nodes.centres[rows],
        radii[rows],
        numbers[nodes.parents[rows]],
        branches,
        nodes.residuals[rows],
        nodes.seen[rows],
        clearances > 2 * settings.crown_spacing * height,
        top,
        crown_base(index.points[point_branches != 0, 2] - foot, height),
        np.concatenate([canopies.widths, canopies.projected_areas, canopies.hull_volumes]),
        len(points),
        int((point_branches < 0)[stand_ins].sum()),
    )
    return model, point_branches[stand_ins]


def _trace(
    index: ColumnIndex, trunk: Trunk, foot: float, height: float, settings: ForestSettings
) -> tuple[Nodes, int, np.ndarray, float]:
    """Lay the trunk, run it on to the top, and trace every limb and spray of foliage.

    Returns the nodes, how many are the trunk's, each point's node or -1, and the mean sphericity
    of the points off the trunk.
    """
    points, spacing = index.points, settings.tree_spacing * height
    gaps, neighbours = nearest_neighbours(points, _NEIGHBOURS)
    spacings = np.maximum(gaps[:, -1][neighbours].mean(axis=1), 1.5 * spacing)
    links, scatters = joined_links(points, gaps, neighbours, np.inf), sphericity(points, neighbours)
    coarse, stand_ins = thin(points, _LIMB_SCALE * spacing)
    around = nearest_neighbours(points[coarse], _NEIGHBOURS)[1]
    tolls = 1 + _FOLIAGE_TOLL * (scatters * sphericity(points[coarse], around)[stand_ins]) ** 2
    scales = Scales(settings.least_branch * height, NOISE * spacing, trunk.radius / height)
    nodes = empty_nodes(len(points) + 4 * settings.most_trunk_nodes)
    count = _lay_trunk(nodes, trunk, foot, height / settings.most_trunk_nodes)
    owners, bark = np.full(len(points), -1), trunk.surface_rows(index, foot, scales.noise)
    owners[bark] = KDTree(nodes.centres[:count]).query(points[bark])[1]
    is_low = points[:, 2] < foot + settings.butt_height * height
    on_butt = np.linalg.norm((points - nodes.centres[0])[:, :2], axis=1) < _BUTT * nodes.radii[0]
    owners[is_low & on_butt & (owners < 0)] = 0

    def paths_from(is_source: np.ndarray, positions: np.ndarray, tolls: np.ndarray) -> Paths:
        sources = np.flatnonzero(is_source)
        costs, rates = _TRUNK_RATE * (positions[sources, 2] - foot), np.ones(len(sources))
        return cheapest_paths(positions, links, spacings / 2, sources, costs, rates, tolls)

    def trace(paths: Paths, tips: np.ndarray, first: int) -> int:
        return trace_limbs(index, spacings, paths.previous, tips, owners, nodes, first, scales)

    is_above = (owners < 0) & (points[:, 2] > nodes.centres[count - 1, 2] - 4 * trunk.radii[-1])
    stretched = points * [_STRAY_COST, _STRAY_COST, 1]
    paths = paths_from(owners >= max(count - 2, 0), stretched, np.where(is_above, tolls, np.inf))
    leader = trace(paths, _leader_tip(points, paths, trunk), count)
    if leader > count:
        nodes.parents[count] = count - 1
        _straighten(nodes, count, leader, settings.least_isolation)
    scatter = float(scatters[owners < 0].mean()) if (owners < 0).any() else 0.0
    paths = paths_from(owners >= 0, points, tolls)
    tips = np.argsort(-paths.costs, kind="stable")
    total = trace(paths, tips[~is_low[tips]], leader)
    return Nodes(*(column[:total] for column in nodes)), leader, owners, scatter


def _lay_trunk(nodes: Nodes, trunk: Trunk, foot: float, least_step: float) -> int:
    """Write the root and the trunk's sections into `nodes`, and return their number."""
    centre, radius = trunk.at_levels(np.array([foot]))
    nodes.centres[0], nodes.radii[0], count = centre[0], radius[0], 1
    for section in trunk.sections:
        last = nodes.centres[count - 1]
        rise = section.centre[2] - last[2]
        if rise < least_step:
            continue
        unseen = int(rise / max(5 * section.radius, 4 * least_step))
        shares = np.arange(1, unseen + 2)[:, None] / (unseen + 1)
        nodes.centres[count : count + unseen + 1] = last + shares * (section.centre - last)
        count += unseen + 1
        nodes.radii[count - 1] = section.radius
        nodes.residuals[count - 1], nodes.seen[count - 1] = section.residual, section.seen
    nodes.limits[:count] = trunk.at_levels(nodes.centres[:count, 2])[1]
    return count


def _leader_tip(points: np.ndarray, paths: Paths, trunk: Trunk) -> np.ndarray:
    """(1,) or (0,) the point that the trunk runs on to: high, and in line with its traced part."""
    rows = np.flatnonzero(paths.previous >= 0)
    offsets, course = points[rows] - trunk.sections[-1].centre, trunk.course
    aside = offsets - offsets[:, 2:] * course / course[2]
    merits = offsets[:, 2] - np.linalg.norm(aside, axis=1)
    return rows[[merits.argmax()]] if (merits > 0).any() else rows[:0]


def _straighten(nodes: Nodes, first: int, end: int, least_isolation: float) -> None:
    """Keep a hidden leader near the line between its seen parts: its path wanders in foliage."""
    centres = nodes.centres[first - 1 : end]
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(centres, axis=0), axis=1)))
    chord = np.linalg.norm(centres[-1] - centres[0])
    if along[-1] > _MOST_DETOUR * chord:  # it went round by other limbs, so it shows no leader
        for column in (nodes.radii, nodes.residuals, nodes.seen, nodes.isolation):
            column[first:end] = 0
    is_free = uniform_filter1d(nodes.isolation[first - 1 : end], 5) < least_isolation
    is_free &= nodes.radii[first - 1 : end] == 0
    is_free[[0, -1]] = False
    line = np.column_stack([np.interp(along, along[~is_free], a) for a in centres[~is_free].T])
    offsets = centres - line
    most = _LEADER_SWEEP * chord
    centres[:] = line + offsets * most / np.maximum(np.linalg.norm(offsets, axis=1), most)[:, None]
    free = np.flatnonzero(is_free)
    for _ in range(5):
        centres[free] = (centres[free - 1] + centres[free] + centres[free + 1]) / 3


def _fill_trunk(radii: np.ndarray, trunk: np.ndarray, top: float) -> None:
    """Unseen radii of the trunk lie on a cone between the seen ones, and from the last to `top`."""
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(trunk, axis=0), axis=1)))
    seen = np.flatnonzero(radii[: len(trunk)])
    end = along[-1] + max(top - trunk[-1, 2], 0) + radii[0]
    steady = convolve1d(radii[seen], [0.25, 0.5, 0.25], mode="nearest")  # single fits are noisy
    radii[: len(trunk)] = np.interp(along, [*along[seen], end], [*steady, 0])
