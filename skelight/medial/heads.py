"""The heads, which turn a feature per point into spheres."""

from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch import Tensor, nn

from skelight.errors import SkelightError
from skelight.geometry.neighbours import gather, knn, nearest
from skelight.nets.blocks import PointNorm, full_precision, shared_mlp, use_instance_norm
from skelight.nets.patches import LEVELS, Level
from skelight.nets.renaming import accept_old_names

_VECTORS = 3 * LEVELS + 2


@dataclass
class Spheres:
    """`centres` (B, M, 3), `radii` (B, M) and `features` (B, M, C), where they are needed.

    A sphere per point also has `confidence` (B, M), the logit that the point is on the surface and
    its ball is right, and `stages`, the balls (B, M, 4) before each round of refinement.
    """

    centres: Tensor
    radii: Tensor
    features: Tensor | None = None
    confidence: Tensor | None = None
    stages: list[Tensor] = field(default_factory=list)

    @property
    def balls(self) -> Tensor:
        """(B, M, 4) centres beside radii."""
        return torch.cat([self.centres, self.radii[..., None]], dim=-1)

    def of_cloud(self, cloud: int) -> Spheres:
        """One cloud's final spheres, as a batch of one."""
        fields = (self.centres, self.radii, self.features, self.confidence)
        kept: list[Any] = [None if rows is None else rows[cloud : cloud + 1] for rows in fields]
        return Spheres(*kept)


class ConvexHead(nn.Module):
    """Graph-SENet's Eq. 3 and 4: each sphere is a convex combination of the points.

    Args:
        channels: the width of the points' features.
        nodes: the number of spheres.
        norm: normalise the head and skelight's encoders over the whole batch, or over each cloud.
            An edge convolution is local, so only `instance` tells a point where it lies within
            its own shape.
        sharpness: the initial standard deviation of the logits. At 1 the softmax blurs distant
            parts together, and their mean lies in empty space.
        sinkhorn_steps: rounds of normalising the weights over points and then over spheres. They
            make spheres compete for points. With none, many spheres take the same points.
    """

    def __init__(
        self,
        channels: int,
        nodes: int,
        norm: Literal["batch", "instance"] = "batch",
        sharpness: float = 1.0,
        sinkhorn_steps: int = 0,
    ) -> None:
        super().__init__()
        if norm not in ("batch", "instance"):
            raise SkelightError(f"the head's norm must be batch or instance, not {norm!r}")
        self.norm, self.sinkhorn_steps = norm, sinkhorn_steps
        hidden = shared_mlp([channels, 256, 256, 128])
        self.logits = nn.Sequential(hidden, nn.Linear(128, nodes, bias=False), PointNorm(nodes))
        if norm == "instance":
            use_instance_norm(self.logits)
            hidden[1] = PointNorm(256)  # here it would subtract an encoder's global feature
        nn.init.constant_(self.logits.get_parameter("2.weight"), sharpness)

    def forward(self, points: Tensor, features: Tensor, with_features: bool = False) -> Spheres:
        """`points` (B, N, 3) and their `features` (B, N, C) to `nodes` spheres per cloud."""
        logits = self.logits(features)
        with full_precision(points):
            logits = logits.mT.to(points.dtype)
            for _ in range(self.sinkhorn_steps):
                logits = logits.log_softmax(dim=2).log_softmax(dim=1)
            weights = logits.softmax(dim=2)
            centres = weights @ points
            radii = (weights @ nearest(centres, points)[0][..., None])[..., 0]
            return Spheres(centres, radii, weights @ features.float() if with_features else None)


class BallHead(nn.Module):
    """Gives every point its own medial ball.

    The network predicts how much of each of several measured vectors to add, so an answer turns
    and scales with the shape. Later rounds compare the points whose balls landed together, which
    brings the two sides of a plate or a rod into one neighbourhood.
    """

    def __init__(self, channels: int, width: int = 64, rounds: int = 2) -> None:
        super().__init__()
        self.entry = shared_mlp([channels, width])
        self.mix = _near_zero(nn.Linear(width, _VECTORS + 5))
        self.rounds = nn.ModuleList(_BallAttention(width) for _ in range(rounds))
        self.confidence = nn.Linear(width, 1)
        accept_old_names(self, {"trust": "confidence"})

    def forward(self, points: Tensor, features: Tensor, levels: list[Level]) -> Spheres:
        """`points` (B, N, 3), their `features` (B, N, C) and their pyramid to N spheres each."""
        features = self.entry(features).float()
        with full_precision(points):
            spacing = levels[0].spread
            coefficients, free, growth = self.mix(features).split([_VECTORS, 3, 2], dim=-1)
            offsets = (
                levels[0].mean
                + spacing * free
                + _weighted_sum(coefficients, _basis_vectors(points, levels))
            )
            distance = offsets.norm(dim=-1, keepdim=True)
            radii = distance * (1 + growth[..., :1]) + spacing * growth[..., 1:]
            stages = [torch.cat([points + offsets, radii.abs()], dim=-1)]
            for attention_round in self.rounds:
                balls, features = attention_round(points, stages[-1].detach(), features, spacing)
                stages.append(balls)
            balls = stages.pop()
            confidence = self.confidence(features)[..., 0]
        return Spheres(balls[..., :3], balls[..., 3], features, confidence, stages)


