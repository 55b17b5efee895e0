"""A graph as smooth polylines, each of which ends at a tip or on the side of another."""

from dataclasses import replace

import numpy as np

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.walks import ends_of, half_edges_of, walk
from skelight.geometry.vectors import unit

_WINDOW = 8  # nodes on either side
_SMOOTHING = 2.2  # in sizes
_STEP = 0.5  # in log radius: a larger one is a true swelling or narrowing, and is not smoothed
_STIFFNESS = 0.15  # straightens the ends, where a parabola is free to swing
_NEARER = (
    0.05  # what a fork's distance from its arm costs, against its distance from the arm's line
)
_SAME_FORK = 1.5  # in sizes of the host


def cut_at_forks(graph: SkeletonGraph) -> tuple[SkeletonGraph, np.ndarray]:
    """The graph as polylines, and the links (L, 2) from the forks to the side arms that were cut.

    The straightest, thickest two arms of a fork stay joined. A side arm loses its nodes inside the
    host, whose votes are a blend of both.
    """
    edges = half_edges_of(graph)
    tails, heads = edges.tails, edges.heads
    arms = np.flatnonzero(graph.degrees[tails] > 2)
    chords, log_radii = walk(graph, edges, arms)
    a, b = np.hstack(
        [
            [[], []],
            *(
                np.flatnonzero(tails[arms[k:]] == tails[arms[:-k]]) + [[0], [k]]
                for k in range(1, graph.degrees.max())
            ),
        ]
    ).astype(int)
    costs = np.vecdot(unit(chords[a]), unit(chords[b])) - np.minimum(log_radii[a], log_radii[b])
    best = best_of_each(tails[arms[a]], costs)
    arms = np.delete(arms, [a[best], b[best]])
    forks, is_kept, is_cut = tails[arms], np.ones(len(graph), bool), np.zeros(len(heads), bool)
    is_cut[arms] = is_cut[edges.reverse[arms]] = True
    is_inside = np.ones(len(arms), bool)
    while is_inside.any():
        nodes, ahead = heads[arms], edges.onward[arms]
        steps = graph.centres[nodes] - graph.centres[forks]
        gaps = np.sqrt(np.vecdot(steps, steps) - np.vecdot(steps, graph.directions[forks]) ** 2 / 2)
        is_inside = (gaps < graph.radii[nodes] / 3 + 1.3 * graph.radii[forks]) & (
            graph.degrees[nodes] == 2
        )
        for further in (heads[ahead], heads[edges.onward[ahead]]):
            is_inside &= is_kept[further] & (graph.degrees[further] < 3)
        is_kept[nodes[is_inside]], arms = False, np.where(is_inside, ahead, arms)
    apart = graph.with_edges(np.column_stack([tails, heads])[~is_cut & (tails < heads)])
    return apart.keeping(is_kept), (np.cumsum(is_kept) - 1)[np.column_stack([forks, heads[arms]])]


def smoothed(lines: SkeletonGraph) -> SkeletonGraph:
    """Smooth polylines by local quadratic regression, which keeps bends.

    The weights are a bilateral filter's: Gaussian along the line, and low for another radius.
    """
    near, is_node = _windows(lines)
    centres, log_radii = lines.centres[near], np.log(lines.radii)[near]
    steps = np.diff(centres, axis=1, prepend=centres[:, :1])
    along = np.sqrt(np.vecdot(steps, steps)).cumsum(axis=1)
    along = (along - along[:, _WINDOW, None]) / (_SMOOTHING * lines.sizes[:, None])
    unlike = np.square(np.square((log_radii - log_radii[:, _WINDOW, None]) / _STEP))
    shares = is_node * np.sqrt(lines.weights)[near] * np.exp(-(along**2) / 2 - unlike)
    shares[lines.weights == 0] = np.eye(2 * _WINDOW + 1)[_WINDOW]  # a bridge stays as it is
    shares /= shares.sum(axis=1, keepdims=True)
    basis = np.stack([np.ones_like(along), along, along**2], axis=1)
    weighted = basis * shares[:, None]
    fits = np.linalg.solve(weighted @ basis.mT + np.diag([0, 1e-4, _STIFFNESS]), weighted @ centres)
    return replace(lines, centres=fits[:, 0], radii=np.exp(np.vecdot(shares, log_radii)))


def rejoined(lines: SkeletonGraph, links: np.ndarray) -> SkeletonGraph:
    """Run side arms straight on to where they pass nearest their hosts, and tips to their ends."""
    (forks, arms), (tips, headings, _) = links.T, ends_of(lines)
    near, is_node = _windows(lines)
    hosts = near[forks]
    # A loop that ends on itself must not meet its own start, and tips stay tips.
    is_free = is_node[forks] & ~(hosts[..., None] == near[arms, None]).any(axis=2)
    is_free &= (lines.degrees[hosts] == 2) & (lines.degrees[arms, None] < 2)
    is_free[:, _WINDOW] = True
    slots = np.linspace(0, 2 * _WINDOW, 8 * _WINDOW + 1)
    blend = np.maximum(1 - np.abs(slots[:, None] - np.arange(2 * _WINDOW + 1)), 0)
    places, slots = blend @ lines.centres[hosts], np.rint(slots).astype(int)
    offsets = places - lines.centres[arms, None]
    squares, ahead = np.vecdot(offsets, offsets), np.vecdot(offsets, headings[arms, None]).clip(0)
    nearer = _NEARER + lines.errors[arms, None] / 2  # a rough arm's line is less sure
    costs = np.sqrt((squares - ahead**2).clip(0)) + nearer * np.sqrt(squares)
    best, rows = np.where(is_free[:, slots], costs, np.inf).argmin(axis=1), np.arange(len(links))
    forks, centres = hosts[rows, slots[best]], lines.centres.copy()
    centres[forks] = places[rows, best]
    pairs = lines.edges[np.isin(lines.edges, forks).all(axis=1)]
    gaps = np.linalg.norm(np.subtract(*centres[pairs.T]), axis=1)
    merged, pairs = np.arange(len(lines)), pairs[gaps < _SAME_FORK * lines.sizes[pairs[:, 0]]]
    merged[pairs[:, 1]] = pairs[:, 0]
    tips = np.setdiff1d(tips, arms)
    is_forward = np.vecdot(headings[tips], lines.directions[tips]) > 0
    centres[tips] += headings[tips] * lines.reaches[tips, 1 * is_forward, None]
    edges = np.sort(np.vstack([lines.edges, np.column_stack([merged[forks], arms])]), axis=1)
    return replace(lines, centres=centres, edges=np.unique(edges[np.less(*edges.T)], axis=0))


def _windows(lines: SkeletonGraph) -> tuple[np.ndarray, np.ndarray]:
    """(M, 2 W + 1) the nodes around each on its polyline, and false where an end is repeated."""
    edges, nodes = half_edges_of(lines), np.arange(len(lines))
    near = np.tile(nodes, (2 * _WINDOW + 1, 1))
    for rank, side in enumerate((1, -1)):
        own = nodes[lines.degrees > rank]
        arms = edges.starts[own] + rank
        for step in range(1, _WINDOW + 1):
            near[_WINDOW + side * step, own], arms = edges.heads[arms], edges.onward[arms]
    is_new = np.diff(near, axis=0) != 0
    return near.T, np.insert(is_new, _WINDOW, True, axis=0).T
