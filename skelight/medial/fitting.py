"""A short fit of one skeleton to its cloud, by reweighted Gauss-Newton steps.

Three things are asked, each by its absolute error: points lie on the swept surface; swept spheres
touch the cloud; and the skeleton passes through the network's votes. The last keeps it on the
axis, where the first two would accept a thin mesh on the surface.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from skelight.geometry.nearby import knn_arrays, local_spacing
from skelight.medial.sweep import project, simplices_of, sweep
from skelight.medial.votes import Votes
from skelight.skeleton import Skeleton

_VOTE_WEIGHT = 0.08
_ANCHOR_WEIGHT = 0.06
_TOUCH_WEIGHT = 1.0
_TOUCH_STEP = 0.04
_TOUCH_SLACK = 0.22
_SMALL_ERROR = 0.004  # below it an error counts by its square
_DAMPING = 0.001
_STIFFNESS = 0.001
_LEAST_RADIUS = 1e-4


def fit(points: np.ndarray, skeleton: Skeleton, steps: int, votes: Votes | None) -> Skeleton:
    """Move and resize the nodes. The edges and faces stay."""
    balls, simplices = skeleton.balls, simplices_of(skeleton)
    swept = sweep(skeleton, _TOUCH_STEP)
    trust = np.ones(len(points)) if votes is None else votes.trust
    trust = trust / trust.sum()
    spacing = local_spacing(points) if votes is None else votes.spacing
    restraint = _restraint(skeleton)
    for _ in range(steps):
        terms = [
            _on_surface(project(points, balls, simplices), balls, points, trust),
            _touching(swept, balls, points, spacing),
        ]
        if votes is not None:
            terms.append(_through_votes(balls, simplices, votes.balls, _VOTE_WEIGHT * trust))
            terms.append(_anchored(balls, skeleton.balls, float(np.median(spacing))))
        curvature = sum((term[0] for term in terms), restraint)
        slope = sum(term[1] for term in terms)
        balls = balls - spsolve(curvature.tocsc(), slope).reshape(-1, 4)
        balls[:, 3] = np.maximum(balls[:, 3], _LEAST_RADIUS)
    return replace(skeleton, nodes=balls[:, :3], radii=balls[:, 3])


Term = tuple[sparse.sparray, np.ndarray]


def _on_surface(
    blends: sparse.csr_array, balls: np.ndarray, points: np.ndarray, weights: np.ndarray
) -> Term:
    blended = blends @ balls
    spokes = blended[:, :3] - points
    lengths = np.linalg.norm(spokes, axis=1) + 1e-12
    slopes = np.column_stack([spokes / lengths[:, None], -np.ones(len(points))])
    return _normal_equations(blends, slopes, lengths - blended[:, 3], weights)


def _touching(
    swept: sparse.csr_array, balls: np.ndarray, points: np.ndarray, spacing: np.ndarray
) -> Term:
    blended = swept @ balls
    lengths, nearest = (column[:, 0] for column in knn_arrays(points, 1, blended[:, :3]))
    # A sphere that touches the surface still misses the nearest sample of it by about this much.
    expected = np.hypot(blended[:, 3], _TOUCH_SLACK * spacing[nearest])
    spokes = (blended[:, :3] - points[nearest]) / (lengths[:, None] + 1e-12)
    slopes = np.column_stack([spokes, -blended[:, 3] / expected])
    weights = np.full(len(blended), _TOUCH_WEIGHT / len(blended))
    return _normal_equations(swept, slopes, lengths - expected, weights, spacing[nearest] / 4)


def _through_votes(
    balls: np.ndarray, simplices: np.ndarray, votes: np.ndarray, weights: np.ndarray
) -> Term:
    blends = project(votes[:, :3], balls * [1, 1, 1, 0], simplices)
    errors = blends @ balls - votes
    weighted = blends.T * (weights / np.maximum(np.linalg.norm(errors, axis=1), _SMALL_ERROR))
    return sparse.kron(weighted @ blends, sparse.eye_array(4), "csr"), (weighted @ errors).ravel()


def _anchored(balls: np.ndarray, start: np.ndarray, spacing: float) -> Term:
    """A spring to each node's first place, which holds those that few points speak for."""
    stiffness = np.repeat(_ANCHOR_WEIGHT / len(balls) / (spacing + start[:, 3]), 4)
    return sparse.diags_array(stiffness), stiffness * (balls - start).ravel()


def _normal_equations(
    blends: sparse.csr_array,
    slopes: np.ndarray,
    errors: np.ndarray,
    weights: np.ndarray,
    small: np.ndarray | float = _SMALL_ERROR,
) -> Term:
    """For errors whose `slopes` (N, 4) are with respect to each row's blended ball."""
    roots = np.sqrt(weights / np.maximum(np.abs(errors), small))
    values = blends.data.reshape(-1, 3, 1) * (roots[:, None] * slopes)[:, None]
    columns = 4 * blends.indices.reshape(-1, 3, 1) + np.arange(4)
    shape = (len(errors), 4 * blends.shape[1])
    jacobian = sparse.csr_array((values.ravel(), columns.ravel(), 4 * blends.indptr), shape=shape)
    return jacobian.T @ jacobian, jacobian.T @ (roots * errors)


def _restraint(skeleton: Skeleton) -> sparse.sparray:
    """Resists each step, and more so steps that differ between linked nodes."""
    count, edges = len(skeleton.nodes), skeleton.edges
    signs, starts = np.tile([1.0, -1.0], len(edges)), np.arange(0, edges.size + 1, 2)
    differences = sparse.csr_array((signs, edges.ravel(), starts), shape=(len(edges), count))
    per_node = _DAMPING * sparse.eye_array(count) + _STIFFNESS * differences.T @ differences
    return sparse.kron(per_node * (100 / count), sparse.eye_array(4), "csr")
