"""Removing the side branches that do not stand out from the rest."""

import numpy as np
from numba import njit
from scipy.sparse.csgraph import dijkstra

from skelight.curve.walks import distance
from skelight.curve.wire import Wire, best_of_each
from skelight.geometry.neighbours import knn_arrays

_NEARBY = 10
_STUB = 0.7  # in its own sizes: what clears all else by less is not even the start of a branch
_BRANCH = 0.8
# A branch also clears the rest by this share of its object, or else by so many more sizes.
_OBJECT_SHARE, _SLENDER = 0.02, 7.0
_LEAST_POINTS = 5.0
# What is asked of a branch where the network is sure that none ends, and that one does.
_NO_TIP, _SURE_TIP = 1.5, 0.3


def without_fuzz(wire: Wire) -> Wire:
    """Stubs stay for now, since a gap may begin at one."""
    return _pruned(wire, _STUB, np.zeros(len(wire)))


def without_spurs(wire: Wire) -> Wire:
    return _pruned(wire, _BRANCH, _OBJECT_SHARE * wire.piece_extents[wire.pieces])


def _pruned(wire: Wire, in_sizes: float, extra: np.ndarray) -> Wire:
    """Paths are judged longest first, each against those already kept. Loops always stay."""
    depths, parents = _rooted(wire)
    on_loops = _closing_nodes(wire, parents)
    if len(on_loops):
        depths, parents = _rooted(wire, on_loops)
        on_loops = _closing_nodes(wire, parents)
    nearby = knn_arrays(wire.centres, _NEARBY)[1]
    order = _tips_by_span(parents, depths, np.argsort(-depths), on_loops)
    needed = np.column_stack([in_sizes * wire.sizes, np.minimum(extra, _SLENDER * wire.sizes)])
    doubts = np.interp(
        wire.tip_chances, [0, 1], [_NO_TIP, _SURE_TIP] if extra.any() else [1, _SURE_TIP]
    )
    arrays = wire.centres, wire.radii, wire.support, needed.sum(axis=1), doubts
    return wire.keeping(_standing_out(*arrays, parents, order, len(on_loops), nearby))


def _rooted(wire: Wire, preferred: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Root each piece at a preferred node, or else at one end of its longest path."""
    roots = np.unique(wire.pieces, return_index=True)[1]
    roots = best_of_each(wire.pieces, -dijkstra(wire.adjacency, indices=roots, min_only=True))
    if preferred is not None:
        roots[wire.pieces[preferred]] = preferred
    depths, parents, _ = dijkstra(wire.adjacency, True, roots, True, min_only=True)
    return depths, parents.astype(np.int64)


def _closing_nodes(wire: Wire, parents: np.ndarray) -> np.ndarray:
    a, b = wire.edges.T
    return wire.edges[(parents[a] != b) & (parents[b] != a)].ravel()


@njit(cache=True, nogil=True)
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


@njit(cache=True, nogil=True)
def _standing_out(
    centres: np.ndarray,
    radii: np.ndarray,
    support: np.ndarray,
    needed: np.ndarray,
    doubts: np.ndarray,
    parents: np.ndarray,
    tips: np.ndarray,
    certain: int,
    nearby: np.ndarray,
) -> np.ndarray:
    kept = np.zeros(len(centres), np.bool_)
    for rank, tip in enumerate(tips):
        host, seen, unseen, need = tip, 0, 0, 0.0
        while host >= 0 and not kept[host]:
            seen, unseen = seen + (support[host] > 0), unseen + (support[host] == 0)
            need, host = need + needed[host], parents[host]
        node, clearest, points = tip, 0.0, 0.0
        while host >= 0 and node != host:
            clear = distance(centres, node, host) - radii[host]
            for other in nearby[node]:
                if kept[other]:
                    clear = min(clear, distance(centres, node, other) - radii[other])
            clearest, points = max(clearest, clear), points + support[node] * (clear > 0)
            node = parents[node]
        stands_out = clearest * (seen + unseen) > need * doubts[tip] and points >= _LEAST_POINTS
        if host < 0 or rank < certain or (stands_out and 3 * seen > unseen):
            node = tip
            while node != host:
                kept[node], node = True, parents[node]
    return kept
