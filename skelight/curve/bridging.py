"""Carrying tips on across gaps, to join components and to close loops. Z is up."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import eye_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.settings import CurveSettings
from skelight.curve.walks import ends_of
from skelight.geometry.vectors import unit

_PROBES = np.linspace(0, 0.9, 7) ** 2  # along a tip's ray, in reaches
_REACH_IN_SIZES = 70.0
_LEVEL = 0.25  # of the taller one's height: components that begin closer than this both stand
_SLIVER = 0.008  # of a loop's perimeter: a stem that swayed leaves a long hole, this thin


def bridged(graph: SkeletonGraph, loops: bool, settings: CurveSettings) -> SkeletonGraph:
    """Add the links whose `_link_costs` are low, cheapest first as in Kruskal's algorithm.

    Sure links come first, since longer components then show their directions better.
    """
    for limit in settings.link_limit * np.array([0.7, 1, 1]):
        pairs, costs = _link_costs(graph, settings)
        ends, free = graph.components[pairs], 2 - graph.degrees
        rows = np.flatnonzero((costs < limit) & (loops | np.not_equal(*ends.T)))
        rows = rows[best_of_each(pairs[rows, 0] * len(graph) + ends[rows, 1], costs[rows])]
        joined, chosen = DisjointSet(ends[rows].flat), []
        for row in rows[np.argsort(costs[rows], kind="stable")]:
            (tip, target), (own, other) = pairs[row], ends[row]
            is_free = free[tip] > 0 and (free[target] > 0 or graph.degrees[target] > 1)
            if is_free and (
                joined.merge(own, other) or (own == other and encloses_hole(graph, tip, target))
            ):
                free[[tip, target]] -= 1
                chosen.append(row)
        graph = graph.linked(pairs[chosen])
    return graph


def with_loops(graph: SkeletonGraph, pairs: np.ndarray) -> SkeletonGraph:
    """Add, in their order, those links (P, 2) between neighbours that close a loop."""
    step = graph.adjacency.astype(bool) + eye_array(len(graph), dtype=bool)
    around = step @ step @ step
    for a, b in pairs[around[pairs[:, 0]].multiply(around[pairs[:, 1]]).sum(axis=1) == 0]:
        if encloses_hole(graph, a, b):
            graph = graph.with_edges(np.vstack([graph.edges, [a, b]]))
    return graph


def in_one_piece(graph: SkeletonGraph) -> SkeletonGraph:
    """Join all components by their shortest gaps, growing from the largest as Prim's algorithm."""
    joined, pairs = graph.components == graph.component_points.argmax(), []
    gaps, hosts, latest = np.full(len(graph), np.inf), np.zeros(len(graph), int), joined
    while not joined.all():
        found, nearest = KDTree(graph.centres[latest]).query(graph.centres)
        hosts = np.where(found < gaps, np.flatnonzero(latest)[nearest], hosts)
        gaps = np.minimum(found, gaps)
        node = np.where(joined, np.inf, gaps).argmin()
        pairs.append((node, hosts[node]))
        latest = graph.components == graph.components[node]
        joined = joined | latest
    return graph.linked(np.array(pairs, int).reshape(-1, 2))


def _link_costs(graph: SkeletonGraph, settings: CurveSettings) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (P, 2) of a tip and a node near its ray, and the costs (P,) of linking them."""
    tips, headings, radii = ends_of(graph)
    scene = settings.widest_gap * np.linalg.norm(np.ptp(graph.centres, axis=0))
    reaches = np.minimum(_REACH_IN_SIZES * graph.sizes, scene + graph.sizes)
    reaches = np.minimum(reaches, graph.component_lengths[graph.components])
    origins = graph.centres[tips]
    probes = origins[:, None] + headings[tips, None] * np.outer(reaches[tips], _PROBES)[..., None]
    near = KDTree(graph.centres).query(probes, 6)[1].reshape(len(tips), 6 * len(_PROBES))
    others = np.append(tips, len(graph))[KDTree(origins).query(origins, 8)[1]]
    rows, targets = np.broadcast_arrays(tips[:, None], np.hstack([near, others]))
    keys = np.unique((rows * len(graph) + targets)[(targets < len(graph)) & (targets != rows)])
    tips, targets = np.divmod(keys, len(graph))

    steps, widths = (
        graph.centres[targets] - graph.centres[tips],
        graph.sizes[tips] + graph.sizes[targets],
    )
    spans, (own, other) = np.linalg.norm(steps, axis=1), graph.components[[tips, targets],]

    def turns(nodes: np.ndarray, sign: int) -> np.ndarray:
        cosines = sign * np.vecdot(unit(steps), headings[nodes])
        cosines = np.where(graph.degrees[nodes] == 0, np.abs(cosines), cosines)
        return (np.arccos(cosines.clip(-1, 1)) - np.arctan2(widths / 2, spans)).clip(0)

    (low, high), is_tip = graph.component_heights, graph.degrees < 2
    level = _LEVEL * np.maximum((high - low)[own], (high - low)[other])
    gaps = (spans - widths).clip(0)
    arrivals = np.minimum(np.where(is_tip[targets], turns(targets, -1), np.inf), settings.side_turn)
    thinner = np.minimum(graph.component_radii[own], graph.component_radii[other])
    swells = np.log(radii[tips] / radii[targets])
    costs = turns(tips, 1) + arrivals
    costs += settings.gap_cost * gaps / reaches[tips]
    costs += settings.twig_cost * np.log(thinner / radii[tips]).clip(0)
    costs += settings.swell_cost * np.where(is_tip[targets], np.abs(swells), swells.clip(0))
    costs += settings.tip_cost * graph.tip_probabilities[tips]
    crowds = settings.crowd_cost * np.log(np.bincount(graph.components, is_tip)[own])
    stands = (np.abs(low[own] - low[other]) < level) * arrivals / settings.side_turn
    costs += np.where(own == other, crowds, settings.standing_cost * stands)
    costs[gaps > reaches[tips]] = np.inf
    return np.column_stack([tips, targets]), costs


def encloses_hole(graph: SkeletonGraph, tip: int, target: int) -> bool:
    """Whether the way back through the graph encloses a hole, and not one stem seen twice."""
    limit = 10 * _REACH_IN_SIZES * graph.sizes[tip]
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
    return bool(hole > np.median(1.5 * graph.sizes[path] + graph.noise_scales[path]))
