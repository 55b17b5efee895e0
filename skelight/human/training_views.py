"""Training shapes as `search` would show them to a voting member, with their truth."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from skelight.batch import Batch, Shape
from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.errors import SkelightError
from skelight.human.constants import constant
from skelight.human.pose import Pose
from skelight.human.voting import FLIPS, POINTS, Patches, patch_rows, principal_axes
from skelight.nets.blocks import full_precision

#: The label of the points of a shape that has only joints.
UNLABELLED = -100
_UPRIGHT_SHARE = 0.55
_ROTATION_NOISE = np.array([0.06, 0.1, 0.3])  # in radians; a view has one of these
_MOST_PATCH_SETS = 4
_REMEMBERED_BATCHES = 500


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
class TrainingBodies:
    """B bodies, with all that a loader's worker can prepare for their views.

    Attributes:
        points: (B, POINTS, 3), with their true `labels` (B, POINTS).
        joints: (B, 20, 3), which with `axes` are those of the true `Pose`.
        known: (B, 20) 1 for the joints that have a truth.
        rows: (B, R, T) for each of R sets of patches, the points that are their centres.
        principal: (B, 3, 3) the cloud's principal axes, and `upright` the body's own.
    """

    points: Tensor
    labels: Tensor
    joints: Tensor
    axes: Tensor
    known: Tensor
    rows: Tensor
    principal: Tensor
    upright: Tensor

    def __getitem__(self, bodies: list[int] | slice) -> TrainingBodies:
        return TrainingBodies(*(values[bodies] for values in vars(self).values()))

    @torch.no_grad()
    def random_views(self) -> LabelledViews:
        """One view of each body, on its device: rotated, perhaps mirrored, and in patches."""
        count, device = len(self.points), self.points.device
        is_mirrored = torch.rand(count, device=device) < 0.5

        def sided(own: Tensor, twins: Tensor) -> Tensor:
            return twins.where(is_mirrored.view(-1, *[1] * (own.ndim - 1)), own)

        twins, labels = constant(tree.MIRRORED, self.known), self.labels.long()
        twin_labels = constant(parts.MIRRORED, labels)[labels.clamp_min(0)]
        labels = sided(labels, twin_labels.where(labels >= 0, labels))
        joints, axes, known = (sided(t, t[:, twins]) for t in (self.joints, self.axes, self.known))
        sets = torch.randint(self.rows.shape[1], (count, 1, 1), device=device)
        with full_precision(self.points):
            rotations = self._random_rotations()
            rotations = sided(rotations, rotations * constant(tree.MIRROR, rotations))
            patches = Patches.around(
                self.points @ rotations, self.rows.take_along_dim(sets, 1)[:, 0]
            )
            truth = Pose(joints, axes, torch.zeros_like(known)).rotated(rotations)
        truth.joints = (truth.joints - patches.centres) / patches.units
        return LabelledViews(patches, labels, truth, known)

    def _random_rotations(self) -> Tensor:
        """(B, 3, 3) to the principal axes with any signs, or to the upright ones; with noise."""

        def drawn(options: np.ndarray) -> Tensor:
            rows = torch.randint(len(options), (len(self.points), 1), device=self.points.device)
            return constant(options, self.points)[rows]

        is_upright = torch.rand_like(self.known[:, 0]) < _UPRIGHT_SHARE
        is_upright &= self.known[:, tree.SHOULDER_CENTER] > 0
        axes = self.upright.where(is_upright[:, None, None], self.principal * drawn(FLIPS))
        x, y, _ = (axes + drawn(_ROTATION_NOISE)[..., None] * torch.randn_like(axes)).unbind(dim=2)
        y, z = normalize(y), normalize(torch.linalg.cross(x, y))
        return torch.stack([torch.linalg.cross(y, z), y, z], dim=2)


class ReplayBuffer:
    """Data echoing (Choi et al. 2019): a step also learns from batches that came before it.

    A GPU learns from bodies about ten times as fast as ten cores can generate them.
    """

    def __init__(self, echoes: int) -> None:
        self.echoes = echoes
        self.batches = deque[TrainingBodies](maxlen=_REMEMBERED_BATCHES if echoes else 1)

    def echoed(self, fresh: TrainingBodies, rng: np.random.Generator) -> TrainingBodies:
        """The `fresh` batch, joined with `echoes` recent ones."""
        self.batches.append(fresh)
        chosen = [fresh, *(self.batches[n] for n in rng.choice(len(self.batches), self.echoes))]
        return TrainingBodies(
            *(torch.cat([getattr(own, name) for own in chosen]) for name in vars(fresh))
        )


def training_bodies(batch: Batch, rng: np.random.Generator, echoes: int = 0) -> TrainingBodies:
    """Prepare a batch that will be seen 1 + `echoes` times. It runs in the loader's workers."""
    points = torch.from_numpy(np.stack([np.resize(s.points, (POINTS, 3)) for s in batch.shapes]))
    firsts = rng.integers(POINTS, size=min(1 + echoes, _MOST_PATCH_SETS))
    rows = torch.stack([patch_rows(points, int(first)) for first in firsts], dim=1)
    with full_precision(points):
        labels, (truth, known) = _true_parts(batch.shapes), _true_poses(batch.shapes)
    frames = principal_axes(points), points.new_tensor(tree.body_axes(truth.joints.numpy()))
    return TrainingBodies(points, labels, truth.joints, truth.axes, known, rows, *frames)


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
