"""Looking a little way along a graph."""

from dataclasses import dataclass

import numpy as np

from skelight.curve.graph import SkeletonGraph
from skelight.geometry.vectors import unit

_STEPS = 5  # edges that give an arm its direction and radius
_VOTED_HEADING = 1.5  # in sizes: the chord that an end's voted direction is worth


@dataclass
class HalfEdges:
    """Every edge in both directions. Those that leave node n are `starts[n]:starts[n + 1]`.

    Attributes:
        reverse: (A,) the same edge the other way.
        onward: (A,) the one that continues it, or itself where it ends at a tip.
    """

    starts: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    reverse: np.ndarray
    onward: np.ndarray


def half_edges_of(graph: SkeletonGraph) -> HalfEdges:
    """At a fork, each arm is continued by the one that is most like it in direction and radius."""
    starts, heads = graph.adjacency.indptr, graph.adjacency.indices
    tails = np.repeat(np.arange(len(graph)), graph.degrees)
    reverse, onward = np.argsort(heads * len(graph) + tails), np.arange(len(heads))
    ways, least = unit(graph.centres[heads] - graph.centres[tails]), np.full(len(heads), np.inf)
    for rank in range(graph.degrees.max(initial=0)):
        rows = np.flatnonzero((graph.degrees[heads] > rank) & (starts[heads] + rank != reverse))
        arms = starts[heads[rows]] + rank
        costs = np.abs(np.log(graph.radii[heads[arms]] / graph.radii[heads[rows]]))
        costs -= np.vecdot(ways[rows], ways[arms])
        better = costs < least[rows]
        onward[rows[better]], least[rows[better]] = arms[better], costs[better]
    return HalfEdges(starts, tails, heads, reverse, onward)


def walk(graph: SkeletonGraph, edges: HalfEdges, arms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chords (A, 3) of walks that begin with the half edges `arms`, and mean log radii."""
    path = [arms]
    for _ in range(_STEPS - 1):
        path.append(edges.onward[path[-1]])
    nodes = edges.heads[path,]
    chords = graph.centres[nodes[-1]] - graph.centres[edges.tails[arms]]
    return chords, np.log(graph.radii[nodes]).mean(axis=0)


def ends_of(graph: SkeletonGraph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes with at most one edge, and every node's heading (M, 3) and radius (M,).

    A tip's are taken over its last few edges, and it points outward. The others' are as voted.
    """
    tips, edges = np.flatnonzero(graph.degrees == 1), half_edges_of(graph)
    headings, radii = graph.directions.copy(), graph.radii.copy()
    chords, log_radii = walk(graph, edges, edges.starts[tips])
    voted = graph.directions[[tips, edges.heads[edges.starts[tips]]],]
    inward = (voted * np.sign(np.vecdot(voted, chords))[..., None]).sum(axis=0)
    headings[tips] = -unit(chords / graph.sizes[tips, None] + _VOTED_HEADING * inward)
    radii[tips] = np.exp(log_radii)
    return np.flatnonzero(graph.degrees < 2), headings, radii
