"""One graph over all the points of a scan's plants, and the paths from their feet. Z is up."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import breadth_first_order
from scipy.spatial import KDTree

from skelight.core.labels import Label
from skelight.curve.graph import best_of_each, components_of, edge_lengths, means_by
from skelight.curve.settings import CurveSettings
from skelight.curve.votes import AxisVotes
from skelight.geometry.all_neighbours import nearest_neighbours
from skelight.geometry.point_graph import (
    StepCosts,
    cheapest_paths,
    joined_links,
)

_NEIGHBOURS = 8
_CONTACT = 2.0  # in spacings: a longer link crosses a gap
_ASIDE = 0.7  # in height, per distance from the stem's middle, as of a dry leaf over the rim
_LEVEL = 0.05  # of the height: how much higher than its neighbour a plant may begin
_LEAST_STEM = 0.03  # of the points count as stem in the search for a foot, however they look


@dataclass
class PlantGraph:
    """Points on stems and leaves, and the cheapest path from a foot to each.

    Attributes:
        points: (N, 3).
        voters: (N,) the row of the votes for each.
        spacings: (N,) the distance to the fourth nearest point, averaged over the neighbours.
        edges: (E, 2) the links between neighbours, and those across gaps that a path takes.
        feet: (O,) the point at which each plant stands, largest plant first.
        objects: (N,) each point's plant, or -1 if no path reaches it.
        parents: (N,) the point before it. A foot's, or an unreached point's, is itself.
        distances: (N,) the path's length.
    """

    points: np.ndarray
    voters: np.ndarray
    spacings: np.ndarray
    edges: np.ndarray
    feet: np.ndarray
    objects: np.ndarray
    parents: np.ndarray
    distances: np.ndarray

    def regions(self, values: np.ndarray) -> np.ndarray:
        """(N,) numbers for the connected sets of points that have equal `values` (N,)."""
        return components_of(self.edges[np.equal(*values[self.edges.T])], len(values))


def plant_graph(
    points: np.ndarray,
    votes: AxisVotes,
    voters: np.ndarray,
    root: np.ndarray | None,
    ground: np.ndarray,
    settings: CurveSettings,
) -> PlantGraph:
    """Link `points` (N, 3) to their nearest neighbours, and give each to the nearest foot.

    `root` (1, 3) is a foot that the user gave, and `ground` (G, 3) lies on the soil or the pot.
    """
    gaps, near = nearest_neighbours(points, _NEIGHBOURS + 1)
    spacings, rows = gaps[:, :5][:, -1][near].mean(axis=1) + 1e-12, np.arange(len(points))
    widest = settings.widest_gap * float(np.linalg.norm(np.ptp(points, axis=0)))
    links = joined_links(points, gaps, near, widest)
    edges = np.column_stack(triu(links, 1).nonzero()).astype(int)
    contacts = edges[edge_lengths(points, edges) < _CONTACT * spacings[edges].min(axis=1)]
    wood, radii = votes.probabilities[voters, Label.WOOD], votes.radii[voters]
    owners = components_of(edges, len(points))
    feet = _feet(points, contacts, owners, wood, wood * spacings**2, radii, ground, settings)
    if root is not None:
        given = np.linalg.norm(points - root, axis=1).argmin()
        apart = np.linalg.norm(points[feet] - root, axis=1)
        feet[np.where(owners[feet] == owners[given], apart, np.inf).argmin()] = given
    tolls = 1 + settings.leaf_toll * (1 - wood)
    for _ in range(1 + (len(feet) > 1)):  # again, without the feet that too little belongs to
        rates = np.ones(len(feet))
        paths = cheapest_paths(
            points, links, _CONTACT * spacings, tolls, feet, 0 * rates, rates, StepCosts(gap=1)
        )
        sizes = np.bincount(paths.sources + 1, minlength=len(feet) + 1)[1:]
        reached, order = feet, np.argsort(-sizes, kind="stable")
        feet = feet[order[sizes[order] >= settings.least_plant * sizes.max()]]
    above = parents = np.where(paths.previous < 0, rows, paths.previous)
    distances = np.linalg.norm(points - points[parents], axis=1)
    while (above != above[above]).any():  # sums along the paths, by pointer jumping
        distances, above = distances + distances[above], above[above]
    jumps = np.column_stack([rows, parents])[parents != rows]
    jumps = jumps[edge_lengths(points, jumps) >= _CONTACT * spacings[jumps].min(axis=1)]
    edges = np.vstack([contacts[np.equal(*paths.sources[contacts.T])], jumps])
    return PlantGraph(points, voters, spacings, edges, reached, paths.sources, parents, distances)


def _feet(
    points: np.ndarray,
    contacts: np.ndarray,
    owners: np.ndarray,
    wood: np.ndarray,
    areas: np.ndarray,
    radii: np.ndarray,
    ground: np.ndarray,
    settings: CurveSettings,
) -> np.ndarray:
    """The bases of the best stem of each of the `owners` (N,), and of others that stand as low.

    A drooping leaf may look like a stem and reach lower, but it is a slight one.
    """
    heights, is_stem = points[:, 2], wood >= min(np.quantile(wood, 1 - _LEAST_STEM), 0.5)
    stems = components_of(contacts[is_stem[contacts].all(axis=1)], len(points))
    sizes = np.bincount(stems, areas) + 1e-300
    aside = np.linalg.norm(points[:, :2] - means_by(stems, points[:, :2], radii**2)[stems], axis=1)
    bases = best_of_each(stems, heights + _ASIDE * aside * (len(ground) > 0))
    top, bottom = (heights[best_of_each(owners, sign * heights)][owners[bases]] for sign in (-1, 1))
    rises = KDTree(ground).query(points[bases])[0] if len(ground) else heights[bases] - bottom
    rises /= top - bottom + 1e-9
    best = best_of_each(owners[bases], settings.rise_cost * rises - np.log(sizes))[owners[bases]]
    stands = (rises <= rises[best] + _LEVEL) & (sizes >= 2 * settings.least_plant * sizes[best])
    if len(ground):
        return bases[stands]
    bodies = components_of(contacts, len(points))[bases]  # only a gap shows another plant
    stands &= (bodies != bodies[best]) | (best == np.arange(len(best)))
    # The very base may look like anything, so go on down from there.
    down = np.where(np.greater(*heights[contacts.T]), contacts.T, contacts.T[::-1])
    descents = csr_array((np.ones(len(contacts)), tuple(down)), (len(points), len(points)))
    reached = (breadth_first_order(descents, base, True, False) for base in bases[stands])
    return np.unique([rows[heights[rows].argmin()] for rows in reached]).astype(int)
