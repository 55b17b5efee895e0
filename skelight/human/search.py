"""Finding which way a body faces, by showing it to a voting member in several ways."""

from dataclasses import dataclass

import torch
from torch import Tensor

from skelight.bodies import joints as tree
from skelight.human.opinion import Opinion
from skelight.human.stance import Stance
from skelight.human.voting import FLIPS, Patches, VotingMember

_AGREEMENT = 0.04  # the mean distance between two looks' joints, in the patches' unit
_SECOND_LOOKS = 2


@dataclass
class _Look:
    """A stance, and `chances` (1, POINTS, CLASSES), in the first look's frame."""

    stance: Stance
    chances: Tensor

    @property
    def doubt(self) -> float:
        return float(self.stance.spreads.exp().mean())

    def distance(self, other: "_Look") -> float:
        return float((self.stance.joints - other.stance.joints).norm(dim=-1).mean())


@torch.no_grad()
def search(member: VotingMember, cloud: Tensor) -> Opinion:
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
    best = min(looks, key=lambda a: a.doubt + sum(a.distance(b) for b in looks) / len(looks))
    looks.append(best := look(upright(best), Patches.of(cloud[None], 1)))
    rough, chances, errors = _pooled(looks, best)
    for _ in range(_SECOND_LOOKS):
        rough = member.refiner(points, chances, rough)
    labels = member.labeller(points, chances, rough).softmax(dim=-1)[0, : len(cloud)]
    joints = first.middles + first.units * rough.joints
    found = labels, joints[0], rough.rotations()[0], (first.units[0] * errors)[0]
    return Opinion(*(values.double().cpu().numpy() for values in found))


def _pooled(looks: list[_Look], best: _Look) -> tuple[Stance, Tensor, Tensor]:
    """The looks that agree with the best, joint by joint, and the errors that all of them imply."""
    joints, axes, spreads = (
        torch.stack([getattr(look.stance, name) for look in looks])
        for name in ("joints", "axes", "spreads")
    )
    gaps, errors = (joints - best.stance.joints).norm(dim=-1), spreads.exp()
    weights = (-2 * spreads - (gaps / (3 * best.stance.spreads.exp())).square()).softmax(dim=0)
    stance = Stance(
        (weights[..., None] * joints).sum(dim=0),
        (weights[..., None, None] * axes).sum(dim=0),
        (weights * spreads).sum(dim=0),
    )
    chances = sum(
        share * look.chances for share, look in zip(weights.mean(dim=(1, 2)), looks, strict=True)
    )
    trust = (-spreads).softmax(dim=0)
    return stance, torch.as_tensor(chances), (trust * torch.maximum(gaps, errors)).sum(dim=0)
