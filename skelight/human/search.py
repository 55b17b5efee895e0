"""Test-time augmentation: finding which way a body faces, by showing it in several views."""

from dataclasses import dataclass
from operator import attrgetter

import torch
from torch import Tensor

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.bodies.proportions import in_proportion
from skelight.human.aggregation import MemberPrediction
from skelight.human.pose import Pose
from skelight.human.settings import HumanSettings
from skelight.human.voting import FLIPS, Patches, VotingMember, principal_axes

_SHARPNESS = 4  # a view's weight is its expected error to the minus this
_UNCERTAINTY = attrgetter("uncertainty")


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

    Views along the principal axes suggest how the trunk stands. Unless they agree, the likeliest
    suggestions compete in upright views, as does the body turned around, since a depth image of a
    back looks much like one of a front. The winner is averaged with its mirror image and refined.
    """
    first = Patches.of(cloud[None])
    points, principal = first.points, principal_axes(first.points)

    def view(rotation: Tensor, patches: Patches = first) -> _View:
        votes = member.vote(points @ rotation, patches.rows)
        probabilities = patches.interpolate(votes.logits.softmax(dim=-1))
        return _View(votes.pose.rotated(rotation.mT), probabilities)

    def upright(given: _View) -> Tensor:
        return points.new_tensor(tree.body_axes(given.pose.joints.cpu().numpy()))

    flips, near = points.new_tensor(FLIPS), settings.view_agreement
    tried = [view(principal)]
    if tried[0].uncertainty > near:
        tried.append(view(principal * flips[1]))
    if is_unsure := tried[0].distance(tried[-1]) > near:
        tried += [view(principal * flip) for flip in flips[2:]]
    tried.sort(key=_UNCERTAINTY)
    second, third = (Patches.of(cloud[None], row) for row in (1, 2))
    rivals = [view(upright(tried[0]), second)]
    if is_unsure:
        rivals += [view(upright(rivals[0]) * flips[1], second), view(upright(tried[1]), second)]
    best = min(rivals, key=_UNCERTAINTY)
    mirrored = view(upright(best) * points.new_tensor(tree.MIRROR), third).with_sides_swapped()
    pose, probabilities = _average([best, mirrored])
    errors = _expected_errors([*tried, best, mirrored], pose)
    pose = member.refiner(points, probabilities, pose)
    # Half a step, since repeating it drifts on bodies unlike those of training.
    pose = pose.towards(member.refiner(points, probabilities, pose), 0.5)
    refined, expected = (own[0].cpu().double().numpy() for own in (pose.joints, errors))
    pose.joints[0] = points.new_tensor(in_proportion(refined, expected, settings.proportion_spread))
    labels = member.labeller(points, probabilities, pose).softmax(dim=-1)[0, : len(cloud)]
    joints = first.centres + first.units * pose.joints
    found = labels, joints[0], pose.rotations()[0], (first.units[0] * errors)[0]
    return MemberPrediction(*(values.cpu().double().numpy() for values in found))


def _average(views: list[_View]) -> tuple[Pose, Tensor]:
    """The views' pose and part probabilities. For each joint, the surer view counts far more."""
    joints, axes, log_errors = (
        torch.stack([getattr(view.pose, name) for view in views])
        for name in ("joints", "axes", "log_errors")
    )
    weights = (-_SHARPNESS * log_errors).softmax(dim=0)
    pose = Pose(
        (weights[..., None] * joints).sum(dim=0),
        (weights[..., None, None] * axes).sum(dim=0),
        (weights * log_errors).sum(dim=0),
    )
    shares = weights.mean(dim=(1, 2))[:, None, None, None]
    return pose, (shares * torch.stack([view.probabilities for view in views])).sum(dim=0)


def _expected_errors(views: list[_View], pose: Pose) -> Tensor:
    """(1, 20) the mean of what the views expect, or of their distance from `pose` if greater."""
    errors = torch.stack([view.pose.log_errors for view in views]).exp()
    distances = torch.stack([view.pose.joints - pose.joints for view in views]).norm(dim=-1)
    return (torch.maximum(distances, errors) / errors).sum(dim=0) / errors.reciprocal().sum(dim=0)
