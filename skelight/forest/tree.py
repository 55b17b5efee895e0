"""The model of one tree, from its own points alone and at its own scale."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skelight.forest.columns import ColumnIndex, index_columns, thin
from skelight.forest.leader import fill_trunk, lay_trunk, leader_path, straighten
from skelight.forest.limbs import Nodes, Scales, empty_nodes, trace_limbs
from skelight.forest.settings import ForestSettings
from skelight.forest.stem_curve import smooth_trunk
from skelight.forest.trunks import NOISE, Trunk, follow_trunk
from skelight.forest.wood import (
    branch_numbers,
    carried_lengths,
    drop_implausible,
    fill_radii,
    pipe_radii,
    wood_nodes,
)
from skelight.geometry.point_graph import (
    StepCosts,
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
_THICKEST_LINE = 2.0  # in spacings: a thicker stem shows as a cylinder, and not as a line
_STRAY = 3.0  # a point among sparser ones than so many times the tree's usual may be a stray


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
    trunk = smooth_trunk(index, trunk, foot, NOISE * spacing)
    nodes, leader, owners, scatter = _trace(index, trunk, foot, height, settings)
    loads = carried_lengths(nodes)
    expected = pipe_radii(loads, trunk.radius)
    drop_implausible(nodes, expected, leader, NOISE * spacing)
    radii = nodes.radii.copy()
    fill_trunk(radii, nodes.centres[:leader], expected, top[2])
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
    spacings = gaps[:, -1][neighbours].mean(axis=1)
    widest = max(2 * settings.stray_gap * height, 2 * np.median(spacings))
    spacings = spacings.clip(1.5 * spacing, widest)
    links, scatters = joined_links(points, gaps, neighbours, np.inf), sphericity(points, neighbours)
    coarse, stand_ins = thin(points, _LIMB_SCALE * spacing)
    around = nearest_neighbours(points[coarse], _NEIGHBOURS)[1]
    tolls = 1 + _FOLIAGE_TOLL * (scatters * sphericity(points[coarse], around)[stand_ins]) ** 2
    scales = Scales(settings.least_branch * height, NOISE * spacing, trunk.radius / height)
    nodes = empty_nodes(len(points) + 4 * settings.most_trunk_nodes)
    count = lay_trunk(nodes, trunk, foot, height / settings.most_trunk_nodes)
    owners, bark = np.full(len(points), -1), trunk.surface_rows(index, foot, scales.noise)
    owners[bark] = KDTree(nodes.centres[:count]).query(points[bark])[1]
    is_low = points[:, 2] < foot + settings.butt_height * height
    on_butt = np.linalg.norm((points - nodes.centres[0])[:, :2], axis=1) < _BUTT * nodes.radii[0]
    owners[is_low & on_butt & (owners < 0)] = 0
    steps = StepCosts(*settings.path_steps)
    previous, tip = leader_path(points, spacings, tolls, owners >= 0, trunk, steps)
    leader = trace_limbs(index, spacings, previous, tip, owners, nodes, count, scales)
    if leader > count:
        nodes.parents[count] = count - 1
        straighten(nodes, count, leader, _THICKEST_LINE * spacing, settings.least_isolation)
    is_stray = gaps[:, 2] > max(settings.stray_gap * height, _STRAY * np.median(gaps[:, 2]))
    is_crown = (owners < 0) & ~is_stray
    scatter = float(scatters[is_crown].mean()) if is_crown.any() else 0.0
    sources = np.flatnonzero(owners >= 0)
    costs, rates = _TRUNK_RATE * (points[sources, 2] - foot), np.ones(len(sources))
    paths = cheapest_paths(points, links, spacings / 2, tolls, sources, costs, rates, steps)
    tips = np.argsort(-paths.costs, kind="stable")
    total = trace_limbs(
        index,
        spacings,
        paths.previous,
        tips[~(is_low | is_stray)[tips]],
        owners,
        nodes,
        leader,
        scales,
    )
    return Nodes(*(column[:total] for column in nodes)), leader, owners, scatter
