"""Add nodes by splitting edges at their midpoints."""

import numpy as np

from skelight.medial.fitting import surface_errors
from skelight.medial.sweep import project, simplices_of
from skelight.medial.votes import BallVotes
from skelight.skeleton import Skeleton

_LEAST_ERROR = 0.08  # the mean error along an edge that is worth a node, in point spacings
_RELIEF = 0.8  # a new node also takes some error from the edges beside it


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

    errors = sum_by_edge(np.abs(surface_errors(points, blends @ skeleton.balls)[0]))
    errors[errors < _LEAST_ERROR * sum_by_edge(votes.spacing)] = 0
    while len(skeleton.nodes) < most and errors.max(initial=0) > 0:
        worst = errors.argmax()
        skeleton = _split_edge(skeleton, *edges[worst])
        errors[np.isin(edges, edges[worst]).any(axis=1)] *= _RELIEF
        errors[worst] = 0
    return skeleton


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
