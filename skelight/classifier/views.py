"""Showing the point branch a shape in several poses, and combining what it says."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit, log_softmax, logsumexp

from skelight.classifier.networks import PointBranch
from skelight.classifier.orientation import (
    UP_DIRECTIONS,
    UPRIGHT,
    boxed,
    heading_alignment,
    long_side_along_x,
    manhattan_alignment,
)
from skelight.classifier.scanning import filled
from skelight.geometry.up import to_y_up

# Orthogonal matrices that put each of UP_DIRECTIONS on Y, and four that keep Y where it is.
_STANDINGS = np.array([to_y_up(axis) for axis in ("x", "y", "z", "-x", "-y", "-z")])
_HEADINGS = np.array(
    [np.eye(3), np.diag([-1, 1, -1]), np.eye(3)[::-1], np.eye(3)[::-1] * [-1, 1, -1]]
)


@dataclass
class Recognition:
    """What the point branch makes of one shape.

    Attributes:
        scores: (classes,) logits.
        novelty: the log-odds of `unknown` against the likeliest class, before calibration.
        up: (3,) the direction that was taken as up.
        floor: the probability of a floor under the shape.
    """

    scores: np.ndarray
    novelty: float
    up: np.ndarray
    floor: float


def recognise(
    branch: PointBranch,
    points: np.ndarray,
    up: str | None,
    count: int,
    denser: Callable[[], np.ndarray] | None = None,
) -> Recognition:
    """Classify `points` (N, 3), which the network sees `count` of. `up` is an axis, or unknown."""
    return _in_views(branch, points, to_y_up(up) if up else None, count)


def _in_views(branch, points, standing, count):
    if standing is None:
        frame, views = manhattan_alignment(points), _STANDINGS
    else:
        frame, views = standing @ heading_alignment(points @ standing), _HEADINGS
    like = branch.classes.weight
    aligned = boxed(torch.from_numpy(points[:count] @ frame).to(like)[None])
    if not branch.any_pose:
        scores = branch(long_side_along_x(aligned)).classes[0].cpu().double().numpy()
        return Recognition(scores, -np.inf, frame[:, 1], 0.0)
    aligned = filled(aligned, count)
    found = branch(aligned @ torch.from_numpy(views).to(like))
    classes, ups, floors = (
        t.cpu().double().numpy() for t in (found.classes, found.up, found.floor)
    )
    rows = (UP_DIRECTIONS @ views @ UP_DIRECTIONS.T).argmax(axis=2)
    joint = log_softmax(classes, axis=1)[..., None] + np.take_along_axis(ups, rows[:, None], 2)
    joint = joint.mean(axis=0)
    scores = logsumexp(joint, axis=1) if standing is None else joint[:, UPRIGHT]
    best = logsumexp(joint, axis=0).argmax() if standing is None else UPRIGHT
    return Recognition(
        scores[:-1],
        scores[-1] - scores[:-1].max(),
        frame @ UP_DIRECTIONS[best],
        expit(floors.mean()),
    )
