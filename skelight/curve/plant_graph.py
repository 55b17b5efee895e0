"""One graph over all the points of a scan's plants, and geodesic distances from their feet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import breadth_first_order, connected_components, dijkstra
from scipy.spatial import KDTree
from scipy.special import expit

from skelight.curve.graph import best_of_each, edge_lengths
from skelight.curve.settings import PlantSettings
from skelight.curve.votes import AxisVotes
from skelight.geometry.point_graph import joined_links, nearest_neighbours

_LONGEST_CONTACT = 2.0  # in spacings: a longer link crosses a gap
_LEAST_STEM_SHARE = 0.03  # so many points count as stem in the search for a foot, however they look
_RISE_COST = 4.0  # a stem that begins a quarter of the height further up must be e times as large
_ASIDE_COST = 0.7  # in height, per distance from the stem's middle, as of a dry leaf over the rim
_SECOND_STEM = 0.15  # of the best stem: what the stem of a plant beside it must have


@dataclass
class PlantGraph:
    """Points on stems and leaves, linked to their nearest neighbours and across gaps. Z is up.

    Attributes:
        points: (N, 3).
        spacings: (N,) the distance to the fourth nearest, averaged over the neighbours.
        leaf_odds: (N,) the log odds of leaf against stem.
        radii: (N,) as voted: a stem's radius, or a leaf's half-width.
        edges: (E, 2) each link once.
        lengths: (E,).
        crossings: (E,) how far apart its ends' votes lie across their axes, in radii.
        is_contact: (E,) false for a link across a gap.
    """

    points: np.ndarray
    spacings: np.ndarray
    leaf_odds: np.ndarray
    radii: np.ndarray
    edges: np.ndarray
    lengths: np.ndarray
    crossings: np.ndarray
    is_contact: np.ndarray

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def components(self) -> np.ndarray:
        """(N,) each point's connected component, where gaps are bridged."""
        return self.components_by(np.ones(len(self.edges), bool))

    def components_by(self, chosen: np.ndarray) -> np.ndarray:
        """(N,) each point's connected component, by the links under a mask (E,)."""
        return connected_components(self.matrix(self.lengths, chosen), directed=False)[1]

    def matrix(self, values: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> csr_array:
        """(N, N) symmetric, with the `values` (E,) of the `chosen` links."""
        a, b = self.edges[chosen].T
        ends = np.append(a, b), np.append(b, a)
        return csr_array((np.tile(values[chosen], 2) + 1e-300, ends), (len(self), len(self)))


@dataclass
class Geodesics:
    """The cheapest path from a foot to each point.

    Attributes:
        feet: (O,) the point at which each plant stands.
        objects: (N,) each point's plant, or -1 if no path reaches it.
        parents: (N,) the point before it. A foot's, or an unreached point's, is itself.
        distances: (N,) the path's length.
    """

    feet: np.ndarray
    objects: np.ndarray
    parents: np.ndarray
    distances: np.ndarray


def link_points(
    points: np.ndarray,
    leaf_odds: np.ndarray,
    votes: AxisVotes,
    rows: np.ndarray,
    settings: PlantSettings,
) -> PlantGraph:
    """The k-nearest-neighbour graph of `points` (N, 3), which lie in the votes' cells `rows`."""
    gaps, near = nearest_neighbours(points, settings.neighbours + 1)
    spacings = gaps[:, :5][:, -1][near].mean(axis=1)
    widest = settings.widest_gap * float(np.linalg.norm(np.ptp(points, axis=0)))
    edges = np.column_stack(triu(joined_links(points, gaps, near, widest), 1).nonzero()).astype(
        np.int64
    )
    lengths, (a, b) = edge_lengths(points, edges), rows[edges].T
    steps = votes.centres[a] - votes.centres[b]
    ahead = np.maximum(*(np.vecdot(steps, votes.directions[end]) ** 2 for end in (a, b)))
    sizes = np.maximum(votes.radii, votes.cells.sides)
    crossings = np.sqrt((np.vecdot(steps, steps) - ahead).clip(0)) / np.minimum(sizes[a], sizes[b])
    is_contact = lengths < _LONGEST_CONTACT * spacings[edges].min(axis=1)
    radii = votes.radii[rows]
    return PlantGraph(points, spacings, leaf_odds, radii, edges, lengths, crossings, is_contact)


def grow_from_feet(
    graph: PlantGraph, ground: np.ndarray, root: np.ndarray | None, settings: PlantSettings
) -> Geodesics:
    """Find the plants' feet, and give each point to the one from which it is cheapest to reach.

    `ground` (G, 3) are points of the soil or the pot. `root` is a foot that the user gave.
    """
    is_leaf = (graph.leaf_odds[graph.edges] > 0).mean(axis=1)
    tolls = 1 + (settings.leaf_toll - 1) * is_leaf
    tolls += settings.crossing_toll * graph.crossings.clip(0, 2) ** 2 * (is_leaf == 1)
    spans = graph.lengths / graph.spacings[graph.edges].min(axis=1)
    costs = graph.matrix(graph.lengths * tolls * np.maximum(spans / _LONGEST_CONTACT, 1))
    feet = _standing_stems(graph, ground, settings)
    if root is not None:
        given = np.linalg.norm(graph.points - root, axis=1).argmin()
        feet[dijkstra(costs, indices=given)[feet].argmin()] = given
    paths = _cheapest_paths(graph, costs, feet)
    sizes = np.bincount(paths.objects + 1, minlength=len(feet) + 1)[1:]
    order = np.argsort(-sizes, kind="stable")
    kept = order[sizes[order] >= settings.least_plant * sizes.max()]
    return paths if len(feet) == 1 else _cheapest_paths(graph, costs, feet[kept])


def _cheapest_paths(graph: PlantGraph, costs: csr_array, feet: np.ndarray) -> Geodesics:
    _, before, sources = dijkstra(costs, True, feet, True, min_only=True)
    parents = np.where(before < 0, np.arange(len(graph)), before)
    numbers = np.full(len(graph), -1)
    numbers[feet] = np.arange(len(feet))
    distances, above = np.linalg.norm(graph.points - graph.points[parents], axis=1), parents
    while (above != above[above]).any():  # sums along the paths, by pointer jumping
        distances, above = distances + distances[above], above[above]
    return Geodesics(feet, np.where(sources < 0, -1, numbers[sources.clip(0)]), parents, distances)


def _standing_stems(graph: PlantGraph, ground: np.ndarray, settings: PlantSettings) -> np.ndarray:
    """The lowest points of the best stem in each component, and of others that stand as low.

    A drooping leaf may look like a stem and reach lower, but it is a slight one.
    """
    heights, (a, b) = graph.points[:, 2], graph.edges.T
    is_stem = graph.leaf_odds <= max(np.quantile(graph.leaf_odds, _LEAST_STEM_SHARE), 0)
    stems = graph.components_by(is_stem[a] & is_stem[b] & graph.is_contact)
    bulk = graph.radii**2
    middles = np.column_stack([np.bincount(stems, bulk * x) for x in graph.points.T[:2]])
    aside = graph.points[:, :2] - (middles / np.bincount(stems, bulk)[:, None])[stems]
    over_rim = _ASIDE_COST * np.linalg.norm(aside, axis=1) * (len(ground) > 0)
    lowest = best_of_each(stems, heights + over_rim)
    evidence = np.bincount(stems, expit(-graph.leaf_odds) * graph.spacings**2)
    owners = graph.components[lowest]
    top, bottom = (heights[best_of_each(graph.components, sign * heights)] for sign in (-1, 1))
    if len(ground):
        rises = KDTree(ground).query(graph.points[lowest])[0]
    else:
        rises = heights[lowest] - bottom[owners]
    rises = rises / (top - bottom + 1e-9)[owners]
    best = best_of_each(owners, _RISE_COST * rises - np.log(evidence))
    stands = rises < rises[best][owners] + settings.foot_height
    stands &= is_stem[lowest] & (evidence > _SECOND_STEM * evidence[best][owners])
    if len(ground) == 0:  # then only a gap shows where another plant begins
        bodies = graph.components_by(graph.is_contact)[lowest]
        stands &= bodies != bodies[best][owners]
    stands[best] = True
    if len(ground):
        return lowest[stands]
    # The very base may look like anything, so go on down from there.
    downward = np.where(heights[a] > heights[b], [a, b], [b, a])[:, graph.is_contact]
    descents = csr_array((np.ones(downward.shape[1]), tuple(downward)), (len(graph), len(graph)))
    reached = (breadth_first_order(descents, start, True, False) for start in lowest[stands])
    return np.unique([rows[heights[rows].argmin()] for rows in reached])
