"""Add nodes, by splitting edges at their midpoints or by growing branches."""

import numpy as np

from skelight.geometry.simplices import signed_distances
from skelight.geometry.vectors import unit
from skelight.medial.fitting import surface_errors
from skelight.medial.sweep import project, simplices_of
from skelight.medial.votes import BallVotes
from skelight.skeleton import Skeleton

_LEAST_ERROR = 0.08  # the mean error along an edge that is worth a node, in point spacings
_RELIEF = 0.8  # a new node also takes some error from the edges beside it
_BRANCH_TARGETS = 60  # the points furthest outside, toward which branches are tried
_LEAST_GAIN = 2.5  # the points' summed error that is worth a branch, in point spacings
_LEAST_REACH = 0.15  # in radii. Points less far outside only roughen the surface.


def split_worst_edges(
    points: np.ndarray, skeleton: Skeleton, votes: BallVotes, most: int
) -> Skeleton:
    """Split each badly fitting edge once, worst first, up to `most` nodes.

    Each of `points` (N, 3) adds its distance from the swept surface to the edges of its simplex,
    by the product of its barycentric weights on the edge's ends.
    """
    blends, edges = project(points, skeleton.balls, simplices_of(skeleton)), skeleton.edges

    def sum_by_edge(values: np.ndarray) -> np.ndarray:
        return ((blends.T * (values * votes.confidence)) @ blends).toarray()[tuple(edges.T)]

    errors = np.abs(surface_errors(points, blends @ skeleton.balls)[0])
    errors = sum_by_edge(errors * ~_on_sharp_edges(points, votes))
    errors[errors < _LEAST_ERROR * sum_by_edge(votes.spacing)] = 0
    while len(skeleton.nodes) < most and errors.max(initial=0) > 0:
        worst = errors.argmax()
        a, b = edges[worst]
        skeleton = _split_edge(skeleton, a, b)
        errors[((edges == a) | (edges == b)).any(axis=1)] *= _RELIEF
        errors[worst] = 0
    return skeleton


def grow_branches(points: np.ndarray, skeleton: Skeleton, votes: BallVotes, most: int) -> Skeleton:
    """Add up to `most` tips, each on one new edge, toward those of `points` (N, 3) left outside.

    They are chosen greedily, by the error that they remove. That finds feet, knobs and corners
    which are too small to have had a node.
    """
    balls, blends = skeleton.balls, project(points, skeleton.balls, simplices_of(skeleton))
    nearest = blends @ balls
    errors = surface_errors(points, nearest)[0]
    outside = np.flatnonzero(errors > 0)
    wanted = np.flatnonzero(
        (errors > _LEAST_REACH * nearest[:, 3]) & ~_on_sharp_edges(points, votes)
    )
    targets = wanted[np.argsort(-(errors * votes.confidence)[wanted])[:_BRANCH_TARGETS]]
    if not len(targets):
        return skeleton
    radii = np.minimum(nearest[targets, 3] / 2, votes.balls[targets, 3])[:, None]
    centres = points[targets] + radii * unit(nearest[targets, :3] - points[targets])
    tips, parents = np.hstack([centres, radii]), blends[targets].toarray().argmax(axis=1)
    branch, point = np.indices((len(targets), len(outside))).reshape(2, -1)
    branches = np.stack([balls[parents], tips, tips], axis=1)
    offers = signed_distances(points[outside[point]], branches[branch]).reshape(len(targets), -1)

    errors, weights = errors[outside], (votes.confidence / votes.spacing)[outside]
    chosen = []
    for _ in range(most):
        gains = (np.abs(errors) - np.abs(np.minimum(errors, offers))) @ weights
        if gains.max() < _LEAST_GAIN:
            break
        chosen.append(gains.argmax())
        errors = np.minimum(errors, offers[chosen[-1]])
    edges = np.column_stack([parents[chosen], len(balls) + np.arange(len(chosen))])
    balls = np.vstack([balls, tips[chosen]])
    return Skeleton(balls[:, :3], balls[:, 3], np.vstack([skeleton.edges, edges]), skeleton.faces)


def subdivide(skeleton: Skeleton, count: int) -> Skeleton:
    """Split the edges of greatest volume until there are `count` nodes. The solid is unchanged."""
    if not len(skeleton.edges) and len(skeleton.nodes) < count:  # a ball's axis is one point
        balls = skeleton.balls[[*range(len(skeleton.nodes)), 0]]
        skeleton = Skeleton(balls[:, :3], balls[:, 3], np.array([[0, len(balls) - 1]]))
    while len(skeleton.nodes) < count:
        ends = skeleton.nodes[skeleton.edges]
        lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
        volumes = lengths * skeleton.radii[skeleton.edges].min(axis=1) ** 2
        skeleton = _split_edge(skeleton, *skeleton.edges[volumes.argmax()])
    return skeleton


def _on_sharp_edges(points: np.ndarray, votes: BallVotes) -> np.ndarray:
    """(N,) true for the points that their own votes miss, because votes round off sharp edges.

    They get no new nodes, which would be whiskers and zigzags.
    """
    return surface_errors(points, votes.balls)[0] > votes.balls[:, 3] / 20 + votes.spacing / 8


def _split_edge(skeleton: Skeleton, a: int, b: int) -> Skeleton:
    """Put a node halfway between the nodes `a` and `b`, and halve each face on that edge."""
    edges, faces, middle = skeleton.edges, skeleton.faces, len(skeleton.nodes)
    old_edge, old_faces = (((rows == a) | (rows == b)).sum(axis=1) == 2 for rows in (edges, faces))
    apexes = faces[old_faces].sum(axis=1) - a - b
    halves = np.array([sorted((end, apex, middle)) for apex in apexes for end in (a, b)], np.int64)
    balls = np.vstack([skeleton.balls, skeleton.balls[[a, b]].mean(axis=0)])
    return Skeleton(
        balls[:, :3],
        balls[:, 3],
        np.vstack([edges[~old_edge], [(node, middle) for node in (a, b, *apexes)]]),
        np.vstack([faces[~old_faces], halves.reshape(-1, 3)]),
    )
