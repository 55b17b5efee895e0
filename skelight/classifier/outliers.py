"""Generated things of no class, from which a classifier learns to say `unknown`.

This is outlier exposure (Hendrycks et al. 2019). Everything is batched, on the device of `like`,
and draws from torch's random state.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from skelight.classifier.randomness import bernoulli, uniform
from skelight.geometry.neighbours import gather

_PARTS = 8
_PROBES_PER_POINT = 12
_STEP = 1e-3  # of the finite differences


def outliers(like: Tensor, clouds: int) -> Tensor:
    """(clouds, N, 3) upright things of no class, with as many points as `like` (B, N, 3)."""
    count, kind = like.shape[1], uniform(like, 0, 1, clouds, 1, 1)
    points = _Assemblies.random(like, clouds).surface(count)
    for below, make in ((0.24, _terrain), (0.13, _noise), (0.06, _knots)):
        points = torch.where(kind < below, make(points), points)
    return points


def _noise(like: Tensor) -> Tensor:
    """Points that fill a box or an ellipsoid, or are normally distributed."""
    clouds, count, _ = like.shape
    cube = uniform(like, -1, 1, clouds, count, 3)
    directions = normalize(torch.randn_like(cube), dim=-1)
    ball = directions * uniform(like, 0, 1, clouds, count, 1) ** (1 / 3)
    noise = torch.where(bernoulli(like, 0.5, clouds, 1, 1), ball, torch.randn_like(cube))
    noise = torch.where(bernoulli(like, 0.5, clouds, 1, 1), cube, noise)
    return noise * uniform(like, 0.5, 1, clouds, 1, 3)


def _terrain(like: Tensor) -> Tensor:
    """A height field of waves, with flat roofs and scattered vegetation on some."""
    clouds, count, _ = like.shape
    plan = uniform(like, -1, 1, clouds, count, 2) * uniform(like, 0.45, 1, clouds, 1, 2)
    frequencies = uniform(like, 0, 2.5, clouds, 1, 16).exp()
    directions = normalize(torch.randn(clouds, 2, 16, device=like.device), dim=1)
    waves = (plan @ directions * frequencies + uniform(like, 0, 7, clouds, 1, 16)).sin()
    ground = (waves / frequencies).sum(dim=2) * uniform(like, -4.5, -2, clouds, 1).exp()
    offsets = plan[:, :, None] - uniform(like, -1, 1, clouds, 1, 12, 2)
    is_roof = (offsets.abs() < uniform(like, 0.03, 0.3, clouds, 1, 12, 2)).all(dim=3)
    roofs = (is_roof * uniform(like, 0.3, 1, clouds, 1, 12)).amax(dim=2)
    is_wooded = waves[..., :4].sum(dim=2) > uniform(like, -1, 2, clouds, 1)
    trees = is_wooded * uniform(like, -0.5, 1, clouds, count).relu()
    above = torch.where(roofs * bernoulli(like, 0.5, clouds, 1) > 0, roofs, trees)
    above = above * uniform(like, -4, -1, clouds, 1).exp() * bernoulli(like, 0.7, clouds, 1)
    return torch.stack([plan[..., 0], ground + above, plan[..., 1]], dim=2)


def _knots(like: Tensor) -> Tensor:
    """A tube around a random Fourier curve, which is open for about half of them."""
    clouds, count, _ = like.shape
    orders = torch.arange(1, 5, device=like.device)
    span = uniform(like, 2, 10, clouds, 1, 1).clamp_max(2 * torch.pi)
    angles = uniform(like, 0, 1, clouds, count, 1) * span * orders
    sizes = (bernoulli(like, 0.6, clouds, 4, 1) | (orders[:, None] == 1)) / orders[:, None].sqrt()
    even, odd = torch.randn(2, clouds, 4, 3, device=like.device) * sizes
    tangents = (orders * angles.cos()) @ odd - (orders * angles.sin()) @ even
    across = normalize(torch.linalg.cross(tangents, torch.randn_like(like)), dim=-1)
    radii = uniform(like, 0.05, 0.6, clouds, 1, 1)
    return angles.cos() @ even + angles.sin() @ odd + radii * across


@dataclass
class _Assemblies:
    """B unions of K parts, as signed distance fields. A part is a rounded box, or one revolved.

    Attributes:
        centres: (B, K, 3).
        axes: (B, K, 3, 3) as rows. A revolved part turns about its first.
        half_sides: (B, K, 3) half of each side, before rounding.
        rounding: (B, K) the radius that is added all round.
        ring: (B, K) the radius at which a part is revolved; negative if it is not.
        present: (B, K) false for parts that are left out.
        blend: (B, 1) the width of the fillets between parts.
        mirrored: (B, 1) whether the half at X > 0 stands on both sides.
        organic: (B, 1) true for soft creatures, and false for contraptions with sharp edges.
    """

    centres: Tensor
    axes: Tensor
    half_sides: Tensor
    rounding: Tensor
    ring: Tensor
    present: Tensor
    blend: Tensor
    mirrored: Tensor
    organic: Tensor

    @classmethod
    def random(cls, like: Tensor, clouds: int) -> Self:
        """A body along Z with limbs, of which every second continues the one before.

        The parts of a few lie loose instead.
        """
        each, eye = (clouds, _PARTS), torch.eye(3, device=like.device)
        part = torch.arange(_PARTS, device=like.device)
        is_body, continues = part == 0, (part % 2 == 0) & (part > 0)
        organic, is_quadruped = bernoulli(like, 0.7, clouds, 1), bernoulli(like, 0.45, clouds, 1)
        is_quadruped = is_quadruped & organic

        # A quadruped's limbs are a neck with a head, two pairs of legs, and a tail.
        is_leg = (part >= 3) & (part <= 6)
        end = torch.where((part <= 4), 1.0, -1.0)
        usual_direction = torch.where(
            is_leg[:, None], -2 * eye[1], 0.5 * eye[1] + end[:, None] * eye[2]
        )
        along = torch.randn(*each, 3, device=like.device)
        along = torch.where(is_quadruped[..., None], 0.4 * along + usual_direction, along)
        along = torch.where(is_body[:, None], 0.25 * along + eye[2], along)
        square = ~organic & bernoulli(like, 0.7, clouds, 1)
        along = torch.where(square[..., None], eye[along.abs().argmax(-1)] * along.sign(), along)
        along = normalize(along, dim=-1)
        other = torch.where(square[..., None], along.roll(1, -1), torch.randn_like(along))
        across = normalize(torch.linalg.cross(along, other), dim=-1)
        axes = torch.stack([along, across, torch.linalg.cross(along, across)], dim=-2)

        body_radius = uniform(like, 0.07, 0.45, clouds, 1) * torch.where(is_quadruped, 0.7, 1.0)
        radius = body_radius * torch.where(is_body, 1.0, uniform(like, -1.8, -0.2, *each).exp())
        length = uniform(like, 0, 1, *each) * torch.where(is_body, 0.6, 0.35)
        length = torch.where(is_quadruped, length * 0.6 + 0.2 * is_body, length)
        fin = 0.25 * uniform(like, 0, 1, *each) * bernoulli(like, 0.15, *each)
        soft = torch.stack([length, fin, torch.zeros_like(fin)], dim=-1)
        hard = torch.stack([length + 0.03, radius, radius * uniform(like, 0.2, 1, *each)], dim=-1)
        is_ring = uniform(like, 0, 1, *each) < 0.35 - 0.25 * organic
        is_hollow = organic | bernoulli(like, 0.4, *each)
        ring = torch.where(is_ring & ~is_quadruped, uniform(like, 0.2, 0.6, *each) * is_hollow, -1)
        thinning = torch.where(ring > 0, 0.4, 1.0)

        slide = torch.where(is_quadruped, end, uniform(like, -1, 1, *each))
        outward = torch.where(is_quadruped[..., None], is_leg[:, None] * eye[0], 1.0)
        roots = (slide * length[:, :1])[..., None] * along[:, :1]
        roots = roots + outward * body_radius[..., None] * uniform(like, 0.3, 0.7, *each, 3)
        reach = (length + torch.where(organic, 0.5 * radius, 0))[..., None] * along
        roots = torch.where(continues[:, None], (roots + 2 * reach).roll(1, 1), roots)
        is_loose = bernoulli(like, 0.2, clouds, 1) & ~is_quadruped
        roots = torch.where(is_loose[..., None], uniform(like, -1, 1, *each, 3), roots)
        fewest = torch.where(is_quadruped, 7, torch.where(organic, 0, 3))
        return cls(
            centres=(roots + reach) * ~is_body[:, None],
            axes=axes,
            half_sides=torch.where(organic[..., None], soft, hard) * thinning[..., None],
            rounding=radius * organic * thinning,
            ring=ring,
            present=part <= fewest + uniform(like, 0, 1, clouds, 1) * (_PARTS - fewest),
            blend=torch.where(organic, body_radius * uniform(like, 0.03, 0.2, clouds, 1), 0.002),
            mirrored=is_quadruped | bernoulli(like, 0.5, clouds, 1),
            organic=organic,
        )

    def distance(self, points: Tensor) -> Tensor:
        """(B, M) the signed distance of `points` (B, M, 3), with a smooth minimum over parts."""
        x = torch.where(self.mirrored, points[..., 0].abs(), points[..., 0])
        offsets = torch.cat([x[:, None], points.mT[:, 1:]], 1)[:, None] - self.centres[..., None]
        u, v, w = (self.axes @ offsets).unbind(dim=2)
        ring = self.ring[..., None]
        v, w = torch.where(ring < 0, v, v.hypot(w) - ring), torch.where(ring < 0, w, 0)
        beyond = torch.stack([u, v, w]).abs() - self.half_sides.permute(2, 0, 1)[..., None]
        parts = beyond.relu().square().sum(dim=0).sqrt() + beyond.amax(dim=0).clamp_max(0)
        parts = torch.where(self.present[..., None], parts - self.rounding[..., None], 10)
        return -self.blend * (-parts / self.blend[..., None]).logsumexp(dim=1)

    def surface(self, count: int) -> Tensor:
        """(B, count, 3) the probes that fall nearest the surface, moved onto it by Newton steps."""
        like, clouds = self.centres, len(self.centres)
        extents = (self.axes.abs() * self.half_sides[..., None]).sum(dim=2)
        extents = extents + (self.rounding + self.ring.relu() + self.blend + 0.05)[..., None]
        extents, centres = (rows * self.present[..., None] for rows in (extents, self.centres))
        low, high = (centres - extents).amin(1, True), (centres + extents).amax(1, True)
        is_x = torch.arange(3, device=like.device) == 0
        low = torch.where(self.mirrored[..., None] & is_x, -high, low)
        probes = low.lerp(high, uniform(like, 0, 1, clouds, _PROBES_PER_POINT * count, 3))
        nearest = self.distance(probes).abs().topk(count, largest=False).indices
        points = gather(probes, nearest.sort().values)
        steps = _STEP * torch.eye(4, 3, device=like.device)
        for _ in range(2):
            around = self.distance((points[:, :, None] + steps).flatten(1, 2)).view(clouds, -1, 4)
            here = around[..., 3:]
            points = points - here * normalize(around[..., :3] - here, dim=-1)
        waves = (points @ (3 * torch.randn(clouds, 3, 3, device=like.device)) + high * 20).sin()
        return points + waves * self.organic[..., None] * uniform(like, 0, 0.1, clouds, 1, 1)
