"""A leafy scan as plants: connect first, label second, and then trace each plant's stems."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from skelight.core.labels import Label
from skelight.core.leaves import SECTIONS, Leaves
from skelight.core.survey import NO_BRANCH, NO_LEAF, NO_OBJECT
from skelight.curve.fitting import nearest_edges
from skelight.curve.graph import SkeletonGraph, adjacency_of, best_of_each, edge_lengths
from skelight.curve.hierarchy import roots_of
from skelight.curve.organs import leaf_points, separate_leaves
from skelight.curve.plant_graph import PlantGraph, plant_graph
from skelight.curve.settings import CurveSettings
from skelight.curve.surveying import surveyed
from skelight.curve.tracing import trace_wood
from skelight.curve.votes import AxisVotes
from skelight.geometry.octree import Octree
from skelight.measurements.blades import fit_blade
from skelight.measurements.canopy import canopies_of
from skelight.skeleton import Skeleton

_MOST_POINTS = 16_000, 100_000  # of a plant, and of a scene whose votes already number many


def survey_plants(
    octree: Octree,
    votes: AxisVotes,
    labels: np.ndarray,
    organs: np.ndarray | None,
    root: np.ndarray | None,
    loops: bool,
    settings: CurveSettings,
) -> Skeleton:
    """The skeleton of a scan with leaves, in the `octree`'s frame. Z is up.

    `labels` (M,) are those of the `votes`' cells. `organs` (P,) are the user's labels of the
    octree's points, and `root` (1, 3) is their choice of a foot.
    """
    divided = (octree.split(votes.cells, np.full(len(labels), times)) for times in (3, 2, 1))
    most = np.clip(4 * len(labels), *_MOST_POINTS)
    cells = next((finer for finer in divided if len(finer) <= most), votes.cells)
    voters = votes.cells.starts.searchsorted(cells.starts[:-1], "right") - 1
    ground, labels = votes.cells.means[labels == Label.GROUND], labels[voters]
    rows = np.flatnonzero(labels < Label.GROUND)
    plants = plant_graph(cells.means[rows], votes, voters[rows], root, ground, settings)
    given = None if organs is None else organs[cells.starts[rows]]
    numbers = _leaf_numbers(plants, votes, given, settings)
    labels[rows] = np.select(
        [numbers > 0, plants.objects >= 0], [Label.LEAF, Label.WOOD], Label.STRAY
    )
    leaves, parts, roots, canopies = _measured_leaves(plants, numbers), [], [], []
    for number, foot in enumerate(plants.points[plants.feet]):
        own = plants.objects == number
        is_stem = np.bincount(plants.voters[own], (numbers[own] < 0) - 0.499, len(votes.cells)) > 0
        trust = is_stem * (votes.probabilities[:, Label.WOOD] + 0.02)
        if is_stem.any():
            parts.append(trace_wood(votes, trust, loops, settings, whole=True))
            roots.append(roots_of(parts[-1], foot)[0])
        else:
            parts.append(_midribs(leaves, number))
            roots.append(0)
        canopies.append(plants.points[own])
    objects, point_leaves = np.full(len(cells), NO_OBJECT), np.full(len(cells), NO_LEAF)
    objects[rows], point_leaves[rows] = plants.objects, numbers
    starts = np.cumsum([0, *map(len, parts[:-1])])
    graph = SkeletonGraph.concatenated(parts)
    skeleton = surveyed(
        graph, starts + roots, octree, cells, labels, ground, cells.means, objects, point_leaves
    )
    assert skeleton.survey is not None
    _attach(leaves, skeleton, skeleton.survey.branches)
    skeleton.survey = replace(
        skeleton.survey, leaves=leaves, midribs=leaves.segments, canopies=canopies_of(canopies)
    )
    return skeleton


def _leaf_numbers(
    plants: PlantGraph, votes: AxisVotes, given: np.ndarray | None, settings: CurveSettings
) -> np.ndarray:
    """(N,) each point's leaf: the `given` one, or else from 1, by plant and from the foot up."""
    is_leaf = leaf_points(plants, votes, settings) if given is None else given > 0
    is_leaf &= plants.objects >= 0
    if given is None or (count := len(np.unique(given[is_leaf]))) <= 1:
        leaves = separate_leaves(plants, votes, is_leaf, settings)
    else:
        leaves = np.where(is_leaf, given * len(plants.feet) + plants.objects, NO_LEAF)
        if len(np.unique(leaves[is_leaf])) == count:  # no two plants use the same number
            return np.where(is_leaf, given, NO_LEAF)
    rows = np.flatnonzero(leaves != NO_LEAF)
    groups = np.unique(leaves[rows], return_inverse=True)[1]
    bases = rows[best_of_each(groups, plants.distances[rows])]
    leaves[rows] = (
        1 + np.lexsort((plants.distances[bases], plants.objects[bases])).argsort()[groups]
    )
    return leaves


