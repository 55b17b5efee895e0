"""From votes to nodes about a radius apart, and their links."""

from functools import partial

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from skelight.curve.bridging import with_loops
from skelight.curve.graph import SkeletonGraph, means_by
from skelight.curve.resolution import SIDE_SHARE
from skelight.curve.votes import AxisVotes
from skelight.geometry.vectors import unit
from skelight.runtime.jit import compiled

_SUPPRESSION_RADIUS = 0.9  # in sizes, around a node's best vote
_SIDEWAYS_COST = 1.5
_SURE_LINK = 1.8  # the highest cost of one that closes a loop
_FORK_CREDIT = 4.0  # which it gets between sure forks, as at a crossing
_LONGEST_LINK = 2.5  # in the sum of both ends' sizes


def graph_from_votes(votes: AxisVotes, trust: np.ndarray, loops: bool) -> SkeletonGraph:
    """The graph through the votes of the cells that have any `trust` (M,)."""
    cells = votes.cells
    spacing = np.linalg.norm(cells.means[votes.neighbours[:, :3][:, -1]] - cells.means, axis=1)
    sizes = np.maximum(votes.radii, np.maximum(SIDE_SHARE * cells.sides, 0.45 * spacing))
    weights = trust * np.sqrt(np.minimum(cells.counts, 9)) / (votes.errors + 0.05) ** 2
    near = np.hstack([votes.peers, votes.neighbours])
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(trust)]
    cell_nodes, seeds = _non_max_suppression(votes.centres, sizes, near, order)
    node = cell_nodes[order]
    mean = partial(means_by, node, weights=weights[order])
    centres, voted = mean(votes.centres[order]), votes.directions[order]
    radii, sizes = np.exp(mean(np.log(np.column_stack([votes.radii, sizes])[order]))).T
    directions = unit(
        mean(voted * np.sign(np.vecdot(voted, votes.directions[seeds][node]))[:, None])
    )
    tips, forks, errors = mean(np.column_stack([votes.landmarks, votes.errors])[order]).T
    totals, support = (
        np.bincount(node, values[order]) for values in (weights, trust * cells.counts)
    )
    reaches = _reaches(votes, order, node, centres, directions)
    graph = SkeletonGraph(
        centres, radii, sizes, directions, totals, support, reaches, tips, errors, near[:0]
    )
    pairs = np.sort(np.stack(np.broadcast_arrays(node[:, None], cell_nodes[near[order]])), axis=0)
    keys = np.unique((pairs[0] * len(graph) + pairs[1])[(pairs[0] >= 0) & (pairs[0] < pairs[1])])
    return _spanning_forest(graph, *np.divmod(keys, len(graph)), forks, loops)


def _reaches(
    votes: AxisVotes,
    rows: np.ndarray,
    node: np.ndarray,
    centres: np.ndarray,
    directions: np.ndarray,
) -> np.ndarray:
    """A cell stands for a stretch of axis, unless it is on a cap and so votes backward."""
    along = directions[node]
    x, y, z = along.T
    products = np.column_stack([x * x, 2 * x * y, 2 * x * z, y * y, 2 * y * z, z * z])
    stretch = np.sqrt(3 * np.vecdot(products, votes.cells.covariances[rows]).clip(0))
    ahead = np.vecdot(votes.centres[rows] - centres[node], along)
    past = np.vecdot(votes.cells.means[rows] - votes.centres[rows], along) / votes.radii[rows]
    reaches = np.zeros((len(centres), 2))
    for side, sign in enumerate((-1, 1)):
        np.maximum.at(
            reaches[:, side], node, sign * ahead + stretch * (1 - 4 * sign * past).clip(0, 1)
        )
    return reaches


def _spanning_forest(
    graph: SkeletonGraph, a: np.ndarray, b: np.ndarray, forks: np.ndarray, loops: bool
) -> SkeletonGraph:
    """Links along the axis come first, and then forks. Sure ones that are left may close loops."""
    steps = (graph.centres[b] - graph.centres[a]) / (graph.sizes[a] + graph.sizes[b])[:, None]
    squares = np.vecdot(steps, steps)
    ahead = np.column_stack([np.vecdot(steps, graph.directions[end]) for end in (a, b)])
    sideways = np.sqrt((squares[:, None] - ahead**2).clip(0))
    costs = np.sqrt(squares) + _SIDEWAYS_COST * sideways.sum(axis=1) + 1e-9
    allowed = squares < _LONGEST_LINK**2
    matrix = coo_array((costs[allowed], (a[allowed], b[allowed])), (len(graph), len(graph)))
    graph = graph.with_edges(np.argwhere(minimum_spanning_tree(matrix)).astype(np.int64))
    costs -= _FORK_CREDIT * np.minimum(forks[a], forks[b])
    sure = np.flatnonzero(allowed & loops & (costs < _SURE_LINK))
    return with_loops(graph, np.column_stack([a, b])[sure[np.argsort(costs[sure])]])


@compiled()
def _non_max_suppression(
    centres: np.ndarray, sizes: np.ndarray, near: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cluster votes by greedy non-maximum suppression, in the given `order`.

    `centres` (M, 3) and `sizes` (M,) are the votes, and `near` (M, K) their neighbours. Returns
    each vote's node (M,), which is -1 for those not in `order`, and the vote that seeded each node.
    """
    cell_nodes, visited = np.full(len(centres), -1), np.full(len(centres), -1)
    gaps = np.zeros(len(centres))
    gaps[order] = np.inf
    seeds, stack, count = np.empty_like(order), np.empty(len(centres), np.int64), 0
    for seed in order:
        if cell_nodes[seed] >= 0:
            continue
        seeds[count], stack[0], visited[seed], height = seed, seed, count, 1
        cell_nodes[seed], gaps[seed] = count, 0.0
        while height:
            height -= 1
            for other in near[stack[height]]:
                if visited[other] == count:
                    continue
                visited[other], squared = count, 0.0
                for axis in range(3):
                    squared += (centres[other, axis] - centres[seed, axis]) ** 2
                if squared < (_SUPPRESSION_RADIUS * min(sizes[seed], 1.5 * sizes[other])) ** 2:
                    stack[height], height = other, height + 1
                    if squared < gaps[other]:
                        cell_nodes[other], gaps[other] = count, squared
        count += 1
    return cell_nodes, seeds[:count]
