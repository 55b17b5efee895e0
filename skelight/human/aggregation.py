"""What a member says of one cloud, and the ensemble's rules for combining that (section 3.5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from skelight.bodies.rotations import nearest_rotation

Rule = Literal["majority", "average", "accuracy_weighted", "miou_weighted"]


@dataclass
class MemberPrediction:
    """`probabilities` (N, 38) of each point's part. A member that votes also gives the rest.

    Attributes:
        joints: (20, 3).
        rotations: (20, 3, 3).
        errors: (20,) how far off each joint is expected to be.
    """

    probabilities: np.ndarray
    joints: np.ndarray | None = None
    rotations: np.ndarray | None = None
    errors: np.ndarray | None = None


def adaptive_weights(scores: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    """The members' weights (M,) by Eq. 3. Equal `scores`, where it is 0/0, give equal weights."""
    leads = (scores - scores.min()) ** beta
    if leads.sum() == 0:
        leads = np.ones(len(scores))
    return leads / leads.sum() * (1 - alpha) + alpha / len(scores)


def aggregate(
    predictions: Sequence[MemberPrediction], weights: np.ndarray, majority: bool
) -> MemberPrediction:
    """The weighted mean (Eq. 2), or a majority vote (Eq. 1) in which that mean breaks ties."""
    if len(predictions) == 1:
        return predictions[0]

    def stacked(name: str) -> np.ndarray:
        return np.stack([getattr(prediction, name) for prediction in predictions])

    probabilities = stacked("probabilities")
    mean = np.tensordot(weights, probabilities, 1)
    if majority:
        counts = (probabilities.argmax(axis=-1)[..., None] == np.arange(mean.shape[1])).sum(axis=0)
        mean = (counts + mean / 2) / (len(predictions) + 0.5)
    if predictions[0].joints is None:
        return MemberPrediction(mean)
    each = stacked("joints")
    joints = np.median(each, axis=0) if majority else np.tensordot(weights, each, 1)
    errors = weights @ np.maximum(stacked("errors"), np.linalg.norm(each - joints, axis=-1))
    return MemberPrediction(
        mean, joints, nearest_rotation(np.tensordot(weights, stacked("rotations"), 1)), errors
    )
