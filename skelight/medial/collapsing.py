"""Remove nodes by collapsing edges, with quadric error metrics.

The method is Garland and Heckbert's (1997), on balls as in Thiery et al.'s sphere meshes (2013).
"""

import numpy as np

from skelight.geometry.vectors import triangle_normals, unit
from skelight.medial.fitting import surface_errors
from skelight.medial.links import adjacency_of, edges_of
from skelight.medial.sweep import project, sides_of, simplices_of
from skelight.skeleton import Skeleton

# Both are relative to the cost of moving a node across the surface.
_SLIDING_COST = 0.001  # of any move, which makes short edges collapse first on a plane
_RIM_COST = 0.03  # of a move off a rim, a curve or a tip, where few points hold a node
_EMPTY_MASS = 0.5  # in points, so that a node with none still has a quadric


def collapse_edges(
    points: np.ndarray, weights: np.ndarray, skeleton: Skeleton, count: int
) -> Skeleton:
    """Collapse the cheapest edges until `count` nodes are left, or no collapse is allowed.

    The cost is the squared change of the swept surface at `points` (N, 3), which have `weights`
    (N,). No collapse changes the skeleton's topology or flips a face.
    """
    balls, faces, size = skeleton.balls, skeleton.faces, len(skeleton.nodes)
    if size <= count:
        return skeleton
    linked = adjacency_of(skeleton.edges, size)
    quadrics = _quadrics(points, weights, skeleton)
    costs, merged = np.full((size, size), np.inf), np.zeros((size, size, 4))

    def price(a: np.ndarray, b: np.ndarray) -> None:
        span = balls[b] - balls[a]
        move = np.linalg.solve(quadrics[a] + quadrics[b], quadrics[b] @ span[..., None])[..., 0]
        costs[a, b] = np.vecdot(move, np.matvec(quadrics[a], span))
        merged[a, b] = balls[a] + move

    price(*skeleton.edges.T)
    kept = np.ones(size, bool)
    while kept.sum() > count and np.isfinite(costs.min()):
        a, b = divmod(int(costs.argmin()), size)
        costs[a, b] = np.inf
        moving = (faces == a) | (faces == b)
        corners = moving.sum(axis=1)
        # The link condition: a shared neighbour with no face means a loop, which would close.
        if (linked[a] & linked[b]).sum() != (corners == 2).sum():
            continue
        before = balls[faces[corners == 1], :3]
        after = np.where(moving[corners == 1, :, None], merged[a, b, :3], before)
        if (np.vecdot(triangle_normals(before), triangle_normals(after)) <= 0).any():
            continue
        # Two faces that would become one are the sides of a tetrahedron.
        remaining = np.sort(np.where(moving, a, faces)[corners < 2], axis=1)
        keys = remaining @ [size * size, size, 1]
        if len(set(keys.tolist())) < len(keys):
            continue
        faces, balls[a], kept[b] = remaining, merged[a, b], False
        quadrics[a] += quadrics[b]
        linked[a] = linked[:, a] = linked[a] | linked[b]
        linked[b] = linked[:, b] = linked[a, a] = False
        costs[[a, b]] = costs[:, [a, b]] = np.inf
        others = np.flatnonzero(linked[a])
        price(np.full_like(others, a), others)
    renumbered = kept.cumsum() - 1
    return Skeleton(
        balls[kept, :3], balls[kept, 3], renumbered[edges_of(linked)], renumbered[faces]
    )


def _quadrics(points: np.ndarray, weights: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """(M, 4, 4) the cost x^T Q x of changing each node's ball by x."""
    balls, size = skeleton.balls, len(skeleton.nodes)
    blends = project(points, balls, simplices_of(skeleton))
    slopes = surface_errors(points, blends @ balls)[1]
    shares = blends.T * weights
    masses = (shares.sum(axis=1) + _EMPTY_MASS)[:, None, None]
    quadrics = (shares @ (slopes[:, :, None] * slopes[:, None]).reshape(-1, 16)).reshape(-1, 4, 4)
    sides, uses = np.unique(sides_of(skeleton.faces), axis=0, return_counts=True)
    linked = adjacency_of(skeleton.edges, size)
    node, other = np.nonzero(linked & ~adjacency_of(sides[uses > 1], size))
    is_tip = linked.sum(axis=1) == 1
    free = unit(balls[other, :3] - balls[node, :3]) * ~is_tip[node, None]
    across = np.eye(3) - free[:, :, None] * free[:, None]
    np.add.at(quadrics[:, :3, :3], node, _RIM_COST * masses[node] * across)
    return quadrics + _SLIDING_COST * masses * np.eye(4)
