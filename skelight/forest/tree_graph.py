"""The graph over one tree's points, through which its limbs are traced."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from skelight.forest.columns import thin
from skelight.forest.settings import ForestSettings
from skelight.geometry.all_neighbours import nearest_neighbours
from skelight.geometry.point_graph import joined_links, sphericity

_NEIGHBOURS = 10
_LIMB_SCALE = 4.0  # in spacings: seen so coarsely, a thick limb is a line too
_FOLIAGE_TOLL = 8.0  # on a step through a cloud of points, against one along bark or a twig
_STRAY = 4.0  # times the usual gap in the top fifth of the tree, where a scan is sparsest


@dataclass(frozen=True)
class TreeGraph:
    """Each array has a row for each of the `points` (N, 3).

    Attributes:
        links: (N, N) symmetric and connected.
        spacings: how far a point's neighbours reach.
        scatters: the sphericity of those neighbours.
        tolls: what a step to the point costs, for each unit of its length.
        is_stray: true for a point that lies far from the others. It is no tip, and no top.
    """

    points: np.ndarray
    links: csr_array
    spacings: np.ndarray
    scatters: np.ndarray
    tolls: np.ndarray
    is_stray: np.ndarray


def graph_of(points: np.ndarray, height: float, settings: ForestSettings) -> TreeGraph:
    """From a tree's `points` (N, 3), which are thinned and sorted by height."""
    spacing, stray_gap = settings.tree_spacing * height, settings.stray_gap * height
    gaps, neighbours = nearest_neighbours(points, _NEIGHBOURS)
    spacings = gaps[:, -1][neighbours].mean(axis=1)
    spacings = spacings.clip(1.5 * spacing, 2 * max(stray_gap, np.median(spacings)))
    scatters = sphericity(points, neighbours)
    coarse, stand_ins = thin(points, _LIMB_SCALE * spacing)
    from_afar = sphericity(points[coarse], nearest_neighbours(points[coarse], _NEIGHBOURS)[1])
    seconds = gaps[:, :3].max(axis=1)
    usual = np.median(seconds[points[:, 2] >= points[-1, 2] - height / 5])
    return TreeGraph(
        points,
        joined_links(points, gaps, neighbours, np.inf, settings.gap_stride),
        spacings,
        scatters,
        1 + _FOLIAGE_TOLL * (scatters * from_afar[stand_ins]) ** 2,
        seconds > max(stray_gap, _STRAY * usual),
    )
