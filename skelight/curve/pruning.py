"""Removing the side branches and the components that do not stand out from the rest."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.walks import distance
from skelight.geometry.nearby import knn_arrays
from skelight.runtime.jit import compiled

_NEARBY = 10
_STUB = 0.8  # in its own sizes: what clears all else by less is not even the start of a branch
_BRANCH = 0.9  # and the noise scale besides
_FEW_POINTS, _SPARSER = (
    25,
    15.0,
)  # so few points, so much sparser than the rest, are a row of strays
_LEAST_POINTS = 5.0
# What is asked of a branch where the network is sure that none ends, and that one does.
_NO_TIP, _SURE_TIP = 1.2, 0.5


def prune_stubs(graph: SkeletonGraph) -> SkeletonGraph:
    """Stubs stay for now, since a gap may begin at one."""
    return _pruned(graph, _STUB * graph.sizes, 1.0)


def prune_spurs(graph: SkeletonGraph) -> SkeletonGraph:
    return _pruned(graph, _BRANCH * graph.sizes + graph.noise_scales, _NO_TIP)


def remove_sparse_components(graph: SkeletonGraph) -> SkeletonGraph:
    """Drop slight components that are far sparser than the rest."""
    points = graph.component_points
    densities = np.log(points / np.bincount(graph.components, graph.sizes**2))
    usual = np.average(densities, weights=points)
    return graph.keeping(
        ((points > _FEW_POINTS) | (densities > usual - np.log(_SPARSER)))[graph.components]
    )


def remove_small_components(graph: SkeletonGraph) -> SkeletonGraph:
    """Drop components too slight to be objects. The best supported one always stays."""
    points = graph.component_points
    lengths = graph.component_lengths / graph.component_mean(graph.sizes)
    slight = (lengths < 25) & (points < 0.03 * points.max())
    small = slight | (points < 20) | ((lengths < 3) & (points < 0.3 * points.max()))
    small[points.argmax()] = False
    return graph.keeping(~small[graph.components])


def remove_duplicate_components(graph: SkeletonGraph) -> SkeletonGraph:
    """Drop components that lie within better supported ones."""
    points = graph.component_points[graph.components]
    gaps, near = knn_arrays(graph.centres, 2 * _NEARBY)
    within = ((gaps < graph.radii[near]) & (points[near] > points[:, None])).any(axis=1)
    return graph.keeping((graph.component_mean(within) < 0.7)[graph.components])


def _pruned(graph: SkeletonGraph, needed: np.ndarray, most_strictness: float) -> SkeletonGraph:
    """Paths are judged longest first, each against those already kept. Loops always stay."""
    depths, parents = _rooted(graph)
    on_loops = _closing_nodes(graph, parents)
    if len(on_loops):
        depths, parents = _rooted(graph, on_loops)
        on_loops = _closing_nodes(graph, parents)
    nearby = knn_arrays(graph.centres, _NEARBY)[1]
    order = _tips_by_span(parents, depths, np.argsort(-depths), on_loops)
    strictness = np.interp(graph.end_probabilities, [0, 1], [most_strictness, _SURE_TIP])
    arrays = graph.centres, graph.radii, graph.sizes, graph.support, needed, strictness
    return graph.keeping(_standing_out(*arrays, parents, order, len(on_loops), nearby))


def _rooted(
    graph: SkeletonGraph, preferred: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Root each component at a preferred node, or else at one end of its longest path."""
    roots = np.unique(graph.components, return_index=True)[1]
    roots = best_of_each(graph.components, -dijkstra(graph.adjacency, indices=roots, min_only=True))
    if preferred is not None:
        roots[graph.components[preferred]] = preferred
    depths, parents, _ = dijkstra(graph.adjacency, True, roots, True, min_only=True)
    return depths, parents.astype(np.int64)


def _closing_nodes(graph: SkeletonGraph, parents: np.ndarray) -> np.ndarray:
    a, b = graph.edges.T
    return graph.edges[(parents[a] != b) & (parents[b] != a)].ravel()


@compiled()
def _tips_by_span(
    parents: np.ndarray, depths: np.ndarray, deepest_first: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """`firsts`, and then each path's tip, by its length up to a longer path."""
    taken, spans = np.zeros(len(parents), np.bool_), np.zeros(len(parents))
    for tip in np.concatenate((firsts, deepest_first)):
        node = tip
        while node >= 0 and not taken[node]:
            taken[node], node = True, parents[node]
        spans[tip] = depths[tip] + 1e9 if node < 0 else depths[tip] - depths[node]
    return np.concatenate((firsts, np.argsort(-spans)[: (spans > 0).sum()]))


@compiled()
def _standing_out(
    centres: np.ndarray,
    radii: np.ndarray,
    sizes: np.ndarray,
    support: np.ndarray,
    needed: np.ndarray,
    strictness: np.ndarray,
    parents: np.ndarray,
    tips: np.ndarray,
    certain: int,
    nearby: np.ndarray,
) -> np.ndarray:
    kept = np.zeros(len(centres), np.bool_)
    for rank, tip in enumerate(tips):
        host, count, need, area = tip, 0, 0.0, 0.0
        while host >= 0 and not kept[host]:
            count, need, area = count + 1, need + needed[host], area + sizes[host] ** 2
            host = parents[host]
        node, clearest, points, seen, unseen = tip, 0.0, 0.0, 0.0, 0.0
        while host >= 0 and node != host:
            clear = distance(centres, node, host) - radii[host]
            for other in nearby[node]:
                if kept[other]:
                    clear = min(clear, distance(centres, node, other) - radii[other])
            clearest, points = max(clearest, clear), points + support[node] * (clear > 0)
            step = distance(centres, node, parents[node])
            is_seen = support[node] > 0 and support[parents[node]] > 0
            seen, unseen, node = seen + step * is_seen, unseen + step * (not is_seen), parents[node]
        if (
            host < 0
            or rank < certain
            or (
                min(clearest, seen) * count > need * strictness[tip]
                and 2 * seen > unseen
                and points >= _LEAST_POINTS
                and (
                    points > _FEW_POINTS
                    or _SPARSER * points * sizes[host] ** 2 > support[host] * area
                )
            )
        ):
            node = tip
            while node != host:
                kept[node], node = True, parents[node]
    return kept
