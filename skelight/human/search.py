"""Finding which way a body faces, by showing it to a voting member in several ways."""

from dataclasses import dataclass

import torch
from torch import Tensor

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.human.aggregation import MemberPrediction
from skelight.human.pose import Pose
from skelight.human.voting import FLIPS, Patches, VotingMember

_AGREEMENT = 0.04  # the mean distance between two looks' joints, in the patches' unit
_EVENING_ROUNDS = 6


@dataclass
class _Look:
    """A stance, and `probabilities` (1, POINTS, CLASSES), in the first look's frame."""

    stance: Pose
    probabilities: Tensor

    @property
    def doubt(self) -> float:
        return float(self.stance.spreads.exp().mean())

    def with_sides_swapped(self) -> _Look:
        own = self.stance.joints, self.stance.axes, self.stance.spreads
        return _Look(
            Pose(*(rows[:, tree.MIRRORED] for rows in own)), self.probabilities[..., parts.MIRRORED]
        )

    def distance(self, other: _Look) -> float:
        return float((self.stance.joints - other.stance.joints).norm(dim=-1).mean())


@torch.no_grad()
def search(member: VotingMember, cloud: Tensor) -> MemberPrediction:
    """For `cloud` (N, 3). Two looks along its principal axes settle most, and four the rest."""
    first = Patches.of(cloud[None])
    points, principal = first.points, first.principal_axes()

    def look(turn: Tensor, patches: Patches = first) -> _Look:
        votes = member.vote(points @ turn, patches.rows)
        return _Look(votes.stance.turned(turn.mT), patches.spread(votes.logits.softmax(dim=-1)))

    def upright(given: _Look) -> Tensor:
        return points.new_tensor(tree.body_axes(given.stance.joints.cpu().numpy()))

    flips = FLIPS.to(points)
    looks = [look(principal * flip) for flip in flips[:2]]
    if looks[0].distance(looks[1]) > _AGREEMENT:
        looks += [look(principal * flip) for flip in flips[2:]]
    best = min(looks, key=lambda seen: seen.doubt)
    looks.append(best := look(upright(best), Patches.of(cloud[None], 1)))
    mirror = points.new_tensor(tree.MIRROR)
    looks.append(look(upright(best) * mirror, Patches.of(cloud[None], 2)).with_sides_swapped())
    rough, probabilities, errors = _pooled(looks, best)
    rough = member.refiner(points, probabilities, rough)
    # Half a step, since repeating it drifts on bodies unlike those of training.
    rough = rough.towards(member.refiner(points, probabilities, rough), 0.5)
    rough.joints = _evened(rough.joints, errors)
    labels = member.labeller(points, probabilities, rough).softmax(dim=-1)[0, : len(cloud)]
    joints = first.middles + first.units * rough.joints
    found = labels, joints[0], rough.rotations()[0], (first.units[0] * errors)[0]
    return MemberPrediction(*(values.double().cpu().numpy() for values in found))


def _pooled(looks: list[_Look], best: _Look) -> tuple[Pose, Tensor, Tensor]:
    """The looks that agree with the best, joint by joint, and the errors that all of them imply."""
    joints, axes, spreads = (
        torch.stack([getattr(look.stance, name) for look in looks])
        for name in ("joints", "axes", "spreads")
    )
    gaps, errors = (joints - best.stance.joints).norm(dim=-1), spreads.exp()
    weights = (-2 * spreads - (gaps / (3 * best.stance.spreads.exp())).square()).softmax(dim=0)
    stance = Pose(
        (weights[..., None] * joints).sum(dim=0),
        (weights[..., None, None] * axes).sum(dim=0),
        (weights * spreads).sum(dim=0),
    )
    probabilities = sum(
        share * look.probabilities
        for share, look in zip(weights.mean(dim=(1, 2)), looks, strict=True)
    )
    trust = (-spreads).softmax(dim=0)
    return stance, torch.as_tensor(probabilities), (trust * torch.maximum(gaps, errors)).sum(dim=0)


def _evened(joints: Tensor, errors: Tensor) -> Tensor:
    """With each limb's bones as long as their twins. An unsure joint moves the most."""
    limbs = tree.LIMBS[1:].reshape(2, 2, 4)
    placed, slack = joints[0, limbs], errors[0, limbs].square()
    for bone in [0, 1, 2] * _EVENING_ROUNDS:
        spans, own = placed[:, :, bone + 1] - placed[:, :, bone], slack[:, :, bone : bone + 2]
        lengths = spans.norm(dim=-1).clamp_min(1e-6)
        excess = (lengths - lengths.flip(1)) / own.sum(dim=(1, 2))[:, None]
        moves = spans * (excess / lengths)[..., None]
        placed[:, :, bone] += moves * own[..., :1]
        placed[:, :, bone + 1] -= moves * own[..., 1:]
    return torch.cat([joints[:, tree.LIMBS[0]], placed.view(1, -1, 3)], dim=1)
