"""A leafy scan as plants: connect first, label second, and then trace each plant's stems."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from skelight.core.labels import Label
from skelight.core.leaves import SECTIONS, Leaves
from skelight.core.survey import NO_BRANCH, NO_LEAF
from skelight.curve.fitting import nearest_edges
from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.hierarchy import branches_of, grounded, roots_of
from skelight.curve.organs import leaf_points, separate_leaves
from skelight.curve.plant_graph import Geodesics, PlantGraph, grow_from_feet, link_points
from skelight.curve.settings import PlantSettings
from skelight.curve.surveying import in_growth_order, new_survey
from skelight.curve.tracing import trace_wood
from skelight.curve.votes import AxisVotes
from skelight.geometry.octree import Cells, Octree
from skelight.measurements.blades import fit_blade
from skelight.measurements.canopy import canopies_of
from skelight.skeleton import Skeleton

_DOUBT = 0.02  # added to each probability, so that no one place outweighs the graph
_LEAST_STEM_CELLS = 4


def survey_plants(
    octree: Octree,
    votes: AxisVotes,
    probabilities: np.ndarray,
    organs: np.ndarray | None,
    root: np.ndarray | None,
    loops: bool,
    settings: PlantSettings,
) -> tuple[Skeleton, Cells]:
    """The skeleton in the octree's frame, and the small cells that its survey has a row for.

    Args:
        octree: of the scan, in which Z is up.
        votes: the network's, for that octree.
        probabilities: (M, 4) of each `Label`, per vote.
        organs: (P,) the user's labels of the octree's points, if they gave any.
        root: (1, 3) the user's choice of a foot.
        loops: whether stems may close loops.
        settings: of these steps.
    """
    cells = _small_cells(octree, votes.cells, settings.most_points)
    voters = votes.cells.starts.searchsorted(cells.starts[:-1], "right") - 1
    labels = probabilities.argmax(axis=1)[voters]
    rows, ground = np.flatnonzero(labels < Label.GROUND), cells.means[labels == Label.GROUND]
    wood, leaf = (probabilities[voters[rows], : Label.GROUND] + _DOUBT).T
    graph = link_points(cells.means[rows], np.log(leaf / wood), votes, voters[rows], settings)
    paths = grow_from_feet(graph, ground, root, settings)
    given = None if organs is None else organs[cells.starts[rows]]
    point_leaves = _numbered_leaves(graph, paths, given, settings)
    leaves = _measured_leaves(graph, paths, point_leaves)

    labels[rows] = np.select(
        [paths.objects < 0, point_leaves == NO_LEAF], [Label.STRAY, Label.WOOD], Label.LEAF
    )
    counted, objects = labels < Label.GROUND, np.zeros(len(cells), np.int64)
    if len(paths.feet) > 1:
        objects = KDTree(graph.points[paths.feet]).query(cells.means)[1]
        objects[counted] = paths.objects[counted[rows]]
    stem_objects = _stem_objects(voters, labels, objects, len(votes.cells))
    parts = [
        _traced_plant(votes, probabilities, stem_objects == number, leaves, number, loops)
        for number in range(len(paths.feet))
    ]
    stems, has_stem = SkeletonGraph.concatenated([p[0] for p in parts]), [p[1] for p in parts]
    firsts = np.cumsum([0, *(len(part) for part, _ in parts[:-1])])
    feet = graph.points[paths.feet]
    roots = firsts + [roots_of(part, feet[[n]])[0] * own for n, (part, own) in enumerate(parts)]
    stems = grounded(stems, roots, ground)
    edges, branches = branches_of(stems, roots)
    stems, is_stem = stems.with_edges(edges), np.repeat(has_stem, np.diff([*firsts, len(stems)]))
    on_stems = is_stem[edges[:, 0]]
    branches[on_stems] = np.unique(branches[on_stems], return_inverse=True)[1]
    branches[~on_stems] = NO_BRANCH

    def nearest_branches(places: np.ndarray) -> np.ndarray:
        return np.append(branches, NO_BRANCH)[nearest_edges(stems, places, places)[0]]

    leaves.branches = nearest_branches(leaves.midribs[:, 0])
    survey = new_survey(stems, roots, branches, cells, labels, objects, counted)
    survey.point_branches = np.full(len(cells), NO_BRANCH)
    survey.point_branches[labels == Label.WOOD] = nearest_branches(
        cells.means[labels == Label.WOOD]
    )
    assert survey.point_leaves is not None
    survey.point_leaves[rows] = point_leaves
    canopies = canopies_of([graph.points[paths.objects == n] for n in range(len(roots))])
    survey = replace(survey, leaves=leaves, midribs=leaves.segments, canopies=canopies)
    return in_growth_order(stems, survey), cells


def _small_cells(octree: Octree, cells: Cells, most: int) -> Cells:
    """The votes' cells, divided as finely as `most` allows; mostly down to single points."""
    divided = (octree.split(cells, np.full(len(cells), halvings)) for halvings in (3, 2, 1))
    return next((finer for finer in divided if len(finer) <= max(most, 4 * len(cells))), cells)


