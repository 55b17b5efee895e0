"""Showing the point branch a shape in a few poses, and combining what it says."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit, log_softmax, logsumexp

from skelight.classifier.floor import above_floor
from skelight.classifier.networks import PointBranch, ViewScores
from skelight.classifier.orientation import (
    boxed,
    heading_alignment,
    long_side_along_x,
    manhattan_alignment,
)
from skelight.classifier.scanning import filled
from skelight.geometry.up import to_y_up

# Orthogonal matrices that put each of six directions on Y, and four that keep Y where it is.
_STANDINGS = np.array([to_y_up(axis) for axis in ("x", "y", "z", "-x", "-y", "-z")])
_HEADINGS = np.array([np.diag([x, 1.0, z]) for x, z in ((1, 1), (-1, -1), (1, -1), (-1, 1))])


@dataclass(frozen=True)
class Viewing:
    """How a shape is shown to the network.

    Attributes:
        headings: the upright views whose scores are averaged, from 2 to 4. Each takes time.
        floor: the probability of a floor above which it is removed.
        graph_weight: the weight of the graph branch's logits in choosing which way is up.
        graph_doubt: the weight, in the novelty, of the graph branch's surprise at the class.
        allowance: by how much less novel a partial shape is, since doubt about it is normal.
    """

    headings: int = 4
    floor: float = 0.5
    graph_weight: float = 0.45
    graph_doubt: float = 0.5
    allowance: float = 1.0


@dataclass
class Recognition:
    """What the point branch makes of one shape.

    Attributes:
        scores: (classes,) logits.
        novelty: the log-odds of `unknown` against the likeliest class, before calibration.
        up: (3,) the unit direction that was taken as up.
        has_floor: whether a floor was found and left out.
        wholeness: the probability that the input was a whole shape and nothing else.
    """

    scores: np.ndarray
    novelty: float
    up: np.ndarray
    has_floor: bool = False
    wholeness: float = 1.0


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
    if branch.view is None:
        standing = to_y_up(up or "y")
        scores = _views(branch, _aligned(points[:count] @ standing), 0, _HEADINGS[:1]).answers
        return Recognition(scores[0].cpu().double().numpy(), -np.inf, standing[:, 1])
    if up:
        frame, poses = to_y_up(up) @ heading_alignment(points @ to_y_up(up)), _HEADINGS[:1]
    else:
        frame, poses = manhattan_alignment(points), _STANDINGS
    logits, flaws = _judged(branch, points @ frame, count, poses)
    floor, one_sided = expit(flaws.mean(axis=0))
    of_graph = np.zeros(logits.shape[1] - 2) if graph_scores is None else graph_scores
    of_classes = log_softmax(logits, axis=1)[:, :-2]
    if has_floor := floor > settings.floor:  # a floor hides the class, but shows which way is up
        standing = frame @ poses[logsumexp(of_classes, axis=1).argmax()]
        upright, logits = (
            above_floor((denser() if denser else points) @ standing, count),
            logits[:0],
        )
    else:
        best = (
            (of_classes + settings.graph_weight * (1 - one_sided) * of_graph).max(axis=1).argmax()
        )
        standing = frame @ poses[best]
        upright, logits = points @ standing, logits[[best]]
    others = _judged(branch, _aligned(upright), count, _HEADINGS[len(logits) : settings.headings])[
        0
    ]
    scores = log_softmax(np.vstack([logits, others])[:, :-1], axis=1).mean(axis=0)
    label, wholeness = scores[:-1].argmax(), 0 if has_floor else 1 - one_sided
    surprise = settings.graph_doubt * (0 if graph_scores is None else -log_softmax(of_graph)[label])
    novelty = (
        scores[-1] - scores[label] + wholeness * surprise - (1 - wholeness) * settings.allowance
    )
    return Recognition(scores[:-1], novelty, standing[:, 1], bool(has_floor), wholeness)


def _aligned(upright: np.ndarray) -> np.ndarray:
    return upright @ heading_alignment(upright)


def _judged(
    branch: PointBranch, points: np.ndarray, count: int, poses: np.ndarray
) -> list[np.ndarray]:
    """The `ViewScores` of a branch with a `ViewHead`, as arrays."""
    scores = _views(branch, points[:count], count, poses)
    return [tensor.cpu().double().numpy() for tensor in scores if tensor is not None]


def _views(branch: PointBranch, points: np.ndarray, least: int, poses: np.ndarray) -> ViewScores:
    """Score `points`, filled up to the `least` count, times each of the `poses` (V, 3, 3)."""
    shape = boxed(torch.from_numpy(points).to(branch.classes.weight)[None])
    if len(points) < least:
        shape = filled(shape, least)
    views = shape @ long_side_along_x(shape, torch.from_numpy(poses).to(shape))
    return branch(branch.summary(branch.prepare(views)))
