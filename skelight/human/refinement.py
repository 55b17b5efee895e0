"""Refining each joint from the points around it, and labelling points from the joints."""

import numpy as np
import torch
from torch import Tensor, nn

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.human.constants import constant
from skelight.human.pose import IS_RIGHT, Pose
from skelight.nets.attention import AttentionBlock, normed
from skelight.nets.blocks import full_precision
from skelight.nets.splats import splat

CLASSES = parts.PARTS + 1
# The side of a grid's cell at each joint, in body heights.
_CELLS = np.array(
    [0.042, 0.042, 0.032, 0.03, *2 * [0.028, 0.021, 0.017, 0.017], *2 * [0.036, 0.026, 0.022, 0.02]]
)
_COARSE = 2.6
_SPACING = 0.0175  # of 2,048 points on a body, in its heights
_LEFT_TWIN = np.unique(np.minimum(np.arange(tree.JOINTS), tree.MIRRORED), return_inverse=True)[1]
_SEEN_ORDER = np.where(IS_RIGHT[:, None], tree.MIRRORED, np.arange(tree.JOINTS))
_JOINT_LIMBS = np.arange(tree.JOINTS)[:, None] // 4
_STARTS_A_LIMB = np.isin(np.arange(tree.JOINTS), tree.LIMBS[1:, 0])[:, None]
#: (20, CLASSES) the parts that belong around each joint.
_OWN_PARTS = np.pad(
    (_JOINT_LIMBS == parts.LIMB_OF)
    | (_STARTS_A_LIMB & (parts.LIMB_OF == 0))
    | ((_JOINT_LIMBS == 0) & np.isin(parts.ENDS, tree.LIMBS[:, 0]).any(axis=1)),
    ((0, 0), (0, 1)),
).astype(float)


class Refiner(nn.Module):
    """Corrects a coarse pose from occupancy grids around each joint, in its bone's own axes.

    A token per joint passes through a small transformer. Left and right share their weights.
    """

    def __init__(self, width: int = 96, depth: int = 3) -> None:
        super().__init__()
        inputs = 6**3 + 5**3 + 4**3 + 3 * tree.JOINTS + 1
        self.entries = nn.ModuleList(nn.Linear(inputs, width) for _ in range(_LEFT_TWIN.max() + 1))
        self.identities = nn.Parameter(0.3 * torch.randn(tree.JOINTS, width))
        self.blocks = nn.ModuleList(AttentionBlock(width, 2) for _ in range(depth))
        self.exit = nn.Linear(width, 9)
        nn.init.zeros_(self.exit.weight)
        nn.init.zeros_(self.exit.bias)

    def forward(self, points: Tensor, probabilities: Tensor, coarse: Pose) -> Pose:
        """`probabilities` (B, N, CLASSES) say roughly which part each of `points` (B, N, 3) is."""
        with full_precision(points), torch.no_grad():
            frames, heights = coarse.sided_frames(), coarse.heights[:, None, None]
            cells = heights * constant(_CELLS, points)[:, None]
            axes, own = frames / cells[..., None], constant(_OWN_PARTS, points) @ probabilities.mT
            grids = [
                splat(points, coarse.joints, axes, 6),
                splat(points, coarse.joints, axes, 5, own),
                splat(points[:, :512], coarse.joints, axes / _COARSE, 4, own[..., :512]) * 0.6,
            ]
            filled = torch.cat(grids, dim=-1) * (_SPACING / constant(_CELLS, points)[:, None]) ** 2
            others = (
                coarse.joints[:, constant(_SEEN_ORDER, points)] - coarse.joints[:, :, None]
            ) @ frames
            others = others.flatten(2) * (4 / heights)
            uncertainties = coarse.log_errors[..., None].clamp(max=-2) - cells.log()
            features = torch.cat(
                [(4 * filled + 0.25).sqrt() * 2 - 1, others, uncertainties], dim=-1
            )
        moves = self._moves(features).float()
        with full_precision(points):
            moves = moves.unflatten(-1, (3, 3)) @ frames.mT
            joints = coarse.joints + 0.3 * cells * moves[:, :, 0]
            return Pose(joints, frames.mT[:, :, 1:] + 0.3 * moves[:, :, 1:], coarse.log_errors)

    def _moves(self, features: Tensor) -> Tensor:
        pairs = zip(_LEFT_TWIN.tolist(), features.unbind(dim=1), strict=True)
        entered = [self.entries[twin](own) for twin, own in pairs]
        tokens = self.identities + torch.stack(entered, dim=1)
        for block in self.blocks:
            tokens = block(tokens)
        return self.exit(normed(tokens))


class Labeller(nn.Module):
    """Sharpens the patches' part probabilities by an MLP on the points' offsets from joints."""

    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.entry = nn.Linear(6 * tree.JOINTS + CLASSES, width)
        self.mlp = nn.Sequential(
            nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, CLASSES)
        )

    def forward(self, points: Tensor, probabilities: Tensor, pose: Pose) -> Tensor:
        """Logits (B, N, CLASSES) for `points` (B, N, 3) and their coarse `probabilities`."""
        with full_precision(points), torch.no_grad():
            joints, frames = pose.joints, pose.frames()
            arriving = joints - joints[:, constant(tree.PARENTS.clip(0), points)]
            lengths = arriving.norm(dim=-1).clamp_min(1e-6)
            bands = lengths[:, constant(parts.BAND_BONES, points)]
            bands = bands * constant(parts.BAND_SHARES, points)
            reaches = 2.5 * pose.heights[:, None] * constant(_CELLS, points)
            axes = torch.cat([frames, (arriving / lengths[..., None])[..., None]], dim=-1)
            # (B, 4, 20, N), so that every operation below runs along the points.
            local = axes.permute(0, 3, 1, 2).flatten(1, 2) @ points.mT
            local = (
                local.unflatten(1, (4, -1)) - (joints[..., None] * axes).sum(dim=2).mT[..., None]
            )
            near = 1 / (1 + (local[:, :3].square().sum(dim=1) / reaches[..., None].square()) ** 3)
            local = (local / bands[:, None, :, None]).clamp(-2.5, 2.5) * near[:, None]
            features = torch.cat(
                [local.flatten(1, 2), local[:, 1].abs(), 2 * near, 2 * probabilities.mT], dim=1
            )
        return 0.5 * (probabilities + 1e-3).log() + 4 * self.mlp(self.entry(features.mT)).float()
