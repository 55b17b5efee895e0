"""Looking a little way along a graph."""

from dataclasses import dataclass

import numpy as np

from skelight.curve.graph import SkeletonGraph
from skelight.geometry.vectors import unit
from skelight.runtime.jit import compiled

HEADING_SPAN = 6.0  # in sizes: the stretch of an arm that gives its direction


@dataclass
class HalfEdges:
    """Every edge in both directions. Those that leave node n are `starts[n]:starts[n + 1]`.

    Attributes:
        reverse: (A,) the same edge the other way.
        headings: (A, 3) where the arm leads; zero unless it leaves a fork.
        log_radii: (A,) its thickness.
    """

    starts: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    reverse: np.ndarray
    headings: np.ndarray
    log_radii: np.ndarray


def half_edges_of(graph: SkeletonGraph) -> HalfEdges:
    starts, heads = (
        graph.adjacency.indptr.astype(np.int64),
        graph.adjacency.indices.astype(np.int64),
    )
    tails = np.repeat(np.arange(len(graph)), graph.degrees)
    headings, log_radii = np.zeros((len(heads), 3)), np.log(graph.radii[heads])
    rows = np.flatnonzero(graph.degrees[tails] > 2)
    forks = tails[rows]
    reached, log_radii[rows] = walk(graph, forks, heads[rows], HEADING_SPAN * graph.sizes[forks])
    headings[rows] = unit(graph.centres[reached] - graph.centres[forks])
    return HalfEdges(
        starts, tails, heads, np.argsort(heads * len(graph) + tails), headings, log_radii
    )


def walk(
    graph: SkeletonGraph,
    origins: np.ndarray,
    firsts: np.ndarray,
    distances: np.ndarray,
    past_forks: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Leave each origin through its first node, and go straightest through forks.

    Returns the nodes reached after that distance, or at a tip, and the mean log radii on the way.
    """
    matrix = graph.adjacency
    starts, others = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    return _walk(
        starts, others, graph.centres, np.log(graph.radii), origins, firsts, distances, past_forks
    )


def ends_of(graph: SkeletonGraph, span: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tips, the way that each points, and the radius over its last `span` sizes."""
    tips = np.flatnonzero(graph.degrees == 1)
    firsts = graph.first_neighbours[tips]
    behind, log_radii = walk(graph, tips, firsts, span * graph.sizes[tips])
    chords = (graph.centres[tips] - graph.centres[behind]) / graph.sizes[tips, None]
    voted = sum(
        graph.directions[node] * np.sign(np.vecdot(graph.directions[node], chords))[:, None]
        for node in (tips, firsts)
    )
    return tips, unit(chords + 1.5 * voted), np.exp(log_radii)


@compiled()
def _walk(
    starts: np.ndarray,
    others: np.ndarray,
    centres: np.ndarray,
    log_radii: np.ndarray,
    origins: np.ndarray,
    firsts: np.ndarray,
    distances: np.ndarray,
    past_forks: bool,
) -> tuple[np.ndarray, np.ndarray]:
    reached, means = firsts.copy(), np.empty(len(firsts))
    for row in range(len(origins)):
        origin, node = origins[row], firsts[row]
        before, total, count, gone = origin, log_radii[node], 1, distance(centres, origin, node)
        while gone < distances[row] and count < 200:
            best, straightest = -1, -np.inf
            for other in others[starts[node] : starts[node + 1]]:
                gain = distance(centres, origin, other) - distance(centres, origin, node)
                gain /= distance(centres, node, other) + 1e-30
                gain -= abs(log_radii[other] - log_radii[node])
                if other != before and gain > straightest:
                    best, straightest = other, gain
            if best < 0 or not (past_forks or starts[best + 1] - starts[best] == 2):
                break
            gone += distance(centres, node, best)
            before, node, total, count = node, best, total + log_radii[best], count + 1
        reached[row], means[row] = node, total / count
    return reached, means


@compiled(inline="always")
def distance(centres: np.ndarray, a: int, b: int) -> float:
    x, y = centres[a, 0] - centres[b, 0], centres[a, 1] - centres[b, 1]
    return np.sqrt(x * x + y * y + (centres[a, 2] - centres[b, 2]) ** 2)
