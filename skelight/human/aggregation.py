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
    """Eq. 3. Members that all score alike, where it is 0/0, weigh the same."""
    leads = (scores - scores.min()) ** beta
    if leads.sum() == 0:
        leads = np.ones(len(scores))
    return leads / leads.sum() * (1 - alpha) + alpha / len(scores)


def combined(
    opinions: Sequence[MemberPrediction], weights: np.ndarray, majority: bool
) -> MemberPrediction:
    """Their weighted mean (Eq. 2), or a count of their first choices (Eq. 1) with that for ties."""
    if len(opinions) == 1:
        return opinions[0]

    def stacked(name: str) -> np.ndarray:
        return np.stack([getattr(opinion, name) for opinion in opinions])

    probabilities = stacked("probabilities")
    mean = np.tensordot(weights, probabilities, 1)
    if majority:
        counts = (probabilities.argmax(axis=-1)[..., None] == np.arange(mean.shape[1])).sum(axis=0)
        mean = (counts + mean / 2) / (len(opinions) + 0.5)
    if opinions[0].joints is None:
        return MemberPrediction(mean)
    each = stacked("joints")
    joints = np.median(each, axis=0) if majority else np.tensordot(weights, each, 1)
    errors = weights @ np.maximum(stacked("errors"), np.linalg.norm(each - joints, axis=-1))
    return MemberPrediction(
        mean, joints, nearest_rotation(np.tensordot(weights, stacked("rotations"), 1)), errors
    )
