"""A connected graph over points, and the cheapest paths through it."""

import heapq
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from skelight.runtime.jit import compiled


class Paths(NamedTuple):
    """Per point its path's cost, the point before it, and its source. -1 stands for none."""

    costs: np.ndarray
    previous: np.ndarray
    sources: np.ndarray


def nearest_neighbours(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances and rows, each (N, count), of each point's nearest points, itself first."""
    ranks = [*range(1, min(count, len(points)) + 1)]
    return KDTree(points, balanced_tree=False, compact_nodes=False).query(points, ranks)


def joined_links(
    points: np.ndarray, distances: np.ndarray, neighbours: np.ndarray, widest: float
) -> csr_array:
    """Symmetric links (N, N) to the `neighbours` (N, K), and across the gaps between components.

    Components are joined as in Borůvka's algorithm. Each round looks among half as many points,
    and so further. No link is longer than `widest`; `distances` (N, K) are those to the neighbours.
    """
    count, rows = len(points), np.arange(len(points))
    near = np.where(distances <= widest, neighbours, rows[:, None])[:, 1:]
    links = _links(np.repeat(rows, near.shape[1]), near.ravel(), count)
    total, components = connected_components(links, directed=False)
    tails, heads, stride = [rows[:0]], [rows[:0]], 1
    while total > 1 and stride < count:
        chosen = np.union1d(rows[::stride], np.unique(components, return_index=True)[1])
        askers = chosen[components[chosen] != np.bincount(components).argmax()]
        tree = KDTree(points[chosen], balanced_tree=False, compact_nodes=False)
        found = tree.query(points[askers], 24, distance_upper_bound=widest)[1]
        found = np.where(found < len(chosen), chosen[found % len(chosen)], askers[:, None])
        is_foreign = components[found] != components[askers, None]
        crosses = is_foreign.any(axis=1)
        tails.append(askers[crosses])
        heads.append(found[crosses, is_foreign.argmax(axis=1)[crosses]])
        merges = _links(components[tails[-1]], components[heads[-1]], total)
        total, merged = connected_components(merges, directed=False)
        components, stride = merged[components], 2 * stride
    links = links + _links(np.concatenate(tails), np.concatenate(heads), count)
    return links + links.T


def _links(tails: np.ndarray, heads: np.ndarray, count: int) -> csr_array:
    return coo_array((np.ones(len(tails), bool), (tails, heads)), (count, count)).tocsr()


def cheapest_paths(
    points: np.ndarray,
    links: csr_array,
    spacings: np.ndarray,
    sources: np.ndarray,
    start_costs: np.ndarray,
    rates: np.ndarray,
    tolls: np.ndarray,
) -> Paths:
    """Dijkstra's algorithm from many `sources` (S,) at once, which begin at `start_costs` (S,).

    A step costs its length, times the `rates` (S,) of its source and the `tolls` (N,) of the point
    that it reaches. A step longer than the `spacings` (N,) of its ends crosses a gap, and costs by
    the square of its length.
    """
    starts, heads = links.indptr.astype(np.int64), links.indices.astype(np.int64)
    return Paths(*_dijkstra(points, starts, heads, spacings, sources, start_costs, rates, tolls))


@compiled()
def _dijkstra(
    points: np.ndarray,
    starts: np.ndarray,
    heads: np.ndarray,
    spacings: np.ndarray,
    sources: np.ndarray,
    start_costs: np.ndarray,
    rates: np.ndarray,
    tolls: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    costs, previous = np.full(len(points), np.inf), np.full(len(points), -1)
    origins = np.full(len(points), -1)
    for source in range(len(sources)):
        costs[sources[source]], origins[sources[source]] = start_costs[source], source
    queue = [(costs[point], point) for point in sources]
    heapq.heapify(queue)
    while queue:
        cost, point = heapq.heappop(queue)
        if cost > costs[point]:
            continue
        for other in heads[starts[point] : starts[point + 1]]:
            is_source = origins[other] >= 0 and previous[other] < 0
            if is_source or costs[other] <= cost:
                continue
            squared = 0.0
            for k in range(3):
                squared += (points[point, k] - points[other, k]) ** 2
            step = max(np.sqrt(squared), squared / min(spacings[point], spacings[other]))
            total = cost + step * rates[origins[point]] * tolls[other]
            if total < costs[other]:
                costs[other], previous[other], origins[other] = total, point, origins[point]
                heapq.heappush(queue, (total, other))
    return costs, previous, origins


@compiled(fastmath=True)
def covariances(points: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """(N, 3, 3) of each point's `neighbours` (N, K)."""
    found, mean = np.zeros((len(neighbours), 3, 3)), np.zeros(3)
    for n in range(len(neighbours)):
        mean[:] = 0.0
        for row in neighbours[n]:
            for j in range(3):
                mean[j] += points[row, j] / neighbours.shape[1]
        for row in neighbours[n]:
            for j in range(3):
                for k in range(3):
                    found[n, j, k] += (points[row, j] - mean[j]) * (points[row, k] - mean[k])
    return found / neighbours.shape[1]


def sphericity(points: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """(N,) 0 where a point's `neighbours` (N, K) lie on a line or a sheet, and 1 in a cloud.

    It is the geometric mean of their covariance's eigenvalues, over the arithmetic mean.
    """
    (a, b, c), (_, d, e), (_, _, f) = covariances(points, neighbours).transpose(1, 2, 0)
    determinants = a * (d * f - e * e) - b * (b * f - c * e) + c * (b * e - c * d)
    return 3 * np.cbrt(determinants.clip(0)) / (a + d + f + 1e-300)
