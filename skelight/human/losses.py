"""What the two kinds of member learn from."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from skelight.batch import Shape
from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.bodies.rotations import from_vectors
from skelight.errors import SkelightError
from skelight.geometry.neighbours import gather
from skelight.human.pose import Pose
from skelight.human.voting import FLIPS, POINTS, Patches, VotingMember
from skelight.nets.blocks import full_precision

_UNLABELLED = -100
_LABELLED_EVERY = 8
_UPRIGHT_SHARE = 0.5
# (CLASSES, 20) the joints that a patch of each part must place by itself.
_NEAR = np.pad((parts.ENDS[:, :, None] == np.arange(tree.JOINTS)).any(axis=1), ((0, 1), (0, 0)))
_BONES = np.eye(tree.JOINTS, dtype=bool)
_BONES[tuple(tree.EDGES.T)] = _BONES[tuple(tree.EDGES.T[::-1])] = True
_NEAR = _NEAR + 0.3 * (_NEAR @ _BONES)
_SIZES = np.array([*np.full(tree.JOINTS, 1.5), *np.ones(parts.PARTS + 1 - tree.JOINTS)])
_SIZES[[tree.HEAD, parts.NO_PART, parts.NAMES.index("Spine-ShoulderCenter")]] = 0.7


def part_loss(logits: Tensor, true: Tensor, weights: Tensor | None = None) -> Tensor:
    """The mean cross-entropy over the points whose part the member can name."""
    true = true.where(true < logits.shape[-1], _UNLABELLED).flatten()
    total = cross_entropy(logits.flatten(0, 1).float(), true, weights, reduction="sum")
    return total / (true != _UNLABELLED).sum().clamp_min(1)


def true_parts(shapes: Sequence[Shape], count: int, device: torch.device) -> Tensor:
    """(B, count), with sparse clouds repeated."""
    for shape in shapes:
        if shape.parts is None and shape.joints is None:
            raise SkelightError(f"{shape.id} has neither parts nor joints to learn from")
    rows = [np.resize(_UNLABELLED if s.parts is None else s.parts, count) for s in shapes]
    return torch.from_numpy(np.stack(rows)).long().to(device)


def voting_losses(
    member: VotingMember, shapes: Sequence[Shape], device: torch.device, rng: np.random.Generator
) -> dict[str, Tensor]:
    """Each body is shown in one of the ways that `search` will show it."""
    points = torch.from_numpy(np.stack([np.resize(s.points, (POINTS, 3)) for s in shapes]))
    labels = true_parts(shapes, POINTS, device)
    with full_precision(labels):
        patches = Patches.of(points.to(device), int(rng.integers(POINTS)))
        truth, known = _true_stances(shapes, patches)
        turns = _views(rng, patches, truth, known)
        points, truth = patches.points @ turns, truth.turned(turns)
    votes = member.vote(points, patches.rows)
    patch_parts = gather(labels[..., None], patches.rows)[..., 0]
    near = (
        points.new_tensor(_NEAR)[patch_parts.where(patch_parts >= 0, parts.NO_PART)]
        * known[:, None]
    )
    errors = _distances(votes.stance.joints, truth.joints)
    losses = {
        "patch_parts": part_loss(votes.logits, patch_parts),
        "votes": 8 * _mean(_distances(votes.joints, truth.joints[:, None]), near),
        "vote_axes": _mean(_distances(votes.axes, truth.axes[:, None]).mean(dim=-1), near),
        "joints": 12 * _mean(errors, known),
        "axes": 0.5 * _mean(_distances(votes.stance.axes, truth.axes).mean(dim=-1), known),
        "spreads": 0.1 * _mean(_surprise(errors.detach(), votes.stance.spreads), known),
    }
    with full_precision(points), torch.no_grad():
        probabilities = patches.spread(votes.logits.softmax(dim=-1))
        rough = _eased(rng, votes.stance, truth, known)
    fine = member.refiner(points, probabilities, rough)
    # A second look cannot mend a joint that is far off, so those count for less.
    misses = (_distances(fine.joints, truth.joints) / 0.03).log1p()
    some = slice(int(rng.integers(_LABELLED_EVERY)), None, _LABELLED_EVERY)
    logits = member.labeller(points[:, some], probabilities[:, some], fine)
    return losses | {
        "fine_joints": _mean(misses, known),
        "fine_axes": 0.3 * _mean(_distances(fine.axes, truth.axes).mean(dim=-1), known),
        "parts": 0.3 * part_loss(logits, labels[:, some], points.new_tensor(_SIZES)),
    }


def _true_stances(shapes: Sequence[Shape], patches: Patches) -> tuple[Pose, Tensor]:
    """In the patches' frame, and which joints (B, 20) are known."""
    joints = np.full((len(shapes), tree.JOINTS, 3), np.nan)
    rotations = np.tile(np.eye(3), (len(shapes), tree.JOINTS, 1, 1))
    for row, shape in enumerate(shapes):
        if shape.joints is not None:
            joints[row] = tree.as_kinect(shape.joints)
            given = shape.rotations
            rotations[row] = (
                tree.rotations_from(tree.completed(joints[row])) if given is None else given
            )
    placed = (patches.points.new_tensor(joints) - patches.middles) / patches.units
    known = placed[..., 0].isfinite()
    return Pose.known(placed.nan_to_num(), placed.new_tensor(rotations)), known.float()


def _views(rng: np.random.Generator, patches: Patches, truth: Pose, known: Tensor) -> Tensor:
    count, like = len(known), patches.points
    principal = patches.principal_axes() * FLIPS.to(like)[rng.integers(4, size=count), None]
    upright = like.new_tensor(tree.body_axes(truth.joints.cpu().numpy()))
    chosen = like.new_tensor(rng.random(count) < _UPRIGHT_SHARE) * known[:, tree.SHOULDER_CENTER]
    wobbles = rng.normal(size=(count, 3)) * rng.choice([0.06, 0.1, 0.3], (count, 1))
    turns = torch.where(chosen[:, None, None] > 0, upright, principal)
    return turns @ like.new_tensor(from_vectors(wobbles))


def _eased(rng: np.random.Generator, found: Pose, truth: Pose, known: Tensor) -> Pose:
    """The votes, often moved towards the truth, since a search averages several."""
    joints = found.joints
    pull = joints.new_tensor(rng.uniform(-0.8, 0.7, (len(joints), 1))).relu() * known
    pull = torch.maximum(pull, known * (1 - 0.15 / _distances(joints, truth.joints)))
    return found.towards(truth, pull)


def _distances(found: Tensor, true: Tensor) -> Tensor:
    return ((found - true).square().sum(dim=-1) + 1e-8).sqrt()


def _surprise(errors: Tensor, spreads: Tensor) -> Tensor:
    """Of errors under exponential distributions with these logarithmic means."""
    return errors * (-spreads).exp() + spreads + 5


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp_min(1)
