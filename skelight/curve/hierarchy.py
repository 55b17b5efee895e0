"""Roots, and the branches that grow from them."""

import heapq
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.walks import ends_of, half_edges_of, walk
from skelight.geometry.vectors import unit

_THICKNESS_IN_HEIGHTS = 0.2  # a tip e times as thick may be this much higher, and still be the root
_TIP_IN_HEIGHTS = 0.25  # likewise a tip, against a node in mid-branch
_SOMA = 2.5  # a fork this many times as thick as all its arms is the root, as in a neuron
_GROUND_AROUND, _FOOT = 24, 4.0  # cells that give the level; and radii that a stem may lack
_UPRIGHT = 0.85  # the cosine from which a stem points at the ground, or the ground is beneath it
_LEAST_STANDING = 0.1  # of the largest object's points: what has fewer may be a loose twig
_THICKNESS, _REACH = 1.2, 0.35  # against straightness, in choosing the arm that continues a branch


def roots_of(graph: SkeletonGraph, given: np.ndarray | None) -> np.ndarray:
    """(O,) each component's low, thick end; but for the one nearest to `given`, that place.

    Z is up, and the components come by their number of points, the largest first.
    """
    heights = graph.centres[:, 2]
    low, high = graph.component_heights
    tall = np.maximum(high - low, graph.component_mean(graph.radii))
    costs = (heights - low[graph.components]) / tall[graph.components]
    tips, _, radii = ends_of(graph)
    costs[tips] -= _TIP_IN_HEIGHTS
    costs -= _THICKNESS_IN_HEIGHTS * np.log(radii)
    edges, arms = half_edges_of(graph), np.zeros(len(graph))
    np.maximum.at(arms, edges.tails, np.exp(walk(graph, edges, np.arange(len(edges.tails)))[1]))
    costs[(graph.degrees > 2) & (graph.radii > _SOMA * arms)] -= 2
    if given is not None:
        gaps = np.linalg.norm(graph.centres - given, axis=1)
        gaps[tips] -= 2 * graph.sizes[tips]
        costs[gaps.argmin()] = -np.inf
    roots = best_of_each(graph.components, costs)
    return roots[np.argsort(-graph.component_points, kind="stable")]


def grounded(
    graph: SkeletonGraph, roots: np.ndarray, ground: np.ndarray
) -> tuple[SkeletonGraph, np.ndarray]:
    """The graph whose stems end at the level of the `ground` points (G, 3), and its roots (O,).

    A foot blends with the ground, and is moved there. A stem that was not seen down to the ground
    beneath it, as from above, gets a bridge and a new root.
    """
    if len(ground) < _GROUND_AROUND:
        return graph, roots
    # A root that is no tip has a branch just where the scan begins.
    _, headings, radii = ends_of(graph)
    headings[graph.degrees != 1] *= -np.sign(headings[graph.degrees != 1, 2:])
    tips = roots[headings[roots, 2] < -0.5]
    headings, radii = headings[tips], radii[tips]
    gaps, near = KDTree(ground).query(graph.centres[tips], _GROUND_AROUND)
    offsets = np.median(ground[near], axis=1) - graph.centres[tips]
    drops, touches = -offsets[:, 2], gaps[:, 0] < _FOOT * graph.sizes[tips]
    steps = np.where(touches, drops.clip(-radii, _FOOT * radii), drops) / -headings[:, 2]
    feet, centres = graph.centres[tips] + steps[:, None] * headings, graph.centres.copy()
    moved = touches & (graph.degrees[tips] == 1)
    centres[tips[moved]] = feet[moved]
    own, (low, high) = graph.components[tips], graph.component_heights
    hidden = ~touches & (headings[:, 2] < -_UPRIGHT) & (drops > _UPRIGHT * gaps[:, 0])
    hidden &= drops < 2 * (high - low)[own]
    hidden &= graph.component_points[own] > _LEAST_STANDING * graph.component_points.max()
    numbers = np.arange(len(graph))
    numbers[tips[hidden]] = len(graph) + np.arange(hidden.sum())
    added = SkeletonGraph.plain(feet[hidden], radii[hidden], graph.edges[:0])
    graph = SkeletonGraph.concatenated(
        [replace(graph, centres=centres), replace(added, support=0 * added.support)]
    )
    bridges = np.column_stack([numbers[tips[hidden]], tips[hidden]])
    return graph.with_edges(np.vstack([graph.edges, bridges])), numbers[roots]


def branches_of(graph: SkeletonGraph, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges (E, 2) in the order and direction of growth, and each one's branch.

    At a fork a branch takes the arm that is straightest, thickest and leads furthest. It ends at a
    tip, or where it closes a loop. Lower orders, and then lower forks, are numbered first.
    """
    edges = half_edges_of(graph)
    depths, parents, _ = dijkstra(graph.adjacency, True, roots, True, min_only=True)
    furthest, above = depths.tolist(), parents.tolist()
    for node in np.argsort(-depths).tolist():
        if above[node] >= 0:
            furthest[above[node]] = max(furthest[above[node]], furthest[node])
    beyond = (np.array(furthest)[edges.heads] - depths[edges.tails]).clip(0) + graph.radii[
        edges.tails
    ]
    chords, log_radii = walk(graph, edges, np.arange(len(beyond)))
    headings = unit(chords)
    merits = _THICKNESS * log_radii + _REACH * np.log(beyond)
    starts, heads, reverse = (own.tolist() for own in (edges.starts, edges.heads, edges.reverse))
    used, reached = [False] * len(heads), [False] * len(graph)
    order: list[int] = []
    branches: list[int] = []
    for root in roots.tolist():
        reached[root] = True
        firsts = sorted(range(starts[root], starts[root + 1]), key=lambda arm: -merits[arm])
        waiting = [(min(rank, 1), rank - len(heads), arm) for rank, arm in enumerate(firsts)]
        while waiting:
            level, _, arm = heapq.heappop(waiting)
            branch = branches[-1] + 1 if branches else 0
            while not used[arm]:
                used[arm] = used[reverse[arm]] = True
                order.append(arm)
                branches.append(branch)
                node, back = heads[arm], reverse[arm]
                onward = [a for a in range(starts[node], starts[node + 1]) if not used[a]]
                if reached[node] or not onward:
                    break
                reached[node] = True
                if len(onward) > 1:
                    scores = merits[onward] - headings[onward] @ headings[back]
                    onward = [onward[rank] for rank in np.argsort(-scores)]
                arm = onward[0]
                for side in onward[1:]:
                    heapq.heappush(waiting, (level + 1, len(order), side))
    return np.column_stack([edges.tails, edges.heads])[order], np.array(branches, np.int64)
