"""From votes to nodes about a radius apart, and their links."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from skelight.curve.graph import SkeletonGraph
from skelight.curve.loops import with_loops
from skelight.curve.resolution import SIDE_SHARE
from skelight.curve.votes import Votes
from skelight.geometry.vectors import unit
from skelight.runtime.jit import compiled

_CLAIM = 0.9  # in sizes, around a node's best vote
_SIDEWAYS_COST = 1.5
_TOUCH_COST = 5.0  # of a link to a sure tip
_SURE_LINK = 1.8  # the highest cost of one that closes a loop
_FORK_CREDIT = 4.0  # which it gets between sure forks, as at a crossing
_LONGEST_LINK = 2.5  # in the sum of both ends' sizes
_WIDEST_STEP = 1.25  # the same, across both ends' directions


def thread_beads(
    votes: Votes, chosen: np.ndarray, probabilities: np.ndarray, loops: bool
) -> SkeletonGraph:
    """The graph through the `chosen` cells' votes, each trusted by its chance."""
    cells = votes.cells
    spacing = np.linalg.norm(cells.means[votes.neighbours[:, :3][:, -1]] - cells.means, axis=1)
    sizes = np.maximum(votes.radii, np.maximum(SIDE_SHARE * cells.sides, 0.45 * spacing))
    weights = probabilities * np.sqrt(np.minimum(cells.counts, 9)) / (votes.errors + 0.05) ** 2
    near = np.hstack([votes.peers, votes.neighbours])
    order = np.flatnonzero(chosen)[np.argsort(-weights[chosen], kind="stable")]
    beads, seeds = _claim(votes.centres, sizes, near, order)
    bead, share = (
        beads[order],
        weights[order] / np.bincount(beads[order], weights[order])[beads[order]],
    )

    def mean(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(bead, share * column) for column in values.T])

    centres = mean(votes.centres[order])
    radii, node_sizes = np.exp(mean(np.log(np.column_stack([votes.radii, sizes])[order]))).T
    voted = votes.directions[order]
    signs = np.sign(np.vecdot(voted, votes.directions[seeds][bead]))
    directions = unit(mean(voted * signs[:, None]))
    endings, forkings, errors = mean(np.column_stack([votes.landmarks, votes.errors])[order]).T
    wire = SkeletonGraph(
        centres,
        radii,
        node_sizes,
        directions,
        np.bincount(bead, weights[order]),
        np.bincount(bead, (probabilities * cells.counts)[order]),
        _reaches(votes, order, bead, centres, directions),
        endings,
        forkings,
        errors,
        np.empty((0, 2), np.int64),
    )
    pairs = np.sort(np.stack(np.broadcast_arrays(bead[:, None], beads[near[order]])), axis=0)
    keys = np.unique((pairs[0] * len(wire) + pairs[1])[(pairs[0] >= 0) & (pairs[0] < pairs[1])])
    return _threaded(wire, *np.divmod(keys, len(wire)), loops)


def _reaches(
    votes: Votes, rows: np.ndarray, bead: np.ndarray, centres: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """A cell stands for a stretch of axis, unless it is on a cap and so votes backward."""
    along = directions[bead]
    x, y, z = along.T
    products = np.column_stack([x * x, 2 * x * y, 2 * x * z, y * y, 2 * y * z, z * z])
    stretch = np.sqrt(3 * np.vecdot(products, votes.cells.covariances[rows]).clip(0))
    ahead = np.vecdot(votes.centres[rows] - centres[bead], along)
    past = np.vecdot(votes.cells.means[rows] - votes.centres[rows], along) / votes.radii[rows]
    reaches = np.zeros((len(centres), 2))
    for side, sign in enumerate((-1, 1)):
        np.maximum.at(
            reaches[:, side], bead, sign * ahead + stretch * (1 - 4 * sign * past).clip(0, 1)
        )
    return reaches


def _threaded(wire: SkeletonGraph, a: np.ndarray, b: np.ndarray, loops: bool) -> SkeletonGraph:
    """Links along the axis come first, then forks, and branches that only touch last."""
    steps = (wire.centres[b] - wire.centres[a]) / (wire.sizes[a] + wire.sizes[b])[:, None]
    squares = np.vecdot(steps, steps)
    ahead = np.column_stack([np.vecdot(steps, wire.directions[end]) for end in (a, b)])
    sideways = np.sqrt((squares[:, None] - ahead**2).clip(0))
    costs = np.sqrt(squares) + _SIDEWAYS_COST * sideways.sum(axis=1) + 1e-9
    costs += _TOUCH_COST * np.maximum(wire.endings[a], wire.endings[b])
    allowed = (squares < _LONGEST_LINK**2) & (sideways.min(axis=1) < _WIDEST_STEP)
    graph = coo_array((costs[allowed], (a[allowed], b[allowed])), (len(wire), len(wire)))
    wire = wire.with_edges(np.column_stack(minimum_spanning_tree(graph).nonzero()).astype(np.int64))
    if not loops:
        return wire
    costs -= _FORK_CREDIT * np.minimum(wire.forkings[a], wire.forkings[b])
    sure = np.flatnonzero(allowed & (costs < _SURE_LINK))
    return with_loops(wire, np.column_stack([a, b])[sure[np.argsort(costs[sure])]])


@compiled()
def _claim(
    centres: np.ndarray, sizes: np.ndarray, near: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Best first, each free vote claims those around it. Gives each vote's bead, and the seeds."""
    beads, visited = np.full(len(centres), -1), np.full(len(centres), -1)
    gaps = np.zeros(len(centres))
    gaps[order] = np.inf
    seeds, stack, count = np.empty_like(order), np.empty(len(centres), np.int64), 0
    for seed in order:
        if beads[seed] >= 0:
            continue
        seeds[count], stack[0], visited[seed], height = seed, seed, count, 1
        beads[seed], gaps[seed] = count, 0.0
        while height:
            height -= 1
            for other in near[stack[height]]:
                if visited[other] == count:
                    continue
                visited[other], squared = count, 0.0
                for axis in range(3):
                    squared += (centres[other, axis] - centres[seed, axis]) ** 2
                if squared < (_CLAIM * min(sizes[seed], 1.5 * sizes[other])) ** 2:
                    stack[height], height = other, height + 1
                    if squared < gaps[other]:
                        beads[other], gaps[other] = count, squared
        count += 1
    return beads, seeds[:count]
