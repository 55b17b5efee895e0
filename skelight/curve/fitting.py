"""Fitting tubes to the points, which on a clean surface know better than a vote."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from skelight.curve.graph import SkeletonGraph, adjacency_of
from skelight.curve.votes import AxisVotes
from skelight.runtime.jit import compiled

_CANDIDATE_EDGES = 3
_ROUNDS = 3
_POINTS_PER_CELL = 12
_VOTE_ERROR = 0.1  # in radii: how far the network's tube is taken to be off
_INDEPENDENT_POINTS = 20.0  # per node at most, since a real stem is no perfect circle
_ROUGH = 0.2  # in radii: residuals at which the points have lost most of their influence
_NEIGHBOUR_WEIGHT = 0.6
_STEP = 0.15  # in log radius: neighbours that differ by more do not share their points


def fitted(graph: SkeletonGraph, votes: AxisVotes, chosen: np.ndarray) -> SkeletonGraph:
    """Gauss-Newton steps on centres and radii. `graph` should be chains, without forks."""
    if len(graph.edges) == 0:
        return graph
    cells = np.flatnonzero(chosen)
    edges = nearest_edges(graph, votes.cells.means[cells], votes.centres[cells])[0]
    starts, counts = votes.cells.starts[cells], votes.cells.counts[cells]
    voted = np.column_stack([graph.centres, graph.radii])
    balls, noise = voted.copy(), _ROUGH * graph.radii
    identity, steps = np.eye(4), np.diff(np.log(graph.radii[graph.edges]))[:, 0]
    links = adjacency_of(graph.edges, np.exp(-((steps / _STEP) ** 2)), len(graph))
    for _ in range(_ROUNDS):
        sums = _normal_equations(votes.points, starts, counts, graph.edges[edges], balls, noise)
        for _ in range(2):
            sums = sums + _NEIGHBOUR_WEIGHT * (links @ sums)
        weight = sums[:, 20] + 1e-9
        squares = (sums[:, 21] - sums[:, 19] ** 2 / weight).clip(0)  # about the mean residual
        # The first two points are spent on the prior of a rough surface.
        noise = np.sqrt((squares + 2 * (_ROUGH * graph.radii) ** 2) / (weight + 2))
        influence = np.minimum(_INDEPENDENT_POINTS / weight, 0.25) * np.exp(
            -((noise / (_ROUGH * graph.radii)) ** 2)
        )
        influence *= (_VOTE_ERROR * graph.radii / noise) ** 2
        matrices = influence[:, None, None] * sums[:, :16].reshape(-1, 4, 4) + identity
        pulls = influence[:, None] * sums[:, 16:20] + voted - balls
        balls += np.linalg.solve(matrices, pulls[..., None])[..., 0]
        balls[:, 3] = balls[:, 3].clip(0.3 * graph.radii, 2 * graph.radii)
    return replace(graph, centres=balls[:, :3].copy(), radii=balls[:, 3].copy())


def nearest_edges(
    graph: SkeletonGraph, positions: np.ndarray, votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Among the edges near each vote, the one whose tube passes closest to its place.

    Also the distance outside that tube's surface, in its sizes.
    """
    a, b = (graph.edges if len(graph.edges) else np.zeros((1, 2), np.int64)).T
    starts, steps = graph.centres[a], graph.centres[b] - graph.centres[a]
    ranks = list(range(1, min(_CANDIDATE_EDGES, len(a)) + 1))
    near = KDTree(starts + steps / 2).query(votes, ranks)[1]
    offsets, along = positions[:, None] - starts[near], steps[near]
    shares = (np.vecdot(offsets, along) / (np.vecdot(along, along) + 1e-30)).clip(0, 1)
    offsets -= shares[..., None] * along
    gaps = np.sqrt(np.vecdot(offsets, offsets)) - graph.radii[b][near]
    best = gaps.argmin(axis=1)[:, None]
    edges = np.take_along_axis(near, best, 1)[:, 0]
    off_start = np.linalg.norm(positions - starts[edges], axis=1) - graph.radii[a][edges]
    gap = np.minimum(np.take_along_axis(gaps, best, 1)[:, 0], off_start)  # which may be a soma
    return edges, gap / graph.sizes[b][edges]


@compiled(fastmath=True)
def _normal_equations(
    points: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    edges: np.ndarray,
    balls: np.ndarray,
    noise: np.ndarray,
) -> np.ndarray:
    """Per node J^T J (16), J^T r (4), the weights and the squared residuals of its points."""
    sums, slope, step = np.zeros((len(balls), 22)), np.ones(4), np.empty(3)
    for cell in range(len(starts)):
        a, b, squared = edges[cell, 0], edges[cell, 1], 1e-30
        for axis in range(3):
            step[axis] = balls[b, axis] - balls[a, axis]
            squared += step[axis] ** 2
        stride = (counts[cell] - 1) // _POINTS_PER_CELL + 1
        for row in range(starts[cell], starts[cell] + counts[cell], stride):
            along, reach = 0.0, 1e-30
            for axis in range(3):
                along += (points[row, axis] - balls[a, axis]) * step[axis] / squared
            if not -0.4 < along < 1.4:
                continue
            for axis in range(3):
                slope[axis] = points[row, axis] - balls[a, axis] - along * step[axis]
                reach += slope[axis] ** 2
            reach, node = np.sqrt(reach), a if along < 0.5 else b
            for axis in range(3):
                slope[axis] /= reach
            residual = reach - balls[a, 3] - along * (balls[b, 3] - balls[a, 3])
            weight = 1 / (1 + (residual / (3 * noise[node])) ** 4)
            for i in range(4):
                sums[node, 16 + i] += weight * slope[i] * residual
                for j in range(4):
                    sums[node, 4 * i + j] += weight * slope[i] * slope[j]
            sums[node, 20] += weight
            sums[node, 21] += weight * residual * residual
    return sums
