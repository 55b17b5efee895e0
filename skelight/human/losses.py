"""What the two kinds of member learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from skelight.batch import Batch, Shape
from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.bodies.rotations import from_vectors
from skelight.errors import SkelightError
from skelight.geometry.neighbours import gather
from skelight.human.pose import Pose
from skelight.human.voting import FLIPS, POINTS, Patches, VotingMember, interpolate
from skelight.nets.blocks import full_precision
from skelight.nets.patch_transformer import PatchTransformer

_UNLABELLED = -100
_LABELLED_EVERY = 8
_UPRIGHT_SHARE = 0.5
_NON_HUMAN_ERROR = (
    0.3  # what the votes should expect where there is no person, in the patches' unit
)
# (CLASSES, 20) the joints that a patch of each part must place by itself.
_NEAR = np.pad((parts.ENDS[:, :, None] == np.arange(tree.JOINTS)).any(axis=1), ((0, 1), (0, 0)))
_BONES = np.eye(tree.JOINTS, dtype=bool)
_BONES[tuple(tree.EDGES.T)] = _BONES[tuple(tree.EDGES.T[::-1])] = True
_NEAR = _NEAR + 0.3 * (_NEAR @ _BONES)
_CLASS_WEIGHTS = np.array([*np.full(tree.JOINTS, 1.5), *np.ones(parts.PARTS + 1 - tree.JOINTS)])
_CLASS_WEIGHTS[[tree.HEAD, parts.NO_PART, parts.NAMES.index("Spine-ShoulderCenter")]] = 0.7


@dataclass
class TrainingViews:
    """B bodies as `search` would show them to a voting member, with their truth.

    Attributes:
        points: (B, POINTS, 3) in the patches' unit, rotated into the view.
        rows: (B, T), which with `nearest` and `shares` are those of `Patches`.
        grids: (B, T, G) the input of a `PatchTransformer`.
        labels: (B, POINTS) the true parts.
        joints: (B, 20, 3), which with `axes` are those of the true `Pose`.
        known: (B, 20) 1 for the joints that have a truth.
    """

    points: Tensor
    rows: Tensor
    nearest: Tensor
    shares: Tensor
    grids: Tensor
    labels: Tensor
    joints: Tensor
    axes: Tensor
    known: Tensor

    def __getitem__(self, rows: list[int] | slice) -> TrainingViews:
        return TrainingViews(**{f.name: getattr(self, f.name)[rows] for f in fields(self)})


def training_views(batch: Batch, rng: np.random.Generator) -> TrainingViews:
    """Sample the patches and draw a view of each body. It runs in the loader's workers."""
    shapes = batch.shapes
    points = torch.from_numpy(np.stack([np.resize(s.points, (POINTS, 3)) for s in shapes]))
    with full_precision(points):
        patches = Patches.of(points, int(rng.integers(POINTS)))
        truth, known = _true_poses(shapes, patches)
        rotations = _view_rotations(rng, patches, truth, known)
        points, truth = patches.points @ rotations, truth.rotated(rotations)
        return TrainingViews(
            points=points,
            rows=patches.rows,
            nearest=patches.nearest,
            shares=patches.shares,
            grids=PatchTransformer.grids(points, gather(points, patches.rows)),
            labels=_true_parts(shapes, POINTS),
            joints=truth.joints,
            axes=truth.axes,
            known=known,
        )


def part_loss(logits: Tensor, true: Tensor, weights: Tensor | None = None) -> Tensor:
    """The mean cross-entropy of `logits` (B, N, C) over the points whose part is among the C."""
    true = true.where(true < logits.shape[-1], _UNLABELLED).flatten()
    total = cross_entropy(logits.flatten(0, 1).float(), true, weights, reduction="sum")
    return total / (true != _UNLABELLED).sum().clamp_min(1)


def _true_parts(shapes: Sequence[Shape], count: int) -> Tensor:
    """(B, count) the shapes' part labels, with sparse clouds repeated."""
    for shape in shapes:
        if shape.parts is None and shape.joints is None:
            raise SkelightError(f"{shape.id} has neither parts nor joints to learn from")
    rows = [np.resize(_UNLABELLED if s.parts is None else s.parts, count) for s in shapes]
    return torch.from_numpy(np.stack(rows)).long()


