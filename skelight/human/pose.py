"""A batch of joints with their bones' axes, as the networks pass it on."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from skelight.bodies import joints as tree
from skelight.human.constants import constant

IS_RIGHT = np.arange(tree.JOINTS) > tree.MIRRORED
_SIDE_SIGNS = np.where(IS_RIGHT[:, None], tree.MIRROR, 1)[:, None]
_STRAIGHT_BONES = np.isin(np.arange(tree.JOINTS), tree.LIMBS[1:, :2])


@dataclass
class Pose:
    """Joints in any frame.

    Attributes:
        joints: (B, 20, 3).
        axes: (B, 20, 2, 3) each bone's Y and Z, which are shorter where they are unsure.
        log_errors: (B, 20) the logarithm of each joint's expected error.
    """

    joints: Tensor
    axes: Tensor
    log_errors: Tensor

    @classmethod
    def known(cls, joints: Tensor, rotations: Tensor) -> Pose:
        """From true `joints` (B, 20, 3) and their `rotations` (B, 20, 3, 3) from the T-pose."""
        axes = (rotations @ constant(tree.BONE_AXES, joints)).mT[..., 1:, :]
        return cls(joints, axes, torch.zeros_like(joints[..., 0]))

    def towards(self, other: Pose, share: Tensor | float) -> Pose:
        """Interpolate linearly towards `other`, by `share`: one number, or (B, 20)."""
        share = torch.as_tensor(share).to(self.joints)[..., None]
        joints, axes = (
            self.joints.lerp(other.joints, share),
            self.axes.lerp(other.axes, share[..., None]),
        )
        return Pose(joints, axes, self.log_errors)

    def rotated(self, rotations: Tensor) -> Pose:
        """With every vector times `rotations` (B, 3, 3)."""
        return Pose(self.joints @ rotations, self.axes @ rotations[:, None], self.log_errors)

    def with_sides_swapped(self) -> Pose:
        """With each joint named as its twin, which a body in a mirror needs."""
        twins = constant(tree.MIRRORED, self.joints)
        return Pose(self.joints[:, twins], self.axes[:, twins], self.log_errors[:, twins])

    @property
    def heights(self) -> Tensor:
        """(B,) the height of an adult whose bones have the same total length."""
        bones = self.joints[:, 1:] - self.joints[:, constant(tree.PARENTS[1:], self.joints)]
        return bones.norm(dim=-1).sum(dim=1).clamp_min(1e-6) / tree.BONES_PER_HEIGHT

    def frames(self) -> Tensor:
        """(B, 20, 3, 3) whose columns are each bone's axes."""
        spans = self.joints[:, constant(tree.AIMS, self.joints)] - self.joints
        straight = constant(_STRAIGHT_BONES, spans)[:, None]
        y = normalize(torch.where(straight, spans, self.axes[:, :, 0]), dim=-1)
        x = normalize(torch.linalg.cross(y, self.axes[:, :, 1]), dim=-1)
        return torch.stack([x, y, torch.linalg.cross(x, y)], dim=-1)

    def sided_frames(self) -> Tensor:
        """Mirrored on the right, so that both sides of a body look alike from their joints."""
        return self.frames() * constant(_SIDE_SIGNS, self.joints)

    def rotations(self) -> Tensor:
        """(B, 20, 3, 3) from the T-pose."""
        return self.frames() @ constant(tree.BONE_AXES, self.joints).mT
