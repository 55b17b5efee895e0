"""Training shapes as `search` would show them to a voting member, with their truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from skelight.batch import Batch, Shape
from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.bodies.rotations import from_vectors
from skelight.errors import SkelightError
from skelight.human.constants import constant
from skelight.human.pose import Pose
from skelight.human.voting import FLIPS, POINTS, Patches, patch_rows, principal_axes
from skelight.nets.blocks import full_precision

#: The label of the points of a shape that has only joints.
UNLABELLED = -100
_UPRIGHT_SHARE = 0.5


@dataclass
class LabelledViews:
    """B views of bodies: their `patches`, true `labels` (B, POINTS) and true pose.

    `known` (B, 20) is 1 for the joints that have a truth.
    """

    patches: Patches
    labels: Tensor
    truth: Pose
    known: Tensor


@dataclass
class TrainingViews:
    """B bodies, and what a loader's worker has drawn for V views of each.

    Attributes:
        points: (B, POINTS, 3), with their true `labels` (B, POINTS).
        joints: (B, 20, 3), which with `axes` are those of the true `Pose`.
        known: (B, 20) 1 for the joints that have a truth.
        rows: (B, V, T) the points that are the patches' centres.
        rotations: (B, V, 3, 3) into each view. Those of every other view also mirror.
    """

    points: Tensor
    labels: Tensor
    joints: Tensor
    axes: Tensor
    known: Tensor
    rows: Tensor
    rotations: Tensor

    @torch.no_grad()
    def of_bodies(self, bodies: list[int] | slice) -> LabelledViews:
        """Compute all views of some bodies, on the device that trains."""
        views, rotations = self.rows.shape[1], self.rotations[bodies].flatten(0, 1)

        def per_view(own: Tensor, mirrored: Tensor) -> Tensor:
            each = [(own, mirrored)[view % 2] for view in range(views)]
            return torch.stack(each, dim=1)[bodies].flatten(0, 1)

        twins, labels = constant(tree.MIRRORED, self.known), self.labels.long()
        twin_labels = constant(parts.MIRRORED, labels)[labels.clamp_min(0)].where(
            labels >= 0, labels
        )
        joints, axes, known = (
            per_view(t, t[:, twins]) for t in (self.joints, self.axes, self.known)
        )
        with full_precision(self.points):
            points = per_view(self.points, self.points) @ rotations
            patches = Patches.around(points, self.rows[bodies].flatten(0, 1))
            truth = Pose(joints, axes, torch.zeros_like(known)).rotated(rotations)
        truth.joints = (truth.joints - patches.centres) / patches.units
        return LabelledViews(patches, per_view(labels, twin_labels), truth, known)


def training_views(batch: Batch, rng: np.random.Generator, views: int = 1) -> TrainingViews:
    """Draw the patches and the rotation of each view. It runs in the loader's workers."""
    points = torch.from_numpy(np.stack([np.resize(s.points, (POINTS, 3)) for s in batch.shapes]))
    with full_precision(points):
        labels, (truth, known) = _true_parts(batch.shapes), _true_poses(batch.shapes)
        principal, upright = principal_axes(points), tree.body_axes(truth.joints.numpy())
        rotations = torch.stack(
            [_view_rotations(rng, principal, upright, known) for _ in range(views)], dim=1
        )
    rotations[:, 1::2] *= points.new_tensor(tree.MIRROR)
    rows = [patch_rows(points, int(first)) for first in rng.integers(POINTS, size=views)]
    return TrainingViews(
        points, labels, truth.joints, truth.axes, known, torch.stack(rows, dim=1), rotations
    )


def _true_parts(shapes: Sequence[Shape]) -> Tensor:
    """(B, POINTS) the shapes' part labels, with sparse clouds repeated."""
    for shape in shapes:
        if shape.parts is None and shape.joints is None:
            raise SkelightError(f"{shape.id} has neither parts nor joints to learn from")
    rows = [np.resize(UNLABELLED if s.parts is None else s.parts, POINTS) for s in shapes]
    return torch.from_numpy(np.stack(rows).astype(np.int8))


def _true_poses(shapes: Sequence[Shape]) -> tuple[Pose, Tensor]:
    """The true poses, and which joints (B, 20) are known."""
    joints = np.full((len(shapes), tree.JOINTS, 3), np.nan)
    rotations = np.tile(np.eye(3), (len(shapes), tree.JOINTS, 1, 1))
    for row, shape in enumerate(shapes):
        if shape.joints is not None:
            joints[row] = tree.as_kinect(shape.joints)
            given = shape.rotations
            rotations[row] = (
                tree.rotations_from(tree.completed(joints[row])) if given is None else given
            )
    positions = torch.from_numpy(joints).float()
    known = positions[..., 0].isfinite()
    return Pose.known(positions.nan_to_num(), positions.new_tensor(rotations)), known.float()


def _view_rotations(
    rng: np.random.Generator, principal: Tensor, upright: np.ndarray, known: Tensor
) -> Tensor:
    """(B, 3, 3) to the `principal` axes or to the body's `upright` ones, with some noise."""
    count = len(known)
    principal = principal * FLIPS[rng.integers(4, size=count), None]
    chosen = known.new_tensor(rng.random(count) < _UPRIGHT_SHARE) * known[:, tree.SHOULDER_CENTER]
    noise = rng.normal(size=(count, 3)) * rng.choice([0.06, 0.1, 0.3], (count, 1))
    rotations = torch.where(chosen[:, None, None] > 0, known.new_tensor(upright), principal)
    return rotations @ known.new_tensor(from_vectors(noise))
