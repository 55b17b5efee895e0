"""Roots, and the branches that grow from them."""

import heapq
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.walks import arms_of, ends_of

_THICKNESS_IN_HEIGHTS = 0.2  # a tip e times as thick may be this much higher, and still be the root
_TIP_IN_HEIGHTS = 0.25  # likewise a tip, against a node in mid-branch
_GROUND_AROUND, _FOOT = 24, 4.0  # cells that give the level; and radii that a stem may lack
_THICKNESS, _REACH = 1.2, 0.35  # against straightness, in choosing the arm that continues a branch


def roots_of(wire: SkeletonGraph, up: int, given: np.ndarray | None) -> np.ndarray:
    """Per piece its low, thick end; for the piece nearest to `given`, the nearest node or tip."""
    heights = wire.centres[:, up]
    low, high = wire.piece_spans(up)
    tall = np.maximum(high - low, wire.piece_mean(wire.radii))
    costs = (heights - low[wire.pieces]) / tall[wire.pieces]
    radii = wire.radii.copy()
    tips, _, behind = ends_of(wire, 6.0)
    radii[tips] = behind
    costs[tips] -= _TIP_IN_HEIGHTS
    costs -= _THICKNESS_IN_HEIGHTS * np.log(radii)
    if given is not None:
        gaps = np.linalg.norm(wire.centres - given, axis=1)
        gaps[tips] -= 2 * wire.sizes[tips]
        costs[gaps.argmin()] = -np.inf
    roots = best_of_each(wire.pieces, costs)
    return roots[np.argsort(-wire.piece_points, kind="stable")]


def grounded(wire: SkeletonGraph, roots: np.ndarray, ground: np.ndarray, up: int) -> SkeletonGraph:
    """End the stems that stand on the `ground` points at its level, as their feet blend with it."""
    if len(ground) < _GROUND_AROUND:
        return wire
    tips, headings, radii = ends_of(wire, 3.0)
    stands = np.isin(tips, roots) & (headings[:, up] < -0.5)
    tips, headings, radii = tips[stands], headings[stands], radii[stands]
    gaps, near = KDTree(ground).query(wire.centres[tips], _GROUND_AROUND)
    drops = wire.centres[tips, up] - np.median(ground[near, up], axis=1)
    touches = gaps[:, 0] < _FOOT * wire.sizes[tips]
    steps = touches * drops.clip(-radii, _FOOT * radii) / -headings[:, up]
    centres = wire.centres.copy()
    centres[tips] += steps[:, None] * headings
    return replace(wire, centres=centres)


def branches_of(wire: SkeletonGraph, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges (E, 2) in the order and direction of growth, and each one's branch.

    At a fork a branch takes the arm that is straightest, thickest and leads furthest. It ends at a
    tip, or where it closes a loop. Lower orders, and then lower forks, are numbered first.
    """
    arms = arms_of(wire)
    depths, parents, _ = dijkstra(wire.adjacency, True, roots, True, min_only=True)
    furthest, above = depths.tolist(), parents.tolist()
    for node in np.argsort(-depths).tolist():
        if above[node] >= 0:
            furthest[above[node]] = max(furthest[above[node]], furthest[node])
    beyond = (np.array(furthest)[arms.heads] - depths[arms.tails]).clip(0) + wire.radii[arms.tails]
    merits = _THICKNESS * arms.log_radii + _REACH * np.log(beyond)
    starts, heads, reverse = arms.starts.tolist(), arms.heads.tolist(), arms.reverse.tolist()
    used, reached = [False] * len(heads), [False] * len(wire)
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
                    scores = merits[onward] - arms.headings[onward] @ arms.headings[back]
                    onward = [onward[rank] for rank in np.argsort(-scores)]
                arm = onward[0]
                for side in onward[1:]:
                    heapq.heappush(waiting, (level + 1, len(order), side))
    return np.column_stack([arms.tails[order], arms.heads[order]]), np.array(branches, np.int64)
