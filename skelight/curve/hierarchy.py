"""Roots, and the branches that grow from them."""

import heapq
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.walks import ends_of, half_edges_of

_THICKNESS_IN_HEIGHTS = 0.2  # a tip e times as thick may be this much higher, and still be the root
_TIP_IN_HEIGHTS = 0.25  # likewise a tip, against a node in mid-branch
_GROUND_AROUND, _FOOT = 24, 4.0  # cells that give the level; and radii that a stem may lack
_THICKNESS, _REACH = 1.2, 0.35  # against straightness, in choosing the arm that continues a branch


def roots_of(graph: SkeletonGraph, given: np.ndarray | None) -> np.ndarray:
    """(O,) each component's low, thick end; but for the one nearest to `given`, that place.

    Z is up, and the components come by their number of points, the largest first.
    """
    heights = graph.centres[:, 2]
    low, high = graph.component_heights
    tall = np.maximum(high - low, graph.component_mean(graph.radii))
    costs = (heights - low[graph.components]) / tall[graph.components]
    radii = graph.radii.copy()
    tips, _, behind = ends_of(graph, 6.0)
    radii[tips] = behind
    costs[tips] -= _TIP_IN_HEIGHTS
    costs -= _THICKNESS_IN_HEIGHTS * np.log(radii)
    if given is not None:
        gaps = np.linalg.norm(graph.centres - given, axis=1)
        gaps[tips] -= 2 * graph.sizes[tips]
        costs[gaps.argmin()] = -np.inf
    roots = best_of_each(graph.components, costs)
    return roots[np.argsort(-graph.component_points, kind="stable")]


def grounded(graph: SkeletonGraph, roots: np.ndarray, ground: np.ndarray) -> SkeletonGraph:
    """End the stems that stand on the `ground` points at its level, as their feet blend with it."""
    if len(ground) < _GROUND_AROUND:
        return graph
    tips, headings, radii = ends_of(graph, 3.0)
    stands = np.isin(tips, roots) & (headings[:, 2] < -0.5)
    tips, headings, radii = tips[stands], headings[stands], radii[stands]
    gaps, near = KDTree(ground).query(graph.centres[tips], _GROUND_AROUND)
    drops = graph.centres[tips, 2] - np.median(ground[near, 2], axis=1)
    touches = gaps[:, 0] < _FOOT * graph.sizes[tips]
    steps = touches * drops.clip(-radii, _FOOT * radii) / -headings[:, 2]
    centres = graph.centres.copy()
    centres[tips] += steps[:, None] * headings
    return replace(graph, centres=centres)


def branches_of(graph: SkeletonGraph, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges (E, 2) in the order and direction of growth, and each one's branch.

    At a fork a branch takes the arm that is straightest, thickest and leads furthest. It ends at a
    tip, or where it closes a loop. Lower orders, and then lower forks, are numbered first.
    """
    half_edges = half_edges_of(graph)
    depths, parents, _ = dijkstra(graph.adjacency, True, roots, True, min_only=True)
    furthest, above = depths.tolist(), parents.tolist()
    for node in np.argsort(-depths).tolist():
        if above[node] >= 0:
            furthest[above[node]] = max(furthest[above[node]], furthest[node])
    beyond = (np.array(furthest)[half_edges.heads] - depths[half_edges.tails]).clip(
        0
    ) + graph.radii[half_edges.tails]
    merits = _THICKNESS * half_edges.log_radii + _REACH * np.log(beyond)
    starts, heads, reverse = (
        half_edges.starts.tolist(),
        half_edges.heads.tolist(),
        half_edges.reverse.tolist(),
    )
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
                    scores = (
                        merits[onward] - half_edges.headings[onward] @ half_edges.headings[back]
                    )
                    onward = [onward[rank] for rank in np.argsort(-scores)]
                arm = onward[0]
                for side in onward[1:]:
                    heapq.heappush(waiting, (level + 1, len(order), side))
    return np.column_stack([half_edges.tails[order], half_edges.heads[order]]), np.array(
        branches, np.int64
    )
