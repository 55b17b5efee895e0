"""Stems and leaves on a geodesic graph: the network judges places, and the graph decides."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from skelight.core.survey import NO_LEAF
from skelight.curve.graph import best_of_each
from skelight.curve.plant_graph import Geodesics, PlantGraph
from skelight.curve.settings import PlantSettings
from skelight.runtime.jit import compiled


def leaf_points(graph: PlantGraph, paths: Geodesics, settings: PlantSettings) -> np.ndarray:
    """(N,) true on leaves, such that stem turns to leaf about once on any path from a foot.

    The connected pieces of bands of geodesic distance are cross-sections, and form a tree (a Reeb
    graph). The Viterbi algorithm finds that tree's most probable labels.
    """
    bands = paths.distances // (settings.band * np.median(graph.spacings))
    same_band = np.equal(*bands[graph.edges].T) & np.equal(*paths.objects[graph.edges].T)
    sections = graph.components_by(same_band & graph.is_contact)
    firsts = best_of_each(sections, paths.distances)
    parents, starts = sections[paths.parents[firsts]].astype(np.int64), paths.distances[firsts]
    order = np.argsort(starts, kind="stable")
    longest = np.zeros(len(paths.feet) + 1)
    np.maximum.at(longest, paths.objects, paths.distances)
    forks = _has_fork_beyond(
        parents, order, starts, settings.least_arm * longest[paths.objects[firsts]]
    )
    on_stalk = _on_stalks(graph, sections, parents, forks, paths.objects[firsts], settings)
    odds = graph.leaf_odds - settings.stalk_odds * on_stalk + settings.arm_odds * ~forks[sections]
    totals = np.bincount(paths.objects + 1, np.abs(odds))
    returns = settings.return_cost * totals[paths.objects[firsts] + 1]
    is_leaf = _viterbi(parents, order, np.bincount(sections, odds), returns)
    is_leaf = is_leaf[sections] | (odds > settings.sure_leaf)
    has_stem = np.bincount(paths.objects + 1, ~is_leaf - settings.least_stem) > 0
    return (is_leaf | ~has_stem[paths.objects + 1]) & (paths.objects >= 0)


def _on_stalks(
    graph: PlantGraph,
    sections: np.ndarray,
    parents: np.ndarray,
    forks: np.ndarray,
    objects: np.ndarray,
    settings: PlantSettings,
) -> np.ndarray:
    """(N,) true for points on a tube through the slender cross-sections that lead to a fork.

    `sections` (N,) are the points'. `parents`, `forks` and `objects` have a row per section.
    """
    counts = np.bincount(sections)
    centres = np.column_stack([np.bincount(sections, x) / counts for x in graph.points.T])
    offsets = graph.points - centres[sections]
    radii, usual = (
        np.sqrt(np.bincount(sections, np.vecdot(offsets, offsets)) / counts),
        0.0 * counts,
    )
    for number in np.unique(objects[forks]):
        own = forks & (objects == number)
        usual[own] = np.median(radii[own])
    slender = forks & (radii < settings.stalk_swelling * usual)
    if not slender.any():
        return np.zeros(len(graph), bool)
    below = np.where(slender, np.arange(len(parents)), parents)  # the next slender one, or the foot
    while (below != below[below]).any():
        below = below[below]
    shares = np.linspace(0, 1, 8)[:, None, None]
    axis = (shares * centres[slender] + (1 - shares) * centres[below[parents[slender]]]).reshape(
        -1, 3
    )
    reaches = settings.stalk_reach * np.tile(usual[slender], len(shares))
    gaps, nearest = KDTree(axis).query(graph.points, distance_upper_bound=reaches.max())
    return gaps < np.append(reaches, 0)[nearest]


def separate_leaves(
    graph: PlantGraph, paths: Geodesics, is_leaf: np.ndarray, settings: PlantSettings
) -> np.ndarray:
    """(N,) each point's leaf, counted from 0, or `NO_LEAF` for stems and for scraps.

    A leaf's tip is a peak of geodesic distance. Peaks of low persistence are merged into their
    neighbours, as in ToMATo (Chazal et al. 2013).
    """
    a, b = graph.edges.T
    on_path = (paths.parents[a] == b) | (paths.parents[b] == a)
    within = is_leaf[a] & is_leaf[b] & (paths.objects[a] == paths.objects[b])
    joins = within & (on_path | graph.is_contact & (graph.crossings < settings.crossing))
    links = graph.matrix(graph.lengths * (1 + graph.crossings), joins)
    order = np.flatnonzero(is_leaf)[np.argsort(-paths.distances[is_leaf], kind="stable")]
    basins = _persistent_basins(
        links.indptr.astype(np.int64),
        links.indices.astype(np.int64),
        links.data,
        order,
        paths.distances,
        settings.tip_spacings * graph.spacings + settings.tip_widths * graph.radii,
        settings.least_leaf,
    )
    is_large = np.bincount(basins + 1)[basins + 1] >= settings.least_leaf
    kept = np.flatnonzero((basins >= 0) & is_large)
    leaves = np.full(len(graph), NO_LEAF)
    leaves[kept] = np.unique(basins[kept], return_inverse=True)[1]
    return spread_leaves(graph, leaves, within)


def spread_leaves(graph: PlantGraph, leaves: np.ndarray, links: np.ndarray) -> np.ndarray:
    """(N,) `leaves`, with each other point given to the nearest that the `links` (E,) lead to."""
    if not (known := leaves != NO_LEAF).any():
        return leaves
    matrix = graph.matrix(graph.lengths, links)
    nearest = dijkstra(matrix, True, np.flatnonzero(known), True, min_only=True)[2]
    return np.where(nearest < 0, NO_LEAF, leaves[nearest.clip(0)])


@compiled()
def _has_fork_beyond(
    parents: np.ndarray, order: np.ndarray, distances: np.ndarray, least_arms: np.ndarray
) -> np.ndarray:
    """True for the nodes of a forest from which two arms of at least that length are reached."""
    furthest, arms = distances.copy(), np.zeros(len(parents), np.int64)
    for node in order[::-1]:
        parent = parents[node]
        if parent != node:
            furthest[parent] = max(furthest[parent], furthest[node])
            arms[parent] += max(arms[node], furthest[node] - distances[node] > least_arms[node])
    return arms > 1


@compiled()
def _viterbi(
    parents: np.ndarray, order: np.ndarray, evidence: np.ndarray, return_costs: np.ndarray
) -> np.ndarray:
    """True for the nodes of a forest that are leaf. `order` has parents before their children."""
    gains = evidence.copy()  # of a node's whole subtree, if the node is leaf and not stem
    for node in order[::-1]:
        if parents[node] != node:
            gains[parents[node]] += max(min(gains[node], 0.0), -return_costs[node])
    is_leaf = np.zeros(len(parents), np.bool_)
    for node in order:
        is_leaf[node] = gains[node] > (-return_costs[node] if is_leaf[parents[node]] else 0.0)
    return is_leaf


@compiled()
def _persistent_basins(
    starts: np.ndarray,
    heads: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    heights: np.ndarray,
    least_rises: np.ndarray,
    least_count: int,
) -> np.ndarray:
    """Each point's peak, or -1 for those not in `order`, which runs from the highest down."""
    peaks, counts = np.full(len(heights), -1), np.zeros(len(heights), np.int64)
    needs = np.zeros(len(heights))  # summed over each basin
    for point in order:
        own, cheapest = point, np.inf
        for slot in range(starts[point], starts[point + 1]):
            if peaks[heads[slot]] >= 0 and costs[slot] < cheapest:
                own, cheapest = _peak_of(peaks, heads[slot]), costs[slot]
        peaks[point] = own
        counts[own] += 1
        needs[own] += least_rises[point]
        for other in heads[starts[point] : starts[point + 1]]:
            if peaks[other] < 0:
                continue
            low, high = _peak_of(peaks, other), own
            if low == high:
                continue
            if heights[low] > heights[high]:
                low, high = high, low
            rise = heights[low] - heights[point]
            if rise * counts[low] < needs[low] or counts[low] < least_count:
                peaks[low], own = high, high
                counts[high] += counts[low]
                needs[high] += needs[low]
    for point in order:
        peaks[point] = _peak_of(peaks, point)
    return peaks


@compiled()
def _peak_of(peaks: np.ndarray, point: int) -> int:
    while peaks[point] != point:
        peaks[point] = peaks[peaks[point]]
        point = peaks[point]
    return point
