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


def joined_links(
    points: np.ndarray,
    distances: np.ndarray,
    neighbours: np.ndarray,
    widest: float,
    stride: int = 1,
) -> csr_array:
    """Symmetric links (N, N) to the `neighbours` (N, K), and across the gaps between components.

    Components are joined as in Borůvka's algorithm. The first round looks among one point in
    `stride`, and each other among half as many, and so further. No link is longer than `widest`;
    `distances` (N, K) are those to the neighbours.
    """
    count, rows = len(points), np.arange(len(points))
    near = np.where(distances <= widest, neighbours, rows[:, None])[:, 1:]
    starts = near.shape[1] * np.arange(count + 1)
    links = csr_array((np.ones(near.size, bool), near.ravel(), starts), (count, count))
    links = links + links.T
    # Strong components are the same here, and need no transposed copy.
    total, components = connected_components(links, connection="strong")
    tails, heads = [rows[:0]], [rows[:0]]
    while total > 1 and stride < count:
        is_chosen, firsts = rows % stride == 0, np.empty(total, np.int64)
        firsts[components[::-1]] = rows[::-1]
        is_chosen[firsts] = True
        chosen = np.flatnonzero(is_chosen)
        askers = chosen[components[chosen] != np.bincount(components).argmax()]
        tree = KDTree(points[chosen], 32, balanced_tree=False, compact_nodes=False)
        found = tree.query(points[askers], 24, distance_upper_bound=widest)[1]
        found = np.where(found < len(chosen), chosen[found % len(chosen)], askers[:, None])
        is_foreign = components[found] != components[askers, None]
        crosses = is_foreign.any(axis=1)
        tails.append(askers[crosses])
        heads.append(found[crosses, is_foreign.argmax(axis=1)[crosses]])
        merges = _links(components[tails[-1]], components[heads[-1]], total)
        total, merged = connected_components(merges, directed=False)
        components, stride = merged[components], 2 * stride
    return links + _links(np.concatenate(tails + heads), np.concatenate(heads + tails), count)


def _links(tails: np.ndarray, heads: np.ndarray, count: int) -> csr_array:
    return coo_array((np.ones(len(tails), bool), (tails, heads)), (count, count)).tocsr()


class StepCosts(NamedTuple):
    """What makes a step dearer than its length. By default nothing does.

    Attributes:
        gap: a step of n local spacings, if that is over 1, costs n to this power as much.
        turn: a step at right angles to the last few costs e to this power as much.
        detour: likewise, for one at right angles to the line from its path's source.
        memory: the length over which a path's direction is averaged, in local spacings.
    """

    gap: int = 0
    turn: float = 0.0
    detour: float = 0.0
    memory: float = 2.0


def cheapest_paths(
    points: np.ndarray,
    links: csr_array,
    spacings: np.ndarray,
    tolls: np.ndarray,
    sources: np.ndarray,
    start_costs: np.ndarray,
    rates: np.ndarray,
    steps: StepCosts,
) -> Paths:
    """Dijkstra's algorithm from many `sources` (S,) at once, which begin at `start_costs` (S,).

    A step costs its length, times the `rates` (S,) of its source, the `tolls` (N,) of the point
    that it reaches, and the factors of `steps`, which go by the points' `spacings` (N,). Each point
    keeps only its cheapest path, so with a cost on direction the result is an approximation.
    """
    graph = points, links.indptr.astype(np.int64), links.indices.astype(np.int32, copy=False)
    return Paths(*_dijkstra(*graph, spacings, tolls, sources, start_costs, rates, steps))


@compiled(fastmath={"contract", "arcp", "afn"})
def _dijkstra(
    points: np.ndarray,
    starts: np.ndarray,
    heads: np.ndarray,
    spacings: np.ndarray,
    tolls: np.ndarray,
    sources: np.ndarray,
    start_costs: np.ndarray,
    rates: np.ndarray,
    steps: StepCosts,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    costs, previous = np.full(len(points), np.inf), np.full(len(points), -1)
    origins, is_settled = np.full(len(points), -1), np.zeros(len(points), np.bool_)
    for source, point in enumerate(sources):
        costs[point], origins[point], is_settled[point] = start_costs[source], source, True
    courses, pull = np.zeros((len(points), 3)), np.zeros(3)
    queue = [(costs[point], point) for point in sources]
    heapq.heapify(queue)
    while queue:
        cost, point = heapq.heappop(queue)
        if cost > costs[point]:
            continue
        is_settled[point], before, source = True, previous[point], sources[origins[point]]
        pull[:] = 0.0
        if before >= 0:
            length, span = _distance(points, point, before), _distance(points, point, source)
            kept = np.exp(-length / (steps.memory * spacings[point]))
            for k in range(3):
                step = (points[point, k] - points[before, k]) / length
                courses[point, k] = kept * courses[before, k] + (1 - kept) * step
                outwards = (points[point, k] - points[source, k]) / max(span, 4 * spacings[point])
                pull[k] = steps.turn * courses[point, k] + steps.detour * outwards
        strength = np.sqrt(pull[0] ** 2 + pull[1] ** 2 + pull[2] ** 2)
        for other in heads[starts[point] : starts[point + 1]]:
            if is_settled[other]:
                continue
            length, along = _distance(points, point, other), 0.0
            for k in range(3):
                along += pull[k] * (points[other, k] - points[point, k]) / length
            gap = max(length / min(spacings[point], spacings[other]), 1.0)
            factor = np.exp(strength - along) * gap**steps.gap
            total = cost + length * factor * rates[origins[point]] * tolls[other]
            if total < costs[other]:
                costs[other], previous[other], origins[other] = total, point, origins[point]
                heapq.heappush(queue, (total, np.int64(other)))
    return costs, previous, origins


@compiled(inline="always")
def _distance(points: np.ndarray, a: int, b: int) -> float:
    """Between two rows of `points` (N, 3). It is never quite 0, so it may divide."""
    x, y, z = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1], points[a, 2] - points[b, 2]
    return np.sqrt(x * x + y * y + z * z) + 1e-300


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
