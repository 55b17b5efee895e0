"""Stems and leaves on a plant's graph: the network judges places, and the graph decides."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from skelight.core.survey import NO_LEAF
from skelight.curve.graph import adjacency_of, best_of_each, edge_lengths
from skelight.curve.labelling import stem_radius
from skelight.curve.plant_graph import PlantGraph
from skelight.curve.settings import CurveSettings
from skelight.curve.votes import AxisVotes
from skelight.runtime.jit import compiled

_BAND = 2.0  # in spacings: the length of a cross-section
_LEAST_LEAF = 6  # points
_DOUBT = 0.001  # added to each probability, so that no place is beyond the graph's word


def leaf_points(graph: PlantGraph, votes: AxisVotes, settings: CurveSettings) -> np.ndarray:
    """(N,) true on leaves. What carries much of the plant is likely to be stem, whatever its look.

    The connected pieces of bands of geodesic distance are cross-sections, which form a tree (a Reeb
    graph). A section's load is the share of its plant that lies beyond it in that tree.
    """
    sections = graph.regions(graph.distances // (_BAND * np.median(graph.spacings)))
    firsts = best_of_each(sections, graph.distances)
    parents, loads = sections[graph.parents[firsts]].tolist(), np.bincount(sections).tolist()
    for section in np.argsort(-graph.distances[firsts]).tolist():
        loads[parents[section]] += loads[section] * (parents[section] != section)
    plants = graph.objects + 1
    wood, leaf, ground, _ = votes.probabilities[graph.voters].T + _DOUBT
    odds = np.log((leaf + ground) / wood) + settings.leaf_odds
    odds -= settings.load_odds * np.array(loads)[sections] / np.bincount(plants)[plants]
    odds += settings.width_odds * np.log(votes.radii[graph.voters] / stem_radius(votes)).clip(-1, 1)
    patches = graph.regions(odds > 0)
    stems = np.bincount(plants, (odds <= 0) & (wood > 0.5))[plants]
    is_slight = np.bincount(patches)[patches] < settings.least_stem * stems
    is_slight |= stems < settings.least_stem / 3 * np.bincount(plants)[plants]  # leaves alone
    return ((odds > 0) | is_slight) & (plants > 0)


def separate_leaves(
    graph: PlantGraph, votes: AxisVotes, is_leaf: np.ndarray, settings: CurveSettings
) -> np.ndarray:
    """(N,) a number for each point's leaf, or `NO_LEAF` for stems and for scraps on them.

    A leaf's tip is a peak of geodesic distance. Peaks of low persistence are merged into their
    neighbours, as in ToMATo (Chazal et al. 2013).
    """
    count, edges = len(is_leaf), graph.edges[is_leaf[graph.edges].all(axis=1)]
    links = adjacency_of(edges, edge_lengths(graph.points, edges), count)
    order = np.flatnonzero(is_leaf)[np.argsort(-graph.distances[is_leaf], kind="stable")]
    needs = settings.tip_spacings * graph.spacings + settings.tip_widths * votes.radii[graph.voters]
    peaks = _persistent_basins(
        links.indptr, links.indices, links.data, order, graph.distances, needs
    )
    everywhere = adjacency_of(graph.edges, edge_lengths(graph.points, graph.edges), count)
    clearances, _, bases = dijkstra(everywhere, True, np.flatnonzero(~is_leaf), True, min_only=True)
    radii = np.minimum(votes.radii[graph.voters[bases.clip(0)]], stem_radius(votes))
    evidence = (clearances > settings.clearance * radii) * (
        1 - votes.probabilities[graph.voters, 0]
    )
    seeds = np.flatnonzero(is_leaf & (np.bincount(peaks + 1, evidence) > _LEAST_LEAF)[peaks + 1])
    nearest = dijkstra(links, True, seeds, True, min_only=True)[2]
    return np.where(nearest < 0, NO_LEAF, peaks[nearest.clip(0)])


@compiled()
def _persistent_basins(
    starts: np.ndarray,
    heads: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    heights: np.ndarray,
    least_rises: np.ndarray,
) -> np.ndarray:
    """Each point's peak, or -1 for those not in `order`, which runs from the highest down."""
    peaks, counts = np.full(len(heights), -1), np.zeros(len(heights))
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
            peak = own if peaks[other] < 0 else _peak_of(peaks, other)
            if peak == own:
                continue
            low, high = (own, peak) if heights[peak] > heights[own] else (peak, own)
            if (heights[low] - heights[point]) * counts[low] < needs[low]:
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
