"""What the two kinds of member learn from."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.geometry.neighbours import gather
from skelight.human.constants import constant
from skelight.human.pose import Pose
from skelight.human.training_views import UNLABELLED, LabelledViews
from skelight.human.voting import VotingMember
from skelight.nets.blocks import full_precision

_LABELLED_EVERY = 8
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


def part_loss(logits: Tensor, true: Tensor, weights: Tensor | None = None) -> Tensor:
    """The mean cross-entropy of `logits` (B, N, C) over the points whose part is among the C."""
    true = true.where(true < logits.shape[-1], UNLABELLED).flatten()
    total = cross_entropy(logits.flatten(0, 1).float(), true, weights, reduction="sum")
    return total / (true != UNLABELLED).sum().clamp_min(1)


def voting_losses(
    member: VotingMember, views: LabelledViews, rng: np.random.Generator
) -> dict[str, Tensor]:
    """The weighted losses of the votes, their refinement and the labels."""
    patches, labels, truth, known = views.patches, views.labels, views.truth, views.known
    points = patches.points
    votes = member.vote(points, patches.rows)
    patch_parts = gather(labels[..., None], patches.rows)[..., 0]
    near = constant(_NEAR, points)[patch_parts.where(patch_parts >= 0, parts.NO_PART)]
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
        probabilities = patches.interpolate(votes.logits.softmax(dim=-1))
        coarse = _towards_truth(votes.pose, truth, known)
    fine = member.refiner(points, probabilities, coarse)
    # The refiner cannot mend a joint that is far off, so the loss grows only slowly there.
    misses = (_distances(fine.joints, truth.joints) / 0.03).log1p()
    some = slice(int(rng.integers(_LABELLED_EVERY)), None, _LABELLED_EVERY)
    logits = member.labeller(points[:, some], probabilities[:, some], fine)
    return losses | {
        "fine_joints": _mean(misses, known),
        "fine_axes": 0.3 * _mean(_distances(fine.axes, truth.axes).mean(dim=-1), known),
        "parts": 0.3 * part_loss(logits, labels[:, some], constant(_CLASS_WEIGHTS, points)),
    }


def _towards_truth(found: Pose, truth: Pose, known: Tensor) -> Pose:
    """The refiner's input: the votes, often moved towards the truth, since `search` averages."""
    joints = found.joints
    pull = torch.empty_like(known[:, :1]).uniform_(-0.8, 0.7).relu() * known
    pull = torch.maximum(pull, known * (1 - 0.15 / _distances(joints, truth.joints)))
    return found.towards(truth, pull)


def _distances(found: Tensor, true: Tensor) -> Tensor:
    return ((found - true).square().sum(dim=-1) + 1e-8).sqrt()


def _negative_log_likelihood(errors: Tensor, log_errors: Tensor) -> Tensor:
    """Of `errors` under exponential distributions with these log means, shifted to be positive."""
    return errors * (-log_errors).exp() + log_errors + 5


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp_min(1)
