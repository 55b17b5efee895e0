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
_UPRIGHT = 1  # the row of UP_DIRECTIONS for +Y


@dataclass(frozen=True)
class Viewing:
    """How a shape is shown to the network.

    Attributes:
        headings: the upright views whose scores are averaged, from 2 to 4. Each takes time.
        floor: the probability of a floor above which it is removed.
        graph_weight: the weight of the graph branch's logits in choosing which way is up. On
            validation shapes, more helps whole ones a little and harms one-sided ones.
    """

    headings: int = 4
    floor: float = 0.5
    graph_weight: float = 0.3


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
    graph_scores: np.ndarray | None = None,
) -> Recognition:
    """Classify `points` (N, 3), of which the network sees `count`. `up` is an axis, or None.

    Without `up`, the shape is stood on each of its six sides. The view that is most surely an
    upright shape of some class wins, helped by the `graph_scores` (classes,), which hold in any
    pose. Then the log-probabilities of that shape's headings are averaged, without its floor.
    `denser` gives more points of the same shape, which make up for those on the floor.
    """
    if not branch.any_pose:
        return _upright_only(branch, points[:count], to_y_up(up or "y"))
    if up:
        frame, poses = to_y_up(up) @ heading_alignment(points @ to_y_up(up)), np.eye(3)[None]
    else:
        frame, poses = manhattan_alignment(points), _STANDINGS
    joint, floor = _views(branch, points @ frame, count, poses)
    if floor > settings.floor:  # a floor shows in every view which way is up
        best = 0 if up else logsumexp(joint.mean(axis=0), axis=0).argmax()
        standing = frame @ poses[best]
        upright = above_floor((denser() if denser else points) @ standing, count)
        first = np.empty((0, joint.shape[1]))
    else:
        if_upright = joint[np.arange(len(poses)), :, _UPRIGHT if up else np.arange(len(poses))]
        prior = 0 if graph_scores is None else settings.graph_weight * graph_scores
        best = (if_upright[:, :-1] + prior).max(axis=1).argmax()
        standing = frame @ poses[best]
        upright, first = points @ standing, log_softmax(if_upright[[best]], axis=1)
    upright = upright @ heading_alignment(upright)
    others = _views(branch, upright, count, _HEADINGS[len(first) : settings.headings])[0]
    scores = np.vstack([first, log_softmax(others[..., _UPRIGHT], axis=1)]).mean(axis=0)
    novelty = scores[-1] - scores[:-1].max()
    return Recognition(scores[:-1], novelty, standing[:, 1], floor > settings.floor)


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
        tensor.cpu().double().numpy() for tensor in (found.classes, found.up, found.flaws[:, 0])
    )
    posed = (UP_DIRECTIONS @ matrices.cpu().numpy() @ UP_DIRECTIONS.T).argmax(axis=2)
    joint = log_softmax(classes, axis=1)[..., None] + np.take_along_axis(ups, posed[:, None], 2)
    return joint, float(expit(floors.mean()))


def _upright_only(branch: PointBranch, points: np.ndarray, standing: np.ndarray) -> Recognition:
    """The single view that a network of 0.4.0 was trained for."""
    shape = _as_input(branch, points @ standing @ heading_alignment(points @ standing))
    scores = branch(shape @ long_side_along_x(shape, torch.eye(3)[None].to(shape))).classes[0]
    return Recognition(scores.cpu().double().numpy(), -np.inf, standing[:, 1])


def _as_input(branch: PointBranch, points: np.ndarray) -> Tensor:
    return boxed(torch.from_numpy(points).to(branch.classes.weight)[None])
