"""The default member: patches vote for the joints, and a refiner corrects them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skelight.bodies import joints as tree
from skelight.geometry.neighbours import flat_index, gather, knn
from skelight.geometry.sampling import sample
from skelight.human.pose import Pose
from skelight.human.refinement import CLASSES, Labeller, Refiner
from skelight.nets.blocks import full_precision
from skelight.nets.loading import build_encoder
from skelight.nets.patch_transformer import PATCHES, PatchTransformer

POINTS = 2048
_DISTANCES_PER_UNIT = 20.0  # which makes a unit about a metre of an adult
_VOTE_CHANNELS = {"offset": 3, "axes": 6, "weight": 1, "log_error": 1}
#: The rotations that keep three axes where they are, but for their signs.
FLIPS = np.array([[1.0, 1, 1], [-1, 1, -1], [1, -1, -1], [-1, -1, 1]])


@dataclass
class Patches:
    """Clouds in a unit that follows their area, and so not their pose.

    Attributes:
        points: (B, POINTS, 3), the input less `centres` (B, 1, 3), over `units` (B, 1, 1).
        rows: (B, T) the points that are the patches' centres.
        nearest: (B, POINTS, 3) each point's nearest patches.
        shares: (B, POINTS, 3) their weights.
    """

    points: Tensor
    centres: Tensor
    units: Tensor
    rows: Tensor
    nearest: Tensor
    shares: Tensor

    @classmethod
    def of(cls, points: Tensor, first: int = 0) -> Patches:
        """Choose patches of `points` (B, N, 3) by farthest-point sampling from the row `first`.

        A sparse cloud is repeated.
        """
        points = points[:, torch.arange(POINTS, device=points.device) % points.shape[1]]
        return cls.around(points, patch_rows(points, first))

    @classmethod
    def around(cls, points: Tensor, rows: Tensor) -> Patches:
        """The patches of `points` (B, POINTS, 3) whose centres are the `rows` (B, T)."""
        patches = gather(points, rows)
        nearest = knn(patches, 3, points)
        distances = (gather(patches, nearest) - points[:, :, None]).square().sum(dim=-1).sqrt()
        units = (_DISTANCES_PER_UNIT * distances[..., 0].mean(dim=1)).clamp_min(0.05)[:, None, None]
        centres = points.mean(dim=1, keepdim=True)
        shares = (distances / units + 0.01) ** -3
        shares /= shares.sum(dim=-1, keepdim=True)
        return cls((points - centres) / units, centres, units, rows, nearest, shares)

    def interpolate(self, values: Tensor) -> Tensor:
        """(B, POINTS, C) from `values` (B, T, C) of the patches."""
        bags = flat_index(self.nearest, values.shape[1]).flatten(0, 1)
        sums = nn.functional.embedding_bag(
            bags, values.flatten(0, 1), mode="sum", per_sample_weights=self.shares.flatten(0, 1)
        )
        return sums.view(*self.nearest.shape[:2], -1)


def patch_rows(points: Tensor, first: int) -> Tensor:
    """(B, T) by farthest-point sampling of `points` (B, POINTS, 3), from the row `first`."""
    return (sample(points.roll(-first, 1), PATCHES, "farthest") + first) % POINTS


def principal_axes(points: Tensor) -> Tensor:
    """(B, 3, 3) rotations whose columns stand an upright body roughly as in the T-pose."""
    with full_precision(points):
        offsets = points - points.mean(dim=1, keepdim=True)
        axes = torch.linalg.eigh(offsets.mT @ offsets).eigenvectors[..., [1, 2, 0]]
        return axes * torch.linalg.det(axes)[:, None, None]


@dataclass
class JointVotes:
    """Each patch's `logits` (B, T, CLASSES), `joints` (B, T, 20, 3) and `axes`; and their mean."""

    logits: Tensor
    joints: Tensor
    axes: Tensor
    pose: Pose


class VotingMember(nn.Module):
    """Its encoder sees a body either along its principal axes or roughly upright."""

    def __init__(self, encoder: str, encoder_args: dict[str, Any]) -> None:
        super().__init__()
        self.encoder, channels = build_encoder(encoder, encoder_args)
        self.parts = nn.Linear(channels, CLASSES)
        self.votes = nn.Linear(channels, tree.JOINTS * sum(_VOTE_CHANNELS.values()))
        self.refiner, self.labeller = Refiner(), Labeller()

    def vote(self, points: Tensor, rows: Tensor) -> JointVotes:
        """Hough voting by the patches at `rows` (B, T) of `points` (B, N, 3)."""
        centres = gather(points, rows)
        if isinstance(self.encoder, PatchTransformer):
            features = self.encoder.at(points, centres)
        else:
            features = gather(self.encoder(points), rows)
        votes = self.votes(features).float().unflatten(-1, (tree.JOINTS, -1))
        offsets, axes, weights, log_errors = votes.split([*_VOTE_CHANNELS.values()], dim=-1)
        joints, weights = centres[:, :, None] + 0.2 * offsets, (2 * weights).softmax(dim=1)
        pooled = [(weights * values).sum(dim=1) for values in (joints, axes)]
        log_errors = (weights.detach() * log_errors).sum(dim=1)[..., 0] - 3
        pose = Pose(pooled[0], pooled[1].unflatten(-1, (2, 3)), log_errors)
        return JointVotes(
            2 * self.parts(features).float(), joints, axes.unflatten(-1, (2, 3)), pose
        )
