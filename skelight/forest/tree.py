"""The model of one tree, from its own points alone and at its own scale."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skelight.forest.columns import ColumnIndex, index_columns, thin
from skelight.forest.leader import fill_trunk, lay_trunk, leader_path, straighten
from skelight.forest.limbs import Nodes, Scales, empty_nodes, trace_limbs
from skelight.forest.settings import ForestSettings
from skelight.forest.stem_curve import smooth_trunk
from skelight.forest.tree_graph import TreeGraph, graph_of
from skelight.forest.trunks import NOISE, Trunk, follow_trunk
from skelight.forest.wood import (
    branch_numbers,
    carried_lengths,
    drop_implausible,
    fill_radii,
    pipe_radii,
    wood_nodes,
)
from skelight.geometry.point_graph import StepCosts, cheapest_paths
from skelight.measurements.canopy import canopies_of
from skelight.measurements.forest_crowns import crown_base

_TRUNK_NODES = 300  # at most, on the fitted part of a trunk
_BUTT = 4.0  # in radii: how far buttresses reach
_TRUNK_RATE = 0.5  # the cost of a step up the trunk, against one along a limb
_THICKEST_LINE = 2.0  # in spacings: a thicker stem shows as a cylinder, and not as a line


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
    height = points[-1, 2] - foot
    spacing = settings.tree_spacing * height
    kept, stand_ins = thin(points, spacing)
    index = index_columns(points[kept], 5 * spacing)
    retraced = follow_trunk(index, trunk.best, spacing)
    trunk = retraced if 2 * len(retraced.sections) > len(trunk.sections) else trunk
    trunk = smooth_trunk(index, trunk, foot, NOISE * spacing)
    graph = graph_of(index.points, height, settings)
    nodes, leader, owners = _trace(index, graph, trunk, foot, height, settings)
    solid = index.points[~graph.is_stray]
    top = solid[-1].copy()
    scatters = graph.scatters[((owners < 0) | (owners >= leader)) & ~graph.is_stray]
    loads = carried_lengths(nodes)
    expected = pipe_radii(loads, trunk.radius)
    drop_implausible(nodes, expected, leader, NOISE * spacing)
    fill_trunk(nodes, expected[:leader], trunk.radius, top[2])
    radii = fill_radii(nodes.parents, nodes.radii, expected, leader)
    is_wood, is_visible = wood_nodes(nodes, expected / trunk.radius, leader, scatters, settings)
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
    coarse = solid[thin(solid, settings.crown_spacing * height)[0]]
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
    index: ColumnIndex,
    graph: TreeGraph,
    trunk: Trunk,
    foot: float,
    height: float,
    settings: ForestSettings,
) -> tuple[Nodes, int, np.ndarray]:
    """Lay the trunk, run it on to the top, and trace every limb and spray of foliage.

    Returns the nodes, how many are the trunk's, and each point's node or -1.
    """
    points, spacings, spacing = index.points, graph.spacings, settings.tree_spacing * height
    scales = Scales(settings.least_branch * height, NOISE * spacing, trunk.radius / height)
    nodes, steps = empty_nodes(len(points) + 4 * _TRUNK_NODES), StepCosts(*settings.path_steps)
    count = lay_trunk(nodes, trunk, foot, height / _TRUNK_NODES)
    owners, bark = np.full(len(points), -1), trunk.surface_rows(index, foot, scales.noise)
    owners[bark] = KDTree(nodes.centres[:count]).query(points[bark])[1]
    is_low = points[:, 2] < foot + settings.butt_height * height
    on_butt = np.linalg.norm((points - nodes.centres[0])[:, :2], axis=1) < _BUTT * nodes.radii[0]
    owners[is_low & on_butt & (owners < 0)] = 0
    previous, tip = leader_path(graph, owners >= 0, trunk, steps)
    leader = trace_limbs(index, spacings, previous, tip, owners, nodes, count, scales)
    if leader > count:
        nodes.parents[count] = count - 1
        straighten(nodes, count, leader, _THICKEST_LINE * spacing, settings.least_isolation)
    sources = np.flatnonzero(owners >= 0)
    starts = sources, _TRUNK_RATE * (points[sources, 2] - foot), np.ones(len(sources))
    paths = cheapest_paths(points, graph.links, spacings / 2, graph.tolls, *starts, steps)
    tips = np.argsort(-paths.costs, kind="stable")
    tips = tips[~(is_low | graph.is_stray)[tips]]
    total = trace_limbs(index, spacings, paths.previous, tips, owners, nodes, leader, scales)
    return Nodes(*(column[:total] for column in nodes)), leader, owners
