"""From a cloud to its human skeleton, with a part for every input point."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from skelight.bodies.parts import NO_PART
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.cleaning import on_floor
from skelight.geometry.nearby import knn_arrays
from skelight.geometry.neighbours import knn
from skelight.geometry.preparation import Prepared, surface_points
from skelight.geometry.up import to_y_up
from skelight.runtime.jit import compiled
from skelight.skeleton import Skeleton

_MUCH_ELSE = 0.15  # a share of points that are no part, from which a floor is looked for
_MOST_ELSE = 0.5
_LEAST_CONFIDENCE = 0.5
_FLOOR_THICKNESS = 0.015  # of the height of what stands on it
_BLENDED = 7
_FEWEST_STANDING = 200
_STRAY_GAPS = 2.0
_CHUNK = 1 << 18


def find_body(
    solve: Callable[[Cloud], tuple[Prepared, np.ndarray, Skeleton]],
    cloud: Cloud,
    up: str | None,
    finds_up: bool,
) -> Skeleton:
    """In the cloud's frame. Members that vote need no `up`, and refuse what is nobody."""
    turn = np.eye(3) if finds_up else to_y_up(up or cloud.up)
    turned = Cloud(cloud.points if finds_up else cloud.points @ turn, cloud.faces)
    prepared, probabilities, found = solve(turned)
    is_else = probabilities.argmax(axis=1) == NO_PART
    is_floor = np.zeros(len(cloud.points), bool)
    if is_else.mean() > _MUCH_ELSE:
        points = surface_points(turned)
        below = _floor(points, prepared, is_else)
        if below.any() and (~below).sum() > _FEWEST_STANDING:
            prepared, probabilities, found = solve(Cloud(points[~below]))
            is_floor = below if cloud.faces is None else is_floor
    body = found.body
    assert body is not None
    is_nobody = np.mean(body.labels == NO_PART) > _MOST_ELSE
    if finds_up and (is_nobody or body.confidences.mean() < _LEAST_CONFIDENCE):
        raise SkelightError(
            "it does not look like one whole human body. If it is one, crop away what surrounds it"
        )
    found = prepared.frame.restore(found)
    return replace(
        found,
        nodes=found.nodes @ turn.T,
        body=replace(
            body,
            up=up or (body.up if finds_up else cloud.up),
            rotations=turn @ body.rotations,
            labels=np.where(
                is_floor, np.uint8(NO_PART), _labels_of(turned.points, prepared, probabilities)
            ),
        ),
    )


def _floor(points: np.ndarray, prepared: Prepared, is_else: np.ndarray) -> np.ndarray:
    """(N,) which `points` are on a floor, if the prepared ones that are no part show one."""
    seen = prepared.points.astype(float)
    axes = np.linalg.eigh(np.cov(seen[is_else].T)).eigenvectors
    heights = seen @ axes[:, 0]
    axes[:, 0] *= np.sign(heights.mean() - np.median(heights[is_else])) or 1
    tolerance = _FLOOR_THICKNESS * max(np.ptp(heights), 0.01)
    return on_floor(prepared.frame.normalise(points) @ axes, 0, tolerance, 10 * tolerance)


def _labels_of(points: np.ndarray, prepared: Prepared, probabilities: np.ndarray) -> np.ndarray:
    """Interpolated between the sampled points, so a border is finer than their spacing."""
    samples = prepared.points
    gaps, around = knn_arrays(samples, _BLENDED)
    scores = np.log(probabilities + 1e-4, dtype=np.float32)
    reach = _STRAY_GAPS * float(np.median(gaps[:, -1]))
    known = samples, around, scores, scores.argmax(axis=1), reach
    labels = np.empty(len(points), np.uint8)
    for start in range(0, len(points), _CHUNK):
        rows = slice(start, start + _CHUNK)
        placed = prepared.frame.normalise(points[rows]).clip(-1e3, 1e3).astype(np.float32)
        nearest = knn(torch.from_numpy(samples)[None], 1, torch.from_numpy(placed)[None])
        _blend(placed, nearest.numpy().ravel(), *known, labels[rows])
    return labels


@compiled(fastmath=True)
def _blend(
    points: np.ndarray,
    nearest: np.ndarray,
    samples: np.ndarray,
    around: np.ndarray,
    scores: np.ndarray,
    firsts: np.ndarray,
    reach: float,
    labels: np.ndarray,
) -> None:
    weights = np.empty(around.shape[1])
    for row in range(len(points)):
        near, best = around[nearest[row]], -np.inf
        for slot in range(len(near)):
            squared = 1e-12
            for axis in range(3):
                squared += (points[row, axis] - samples[near[slot], axis]) ** 2
            weights[slot] = 1 / squared**2
        labels[row] = NO_PART
        for candidate in range(len(near) if weights[0] * reach**4 > 1 else 0):
            part, total = firsts[near[candidate]], 0.0
            for slot in range(len(near)):
                total += weights[slot] * scores[near[slot], part]
            if candidate == 0 or total > best:
                labels[row], best = part, total
