"""The curve method: from points in any frame to a surveyed skeleton in that frame."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.options import ExtractOptions
from skelight.core.survey import NO_BRANCH, Survey
from skelight.curve.cloud_survey import survey_cloud
from skelight.curve.fitting import nearest_edges
from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.hierarchy import branches_of, grounded, roots_of
from skelight.curve.labelling import label_probabilities
from skelight.curve.network import FieldNetwork
from skelight.curve.tracing import trace_midribs, trace_wood
from skelight.curve.votes import AxisVotes, collect_votes
from skelight.geometry.octree import Octree
from skelight.geometry.preparation import Preprocessing
from skelight.nets.model import SkeletonModel
from skelight.skeleton import Skeleton

_ON_TUBE = 1.5  # in sizes, outside its surface
_LEAST_WOOD = 0.01  # of the leaves' points; with less, the scan is taken as leaves alone


class CurveModel(SkeletonModel):
    """The network and the steps that follow it."""

    kind = "curve"
    options = frozenset({"up", "tree", "root", "diameter_at"})

    def __init__(self, points: FieldNetwork) -> None:
        super().__init__()
        self.points = points

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> Self:
        return cls(FieldNetwork(**arguments["points"]))

    @property
    def arguments(self) -> dict[str, Any]:
        return {"points": self.points.arguments}

    def extract(
        self, cloud: Cloud, preprocessing: Preprocessing, options: ExtractOptions
    ) -> Skeleton:
        up, root = options.up or cloud.up, options.root
        solve = partial(self.skeleton, tree=options.tree, up=up, root=root)
        skeleton = survey_cloud(solve, cloud, options.diameter_at)
        position = None if root is None else list(map(float, root))
        skeleton.provenance["settings"] = {"up": up, "tree": options.tree, "root": position}
        return skeleton

    def skeleton(
        self, points: np.ndarray, tree: bool = False, up: str = "z", root: Any = None
    ) -> Skeleton:
        """`points` are (N, 3) float64. The other arguments are those of `extract`."""
        octree = Octree(points)
        votes = collect_votes(self.points, octree)
        place = None if root is None else octree.frame.normalise(np.array([root], float))[0]
        skeleton = surveyed(votes, tree, up, place)
        survey = skeleton.survey
        assert survey is not None and survey.labels is not None
        assert survey.point_branches is not None
        # The extra last row answers for the points that the octree left out.
        cells = np.append(np.repeat(np.arange(len(votes.cells)), votes.cells.counts), -1)
        cells = cells[octree.slots]
        survey.labels = np.append(survey.labels, Label.STRAY).astype(np.uint8)[cells]
        survey.point_branches = np.append(survey.point_branches, NO_BRANCH).astype(np.int32)[cells]
        return octree.frame.restore(skeleton)


def surveyed(votes: AxisVotes, tree: bool, up: str, root: np.ndarray | None) -> Skeleton:
    """The skeleton in the votes' frame. Its labels and point branches are per cell."""
    axis, counts, means = "xyz".index(up), votes.cells.counts, votes.cells.means
    probabilities = label_probabilities(votes, axis)
    labels = probabilities.argmax(axis=1)
    is_wood, is_leaf = labels == Label.WOOD, labels == Label.LEAF
    midribs = trace_midribs(votes, is_leaf, probabilities[:, Label.LEAF]) if is_leaf.any() else None
    has_wood = counts[is_wood].sum() > _LEAST_WOOD * counts[is_leaf].sum()
    if midribs is not None and not has_wood:
        graph = midribs
    else:
        traced = is_wood if has_wood else np.ones_like(is_wood)
        graph = trace_wood(
            votes, traced, probabilities[:, Label.WOOD] + 1e-6, loops=not tree, up=axis
        )
    roots = roots_of(graph, axis, root)
    graph = grounded(graph, roots, means[labels == Label.GROUND], axis)
    edges, branches = branches_of(graph, roots)
    graph, branches = (
        graph.with_edges(edges),
        branches if has_wood else np.full_like(branches, NO_BRANCH),
    )
    nearest, gaps = nearest_edges(graph, means, np.where(is_wood[:, None], votes.centres, means))
    on_tube = has_wood & (is_wood & (gaps < _ON_TUBE) | (labels == Label.STRAY) & (gaps < 0.5))
    labels[on_tube] = Label.WOOD
    objects = _objects(graph, roots)[np.append(edges[:, 1], 0)[nearest]]
    tallies = np.zeros((len(roots), 4), np.int64)
    column = np.select([on_tube, is_leaf, labels == Label.GROUND], [0, 1, 3], 2)
    np.add.at(tallies, (objects, column), counts)
    survey = Survey(
        up,
        roots,
        branches,
        (graph.support[edges] == 0).any(axis=1),
        _tops(votes, on_tube | is_leaf, objects, graph.centres[roots], axis),
        tallies[:, :3],
        int(tallies[:, 3].sum()),
        np.empty(0) if midribs is None else midribs.centres[midribs.edges],
        labels=labels,
        point_branches=np.where(on_tube, np.append(branches, NO_BRANCH)[nearest], NO_BRANCH),
    )
    return _in_growth_order(
        Skeleton(graph.centres, graph.radii, edges, kind="curve", survey=survey)
    )


def _objects(graph: SkeletonGraph, roots: np.ndarray) -> np.ndarray:
    return np.argsort(graph.components[roots])[graph.components]


def _tops(
    votes: AxisVotes, counted: np.ndarray, objects: np.ndarray, bases: np.ndarray, up: int
) -> np.ndarray:
    """A cell's highest point is estimated from its mean and variance."""
    places = votes.cells.means[counted]
    places[:, up] += np.sqrt(3 * votes.cells.covariances[counted, (0, 3, 5)[up]])
    places, owners = np.vstack([places, bases]), np.append(objects[counted], np.arange(len(bases)))
    return places[best_of_each(owners, -places[:, up])]


def _in_growth_order(skeleton: Skeleton) -> Skeleton:
    """Number the nodes so that the roots come first, and each node after the one it grows from."""
    assert skeleton.survey is not None
    visits = np.append(skeleton.survey.roots, skeleton.edges[:, 1])
    order = visits[np.sort(np.unique(visits, return_index=True)[1])]
    numbers = np.argsort(order)
    survey = replace(skeleton.survey, roots=numbers[skeleton.survey.roots])
    nodes, radii, edges = skeleton.nodes[order], skeleton.radii[order], numbers[skeleton.edges]
    return replace(skeleton, nodes=nodes, radii=radii, edges=edges, survey=survey)
