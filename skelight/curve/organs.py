"""Stems and leaves on a plant's graph: the network judges places, and the graph decides."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from skelight.core.survey import NO_LEAF
from skelight.curve.graph import adjacency_of, best_of_each, edge_lengths
from skelight.curve.labelling import stem_radius
from skelight.curve.plant_graph import PlantGraph
from skelight.curve.settings import CurveSettings
from skelight.curve.votes import AxisVotes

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
    lengths = edge_lengths(graph.points, edges)
    heights, peaks = graph.distances, np.arange(count)
    ranks = heights.argsort(kind="stable").argsort()
    lower, higher = np.where(np.less(*ranks[edges.T]), edges.T, edges.T[::-1])
    steps = best_of_each(lower, lengths)
    peaks[lower[steps]] = higher[steps]
    needs = settings.tip_spacings * graph.spacings + settings.tip_widths * votes.radii[graph.voters]
    saddles = np.column_stack([lower, higher])[np.argsort(-heights[lower], kind="stable")]
    peaks = _merged(_followed(peaks), saddles, heights, needs / 3)
    peaks = _merged(peaks, saddles, heights, needs)
    everywhere = adjacency_of(graph.edges, edge_lengths(graph.points, graph.edges), count)
    clearances, _, bases = dijkstra(everywhere, True, np.flatnonzero(~is_leaf), True, min_only=True)
    radii = np.minimum(votes.radii[graph.voters[bases.clip(0)]], stem_radius(votes))
    evidence = (clearances > settings.clearance * radii) * (
        1 - votes.probabilities[graph.voters, 0]
    )
    seeds = np.flatnonzero(is_leaf & (np.bincount(peaks, evidence) > _LEAST_LEAF)[peaks])
    nearest = dijkstra(adjacency_of(edges, lengths, count), True, seeds, True, min_only=True)[2]
    return np.where(nearest < 0, NO_LEAF, peaks[nearest.clip(0)])


def _merged(
    peaks: np.ndarray, saddles: np.ndarray, heights: np.ndarray, needs: np.ndarray
) -> np.ndarray:
    """(N,) the points' `peaks`, after each has joined a higher one if it rises too little.

    `saddles` (E, 2) are links from the highest down. A peak must rise above one by its points' mean
    `needs` (N,).
    """
    saddles = saddles[np.not_equal(*peaks[saddles.T])]
    firsts = np.unique(np.sort(peaks[saddles]) @ [len(peaks), 1], return_index=True)[1]
    saddles, leaders = saddles[np.sort(firsts)], np.arange(len(peaks))
    needs, pairs = np.bincount(peaks, needs) / np.bincount(peaks).clip(1), peaks[saddles]
    for (a, b), level in zip(pairs, heights[saddles[:, 0]], strict=True):
        while leaders[a] != a or leaders[b] != b:
            a, b = leaders[a], leaders[b]
        low, high = (a, b) if heights[a] < heights[b] else (b, a)
        if heights[low] - level < needs[low]:
            leaders[low] = high
    return _followed(leaders)[peaks]


def _followed(pointers: np.ndarray) -> np.ndarray:
    while (pointers != pointers[pointers]).any():
        pointers = pointers[pointers]
    return pointers