class _BallAttention(nn.Module):
    """One round of refinement: graph attention among the points whose balls lie near each other."""

    NEIGHBOURS, EDGE, HEADS = 16, 16, 3

    def __init__(self, width: int) -> None:
        super().__init__()
        self.describe = nn.Linear(7, self.EDGE)
        self.ends = nn.Linear(width, 2 * self.EDGE, bias=False)
        self.attend = nn.Linear(self.EDGE, self.HEADS, bias=False)
        self.update = shared_mlp([width + self.EDGE + 2 * self.HEADS, width, width])
        self.mix = _near_zero(nn.Linear(width, 2 * self.HEADS + 3))

    def forward(
        self, points: Tensor, balls: Tensor, features: Tensor, spacing: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The new `balls` (B, N, 4) and `features` (B, N, C). `spacing` is (B, N, 1)."""
        unit = spacing / 2 + balls[..., 3:] / 2
        neighbours = knn(balls[..., :3], self.NEIGHBOURS)
        invariants, moves, spoke = self._edge_features(points, balls, unit, neighbours)
        own, other = self.ends(features).chunk(2, dim=-1)
        edges = (self.describe(invariants) + own[:, :, None] + gather(other, neighbours)).relu()
        attention = self.attend(edges).mT.softmax(dim=-1)
        # (B, N, 2 * HEADS, 4): per head, toward the neighbours' balls and toward their points
        moves_by_head = (attention @ moves).unflatten(-1, (2, 4)).flatten(2, 3)
        summary = [features, edges.mean(dim=2), moves_by_head[..., 3]]
        features = features + self.update(torch.cat(summary, dim=-1))
        coefficients, along, growth = self.mix(features).split([2 * self.HEADS, 1, 2], dim=-1)
        spoke = torch.cat([spoke, torch.ones_like(unit)], dim=-1)
        step = _weighted_sum(coefficients + 0.1, moves_by_head) + spoke * along
        centres = balls[..., :3] + unit * step[..., :3]
        radii = balls[..., 3:] * (1 + growth[..., :1]) + unit * (step[..., 3:] + growth[..., 1:])
        return torch.cat([centres, radii.abs()], dim=-1), features

    @staticmethod
    @torch.no_grad()
    def _edge_features(
        points: Tensor, balls: Tensor, unit: Tensor, neighbours: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Describe each point's K edges, with lengths in its own `unit` (B, N, 1).

        Returns rotation-invariant features (B, N, K, 7); two candidate changes of the ball
        (B, N, K, 8), toward the neighbour's ball and toward its point; and the direction
        (B, N, 3) of the spoke from the point to its centre.
        """
        rows = torch.cat([balls, points], dim=-1)
        theirs = gather(rows, neighbours).permute(3, 2, 0, 1).contiguous()
        mine, unit = rows.permute(2, 0, 1)[:, None].contiguous(), unit[..., 0]
        to_ball = (theirs[:4] - mine[:4]) / unit
        to_point = (theirs[4:] - mine[:3]) / unit
        spoke = (mine[:3] - mine[4:]) / unit
        spoke = spoke / (_length(spoke) + 0.02)
        distance = _length(to_point)
        clearance = distance - mine[3] / unit
        invariants = [
            _length(to_ball[:3]),
            to_ball[3],
            (to_ball[:3] * spoke).sum(dim=0),
            clearance,
            (to_point * spoke).sum(dim=0),
            (to_point * spoke).sum(dim=0) / (distance + 0.02),
            (mine[3] / unit).expand_as(clearance),
        ]
        moves = torch.cat([to_ball, to_point, clearance[None]])
        return (
            torch.stack(invariants).permute(2, 3, 1, 0).contiguous(),
            moves.permute(2, 3, 1, 0).contiguous(),
            spoke[:, 0].permute(1, 2, 0),
        )


def _basis_vectors(points: Tensor, levels: list[Level]) -> Tensor:
    """(B, N, _VECTORS, 3): to the mean of each patch and of the cloud, whole and along normals."""

    def along(level: Level, vector: Tensor) -> Tensor:
        return (level.normal * vector[:, :, None]).sum(dim=-1)

    inward = (gather(points, levels[-1].index).mean(dim=1, keepdim=True) - points) / 4
    vectors = [inward, along(levels[0], inward)]
    for level in levels:
        other = levels[1] if level is levels[0] else levels[0]
        vectors += [level.mean, along(level, level.mean), along(other, level.mean)]
    return torch.stack(vectors, dim=2)


def _weighted_sum(coefficients: Tensor, vectors: Tensor) -> Tensor:
    return (coefficients[:, :, None] @ vectors)[:, :, 0]


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(dim=0).sqrt()


def _near_zero(layer: nn.Linear) -> nn.Linear:
    """Initialise the layer so that the first predictions are the measured vectors alone."""
    nn.init.normal_(layer.weight, std=0.002)
    nn.init.zeros_(layer.bias)
    return layer
