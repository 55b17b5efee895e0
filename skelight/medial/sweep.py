"""The solid that a skeleton stands for: its spheres, swept along its edges and faces."""

from functools import cache

import numpy as np
from scipy.sparse import csr_array

from skelight.geometry.simplices import closest_blends
from skelight.geometry.vectors import side_vectors
from skelight.skeleton import Skeleton


def sweep(skeleton: Skeleton, step: float) -> csr_array:
    """(S, M) weights that blend the nodes' balls into balls about `step` apart.

    The nodes come first, then the insides of edges, then the insides of faces.
    """
    nodes = skeleton.nodes
    corners = [np.repeat(np.arange(len(nodes))[:, None], 3, axis=1)]
    weights = [np.tile([1.0, 0, 0], (len(nodes), 1))]
    for simplices in (skeleton.edges, skeleton.faces):
        sides = side_vectors(nodes[simplices])
        parts = np.ceil(np.linalg.norm(sides, axis=2).max(axis=1) / step).astype(np.int64)
        for count in np.unique(parts).tolist():
            inner, alike = inner_points(simplices.shape[1], count), simplices[parts == count]
            corners.append(np.repeat(alike[:, [0, 1, -1]], len(inner), axis=0))
            weights.append(np.tile(inner, (len(alike), 1)))
    return _blends(np.concatenate(corners), np.concatenate(weights), len(nodes))


def project(points: np.ndarray, balls: np.ndarray, simplices: np.ndarray) -> csr_array:
    """(N, M) weights that blend `balls` (M, 4) into each point's swept ball.

    That is the ball, anywhere on `simplices` (S, 3), whose surface the point is least outside.
    """
    chosen, weights = closest_blends(points, balls, simplices)
    return _blends(simplices[chosen], weights, len(balls))


def node_blends(count: int) -> csr_array:
    """(M, M) weights that pick each node's own ball, in the layout of `project`."""
    return _blends(np.tile(np.arange(count)[:, None], 3), np.tile([1.0, 0, 0], (count, 1)), count)


def simplices_of(skeleton: Skeleton) -> np.ndarray:
    """(S, 3) the faces, and the edges and nodes that belong to nothing larger."""
    count, edges = len(skeleton.nodes), np.sort(skeleton.edges, axis=1)
    free = ~np.isin(edges @ [count, 1], sides_of(skeleton.faces) @ [count, 1])
    lone = np.setdiff1d(np.arange(count), edges)
    return np.concatenate([skeleton.faces, edges[free][:, [0, 1, 1]], np.tile(lone[:, None], 3)])


def sides_of(faces: np.ndarray) -> np.ndarray:
    """(3 F, 2) each face's three sides, ascending."""
    return np.sort(faces[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2), axis=1)


def _blends(corners: np.ndarray, weights: np.ndarray, nodes: int) -> csr_array:
    starts = np.arange(0, corners.size + 1, 3)
    return csr_array((weights.ravel(), corners.ravel(), starts), shape=(len(corners), nodes))


@cache
def inner_points(corners: int, parts: int) -> np.ndarray:
    """(n, 3) barycentric grid points strictly inside an edge or a triangle."""
    if corners == 2:
        rows = [(i, parts - i, 0) for i in range(1, parts)]
    else:
        rows = [(i, j, parts - i - j) for i in range(1, parts) for j in range(1, parts - i)]
    return np.array(rows, float).reshape(-1, 3) / max(parts, 1)
