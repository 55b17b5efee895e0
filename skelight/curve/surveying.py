"""From a traced graph and labelled cells to a surveyed skeleton. Z is up."""

import numpy as np

from skelight.core.labels import Label
from skelight.core.leaves import Leaves
from skelight.core.survey import NO_BRANCH, NO_LEAF, NO_OBJECT, POINT_ROWS, Survey
from skelight.curve.fitting import nearest_edges
from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.hierarchy import branches_of, grounded, roots_of
from skelight.curve.settings import CurveSettings
from skelight.curve.tracing import trace_wood
from skelight.curve.votes import AxisVotes
from skelight.geometry.octree import Cells, Octree
from skelight.skeleton import Skeleton

_WOOD_ON_TUBE, _STRAY_ON_TUBE = 1.5, 0.5  # in sizes, outside its surface


def survey_tubes(
    octree: Octree,
    votes: AxisVotes,
    labels: np.ndarray,
    root: np.ndarray | None,
    loops: bool,
    settings: CurveSettings,
) -> Skeleton:
    """The skeleton of a scan without leaves. `labels` (M,) are those of the `votes`' cells."""
    is_wood, means = labels == Label.WOOD, votes.cells.means
    trust = (is_wood | ~is_wood.any()) * (votes.probabilities[:, : Label.GROUND].sum(axis=1) + 1e-6)
    graph, ground = trace_wood(votes, trust, loops, settings), means[labels == Label.GROUND]
    axes, none = np.where(is_wood[:, None], votes.centres, means), np.full(len(means), NO_LEAF)
    return surveyed(
        graph, roots_of(graph, root), octree, votes.cells, labels, ground, axes, none, none
    )


def surveyed(
    graph: SkeletonGraph,
    roots: np.ndarray,
    octree: Octree,
    cells: Cells,
    labels: np.ndarray,
    ground: np.ndarray,
    axes: np.ndarray,
    objects: np.ndarray,
    leaves: np.ndarray,
) -> Skeleton:
    """Order the graph from its `roots` (O,), and give each of the `octree`'s input points its rows.

    `labels`, `objects` and `leaves` (M,) are the `cells`', as far as they are known. The others go
    to the tube near their place on an axis, `axes` (M, 3), if they lie on it. `ground` is (G, 3).
    """
    graph, roots = grounded(graph, roots, ground)
    edges, branches = branches_of(graph, roots)
    graph, owners = graph.with_edges(edges), np.argsort(graph.components[roots])[graph.components]
    rows = np.flatnonzero((labels == Label.WOOD) | (labels == Label.STRAY))
    nearest, gaps = nearest_edges(graph, cells.means[rows], axes[rows])
    is_known, is_wood = objects >= 0, labels == Label.WOOD
    limits = np.where(is_wood[rows], _WOOD_ON_TUBE, _STRAY_ON_TUBE if is_wood.any() else -np.inf)
    on_tube = is_known[rows] | (gaps < limits)
    if is_known.any():  # the midribs of a plant without a stem are no branches
        on_stems = np.isin(owners[edges[:, 0]], objects[is_wood])
        on_tube &= np.append(on_stems, True)[nearest] | is_known[rows]
        branches[on_stems] = np.unique(branches[on_stems], return_inverse=True)[1]
        branches[~on_stems] = NO_BRANCH
    labels[rows[on_tube]], point_branches = Label.WOOD, np.full(len(cells), NO_BRANCH)
    point_branches[rows[on_tube]] = np.append(branches, NO_BRANCH)[nearest[on_tube]]
    objects, counted = objects.copy(), labels == Label.LEAF
    counted[rows] = on_tube
    objects[rows] = np.where(
        is_known[rows], objects[rows], owners[np.append(edges[:, 1], 0)[nearest]]
    )
    tallies, is_ground = np.zeros((len(roots), 3), np.int64), labels == Label.GROUND
    np.add.at(tallies, (objects, np.where(counted, labels, 2)), cells.counts * ~is_ground)
    tops = cells.means[counted]
    tops[:, 2] += np.sqrt(3 * cells.covariances[counted, 5])  # as if they filled the cell evenly
    tops, under = (
        np.vstack([tops, graph.centres[roots]]),
        np.append(objects[counted], owners[roots]),
    )
    visits = np.append(roots, edges[:, 1])  # roots first, and each node after the one it grows from
    order = visits[np.sort(np.unique(visits, return_index=True)[1])]
    slots = np.append(np.repeat(np.arange(len(cells)), cells.counts), -1)[octree.slots]
    per_cell = labels, point_branches, np.where(counted, objects, NO_OBJECT), leaves
    survey = Survey(
        up="z",
        roots=np.arange(len(roots)),
        branches=branches,
        bridged=(graph.support[edges] == 0).any(axis=1),
        tops=tops[best_of_each(under, -tops[:, 2])],
        tallies=tallies,
        ground=int(cells.counts @ is_ground),
        midribs=np.empty(0),
        leaves=Leaves.none(),
    )
    for (name, none), values in zip(POINT_ROWS.items(), per_cell, strict=True):
        setattr(survey, name, np.append(values, none).astype(none.dtype)[slots])
    nodes, radii = graph.centres[order], graph.radii[order]
    return Skeleton(nodes, radii, np.argsort(order)[edges], kind="curve", survey=survey)
