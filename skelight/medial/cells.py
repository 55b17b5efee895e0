"""Dividing a cloud among nodes, by distance between medial balls along the surface."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skelight.geometry.balls import GROWTH, deepest_balls, significant_balls
from skelight.geometry.nearby import knn_arrays
from skelight.medial.votes import Votes
from skelight.runtime.jit import compiled

_SURFACE_NEIGHBOURS = 10
_BALL_NEIGHBOURS = 8  # these join the two sides of a sheet
_LEAST_GAP_IN_RADII = 0.5
_LEAST_GAP_IN_SPACINGS = 1.0
_FULL_TRUST = 0.5  # a doubtful vote is slower to become a node
_CROWDING = 0.4
_UNREACHED = 1e3


@dataclass
class Cells:
    """`balls` (M, 4), the `owner` (N,) of each point, and which cells `touch` (M, M)."""

    balls: np.ndarray
    owner: np.ndarray
    touch: np.ndarray


def divide(points: np.ndarray, votes: Votes, most: int) -> Cells:
    """Farthest-point cells, which reach tips and rims first and never jump between near parts.

    There are fewer than `most` if more would lie closer together than the votes can resolve.
    """
    eagerness = np.minimum(votes.trust / min(_FULL_TRUST, np.median(votes.trust)), 1)
    balls = _without_fins(votes.balls, votes.balls[eagerness == 1])
    centres = np.ascontiguousarray(balls[:, :3])
    graph = _neighbour_graph(points, centres)
    # A ball inside a larger one adds little, so the larger sets how fine the cells may be.
    around = balls[deepest_balls(centres, balls)[1], 3]
    least_gaps = np.maximum(_LEAST_GAP_IN_RADII * around, _LEAST_GAP_IN_SPACINGS * votes.spacing)
    gaps, straight = np.full((2, len(points)), _UNREACHED)
    owner = np.zeros(len(points), np.int64)
    links = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data
    seeds: list[int] = []
    while len(seeds) < most:
        # Crowded cells split sooner, or a tree's twigs would take every node from its trunk.
        need = gaps * eagerness * (np.bincount(owner) ** _CROWDING)[owner]
        need[straight * eagerness <= least_gaps] = 0
        if seeds and not need.any():
            break
        seeds.append(int(need.argmax()))
        taken = _spread(*links, seeds[-1], gaps)
        owner[taken] = len(seeds) - 1
        straight[taken] = np.linalg.norm(centres[taken] - centres[seeds[-1]], axis=1)
    touch = np.zeros((len(seeds),) * 2, bool)
    touch[tuple(owner[ends] for ends in graph.nonzero())] = True
    np.fill_diagonal(touch, False)
    return Cells(balls[seeds], owner, touch)


def _without_fins(balls: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """Put votes that strayed onto a fin back, since farthest points would seek them out."""
    larger = significant_balls(balls[:, :3], sure)
    apart = np.linalg.norm(balls[:, :3] - larger[:, :3], axis=1)
    return np.where((apart < GROWTH * (larger[:, 3] - balls[:, 3]))[:, None], larger, balls)


def _neighbour_graph(points: np.ndarray, centres: np.ndarray) -> sparse.csr_array:
    """Links points that are near, or whose balls are. A link is as long as the balls are apart."""
    near = knn_arrays(points, _SURFACE_NEIGHBOURS + 1)[1]
    ends = np.hstack([near, knn_arrays(centres, _BALL_NEIGHBOURS + 1)[1]])
    starts = np.repeat(np.arange(len(points)), ends.shape[1])
    links = sparse.csr_array((np.ones(ends.size), (starts, ends.ravel())), (len(points),) * 2)
    links = (links + links.T).tocsr()
    starts, ends = links.nonzero()
    links.data = np.linalg.norm(centres[starts] - centres[ends], axis=1) + 1e-9
    return links


@compiled()
def _spread(
    starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray, seed: int, gaps: np.ndarray
) -> np.ndarray:
    """Dijkstra's search from `seed`, as far as it shortens `gaps`. Marks the points it took."""
    taken = np.zeros(len(gaps), np.bool_)
    gaps[seed] = 0.0
    front = [(0.0, seed)]
    while front:
        gap, point = heapq.heappop(front)
        if taken[point]:
            continue
        taken[point] = True
        for link in range(starts[point], starts[point + 1]):
            other, further = ends[link], gap + lengths[link]
            if further < gaps[other]:
                gaps[other] = further
                heapq.heappush(front, (further, other))
    return taken