def _numbered_leaves(
    graph: PlantGraph, paths: Geodesics, given: np.ndarray | None, settings: PlantSettings
) -> np.ndarray:
    """(N,) each point's leaf: the user's number, or from 1, by plant and from the foot up."""
    is_leaf = leaf_points(graph, paths, settings) if given is None else given > 0
    is_leaf &= paths.objects >= 0
    if given is not None and len(np.unique(given[is_leaf])) > 1:
        leaves = np.where(is_leaf, given * len(paths.feet) + paths.objects, NO_LEAF)
        if len(np.unique(leaves[is_leaf])) == len(np.unique(given[is_leaf])):
            return np.where(is_leaf, given, NO_LEAF)
    else:
        leaves = separate_leaves(graph, paths, is_leaf, settings)
    rows = np.flatnonzero(leaves != NO_LEAF)
    groups = np.unique(leaves[rows], return_inverse=True)[1]
    bases = rows[best_of_each(groups, paths.distances[rows])]
    leaves[rows] = (
        1 + np.argsort(np.lexsort((paths.distances[bases], paths.objects[bases])))[groups]
    )
    return leaves


def _measured_leaves(graph: PlantGraph, paths: Geodesics, point_leaves: np.ndarray) -> Leaves:
    """Fit each blade, starting from the geodesic distance from its base within it."""
    rows = np.flatnonzero(point_leaves != NO_LEAF)
    if len(rows) == 0:
        return Leaves.none()
    bases = rows[best_of_each(point_leaves[rows], paths.distances[rows])]
    within = graph.matrix(graph.lengths, np.equal(*point_leaves[graph.edges].T))
    along = dijkstra(within, indices=bases, min_only=True)
    rows = rows[np.argsort(point_leaves[rows], kind="stable")]
    blades = []
    for base, own in zip(
        bases, np.split(rows, np.flatnonzero(np.diff(point_leaves[rows])) + 1), strict=True
    ):
        is_whole = np.isfinite(along[own]).all()  # a leaf that the user numbered may be in pieces
        guess = along[own] if is_whole else paths.distances[own] - paths.distances[base]
        blades.append(fit_blade(graph.points[own], guess))
    midribs, widths = map(np.array, zip(*blades, strict=True))
    unknown = np.full(len(bases), NO_BRANCH)
    return Leaves(point_leaves[bases], paths.objects[bases], unknown, midribs, widths)


def _stem_objects(
    voters: np.ndarray, labels: np.ndarray, objects: np.ndarray, count: int
) -> np.ndarray:
    """(count,) the plant of each vote most of whose small cells are on a stem, or else -1."""
    is_stem, found = labels == Label.WOOD, np.full(count, -1)
    found[voters[is_stem]] = objects[is_stem]
    return np.where(np.bincount(voters, is_stem - 0.5, count) >= 0, found, -1)


def _traced_plant(
    votes: AxisVotes,
    probabilities: np.ndarray,
    is_stem: np.ndarray,
    leaves: Leaves,
    number: int,
    loops: bool,
) -> tuple[SkeletonGraph, bool]:
    """One plant's stems in one piece, and true; or else its midribs from one root, and false."""
    own = leaves.objects == number
    if is_stem.sum() >= _LEAST_STEM_CELLS or not own.any():
        trust = probabilities[:, Label.WOOD] + _DOUBT
        return trace_wood(votes, is_stem | ~is_stem.any(), trust, loops, whole=True), True
    midribs, radii = leaves.midribs[own], leaves.widths[own] / 2 + 1e-9
    nodes = 1 + np.arange(own.sum() * (SECTIONS - 1)).reshape(-1, SECTIONS - 1)
    edges = np.stack([np.column_stack([0 * nodes[:, 0], nodes[:, :-1]]), nodes], axis=2)
    centres = np.vstack([midribs[:, 0].mean(axis=0), *midribs[:, 1:]])
    radii = np.append(radii[:, 0].mean(), radii[:, 1:])
    return SkeletonGraph.plain(centres, radii, edges.reshape(-1, 2)), False
