"""Whether a link within one component closes a true loop."""

import numpy as np
from scipy.sparse import eye_array
from scipy.sparse.csgraph import dijkstra

from skelight.curve.graph import SkeletonGraph
from skelight.curve.link_candidates import LinkCandidates

_HOLE = 1.5  # in sizes, and the noise scale besides: the least radius of a hole
_SLIVER = 0.008  # of its perimeter besides, since a stem that swayed leaves a long, thin one
_SAME_PLACE = 6.0  # in sizes
_SURE_LOOP = 600.0  # in sizes round
_BIAS = 13.0  # below the fit's, since a false loop does more harm than an open one


def with_loops(forest: SkeletonGraph, pairs: np.ndarray) -> SkeletonGraph:
    """Add, in their order, those links between neighbours that the forest goes far round."""
    if len(pairs) == 0:
        return forest
    step = forest.adjacency.astype(bool) + eye_array(len(forest), dtype=bool)
    around = step @ step @ step
    apart = around[pairs[:, 0]].multiply(around[pairs[:, 1]]).sum(axis=1) == 0
    links = np.empty((0, 2), np.int64)
    for pair in pairs[apart]:
        if not _repeats(forest, pair, links) and encloses_hole(forest, pair[0], pair[1], 0.0):
            links = np.vstack([links, pair])
    return forest.with_edges(np.vstack([forest.edges, links]))


def _repeats(graph: SkeletonGraph, pair: np.ndarray, links: np.ndarray) -> bool:
    """Whether one of the new links is in the same place, so that both would close one loop."""
    gaps = graph.centres[links].mean(axis=1) - graph.centres[pair].mean(axis=0)
    return bool((np.vecdot(gaps, gaps) < (_SAME_PLACE * graph.sizes[pair].max()) ** 2).any())


def loop_odds(graph: SkeletonGraph, candidates: LinkCandidates) -> np.ndarray:
    """The log odds of each candidate, by a logistic regression on generated validation shapes.

    Beside the link itself, it counts whether the component has other loops, and other gaps.
    """
    own, nodes = graph.components[candidates.tips], np.bincount(graph.components)
    loops = np.bincount(graph.components[graph.edges[:, 0]], minlength=len(nodes)) - nodes + 1
    tips = np.bincount(graph.components, graph.degrees == 1)
    odds = (
        _BIAS
        - 1.7 * candidates.relative_gaps
        - 4.9 * candidates.tip_angles
        - 8.0 * np.minimum(candidates.target_angles, 1)
        - 2.9 * candidates.log_radius_ratios.clip(0, 2)
        + 3.9 * candidates.tapers.clip(0.6, 1)
        - 1.2 * candidates.tip_probabilities
        + 3.5 * candidates.junction_probabilities
        + 0.45 * np.log(np.minimum(candidates.relative_radii, 1))
        + 3.0 * (graph.support[candidates.targets] == 0)
        + 1.65 * np.log((loops + 1) / (tips + 4))[own]
        + np.log(np.minimum(graph.component_mean(graph.support == 0), 0.05) + 0.004)[own]
    )
    return np.where((candidates.relative_gaps < 1.2) & (candidates.tip_angles < 1), odds, -np.inf)


def encloses_hole(graph: SkeletonGraph, tip: int, target: int, span: float) -> bool:
    """Whether the way back through the graph encloses a hole, and not one stem seen twice."""
    limit = 4 * span + _SURE_LOOP * graph.sizes[tip]
    before = dijkstra(graph.adjacency, True, tip, return_predecessors=True, limit=limit)[1]
    if before[target] < 0:
        return True
    path = [target]
    while path[-1] != tip:
        path.append(before[path[-1]])
    ring = graph.centres[path] - graph.centres[tip]
    steps = ring - np.roll(ring, 1, axis=0)
    perimeter = np.linalg.norm(steps, axis=1).sum()
    hole = np.linalg.norm(np.cross(ring, steps).sum(axis=0)) / perimeter - _SLIVER * perimeter
    return bool(hole > np.median(_HOLE * graph.sizes[path] + graph.noise_scales[path]))
