"""Scores of one skeleton. Distances are in the arguments' frame, and unsquared unless named."""

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import KDTree

from skelight.geometry.balls import deepest_balls
from skelight.medial.sweep import sweep
from skelight.skeleton import Skeleton

_AXIS_NEIGHBOURS = 6


def box_diagonal(points: np.ndarray) -> float:
    """The length of the diagonal of the axis-aligned bounding box of `points` (N, 3)."""
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def chamfer(points: np.ndarray, nodes: np.ndarray, squared: bool = False) -> float:
    """Graph-SENet's Eq. 15: the sum of the two mean distances to the nearest of the other set."""
    return float(
        sum((distances ** (1 + squared)).mean() for distances in _nearest_distances(points, nodes))
    )


def f1_score(points: np.ndarray, nodes: np.ndarray, within: float = 0.05) -> float:
    """Eq. 16 to 18: the F1 of `nodes` (M, 3) against `points` (N, 3), `within` a distance."""
    recall, precision = (
        (distances < within).mean() for distances in _nearest_distances(points, nodes)
    )
    return float(2 * precision * recall / (precision + recall)) if precision else 0.0


def reconstruction_error(points: np.ndarray, skeleton: Skeleton, step: float = 0.015) -> float:
    """How far the swept spheres are from being the shape.

    The points' mean |distance to the swept surface|, plus the spheres' mean |gap to the nearest
    point|. A thin mesh on the surface also scores well, so read it beside `axis_offsets`.
    """
    balls = sweep(skeleton, step) @ skeleton.balls
    distances = KDTree(points).query(balls[:, :3])[0] - balls[:, 3]
    return float(np.abs(deepest_balls(points, balls)[0]).mean() + np.abs(distances).mean())


def axis_offsets(nodes: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """(M,) each node's distance to the true medial axis, in units of the true radius there.

    `axis` (A, 4) samples it with balls. Between samples it is taken as the hull of the six nearest.
    """
    offsets = np.empty(len(nodes))
    nearby = axis[KDTree(axis[:, :3]).query(nodes, _AXIS_NEIGHBOURS)[1]].astype(float)
    for row, (node, balls) in enumerate(zip(nodes, nearby, strict=True)):
        # Once scaled to sum to 1, these weights give exactly the hull's nearest point.
        system = np.vstack([(balls[:, :3] - node).T, np.ones(len(balls))])
        weights = nnls(system, np.array([0, 0, 0, 1.0]))[0]
        ball = weights @ balls / weights.sum()
        offsets[row] = np.linalg.norm(ball[:3] - node) / ball[3]
    return offsets


def _nearest_distances(points: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return KDTree(nodes).query(points)[0], KDTree(points).query(nodes)[0]
