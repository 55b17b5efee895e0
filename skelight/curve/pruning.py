"""Removing the side branches and the components that do not stand out from the rest."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.settings import CurveSettings
from skelight.geometry.nearby import knn_arrays
from skelight.runtime.jit import compiled

_LEAST_POINTS = 5  # that show a branch; an object needs four times as many


def without_specks(graph: SkeletonGraph) -> SkeletonGraph:
    """Drop components that are short, and have few of the points. The largest always stays."""
    points = graph.component_points
    lengths = graph.component_lengths / graph.component_mean(graph.sizes)
    is_kept = ((lengths * points > points.max()) | (lengths > 25)) & (points > 4 * _LEAST_POINTS)
    is_kept[points.argmax()] = True
    return graph.keeping(is_kept[graph.components])


def without_spurs(graph: SkeletonGraph, settings: CurveSettings) -> SkeletonGraph:
    """Paths are judged from the furthest tip inward, each against those kept. Loops all stay."""
    firsts = np.unique(graph.components, return_index=True)[1]
    depths, parents, _ = dijkstra(graph.adjacency, True, firsts, True, min_only=True)
    roots = best_of_each(graph.components, -depths)  # an end of the longest path, or else a loop
    on_loops = _closing_nodes(graph, parents)
    roots[graph.components[on_loops]] = on_loops
    depths, parents, _ = dijkstra(graph.adjacency, True, roots, True, min_only=True)
    on_loops, tips = _closing_nodes(graph, parents), np.argsort(-depths)
    tips = np.append(on_loops, tips[graph.degrees[tips] < 2])
    needs = settings.least_branch * graph.sizes + graph.noise_scales
    arrays = graph.centres, graph.radii, graph.support / _LEAST_POINTS, needs
    nearby = knn_arrays(graph.centres, 10)[1]
    return graph.keeping(_standing_out(*arrays, parents.astype(int), tips, len(on_loops), nearby))


def _closing_nodes(graph: SkeletonGraph, parents: np.ndarray) -> np.ndarray:
    a, b = graph.edges.T
    return graph.edges[(parents[a] != b) & (parents[b] != a)].ravel()


@compiled()
def _standing_out(
    centres: np.ndarray,
    radii: np.ndarray,
    support: np.ndarray,
    needs: np.ndarray,
    parents: np.ndarray,
    tips: np.ndarray,
    certain: int,
    nearby: np.ndarray,
) -> np.ndarray:
    """(M,) true on the paths from `tips` that are clear of the others by their mean `needs`.

    What is clear must have a `support` of 1, and be mostly seen. The first `certain` tips pass.
    """
    kept = np.zeros(len(centres), np.bool_)
    for rank, tip in enumerate(tips):
        nodes = [tip]
        while nodes[-1] >= 0 and not kept[nodes[-1]]:
            nodes.append(parents[nodes[-1]])
        host, path = nodes[-1], np.array(nodes)[:-1]
        if host >= 0 and rank >= certain:
            clear = np.sqrt(((centres[path] - centres[host]) ** 2).sum(axis=1)) - radii[host]
            for slot, node in enumerate(path):
                for other in nearby[node][kept[nearby[node]]]:
                    gap = np.sqrt(((centres[node] - centres[other]) ** 2).sum())
                    clear[slot] = min(clear[slot], gap - radii[other])
            is_seen = support[path][clear > 0].sum() >= 1 and (support[path] > 0).mean() > 0.4
            if not is_seen or clear.max() < needs[path].mean():
                continue
        kept[path] = True
    return kept
