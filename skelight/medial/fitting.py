"""Fit one skeleton to its cloud by iteratively reweighted Gauss-Newton steps.

The fit minimises two absolute errors: that of the points from the swept surface, and that of the
swept spheres from their nearest points. A thin mesh on the surface would satisfy both, so further
terms hold the skeleton near the network's votes.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from skelight.geometry.balls import deepest_balls
from skelight.geometry.nearby import knn_arrays, local_spacing
from skelight.geometry.vectors import unit
from skelight.medial.normal_equations import NormalEquations
from skelight.medial.settings import FitSettings
from skelight.medial.sweep import node_blends, project, simplices_of, sweep
from skelight.medial.votes import BallVotes
from skelight.skeleton import Skeleton

_LEAST_RADIUS = 1e-4
_VOTE_STRIDE = 3  # the votes' term is weak, so every third vote is enough
_PLANE_NEIGHBOURS = 8


def fit(
    points: np.ndarray,
    skeleton: Skeleton,
    steps: int,
    votes: BallVotes | None,
    settings: FitSettings,
) -> Skeleton:
    """Move and resize the nodes to fit `points` (N, 3). The edges and faces stay."""
    balls, simplices, count = skeleton.balls, simplices_of(skeleton), len(skeleton.nodes)
    swept = sweep(skeleton, settings.contact_step)
    weights = np.ones(len(points)) if votes is None else np.sqrt(votes.confidence)
    spacing = local_spacing(points) if votes is None else votes.spacing
    equations = NormalEquations(count, simplices)
    in_sheet = np.isin(np.arange(count), skeleton.faces)
    per_node = 100 / count  # the penalties are given for 100 nodes
    longest = settings.longest_step * np.median(spacing)
    for _ in range(steps):
        equations.add(*_surface_term(balls, simplices, points, weights / weights.sum(), settings))
        equations.add(*_contact_term(balls, swept, points, spacing, settings))
        if votes is not None:
            equations.add(*_vote_term(balls, simplices, votes, settings))
            equations.add(*_inside_term(balls, votes, settings))
            equations.add(*_anchor_term(balls, skeleton.balls, votes, settings))
            if settings.wall_weight:
                equations.add(*_wall_term(balls, in_sheet, votes, settings))
        step = equations.solve(settings.damping * per_node, settings.smoothing * per_node)
        balls = balls + step / np.maximum(np.linalg.norm(step, axis=1)[:, None] / longest, 1)
        balls[:, 3] = np.maximum(balls[:, 3], _LEAST_RADIUS)
    return replace(skeleton, nodes=balls[:, :3], radii=balls[:, 3])


def surface_errors(points: np.ndarray, balls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's signed distance (N,) from its own ball (N, 4), and its gradient (N, 4)."""
    spokes = balls[:, :3] - points
    slopes = np.column_stack([unit(spokes), -np.ones(len(points))])
    return np.linalg.norm(spokes, axis=1) - balls[:, 3], slopes


#: The arguments of `NormalEquations.add`: blends, slopes, errors and weights.
Term = tuple[sparse.csr_array, np.ndarray, np.ndarray, np.ndarray]


def _surface_term(
    balls: np.ndarray,
    simplices: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    settings: FitSettings,
) -> Term:
    blends = project(points, balls, simplices)
    errors, slopes = surface_errors(points, blends @ balls)
    weights = weights / np.maximum(np.abs(errors), settings.small_error)
    return blends, slopes[:, None], errors[:, None], weights


def _contact_term(
    balls: np.ndarray,
    swept: sparse.csr_array,
    points: np.ndarray,
    spacing: np.ndarray,
    settings: FitSettings,
) -> Term:
    blended = swept @ balls
    distances, nearest = (column[:, 0] for column in knn_arrays(points, 1, blended[:, :3]))
    expected = np.hypot(blended[:, 3], settings.contact_slack * spacing[nearest])
    slopes = np.column_stack([unit(blended[:, :3] - points[nearest]), -blended[:, 3] / expected])
    errors = distances - expected
    weights = np.full(len(blended), settings.contact_weight / len(blended))
    weights[: len(balls)] += settings.node_contact_weight / len(balls)
    weights /= np.maximum(np.abs(errors), spacing[nearest] / 4)
    weights /= 1 + (errors.clip(0) / (settings.contact_reach * np.median(spacing))) ** 4
    return swept, slopes[:, None], errors[:, None], weights


def _vote_term(
    balls: np.ndarray, simplices: np.ndarray, votes: BallVotes, settings: FitSettings
) -> Term:
    voted, confidence = votes.balls[::_VOTE_STRIDE], votes.confidence[::_VOTE_STRIDE]
    blends = project(voted[:, :3], balls * [1, 1, 1, 0], simplices)
    errors = blends @ balls - voted
    weights = (
        confidence
        / confidence.sum()
        / np.maximum(np.linalg.norm(errors, axis=1), settings.small_error)
    )
    return blends, _identities(len(errors)), errors, settings.vote_weight * weights


def _inside_term(balls: np.ndarray, votes: BallVotes, settings: FitSettings) -> Term:
    distances, nearest = deepest_balls(balls[:, :3], votes.balls)
    slack = settings.inside_slack * np.median(votes.spacing)
    errors = np.maximum(distances - slack, 0)
    slopes = np.column_stack([unit(balls[:, :3] - votes.balls[nearest, :3]), np.zeros(len(balls))])
    weights = settings.inside_weight / len(balls) * (errors > 0) / slack
    return node_blends(len(balls)), slopes[:, None], errors[:, None], weights


def _anchor_term(
    balls: np.ndarray, start: np.ndarray, votes: BallVotes, settings: FitSettings
) -> Term:
    count = len(balls)
    stiffness = settings.anchor_weight / count / (np.median(votes.spacing) + start[:, 3])
    return node_blends(count), _identities(count), balls - start, stiffness


def _wall_term(
    balls: np.ndarray, in_sheet: np.ndarray, votes: BallVotes, settings: FitSettings
) -> Term:
    """The offsets of nodes from their nearest votes, along the votes' principal axes there."""
    voted = votes.balls
    nearest = voted[knn_arrays(voted[:, :3], 1, balls[:, :3])[1][:, 0]]
    patches = voted[knn_arrays(voted[:, :3], _PLANE_NEIGHBOURS, nearest[:, :3])[1], :3]
    patches -= patches.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(patches.mT @ patches)[1].mT  # the normal comes first
    radii = np.maximum(nearest[:, 3], settings.thinnest_wall)
    is_along = np.column_stack([np.zeros_like(in_sheet), in_sheet, np.ones_like(in_sheet)])
    axes *= np.where(is_along, settings.thinnest_wall / radii[:, None], 1)[..., None]
    slopes = np.dstack([axes, np.zeros((len(balls), 3))])
    errors = np.matvec(slopes, balls - nearest)
    fading = (1 + np.vecdot(errors, errors) / settings.wall_reach**2) ** -2
    weights = settings.wall_weight / len(balls) / radii**2 * fading
    return node_blends(len(balls)), slopes, errors, weights


def _identities(count: int) -> np.ndarray:
    return np.broadcast_to(np.eye(4), (count, 4, 4))
