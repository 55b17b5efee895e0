"""Choose nodes by geodesic farthest-point sampling of the votes, and give each point a node."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skelight.geometry.balls import GROWTH, deepest_balls, significant_balls
from skelight.geometry.nearby import knn_arrays
from skelight.medial.settings import MeshSettings
from skelight.medial.votes import BallVotes
from skelight.runtime.jit import compiled

_UNREACHED = 1e3


@dataclass
class GeodesicCells:
    """The Voronoi cells of the nodes, by distance along the cloud's neighbour graph.

    Attributes:
        balls: (M, 4) the nodes.
        owner: (N,) each point's node.
        adjacent: (M, M) which cells share a link of that graph.
    """

    balls: np.ndarray
    owner: np.ndarray
    adjacent: np.ndarray


def farthest_point_cells(
    points: np.ndarray, votes: BallVotes, most: int, settings: MeshSettings
) -> GeodesicCells:
    """Sample up to `most` of the votes of `points` (N, 3), each the farthest from those before.

    That reaches tips and rims first, and geodesic distance never jumps between nearby parts.
    Sampling stops early when more nodes would lie closer together than the votes can resolve.
    """
    enough = min(settings.full_confidence, np.median(votes.confidence))
    weights = np.minimum(votes.confidence / enough, 1)
    balls = _remove_fins(votes.balls, votes.balls[weights == 1])
    centres = np.ascontiguousarray(balls[:, :3])
    graph = _neighbour_graph(points, centres, settings)
    # A ball inside a larger one adds little, so the larger sets how fine the cells may be.
    enclosing_radii = balls[deepest_balls(centres, balls)[1], 3]
    least_distances = np.maximum(
        settings.node_distance_in_radii * enclosing_radii,
        settings.node_distance_in_spacings * votes.spacing,
    )
    geodesic, euclidean = np.full((2, len(points)), _UNREACHED)
    owner = np.zeros(len(points), np.int64)
    links = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data
    seeds: list[int] = []
    while len(seeds) < most:
        priorities = geodesic * weights * (np.bincount(owner) ** settings.crowding_power)[owner]
        priorities[euclidean * weights <= least_distances] = 0
        if seeds and not priorities.any():
            break
        seeds.append(int(priorities.argmax()))
        taken = _dijkstra_update(*links, seeds[-1], geodesic)
        owner[taken] = len(seeds) - 1
        euclidean[taken] = np.linalg.norm(centres[taken] - centres[seeds[-1]], axis=1)
    adjacent = np.zeros((len(seeds),) * 2, bool)
    adjacent[tuple(owner[ends] for ends in graph.nonzero())] = True
    np.fill_diagonal(adjacent, False)
    return GeodesicCells(balls[seeds], owner, adjacent)


def _remove_fins(balls: np.ndarray, confident: np.ndarray) -> np.ndarray:
    """Replace each vote on a fin by the larger ball beside it, or sampling would seek it out.

    A fin is a sheet of the medial axis that runs into a sharp edge of the solid.
    """
    larger = significant_balls(balls[:, :3], confident)
    distances = np.linalg.norm(balls[:, :3] - larger[:, :3], axis=1)
    return np.where((distances < GROWTH * (larger[:, 3] - balls[:, 3]))[:, None], larger, balls)


def _neighbour_graph(
    points: np.ndarray, centres: np.ndarray, settings: MeshSettings
) -> sparse.csr_array:
    """(N, N) links points that are near, or whose balls are, by the distance between the balls."""
    near = knn_arrays(points, settings.surface_neighbours + 1)[1]
    ends = np.hstack([near, knn_arrays(centres, settings.ball_neighbours + 1)[1]])
    starts = np.repeat(np.arange(len(points)), ends.shape[1])
    links = sparse.csr_array((np.ones(ends.size), (starts, ends.ravel())), (len(points),) * 2)
    links = (links + links.T).tocsr()
    starts, ends = links.nonzero()
    links.data = np.linalg.norm(centres[starts] - centres[ends], axis=1) + 1e-9
    return links


@compiled()
def _dijkstra_update(
    starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray, seed: int, distances: np.ndarray
) -> np.ndarray:
    """Search a CSR graph from `seed`, as far as it shortens `distances`. Marks the points taken."""
    taken = np.zeros(len(distances), np.bool_)
    distances[seed] = 0.0
    front = [(0.0, seed)]
    while front:
        distance, point = heapq.heappop(front)
        if taken[point]:
            continue
        taken[point] = True
        for link in range(starts[point], starts[point + 1]):
            other, further = ends[link], distance + lengths[link]
            if further < distances[other]:
                distances[other] = further
                heapq.heappush(front, (further, other))
    return taken