def _measured_leaves(plants: PlantGraph, numbers: np.ndarray) -> Leaves:
    """Fit each blade, starting from the geodesic distance to its tip within it."""
    rows = np.argsort(numbers, kind="stable")[(numbers < 0).sum() :]
    bases = rows[best_of_each(numbers[rows], plants.distances[rows])]
    edges = plants.edges[np.equal(*numbers[plants.edges.T])]
    within = adjacency_of(edges, edge_lengths(plants.points, edges), len(numbers))
    tips = rows[best_of_each(numbers[rows], -dijkstra(within, indices=bases, min_only=True)[rows])]
    along, blades = -dijkstra(within, indices=tips, min_only=True), []
    for own in np.split(rows, np.flatnonzero(np.diff(numbers[rows], prepend=0)))[1:]:
        is_whole = np.isfinite(along[own]).all()  # a leaf that the user numbered may be in pieces
        blades.append(fit_blade(plants.points[own], (along if is_whole else plants.distances)[own]))
    midribs, widths = (np.array([blade[part] for blade in blades]) for part in range(2))
    return Leaves(numbers[bases], plants.objects[bases], 0 * bases, midribs, widths)


def _attach(leaves: Leaves, skeleton: Skeleton, branches: np.ndarray) -> None:
    """Give each leaf its branch, and run its midrib back to it: a narrow base looks like stem."""
    stems = SkeletonGraph.plain(skeleton.nodes, skeleton.radii, skeleton.edges)
    bases, steps = leaves.midribs[:, 0], leaves.midribs[:, 0] - leaves.midribs[:, 1]
    places = bases[:, None] + np.linspace(0, 2, 17)[:, None] * steps[:, None]
    edges, gaps = nearest_edges(stems, places.reshape(-1, 3), places.reshape(-1, 3))
    best = np.arange(len(bases)), gaps.clip(0.5).reshape(places.shape[:2]).argmin(axis=1)
    leaves.branches = np.append(branches, NO_BRANCH)[edges.reshape(places.shape[:2])[best]]
    leaves.midribs[:, 0] = places[best]


def _midribs(leaves: Leaves, number: int) -> SkeletonGraph:
    """The skeleton of a plant without a stem: its midribs, which all start from node 0."""
    own = leaves.objects == number
    midribs, radii = leaves.midribs[own], leaves.widths[own] / 2 + 1e-9
    nodes = 1 + np.arange(own.sum() * (SECTIONS - 1)).reshape(-1, SECTIONS - 1)
    edges = np.stack([np.column_stack([0 * nodes[:, 0], nodes[:, :-1]]), nodes], axis=2)
    centres = np.vstack([midribs[:, 0].mean(axis=0), *midribs[:, 1:]])
    radii = np.append(radii[:, 0].mean(), radii[:, 1:])
    return SkeletonGraph.plain(centres, radii, edges.reshape(-1, 2))
