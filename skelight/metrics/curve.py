"""A curve skeleton against the truth."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from skelight.curve.graph import adjacency_of, edge_lengths
from skelight.skeleton import Skeleton

_STEPS_PER_DIAGONAL = 4000


def axis_error(found: Skeleton, truth: Skeleton) -> float:
    """The mean of both ways' mean distances between the axes, in % of the true axis' diagonal."""
    ours, theirs = _along(found, truth), _along(truth, truth)
    ways = [KDTree(a[:, :3]).query(b[:, :3])[0].mean() for a, b in ((ours, theirs), (theirs, ours))]
    return float(50 * sum(ways) / diagonal(truth))


def length_error(found: Skeleton, truth: Skeleton) -> float:
    """The signed error of the total length, in %."""
    ours, theirs = (edge_lengths(s.nodes, s.edges).sum() for s in (found, truth))
    return float(100 * (ours / theirs - 1))


def radius_error(found: Skeleton, truth: Skeleton) -> float:
    """The median, along the found axis, of the radius' unsigned error in %."""
    ours, theirs = _along(found, truth), _along(truth, truth)
    nearest = KDTree(theirs[:, :3]).query(ours[:, :3])[1]
    return float(100 * np.median(np.abs(ours[:, 3] / theirs[nearest, 3] - 1)))


def topology(skeleton: Skeleton) -> dict[str, int]:
    """The numbers of `pieces`, `loops` and `tips`."""
    count, edges = len(skeleton.nodes), skeleton.edges
    pieces = connected_components(adjacency_of(edges, np.ones(len(edges)), count))[0]
    tips = int((np.bincount(edges.ravel()) == 1).sum())
    return {"pieces": int(pieces), "loops": len(edges) - count + int(pieces), "tips": tips}


def forks_of(skeleton: Skeleton) -> np.ndarray:
    """The nodes at which three or more edges meet."""
    return np.flatnonzero(np.bincount(skeleton.edges.ravel()) > 2)


def fork_angles(skeleton: Skeleton) -> np.ndarray:
    """(M,) at each node, the angle of the longest branch that leaves it; else NaN."""
    angles, measured = np.full(len(skeleton.nodes), np.nan), skeleton.measure()
    for branch in sorted(measured.branches, key=lambda branch: branch["length"]):
        if branch["angle"] is not None:
            angles[branch["base_node"]] = branch["angle"]
    return angles


def matches(found: np.ndarray, truth: np.ndarray, within: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the largest one-to-one matching of points no further apart than `within`."""
    gaps = cdist(found, truth) / within
    rows, columns = linear_sum_assignment(np.where(gaps <= 1, gaps, gaps.size + 1))
    near = gaps[rows, columns] <= 1
    return rows[near], columns[near]


def diagonal(skeleton: Skeleton) -> float:
    return float(np.linalg.norm(np.ptp(skeleton.nodes, axis=0)))


def _along(skeleton: Skeleton, truth: Skeleton) -> np.ndarray:
    """(n, 4) balls at equal steps along all edges."""
    if len(skeleton.edges) == 0:
        return skeleton.balls
    ends = np.append(0, np.cumsum(edge_lengths(skeleton.nodes, skeleton.edges)))
    count = int(np.clip(_STEPS_PER_DIAGONAL * ends[-1] / diagonal(truth), 2, 1e6))
    positions = np.interp((np.arange(count) + 0.5) / count * ends[-1], ends, np.arange(len(ends)))
    shares, edges = np.modf(positions)
    a, b = skeleton.balls[skeleton.edges[edges.astype(int).clip(0, len(ends) - 2)].T]
    return a + shares[:, None] * (b - a)
