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
from skelight.curve.organs import leaf_points, separate_leaves, spread_leaves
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
_MOST_IN_SCENES = 100_000  # small cells, in a scan whose votes already number many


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
    point_leaves, is_numbered = _divided_leaves(graph, paths, given, settings)
    traced = [
        _traced_stems(votes, probabilities, voters[rows[own]], point_leaves[own] == NO_LEAF, loops)
        for own in (paths.objects == number for number in range(len(paths.feet)))
    ]
    if given is None:
        point_leaves = _against_stems(graph, paths, point_leaves, traced, settings)
    if not is_numbered:
        point_leaves = _from_the_foot_up(point_leaves, paths)
    leaves = _measured_leaves(graph, paths, point_leaves)
    stems, roots, branches = _joined_plants(traced, leaves, graph.points[paths.feet], ground)

    def nearest_branches(positions: np.ndarray) -> np.ndarray:
        return np.append(branches, NO_BRANCH)[nearest_edges(stems, positions, positions)[0]]

    is_stem = (paths.objects >= 0) & (point_leaves == NO_LEAF)
    labels[rows] = np.select([is_stem, paths.objects >= 0], [Label.WOOD, Label.LEAF], Label.STRAY)
    counted, objects = labels < Label.GROUND, np.zeros(len(cells), np.int64)
    if len(roots) > 1:
        objects = KDTree(stems.centres[roots]).query(cells.means)[1]
        objects[counted] = paths.objects[counted[rows]]
    survey = new_survey(stems, roots, branches, cells, labels, objects, counted)
    survey.point_branches, survey.point_leaves = np.full((2, len(cells)), NO_BRANCH)
    survey.point_branches[rows[is_stem]] = nearest_branches(graph.points[is_stem])
    survey.point_leaves[rows] = point_leaves
    leaves.branches = nearest_branches(leaves.midribs[:, 0])
    canopies = canopies_of([graph.points[paths.objects == n] for n in range(len(roots))])
    survey = replace(survey, leaves=leaves, midribs=leaves.segments, canopies=canopies)
    return in_growth_order(stems, survey), cells


def _small_cells(octree: Octree, cells: Cells, most: int) -> Cells:
    """The votes' cells, divided as finely as `most` allows; mostly down to single points."""
    divided = (octree.split(cells, np.full(len(cells), halvings)) for halvings in (3, 2, 1))
    most = max(most, min(4 * len(cells), _MOST_IN_SCENES))
    return next((finer for finer in divided if len(finer) <= most), cells)


def _divided_leaves(
    graph: PlantGraph, paths: Geodesics, given: np.ndarray | None, settings: PlantSettings
) -> tuple[np.ndarray, bool]:
    """Each point's leaf (N,), and whether those are the user's numbers, which are then kept."""
    is_leaf = leaf_points(graph, paths, settings) if given is None else given > 0
    is_leaf &= paths.objects >= 0
    if given is None or len(np.unique(given[is_leaf])) <= 1:
        return separate_leaves(graph, paths, is_leaf, settings), False
    per_plant = np.where(is_leaf, given * len(paths.feet) + paths.objects, NO_LEAF)
    if len(np.unique(per_plant[is_leaf])) > len(np.unique(given[is_leaf])):
        return per_plant, False
    return np.where(is_leaf, given, NO_LEAF), True


def _from_the_foot_up(leaves: np.ndarray, paths: Geodesics) -> np.ndarray:
    """Number the points' `leaves` (N,) from 1, plant by plant and by the distance of their base."""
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


def _traced_stems(
    votes: AxisVotes,
    probabilities: np.ndarray,
    voters: np.ndarray,
    is_stem: np.ndarray,
    loops: bool,
) -> SkeletonGraph | None:
    """One plant's stems in one piece, if it has any. `voters` (N,) are its points' cells."""
    chosen = np.bincount(voters, is_stem - 0.499, len(votes.cells)) > 0
    if chosen.sum() < _LEAST_STEM_CELLS and not is_stem.all():
        return None
    return trace_wood(votes, chosen, probabilities[:, Label.WOOD] + _DOUBT, loops, whole=True)


def _against_stems(
    graph: PlantGraph,
    paths: Geodesics,
    point_leaves: np.ndarray,
    traced: list[SkeletonGraph | None],
    settings: PlantSettings,
) -> np.ndarray:
    """(N,) the leaves that stand clear of the traced stems, grown down to those stems' surface."""
    gaps = np.full(len(graph), np.inf)
    for number, stems in enumerate(traced):
        if stems is not None:
            positions = graph.points[own := paths.objects == number]
            gaps[own] = nearest_edges(stems, positions, positions)[1]
    is_clear = np.isin(point_leaves, point_leaves[gaps > settings.clear_of_stem])
    point_leaves = np.where(is_clear, point_leaves, NO_LEAF)
    is_free = (point_leaves != NO_LEAF) | (gaps > settings.off_stem)
    return spread_leaves(graph, point_leaves, is_free[graph.edges].all(axis=1) & graph.is_contact)


def _joined_plants(
    traced: list[SkeletonGraph | None], leaves: Leaves, feet: np.ndarray, ground: np.ndarray
) -> tuple[SkeletonGraph, np.ndarray, np.ndarray]:
    """One graph in the order of growth, its roots (O,) and its edges' branches (E,)."""
    parts = [stems or _midribs(leaves, number) for number, stems in enumerate(traced)]
    roots = np.cumsum([0, *map(len, parts[:-1])])
    roots += [roots_of(stems, feet[n])[0] if stems else 0 for n, stems in enumerate(traced)]
    # Thinned, so that its level is not taken from just the stem's own base.
    graph, roots = grounded(SkeletonGraph.concatenated(parts), roots, ground[::6])
    edges, branches = branches_of(graph, roots)
    stemless = graph.components[roots[[stems is None for stems in traced]]]
    on_stems = ~np.isin(graph.components[edges[:, 0]], stemless)
    branches[on_stems] = np.unique(branches[on_stems], return_inverse=True)[1]
    return graph.with_edges(edges), roots, np.where(on_stems, branches, NO_BRANCH)


def _midribs(leaves: Leaves, number: int) -> SkeletonGraph:
    """The skeleton of a plant without a stem: its midribs, which all start from node 0."""
    own = leaves.objects == number
    midribs, radii = leaves.midribs[own], leaves.widths[own] / 2 + 1e-9
    nodes = 1 + np.arange(own.sum() * (SECTIONS - 1)).reshape(-1, SECTIONS - 1)
    edges = np.stack([np.column_stack([0 * nodes[:, 0], nodes[:, :-1]]), nodes], axis=2)
    centres = np.vstack([midribs[:, 0].mean(axis=0), *midribs[:, 1:]])
    radii = np.append(radii[:, 0].mean(), radii[:, 1:])
    return SkeletonGraph.plain(centres, radii, edges.reshape(-1, 2))