def voting_losses(
    member: VotingMember, views: TrainingViews, rng: np.random.Generator
) -> dict[str, Tensor]:
    """The weighted losses of the votes, of their refinement, and of the points' labels."""
    points, labels, known = views.points, views.labels, views.known
    truth = Pose(views.joints, views.axes, torch.zeros_like(known))
    votes = member.vote(points, views.rows, views.grids)
    patch_parts = gather(labels[..., None], views.rows)[..., 0]
    near = points.new_tensor(_NEAR)[patch_parts.where(patch_parts >= 0, parts.NO_PART)]
    near = near * known[:, None]
    errors = _distances(votes.pose.joints, truth.joints)
    is_non_human = (labels == parts.NO_PART).all(dim=1, keepdim=True)
    expected = errors.detach().masked_fill(is_non_human, _NON_HUMAN_ERROR)
    likelihoods = _negative_log_likelihood(expected, votes.pose.log_errors)
    losses = {
        "patch_parts": part_loss(votes.logits, patch_parts),
        "votes": 8 * _mean(_distances(votes.joints, truth.joints[:, None]), near),
        "vote_axes": _mean(_distances(votes.axes, truth.axes[:, None]).mean(dim=-1), near),
        "joints": 12 * _mean(errors, known),
        "axes": 0.5 * _mean(_distances(votes.pose.axes, truth.axes).mean(dim=-1), known),
        "expected_errors": 0.1 * _mean(likelihoods, known.masked_fill(is_non_human, 1)),
    }
    with full_precision(points), torch.no_grad():
        probabilities = interpolate(votes.logits.softmax(dim=-1), views.nearest, views.shares)
        coarse = _towards_truth(rng, votes.pose, truth, known)
    fine = member.refiner(points, probabilities, coarse)
    # The refiner cannot mend a joint that is far off, so the loss grows only slowly there.
    misses = (_distances(fine.joints, truth.joints) / 0.03).log1p()
    some = slice(int(rng.integers(_LABELLED_EVERY)), None, _LABELLED_EVERY)
    logits = member.labeller(points[:, some], probabilities[:, some], fine)
    return losses | {
        "fine_joints": _mean(misses, known),
        "fine_axes": 0.3 * _mean(_distances(fine.axes, truth.axes).mean(dim=-1), known),
        "parts": 0.3 * part_loss(logits, labels[:, some], points.new_tensor(_CLASS_WEIGHTS)),
    }


def _true_poses(shapes: Sequence[Shape], patches: Patches) -> tuple[Pose, Tensor]:
    """The true poses in the patches' frame, and which joints (B, 20) are known."""
    joints = np.full((len(shapes), tree.JOINTS, 3), np.nan)
    rotations = np.tile(np.eye(3), (len(shapes), tree.JOINTS, 1, 1))
    for row, shape in enumerate(shapes):
        if shape.joints is not None:
            joints[row] = tree.as_kinect(shape.joints)
            given = shape.rotations
            rotations[row] = (
                tree.rotations_from(tree.completed(joints[row])) if given is None else given
            )
    positions = (patches.points.new_tensor(joints) - patches.centres) / patches.units
    known = positions[..., 0].isfinite()
    return Pose.known(positions.nan_to_num(), positions.new_tensor(rotations)), known.float()


def _view_rotations(
    rng: np.random.Generator, patches: Patches, truth: Pose, known: Tensor
) -> Tensor:
    """(B, 3, 3) to the principal axes or to the body's own, with some noise."""
    count, like = len(known), patches.points
    principal = patches.principal_axes() * FLIPS[rng.integers(4, size=count), None]
    upright = like.new_tensor(tree.body_axes(truth.joints.numpy()))
    chosen = like.new_tensor(rng.random(count) < _UPRIGHT_SHARE) * known[:, tree.SHOULDER_CENTER]
    noise = rng.normal(size=(count, 3)) * rng.choice([0.06, 0.1, 0.3], (count, 1))
    rotations = torch.where(chosen[:, None, None] > 0, upright, principal)
    return rotations @ like.new_tensor(from_vectors(noise))


def _towards_truth(rng: np.random.Generator, found: Pose, truth: Pose, known: Tensor) -> Pose:
    """The refiner's input: the votes, often moved towards the truth, since `search` averages."""
    joints = found.joints
    pull = joints.new_tensor(rng.uniform(-0.8, 0.7, (len(joints), 1))).relu() * known
    pull = torch.maximum(pull, known * (1 - 0.15 / _distances(joints, truth.joints)))
    return found.towards(truth, pull)


def _distances(found: Tensor, true: Tensor) -> Tensor:
    return ((found - true).square().sum(dim=-1) + 1e-8).sqrt()


def _negative_log_likelihood(errors: Tensor, log_errors: Tensor) -> Tensor:
    """Of `errors` under exponential distributions with these log means, shifted to be positive."""
    return errors * (-log_errors).exp() + log_errors + 5


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp_min(1)
