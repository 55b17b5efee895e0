"""A scan divided into its terrain and its trees, and each tree modelled alone. Z is up."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from skelight.core.labels import Label
from skelight.forest.columns import ColumnIndex, height_order, index_columns, thin
from skelight.forest.segmentation import GROUND, share_points
from skelight.forest.settings import ForestSettings
from skelight.forest.terrain import Terrain, canopy_height, model_terrain
from skelight.forest.tree import TreeModel, model_tree
from skelight.forest.trunks import Trunk, find_trunks, foot_level
from skelight.runtime.cores import cores

#: ASPRS classes that are neither plants nor terrain: buildings, water and noise.
SET_ASIDE = {6: Label.GROUND, 9: Label.GROUND, 7: Label.STRAY, 18: Label.STRAY}
_MOST_THREADS = 4  # more would wait for the interpreter
_OUTLINE_POINTS = 200_000
_CUT_SHARE = 0.01  # of a tree's points lie on the plot's edge if that cuts it


@dataclass
class Stems:
    """The stems of a scan, and what they were found in.

    Attributes:
        index: the scan's points, thinned.
        stand_ins: (N,) for each point of the scan, its row in `index`.
        canopy: the height that the settings' lengths are shares of.
        heights: of the index's points above the terrain.
        is_ground: for the index's points, whether they lie on scanned terrain.
    """

    index: ColumnIndex
    stand_ins: np.ndarray
    canopy: float
    terrain: Terrain
    heights: np.ndarray
    is_ground: np.ndarray
    trunks: list[Trunk]


@dataclass
class PointLabels:
    """(N,) each: a `Label`; the number of a tree; and that of a branch within it. -1 is none."""

    labels: np.ndarray
    trees: np.ndarray
    branches: np.ndarray


def find_stems(points: np.ndarray, settings: ForestSettings, canopy: float | None = None) -> Stems:
    """Model the terrain under `points` (N, 3), and find the stems that stand on it.

    `canopy` is measured on the points, unless they are part of a scene that has one.
    """
    order = height_order(points)
    points = points.take(order, axis=0)
    canopy = canopy or canopy_height(points)
    kept, owners = thin(points, settings.scene_spacing * canopy)
    index, stand_ins = index_columns(points.take(kept, axis=0), canopy / 100), np.empty_like(owners)
    stand_ins[order] = owners
    terrain = model_terrain(index.points, canopy, settings)
    heights = terrain.heights(index.points)
    is_ground = terrain.is_scanned & (heights < settings.ground_band * canopy)
    trunks = find_trunks(index, terrain, heights, canopy, settings)
    return Stems(index, stand_ins, canopy, terrain, heights, is_ground, trunks)


def model_trees(
    points: np.ndarray,
    stems: Stems,
    settings: ForestSettings,
    is_wanted: Callable[[Trunk], bool] = lambda trunk: True,
) -> tuple[list[TreeModel], PointLabels]:
    """Share `points` (N, 3) among the stems, and model each tree that is wanted.

    The points of a tree that is not wanted are labelled as strays.
    """
    index, terrain = stems.index, stems.terrain
    feet = [foot_level(trunk, terrain, index) for trunk in stems.trunks]
    heights = stems.heights + (0 if terrain.is_scanned else np.inf)
    owners = share_points(index, heights, stems.trunks, feet, stems.canopy, settings)
    owners = owners[stems.stand_ins]
    labels = np.where(owners == GROUND, np.uint8(Label.GROUND), np.uint8(Label.STRAY))
    found = PointLabels(labels, *np.full((2, len(points)), -1, np.int32))
    order = np.argsort(owners.astype(np.min_scalar_type(-len(feet) - 1)), kind="stable")
    members = np.split(order, np.searchsorted(owners[order], np.arange(len(feet) + 1)))[1:-1]
    edge = outline(index.points) if terrain.is_scanned else None

    def solve(number: int) -> tuple[TreeModel, np.ndarray, np.ndarray]:
        rows = members[number][height_order(points[members[number]])]
        own = points[rows]
        tree, branches = model_tree(own, stems.trunks[number], feet[number], settings)
        tree.at_edge = edge is not None and _is_cut(
            own, edge, settings.crown_spacing * stems.canopy
        )
        return tree, rows, branches

    wanted = [
        number
        for number, trunk in enumerate(stems.trunks)
        if len(members[number]) >= settings.least_points and is_wanted(trunk)
    ]
    trees: list[TreeModel] = []
    with ThreadPoolExecutor(_threads()) as pool:
        for tree, rows, branches in pool.map(solve, wanted):
            found.labels[rows] = np.where(branches < 0, Label.LEAF, Label.WOOD)
            found.trees[rows], found.branches[rows] = len(trees), branches
            trees.append(tree)
    return trees, found


def _threads() -> int:
    """As many as torch would use: one in a worker, and otherwise one for each core."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(limit) if limit.isdigit() and int(limit) else cores(), _MOST_THREADS)


def outline(points: np.ndarray) -> np.ndarray:
    """(V, 2) the corners of the convex hull of `points` (N, 3) in the plan, anticlockwise."""
    plan = points[:: len(points) // _OUTLINE_POINTS + 1, :2]
    if len(plan) < 4:
        return plan
    return plan[ConvexHull(plan - plan[0], qhull_options="QJ").vertices]


def outline_area(corners: np.ndarray) -> float:
    """The area within an outline (V, 2), by the shoelace formula."""
    x, y = (corners - corners[:1]).T
    return abs(float(x @ np.roll(y, -1) - y @ np.roll(x, -1))) / 2


def _is_cut(points: np.ndarray, edge: np.ndarray, reach: float) -> bool:
    """Whether many of a tree's `points` (N, 3) are within `reach` of the outline `edge` (V, 2)."""
    sides = np.roll(edge, -1, axis=0) - edge
    inwards = sides[:, ::-1] * [-1, 1] / (np.linalg.norm(sides, axis=1, keepdims=True) + 1e-300)
    depths = np.vecdot(points[:: len(points) // 2000 + 1, None, :2] - edge, inwards).min(axis=1)
    return bool((depths < reach).mean() > _CUT_SHARE)
