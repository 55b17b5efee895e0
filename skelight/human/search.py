"""Test-time augmentation: finding which way a body faces, by showing it in several views."""

from dataclasses import dataclass

import torch
from torch import Tensor

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.human.aggregation import MemberPrediction
from skelight.human.pose import Pose
from skelight.human.settings import HumanSettings
from skelight.human.voting import FLIPS, Patches, VotingMember, principal_axes

_SYMMETRY_ROUNDS = 6


@dataclass
class _View:
    """The pose and the part `probabilities` (1, POINTS, CLASSES) that one view of a body gave."""

    pose: Pose
    probabilities: Tensor

    @property
    def uncertainty(self) -> float:
        return float(self.pose.log_errors.exp().mean())

    def with_sides_swapped(self) -> _View:
        return _View(self.pose.with_sides_swapped(), self.probabilities[..., parts.MIRRORED])

    def distance(self, other: _View) -> float:
        return float((self.pose.joints - other.pose.joints).norm(dim=-1).mean())


@torch.no_grad()
def search(member: VotingMember, cloud: Tensor, settings: HumanSettings) -> MemberPrediction:
    """Predict the body in `cloud` (N, 3), whichever way it lies.

    The member sees it along its principal axes with two or four choices of sign, and then upright
    and in a mirror. The views are averaged, and the result is refined.
    """
    first = Patches.of(cloud[None])
    points, principal = first.points, principal_axes(first.points)

    def view(rotation: Tensor, patches: Patches = first) -> _View:
        votes = member.vote(points @ rotation, patches.rows)
        probabilities = patches.interpolate(votes.logits.softmax(dim=-1))
        return _View(votes.pose.rotated(rotation.mT), probabilities)

    def upright(given: _View) -> Tensor:
        return points.new_tensor(tree.body_axes(given.pose.joints.cpu().numpy()))

    flips = points.new_tensor(FLIPS)
    views = [view(principal * flip) for flip in flips[:2]]
    if views[0].distance(views[1]) > settings.view_agreement:
        views += [view(principal * flip) for flip in flips[2:]]
    best = min(views, key=lambda seen: seen.uncertainty)
    views.append(best := view(upright(best), Patches.of(cloud[None], 1)))
    mirror = points.new_tensor(tree.MIRROR)
    views.append(view(upright(best) * mirror, Patches.of(cloud[None], 2)).with_sides_swapped())
    pose, probabilities, errors = _average(views, best)
    pose = member.refiner(points, probabilities, pose)
    # Half a step, since repeating it drifts on bodies unlike those of training.
    pose = pose.towards(member.refiner(points, probabilities, pose), 0.5)
    pose.joints = _equalise_sides(pose.joints, errors)
    labels = member.labeller(points, probabilities, pose).softmax(dim=-1)[0, : len(cloud)]
    joints = first.centres + first.units * pose.joints
    found = labels, joints[0], pose.rotations()[0], (first.units[0] * errors)[0]
    return MemberPrediction(*(values.cpu().double().numpy() for values in found))


def _average(views: list[_View], best: _View) -> tuple[Pose, Tensor, Tensor]:
    """The inverse-variance mean of the views that agree with the best, joint by joint.

    Returns the pose, the part probabilities, and the expected errors (1, 20), which grow where the
    views disagree.
    """
    joints, axes, log_errors = (
        torch.stack([getattr(view.pose, name) for view in views])
        for name in ("joints", "axes", "log_errors")
    )
    distances = (joints - best.pose.joints).norm(dim=-1)
    disagreement = (distances / (3 * best.pose.log_errors.exp())).square()
    weights = (-2 * log_errors - disagreement).softmax(dim=0)
    pose = Pose(
        (weights[..., None] * joints).sum(dim=0),
        (weights[..., None, None] * axes).sum(dim=0),
        (weights * log_errors).sum(dim=0),
    )
    shares = weights.mean(dim=(1, 2))[:, None, None, None]
    probabilities = (shares * torch.stack([view.probabilities for view in views])).sum(dim=0)
    errors = (-log_errors).softmax(dim=0) * torch.maximum(distances, log_errors.exp())
    return pose, probabilities, errors.sum(dim=0)


def _equalise_sides(joints: Tensor, errors: Tensor) -> Tensor:
    """Make the left and right limbs of `joints` (1, 20, 3) equally long, by Gauss-Seidel steps.

    Each joint moves in proportion to its variance, the square of `errors` (1, 20).
    """
    limbs = tree.LIMBS[1:].reshape(2, 2, 4)
    positions, variances = joints[0, limbs], errors[0, limbs].square()
    for bone in [0, 1, 2] * _SYMMETRY_ROUNDS:
        spans = positions[:, :, bone + 1] - positions[:, :, bone]
        own, lengths = variances[:, :, bone : bone + 2], spans.norm(dim=-1).clamp_min(1e-6)
        excess = (lengths - lengths.flip(1)) / own.sum(dim=(1, 2))[:, None]
        moves = spans * (excess / lengths)[..., None]
        positions[:, :, bone] += moves * own[..., :1]
        positions[:, :, bone + 1] -= moves * own[..., 1:]
    return torch.cat([joints[:, tree.LIMBS[0]], positions.view(1, -1, 3)], dim=1)
