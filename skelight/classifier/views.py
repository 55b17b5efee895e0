"""Showing the point branch a shape in a few poses, and combining what it says."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit, log_softmax, logsumexp
from torch import Tensor

from skelight.classifier.floor import above_floor
from skelight.classifier.networks import PointBranch
from skelight.classifier.orientation import (
    UP_DIRECTIONS,
    boxed,
    heading_alignment,
    long_side_along_x,
    manhattan_alignment,
)
from skelight.classifier.scanning import filled
from skelight.geometry.up import to_y_up

# Orthogonal matrices that put each of UP_DIRECTIONS on Y, and four that keep Y where it is.
_STANDINGS = np.array([to_y_up(axis) for axis in ("x", "y", "z", "-x", "-y", "-z")])
_HEADINGS = np.array([np.diag([x, 1.0, z]) for x, z in ((1, 1), (-1, -1), (1, -1), (-1, 1))])


@dataclass(frozen=True)
class Viewing:
    """How a shape is shown to the network. The time is proportional to the number of views.

    Attributes:
        searching: views that find which way is up, if that is not given; at most 6.
        upright: views in all, of which the rest show the upright shape at different headings.
        floor: the probability of a floor above which it is removed before the upright views.
    """

    searching: int = 2
    upright: int = 4
    floor: float = 0.5


@dataclass
class Recognition:
    """What the point branch makes of one shape.

    Attributes:
        scores: (classes,) logits.
        novelty: the log-odds of `unknown` against the likeliest class, before calibration.
        up: (3,) the unit direction that was taken as up.
        has_floor: whether a floor was found and left out.
    """

    scores: np.ndarray
    novelty: float
    up: np.ndarray
    has_floor: bool = False


def recognise(
    branch: PointBranch,
    points: np.ndarray,
    up: str | None,
    count: int,
    settings: Viewing,
    denser: Callable[[], np.ndarray] | None = None,
) -> Recognition:
    """Classify `points` (N, 3), of which the network sees `count`. `up` is an axis, or None.

    The first views find up and the floor. The others show the shape upright and without its
    floor, and the log-probabilities of all are averaged. `denser` gives more points of the same
    shape, which make up for those on the floor.
    """
    if not branch.any_pose:
        return _upright_only(branch, points[:count], to_y_up(up or "y"))
    if up:
        standing = to_y_up(up) @ heading_alignment(points @ to_y_up(up))
        first, floor = _upright_views(branch, points @ standing, count, _HEADINGS[-1:])
    else:
        frame = manhattan_alignment(points)
        joint, floor = _views(branch, points @ frame, count, _STANDINGS[: settings.searching])
        best = logsumexp(joint.mean(axis=0), axis=0).argmax()
        first, standing = logsumexp(joint, axis=2), frame @ _STANDINGS[best]
    upright, has_floor = points @ standing, floor > settings.floor
    if has_floor:
        upright = above_floor((denser() if denser else points) @ standing, count)
    upright = upright @ heading_alignment(upright)
    others = _upright_views(branch, upright, count, _HEADINGS[: settings.upright - len(first)])[0]
    scores = (others if has_floor else np.vstack([first, others])).mean(axis=0)
    return Recognition(scores[:-1], scores[-1] - scores[:-1].max(), standing[:, 1], has_floor)


def _views(
    branch: PointBranch, points: np.ndarray, count: int, poses: np.ndarray
) -> tuple[np.ndarray, float]:
    """Show the network the points times each of the orthogonal `poses` (V, 3, 3).

    Returns the log-probabilities (V, C, 6) of each class with each of the points' own
    `UP_DIRECTIONS`, and the probability of a floor.
    """
    shape = filled(_as_input(branch, points[:count]), count)
    matrices = long_side_along_x(shape, torch.from_numpy(poses).to(shape))
    found = branch(shape @ matrices)
    classes, ups, floors = (
        tensor.cpu().double().numpy() for tensor in (found.classes, found.up, found.floor)
    )
    posed = (UP_DIRECTIONS @ matrices.cpu().numpy() @ UP_DIRECTIONS.T).argmax(axis=2)
    joint = log_softmax(classes, axis=1)[..., None] + np.take_along_axis(ups, posed[:, None], 2)
    return joint, float(expit(floors.mean()))


def _upright_views(
    branch: PointBranch, points: np.ndarray, count: int, headings: np.ndarray
) -> tuple[np.ndarray, float]:
    """As `_views`, but (V, C) given that Y is up."""
    joint, floor = _views(branch, points, count, headings)
    return log_softmax(joint[..., 1], axis=1), floor


def _upright_only(branch: PointBranch, points: np.ndarray, standing: np.ndarray) -> Recognition:
    """The single view that a network of 0.4.0 was trained for."""
    shape = _as_input(branch, points @ standing @ heading_alignment(points @ standing))
    scores = branch(shape @ long_side_along_x(shape, torch.eye(3)[None].to(shape))).classes[0]
    return Recognition(scores.cpu().double().numpy(), -np.inf, standing[:, 1])


def _as_input(branch: PointBranch, points: np.ndarray) -> Tensor:
    return boxed(torch.from_numpy(points).to(branch.classes.weight)[None])
