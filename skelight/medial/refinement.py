"""Adding nodes by halving edges."""

import numpy as np

from skelight.medial.sweep import project, simplices_of
from skelight.medial.votes import Votes
from skelight.skeleton import Skeleton

_WORTH_A_NODE = 0.08  # the mean error along an edge, in point spacings
_RELIEF = 0.8  # a new node also takes some error from the edges beside it


def refined(points: np.ndarray, skeleton: Skeleton, votes: Votes, most: int) -> Skeleton:
    """Halve the edges whose points fit worst, while they fit badly and up to `most` nodes."""
    blends = project(points, skeleton.balls, simplices_of(skeleton))
    balls, edges = blends @ skeleton.balls, skeleton.edges
    errors = np.abs(np.linalg.norm(points - balls[:, :3], axis=1) - balls[:, 3])

    def by_edge(values: np.ndarray) -> np.ndarray:
        return ((blends.T * (values * votes.trust)) @ blends).toarray()[tuple(edges.T)]

    need = by_edge(errors)
    need[need < _WORTH_A_NODE * by_edge(votes.spacing)] = 0
    while len(skeleton.nodes) < most and need.max(initial=0) > 0:
        worst = need.argmax()
        skeleton = _halved(skeleton, *edges[worst])
        need[np.isin(edges, edges[worst]).any(axis=1)] *= _RELIEF
        need[worst] = 0
    return skeleton


def subdivided(skeleton: Skeleton, count: int) -> Skeleton:
    """Halve the longest and thickest edges until there are `count` nodes. No shape changes."""
    if not len(skeleton.edges) and len(skeleton.nodes) < count:  # a ball's axis is one point
        balls = skeleton.balls[[*range(len(skeleton.nodes)), 0]]
        skeleton = Skeleton(balls[:, :3], balls[:, 3], np.array([[0, len(balls) - 1]]))
    while len(skeleton.nodes) < count:
        ends = skeleton.nodes[skeleton.edges]
        lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
        volumes = lengths * skeleton.radii[skeleton.edges].min(axis=1) ** 2
        skeleton = _halved(skeleton, *skeleton.edges[volumes.argmax()])
    return skeleton


def _halved(skeleton: Skeleton, a: int, b: int) -> Skeleton:
    edges, faces, middle = skeleton.edges, skeleton.faces, len(skeleton.nodes)
    old_edge, old_faces = (((rows == a) | (rows == b)).sum(axis=1) == 2 for rows in (edges, faces))
    tops = faces[old_faces].sum(axis=1) - a - b
    halves = np.array([sorted((end, top, middle)) for top in tops for end in (a, b)], np.int64)
    balls = np.vstack([skeleton.balls, skeleton.balls[[a, b]].mean(axis=0)])
    return Skeleton(
        balls[:, :3],
        balls[:, 3],
        np.vstack([edges[~old_edge], [(node, middle) for node in (a, b, *tops)]]),
        np.vstack([faces[~old_faces], halves.reshape(-1, 3)]),
    )
