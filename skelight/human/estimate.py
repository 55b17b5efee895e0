"""What the networks say of one cloud, and its labels interpolated to any other points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from skelight.bodies import joints as tree
from skelight.bodies.parts import NO_PART
from skelight.core.body import Body
from skelight.core.cloud import Cloud
from skelight.geometry.nearby import knn_arrays
from skelight.geometry.neighbours import knn
from skelight.geometry.preparation import Prepared
from skelight.human.visibility import unseen_joints
from skelight.runtime.jit import compiled
from skelight.skeleton import Skeleton

_NEIGHBOURS = 7
_OUTLIER_DISTANCE = 2.0  # in distances to the last of those neighbours
_CHUNK = 1 << 18


@dataclass
class BodyEstimate:
    """One body, fitted to a cloud whether or not that shows a person.

    Attributes:
        prepared: the S points that the networks saw.
        probabilities: (S, 38) of each one's part.
        skeleton: in the cloud's frame, with a label for each of those points.
    """

    prepared: Prepared
    probabilities: np.ndarray
    skeleton: Skeleton

    @property
    def body(self) -> Body:
        assert self.skeleton.body is not None
        return self.skeleton.body

    @cached_property
    def samples(self) -> np.ndarray:
        """(S, 3) in the cloud's frame."""
        frame = self.prepared.frame
        return frame.centre + frame.scale * self.prepared.points.astype(float)

    @cached_property
    def labels(self) -> np.ndarray:
        """(S,) the likeliest part of each sample."""
        return self.probabilities.argmax(axis=1)

    @property
    def height(self) -> float:
        return float(tree.height(self.skeleton.nodes))

    @property
    def confidence(self) -> float:
        return float(self.body.confidences.mean())

    @property
    def unseen(self) -> np.ndarray:
        """(20,) true for the joints that the cloud does not show."""
        return unseen_joints(self.samples, self.labels, self.skeleton.nodes)

    @property
    def other_share(self) -> float:
        """The share of the samples that are no part of the body."""
        return float(np.mean(self.labels == NO_PART))

    def labels_of(self, points: np.ndarray) -> np.ndarray:
        """Label `points` (N, 3) by inverse distance weighting of the samples' log probabilities.

        A border between parts is therefore finer than the samples' spacing. A point far from
        every sample is no part. Returns (N,).
        """
        samples = self.prepared.points
        distances, neighbours = knn_arrays(samples, _NEIGHBOURS)
        scores = np.log(self.probabilities + 1e-4, dtype=np.float32)
        reach = _OUTLIER_DISTANCE * float(np.median(distances[:, -1]))
        known = samples, neighbours, scores, self.labels, reach
        labels = np.empty(len(points), np.uint8)
        for start in range(0, len(points), _CHUNK):
            rows = slice(start, start + _CHUNK)
            queries = self.prepared.frame.normalise(points[rows]).clip(-1e3, 1e3).astype(np.float32)
            nearest = knn(torch.from_numpy(samples)[None], 1, torch.from_numpy(queries)[None])
            _interpolate(queries, nearest.numpy().ravel(), *known, labels[rows])
        return labels


type Estimator = Callable[[Cloud], BodyEstimate]


@compiled(fastmath=True)
def _interpolate(
    points: np.ndarray,
    nearest: np.ndarray,
    samples: np.ndarray,
    neighbours: np.ndarray,
    scores: np.ndarray,
    sample_labels: np.ndarray,
    reach: float,
    labels: np.ndarray,
) -> None:
    """Fill `labels` (N,). Only the labels of a point's neighbouring samples are candidates."""
    weights = np.empty(neighbours.shape[1])
    for row in range(len(points)):
        near, best = neighbours[nearest[row]], -np.inf
        for slot in range(len(near)):
            squared = 1e-12
            for axis in range(3):
                squared += (points[row, axis] - samples[near[slot], axis]) ** 2
            weights[slot] = 1 / squared**2
        labels[row] = NO_PART
        for candidate in range(len(near) if weights[0] * reach**4 > 1 else 0):
            part, total = sample_labels[near[candidate]], 0.0
            for slot in range(len(near)):
                total += weights[slot] * scores[near[slot], part]
            if candidate == 0 or total > best:
                labels[row], best = part, total
