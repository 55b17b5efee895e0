"""From a traced graph and labelled cells to a surveyed skeleton. Z is up."""

from dataclasses import replace

import numpy as np

from skelight.core.labels import Label
from skelight.core.leaves import Leaves
from skelight.core.survey import NO_BRANCH, NO_LEAF, NO_OBJECT, POINT_ROWS, Survey
from skelight.curve.fitting import nearest_edges
from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.hierarchy import branches_of, grounded, roots_of
from skelight.curve.tracing import trace_wood
from skelight.curve.votes import AxisVotes
from skelight.geometry.octree import Cells, Octree
from skelight.skeleton import Skeleton

_WOOD_ON_TUBE, _STRAY_ON_TUBE = 1.5, 0.5  # in sizes, outside its surface


def survey_tubes(
    votes: AxisVotes, probabilities: np.ndarray, root: np.ndarray | None, loops: bool
) -> tuple[Skeleton, Cells]:
    """The skeleton of a scan without leaves, and the cells that its survey has a row for.

    `probabilities` (M, 4) are those of each `Label`, and `root` (1, 3) is the user's choice.
    """
    labels, means = probabilities.argmax(axis=1), votes.cells.means
    is_wood, has_wood = labels == Label.WOOD, (labels == Label.WOOD).any()
    graph = trace_wood(votes, is_wood | ~has_wood, probabilities[:, Label.WOOD] + 1e-6, loops)
    graph, roots = grounded(graph, roots_of(graph, root), means[labels == Label.GROUND])
    edges, branches = branches_of(graph, roots)
    graph = graph.with_edges(edges)
    nearest, gaps = nearest_edges(graph, means, np.where(is_wood[:, None], votes.centres, means))
    on_tube = is_wood & (gaps < _WOOD_ON_TUBE)
    on_tube |= has_wood & (labels == Label.STRAY) & (gaps < _STRAY_ON_TUBE)
    labels[on_tube] = Label.WOOD
    objects = np.argsort(graph.components[roots])[graph.components][np.append(edges[:, 1], 0)]
    point_branches = np.where(on_tube, np.append(branches, NO_BRANCH)[nearest], NO_BRANCH)
    counted = on_tube | (labels == Label.LEAF)
    survey = new_survey(graph, roots, branches, votes.cells, labels, objects[nearest], counted)
    return in_growth_order(graph, replace(survey, point_branches=point_branches)), votes.cells


def new_survey(
    graph: SkeletonGraph,
    roots: np.ndarray,
    branches: np.ndarray,
    cells: Cells,
    labels: np.ndarray,
    objects: np.ndarray,
    counted: np.ndarray,
) -> Survey:
    """A survey without leaves, whose per-point rows are per cell.

    `labels` (M,) are the cells', and `objects` (M,) the ones that they are nearest to. Only the
    `counted` cells (M,) belong to those objects.
    """
    tallies = np.zeros((len(roots), 4), np.int64)
    columns = np.where(counted, labels, np.where(labels == Label.GROUND, 3, 2))
    np.add.at(tallies, (objects, columns), cells.counts)
    tops = cells.means[counted]
    tops[:, 2] += np.sqrt(3 * cells.covariances[counted, 5])  # as if they filled the cell evenly
    tops, owners = np.vstack([tops, graph.centres[roots]]), [*objects[counted], *range(len(roots))]
    return Survey(
        up="z",
        roots=roots,
        branches=branches,
        bridged=(graph.support[graph.edges] == 0).any(axis=1),
        tops=tops[best_of_each(np.array(owners), -tops[:, 2])],
        tallies=tallies[:, :3],
        ground=int(tallies[:, 3].sum()),
        midribs=np.empty(0),
        labels=labels,
        point_objects=np.where(counted, objects, NO_OBJECT),
        point_leaves=np.full(len(cells), NO_LEAF),
        leaves=Leaves.none(),
    )


def in_growth_order(graph: SkeletonGraph, survey: Survey) -> Skeleton:
    """Number the nodes so that the roots come first, and each node after the one it grows from."""
    visits = np.append(survey.roots, graph.edges[:, 1])
    order = visits[np.sort(np.unique(visits, return_index=True)[1])]
    numbers = np.argsort(order)
    survey = replace(survey, roots=numbers[survey.roots])
    nodes, radii, edges = graph.centres[order], graph.radii[order], numbers[graph.edges]
    return Skeleton(nodes, radii, edges, kind="curve", survey=survey)


def with_point_rows(skeleton: Skeleton, cells: Cells, octree: Octree) -> Skeleton:
    """Give each of the octree's input points the rows of its cell. Those it left out are strays."""
    rows = np.append(np.repeat(np.arange(len(cells)), cells.counts), -1)[octree.slots]
    for name, none in POINT_ROWS.items():
        per_cell = np.append(getattr(skeleton.survey, name), none).astype(none.dtype)
        setattr(skeleton.survey, name, per_cell[rows])
    return skeleton
